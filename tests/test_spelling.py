"""Token labels, letter probes, edits and the statistics of switches."""

import itertools

import numpy as np
import pandas as pd
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from in_process import graph_for
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from transformers import AutoConfig, PreTrainedTokenizerFast

from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.models.erasure import fit_eraser
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation, token_texts
from tokengeo.pipeline.stage import Wildcards
from tokengeo.probes.linear import fit_probe
from tokengeo.probes.multilabel import fit_linear, fit_mlp, score_columns
from tokengeo.store.files import write_record
from tokengeo.studies.registry import Config
from tokengeo.studies.spelling.analysis.grids import FINE_K, fine_grid
from tokengeo.studies.spelling.analysis.meaning import with_themes
from tokengeo.studies.spelling.edits import PUSHBACKS, Editor
from tokengeo.studies.spelling.figures.nearest_tokens import nearest_tokens
from tokengeo.studies.spelling.lexicon import cosines
from tokengeo.studies.spelling.probing.properties import phoneme_classes, spelled_properties
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit
from tokengeo.studies.spelling.prompting.trials import presence_trials, sample
from tokengeo.studies.spelling.stages import compare_definitions
from tokengeo.studies.spelling.switches import first_switches, switch_places
from tokengeo.studies.spelling.tokens import LETTERS, held_out, letter_indices, token_table

POST_COUNTS = [4085, 2243, 4000, 2340, 2371, 1838, 1334, 1531, 2929, 492, 555, 1612, 2294]
POST_COUNTS += [1032, 1935, 3162, 200, 2794, 4266, 2126, 1293, 824, 1165, 78, 252, 142]


def table_of(*texts):
    return token_table(dict(enumerate(texts)))


def config_of(**changes):
    return parse_config({"models": {"m": {"source": "tiny:llama"}}, **changes}, Config)


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.mark.slow
def test_gpt2_gives_the_posts_counts(pretrained):
    tokenizer = Tokenizer(pretrained("openai-community/gpt2"))
    tokenizer.raw.add_tokens([f"<|extratoken_{n}|>" for n in range(1, 144)])  # as GPT-J has
    tokens = token_table(token_texts(tokenizer, 50_400))
    assert (len(tokens), tokens["roman"].sum()) == (50_257, 46_893)
    assert tokens["first_letter"].value_counts()[LETTERS].tolist() == POST_COUNTS


def test_a_sentencepiece_vocabulary(tmp_path):
    pieces = ["<unk>", "<0x41>", "▁", "a", "▁a", "▁Peace", "ing", "▁é", "▁▁x", '"']
    model = tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 0, byte_fallback=True)
    raw, decoders = tokenizers.Tokenizer(model), tokenizers.decoders
    raw.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    steps = [
        decoders.Replace("▁", " "),
        decoders.ByteFallback(),
        decoders.Fuse(),
        decoders.Strip(" ", 1, 0),
    ]
    raw.decoder = decoders.Sequence(steps)
    PreTrainedTokenizerFast(tokenizer_object=raw, unk_token="<unk>").save_pretrained(tmp_path)
    AutoConfig.for_model("llama").save_pretrained(tmp_path)
    tokenizer = Tokenizer(tmp_path)
    tokens = token_table(token_texts(tokenizer, 16))
    assert tokens.loc[tokens["roman"], "text"].tolist() == ["a", " a", " Peace", "ing"]
    assert continuation(tokenizer, '"') == [9] != tokenizer.encode('"')


def test_the_split_keeps_a_words_forms_together():
    words = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=3)]
    tokens = table_of(*words, *(f" {word.title()}" for word in words))
    first, second = held_out(tokens["word"], 0.2, 0).reshape(2, -1)
    assert (first == second).all()
    assert 0.16 < first.mean() < 0.24


def test_properties():
    tokens = table_of(*[" Phone", "cat", "KNEE", "zzqx"] * 20)
    found = spelled_properties(tokens)
    named = {name: classes.columns[classes.iloc[0]].tolist() for name, classes in found.items()}
    assert (named["third letter"], named["suffix of 2"], named["length"]) == (["O"], ["ne"], ["5"])
    assert (named["case"], named["leading space"]) == (["capitalised"], ["space"])
    assert phoneme_classes(tokens).idxmax(axis=1)[:4].to_dict() == {0: "F", 1: "K", 2: "N", 4: "F"}


def test_samples_leave_out_the_prompts_examples_and_balance_presence():
    ordered = sample(table_of(" Heaven", "H", "cat", "dog", "1"), ['" heaven" begins with "H"'], 0)
    assert sorted(ordered["text"]) == ["cat", "dog"]
    asked = presence_trials(ordered, 2, 0).merge(ordered)
    assert [c.lower() in word for c, word in asked[["letter", "word"]].to_numpy()] == [True, False]
    assert asked["present"].tolist() == [True, False]


def test_joint_probes_equal_separate_logistic_regressions():
    x = normal(0, 600, 5) * np.float32([1, 10, 0.1, 1, 1]) + 3
    targets = (x - 3) @ normal(1, 5, 3) + 5 * normal(2, 600, 3) > 1
    joint = fit_linear(x, targets, 0.1)
    for column in range(3):
        alone = fit_probe(x, targets[:, column], 0.1)
        np.testing.assert_allclose(
            joint.logits(x)[:, column], x @ alone.weight + alone.bias, atol=0.03
        )


def test_a_nearly_constant_coordinate_does_not_capture_a_direction():
    x = normal(0, 2000, 4) * np.float32([1, 1, 1, 1e-4]) + np.float32([0, 0, 0, 3])
    targets = x[:, :2] + normal(1, 2000, 2) > 1

    def cosines_with_the_truth(**options):
        weights = fit_linear(x, targets, 0.1, **options).weights[0]
        return np.diag(weights) / np.linalg.norm(weights, axis=0)

    assert cosines_with_the_truth(one_scale=True).min() > 0.99
    assert cosines_with_the_truth().max() < 0.5


def test_directions_turn_with_the_embeddings():
    x = normal(0, 600, 5) * np.float32([1, 3, 0.1, 1, 1]) + 3
    targets = (x - 3) @ normal(1, 5, 3) + normal(2, 600, 3) > 1
    turn = np.linalg.qr(normal(3, 5, 5)).Q
    plain, turned = (fit_linear(each, targets, 0.1, one_scale=True) for each in (x, x @ turn))
    np.testing.assert_allclose(turn @ turned.weights[0], plain.weights[0], atol=0.01)


def test_probes_on_planted_signal_and_on_noise():
    x = normal(0, 6000, 6)
    targets = np.column_stack([x[:, 0] > 1.3, x[:, 1] * x[:, 2] > 0, normal(1, 6000) > 1])

    def accuracy(network):
        scores = score_columns(
            network.logits(x[4000:]), targets[4000:], targets[:4000].mean(axis=0)
        )
        return scores["balanced_accuracy"].tolist()

    assert accuracy(fit_linear(x[:4000], targets[:4000], 1)) == pytest.approx(
        [1, 0.5, 0.5], abs=0.06
    )
    assert accuracy(fit_mlp(x[:4000], targets[:4000], 64, 40, 0)) == pytest.approx(
        [1, 1, 0.5], abs=0.07
    )


def test_balanced_f1_is_f1_with_the_classes_weighted_equally():
    truth = normal(0, 500) > 1
    logits = 2 * truth + normal(1, 500) - 3
    weights = np.where(truth, 1 / truth.sum(), 1 / (~truth).sum())
    found = score_columns(logits[:, None], truth[:, None], np.array([0.2])).iloc[0]
    assert found["f1"] == pytest.approx(f1_score(truth, logits > 0))
    assert found["balanced_f1"] == pytest.approx(
        f1_score(truth, logits > np.log(0.25), sample_weight=weights)
    )


@given(st.integers(0, 999), st.floats(0.1, 30))
def test_edits_follow_their_formulas_and_controls_go_equally_far(seed, k):
    editor, e = (
        Editor(normal(seed, 26, 40) * np.arange(1, 27, dtype="f")[:, None], np.zeros(26), 2.5, 0),
        normal(seed + 1000, 40),
    )
    w, lengths = editor.weights[2], np.linalg.norm(editor.weights, axis=1)
    np.testing.assert_allclose(
        editor.apply(e, 7, "pushback", k, "C"), e - k * (e @ w) / (w @ w) * w, atol=1e-4
    )

    def moved(edit):
        return np.linalg.norm(editor.apply(e, 7, edit, k, "C") - e)

    assert moved("random_pushback") == pytest.approx(moved("pushback"), abs=1e-4)
    assert moved("other_pushback") == pytest.approx(moved("pushback"), abs=1e-4)
    assert [moved("add_equal"), moved("add_random")] == pytest.approx([2.5 * k] * 2, rel=1e-4)
    assert moved("add_raw") == pytest.approx(2.5 * k * lengths[2] / lengths.mean(), rel=1e-4)
    assert (e == normal(seed + 1000, 40)).all()


def test_the_fine_grid_equals_editing_at_each_k():
    editor, vectors = Editor(normal(0, 26, 30), np.zeros(26), 1.0, 0), normal(1, 3, 30)
    tokens = table_of("cat", " Dog", "ox")
    folded = editor.weights + normal(2, 26, 30)
    grids = fine_grid(tokens, vectors, editor, folded)
    for edit, row in itertools.product(PUSHBACKS, range(3)):
        edited = [
            editor.apply(vectors[row], row, edit, k, tokens["first_letter"][row]) for k in FINE_K
        ]
        assert (
            grids[edit][row].tolist() == cosines(np.array(edited), folded).argmax(axis=1).tolist()
        )


def test_run_lengths_stop_at_the_first_stranger():
    similarity = np.tile(np.float32([[4], [3], [2], [1]]), 26)
    table = nearest_tokens(table_of("ax", " Ab", "be", "at"), similarity).set_index("letter")
    assert table.loc["A"].tolist() == [3, 2, "ax Ab be at"]
    assert table["run_length"]["B"] == 0


def test_leace_leaves_no_linear_trace():
    labels = np.arange(900) % 3
    x = 0.01 * (normal(0, 900, 12) + 2 * normal(1, 3, 12)[labels])
    erased = fit_eraser(x, labels[:, None] == np.arange(3))(x)
    before, after = (
        LogisticRegression().fit(100 * v, labels).score(100 * v, labels) for v in (x, erased)
    )
    assert before > 0.95
    assert after < 0.4


def test_first_switches_and_their_places():
    tokens = table_of("banana", "cat", "dog", "emu", "fox")
    said = ["BBN", "CAT", "DDD", "MEM", "F?X"]
    found = first_switches(
        tokens, letter_indices("".join(said)).reshape(5, 3), np.array([0.0, 1, 2])
    )
    assert found["k"].fillna(-1).tolist() == [2, 1, -1, 1]
    shares = switch_places(found.dropna()).set_index("place")["share"]
    assert shares[shares > 0].to_dict() == pytest.approx(
        {"2": 1 / 3, "3": 1 / 3, "no letter": 1 / 3}
    )


def test_the_shuffled_control_is_the_mean_over_all_shuffles():
    tokens = table_of("sat", "set", "stop", "spa", "to")
    predicted = letter_indices("AEOPO")
    shuffles = [[*order, predicted[4]] for order in itertools.permutations(predicted[:4])]
    expected = np.mean(
        [switch_places(tokens.assign(predicted=p))["share"] for p in shuffles], axis=0
    )
    found = switch_places(tokens.assign(predicted=predicted))
    np.testing.assert_allclose(found["shuffled"], expected)
    assert found["share"][0] == 0.8 > found["shuffled"][0]


def test_themes():
    texts = [
        "a person who is not a member of a group",
        "A small, round hole",
        "the whole of a smaller state",
    ]
    found = with_themes(pd.DataFrame({"definition": texts})).drop(columns="definition")
    assert [row.index[row].tolist() for _, row in found.iterrows()] == [
        ["membership", "any_theme"],
        ["small things", "holes", "any_theme"],
        [],
    ]


def test_a_definition_is_compared_with_its_own_and_the_next_of_its_group():
    rows = [("word", 1, "none", "a"), ("word", 1, "pushback", "x"), ("glitch", 1, "none", "g")]
    rows += [("word", 2, "none", ""), ("word", 3, "none", "c")]
    trials = pd.DataFrame(rows, columns=["group", "token", "edit", "definition"])
    assert compare_definitions.reference_definitions(trials).to_numpy().tolist() == [
        ["word", 1, "a", ""],
        ["glitch", 1, "g", ""],
        ["word", 2, "", "c"],
        ["word", 3, "c", "a"],
    ]


def test_each_shard_of_definitions_reads_every_shard_of_letters():
    graph = graph_for(config_of(spelling={"shards": 2}))
    read = {link.maker for link in graph.inputs(graph["define_tokens/m/0001"])}
    assert {"letter_prompts/m/0000", "letter_prompts/m/0001"} < read


def test_the_seed_of_the_splits_reaches_the_probes_and_not_the_samples():
    graph = graph_for(config_of(seed=1, seeds={"probe_splits": 2}))
    names = [
        "letter_probes/m",
        "property_probes/m",
        "letter_prompts/m/0000",
        "define_tokens/m/0000",
    ]
    seeds = [graph[name].stage.params(graph.config, Wildcards("m")).seed for name in names]
    assert seeds == [2, 2, 1, 1]


def test_an_mlp_takes_a_seed_of_any_size():
    x = normal(0, 400, 3)
    network = fit_mlp(x, x[:, :2] > 0, 32, 100, 2**40)
    assert ((network.logits(x) > 0) == (x[:, :2] > 0)).mean() > 0.9


def test_a_definition_must_fit_the_context():
    check_prompts_fit(config_of(), Wildcards("m"))
    with pytest.raises(UserError, match="A spelling prompt needs"):
        check_prompts_fit(config_of(spelling={"definition_tokens": 1024}), Wildcards("m"))


def test_the_commit_of_a_reused_sentence_model_is_fetched(tmp_path, monkeypatch):
    fetched = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        compare_definitions, "obtain", lambda *model, weights: fetched.append(model)
    )
    config = config_of(run="ours", spelling={"sentence_model": "a/b"})
    for run, source in (("unrelated", "c/d"), ("copied", "a/b"), ("ours", "a/b")):
        record = {"source": source, "revision": f"commit of {run}"}
        write_record(tmp_path / f"results/{run}/setup/sentence_model.json", record)
        compare_definitions.check(config, Wildcards("m"))
    assert fetched == [("a/b", "commit of copied"), ("a/b", "commit of ours")]
