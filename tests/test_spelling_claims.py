"""The spelling claims where the truth is known, and the stages behind S10, S13 and S14."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from calibration import spelling_worlds as worlds
from calibration.cases import CASES, CLAIMS
from in_process import tiny_graph
from legibility import legibly
from scipy.optimize import minimize_scalar

from tokengeo.config.runtime import Runtime
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import token_texts
from tokengeo.store.tables import read_table, write_table
from tokengeo.studies.spelling import glitch_tokens, outputs
from tokengeo.studies.spelling.claims.shares import share_above
from tokengeo.studies.spelling.edits import Editor
from tokengeo.studies.spelling.figures import switch_decay
from tokengeo.studies.spelling.lexicon import Lexicon, cosines
from tokengeo.studies.spelling.long_tokens import (
    answers_at_first_switch,
    ask_long_tokens,
    erasure,
    long_tokens,
    stored_trials,
)
from tokengeo.studies.spelling.places import Choices
from tokengeo.studies.spelling.stages import define_glitch_tokens
from tokengeo.studies.spelling.tokens import LETTERS, letter_indices, token_table
from tokengeo.verdicts.statistics import mean
from tokengeo.verdicts.verdict import judge

TRUE_CASES = [case for case in CASES if case.true and case.claim.id.startswith("S")]


def rng(seed=0):
    return np.random.default_rng(seed)


def verdict(claim_id, evidence):
    claim = CLAIMS[claim_id]
    return judge({claim: claim.find(evidence)})[claim_id]


def choices_of(words, said):
    return Choices.among(pd.DataFrame({"word": words, "predicted": letter_indices(said)}))


def lexicon_of(texts, vectors, weights):
    ids = np.arange(len(texts))
    tokens = token_table(dict(enumerate(texts))).assign(distance=np.float32(1))
    embeddings = {"embedding": vectors, "centroid": 0 * vectors[0], "token": ids}
    probes = {"weight": weights, "bias": np.zeros(26), "token": ids, "held_out": ids < 0}
    return Lexicon(tokens, embeddings, probes)


@pytest.mark.parametrize("case", TRUE_CASES, ids=lambda case: case.claim.id)
def test_every_test_of_a_claim_has_a_size_and_a_test_against_it(case):
    found = verdict(case.claim.id, case.evidence(rng()))
    assert found.outcome == "holds"
    assert 0 < found.detectable < 1
    for hurdle in found.finding.hurdles:
        assert hurdle.lead.size > 0
        assert hurdle.lead.absent_p > 0.05


def test_each_token_has_its_own_chance_of_the_second_letter():
    choices = choices_of(["banana", "llama", "ox", "test", "cat", "dog"], "NAXSZ?")
    assert choices.place.tolist() == [3, 3, 2, 3]
    assert choices.chance_of(2, choices.by_occurrence()) == pytest.approx([3 / 5, 0, 1, 1 / 2])
    assert choices.chance_of(2, choices.by_letter()) == pytest.approx([1 / 2, 0, 1, 1 / 2])


def test_letter_preference_is_the_share_of_wins_between_two_letters():
    choices = choices_of(["bat", "bat", "bta", "bta"], "AAAT")
    assert choices.chance_of(2, choices.by_preference()) == pytest.approx([0.75, 0.75, 0.25, 0.25])


def test_the_fitted_decay_maximises_the_likelihood():
    words, said = ["crumb", "planets", "wharf", "dusting", "cloth"], "RNHSL"

    def surprise(ratio):
        return sum(
            np.log(sum(ratio**n for n in range(1, len(word))) / ratio ** word.index(letter))
            for word, letter in zip(words, said.lower(), strict=True)
        )

    best = minimize_scalar(surprise, bounds=(0.01, 5)).x
    assert choices_of(words, said).fitted_ratio() == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    ("claim", "world", "outcome"),
    [
        ("S6", "a random later place, 1,000 tokens", "contradicted"),
        ("S6", "likes vowels, 1,000 tokens", "explained by a control"),
        ("S12", "always names one letter", "explained by a control"),
        ("S14", "a random letter of those left", "explained by a control"),
    ],
)
def test_a_dull_model_gets_its_kind_of_answer(claim, world, outcome):
    evidence = getattr(worlds, claim)[world](rng(), **({} if claim == "S6" else {"count": 1000}))
    assert verdict(claim, evidence).outcome == outcome


def test_a_halving_is_recovered_and_drawn():
    evidence = worlds.long_switches(worlds.halving, rng(), count=2000)
    # A few of the answers that are any letter fall within the token, and flatten the decay.
    assert verdict("S13", evidence).finding.estimate.value == pytest.approx(0.52, abs=0.04)
    table = switch_decay.rows(evidence)
    within = table.query("edit == 'pushback'").dropna()
    assert within[["uniform", "fitted"]].sum().tolist() == pytest.approx([within.tokens.sum()] * 2)
    assert within["fitted"].to_numpy() == pytest.approx(within["tokens"], abs=40)
    assert len(legibly(switch_decay.draw, table).axes) == 2


def test_an_accuracy_well_under_its_bar_is_contradicted():
    evidence = worlds.s2(rng(), planted=True)
    evidence.roman_tokens["by_cosine"] = np.where(np.arange(4000) % 10 < 8, "A", "B")
    found = verdict("S2", evidence)
    assert found.outcome == "contradicted"
    assert "is 0.8, against 0.9 for the bar" in found.reason


def test_ten_definitions_are_inconclusive_where_many_would_hold():
    evidence = worlds.s9(rng(), planted=True)
    words = evidence.edited_words
    words["similarity"] += rng(1).normal(0, 0.15, len(words))
    assert verdict("S9", evidence).outcome == "holds"
    few = words.query("token < 20 and token % 2 == 0")
    found = verdict("S9", SimpleNamespace(edited_words=few))
    assert found.outcome == "inconclusive"
    assert "k = 100" in found.reason


def test_a_dozen_tokens_that_do_not_change_refute_nothing():
    trials = worlds.s5(rng(), planted=True).trials.assign(said="A")
    assert verdict("S5", SimpleNamespace(trials=trials)).outcome == "contradicted"
    few = trials.query("token < 24 and token % 2 == 0")
    assert verdict("S5", SimpleNamespace(trials=few)).outcome == "inconclusive"


@pytest.mark.parametrize(("claim", "ending"), [("S5", "at k = 3.5"), ("S8", "at size 3.5")])
def test_a_measure_quotes_the_amount_that_was_used(claim, ending):
    trials = getattr(worlds, claim.lower())(rng(), planted=True).trials.assign(amount=3.5)
    assert verdict(claim, SimpleNamespace(trials=trials)).as_record()["measure"].endswith(ending)


def test_projection_that_loses_most_letters_is_contradicted():
    assert verdict("S12", worlds.projection(0.25, rng(), count=160)).outcome == "contradicted"


def test_neither_the_cosine_rule_nor_projection_fails_for_where_the_centroid_is():
    lexicon, evidence = worlds.off_centre_lexicon(rng()), worlds.centred_probes(rng())
    first_letters = letter_indices(lexicon.tokens["first_letter"])
    assert np.mean(cosines(lexicon.vectors, lexicon.weights).argmax(axis=1) == first_letters) < 0.5
    at_k_1 = evidence.trials.query("edit == 'pushback'")
    assert np.mean(at_k_1["said"] == at_k_1["first_letter"]) < 0.5
    assert {verdict(claim, evidence).outcome for claim in ("S2", "S12")} == {"holds"}


def test_folded_weights_are_those_of_least_squares():
    lexicon = worlds.off_centre_lexicon(rng())
    training = lexicon.vectors[~lexicon.tokens["held_out"]].astype(float)
    gives_one = np.linalg.lstsq(training, np.ones(len(training)))[0]
    expected = lexicon.weights + lexicon.biases[:, None] * gives_one
    np.testing.assert_allclose(lexicon.folded_weights, expected, atol=1e-4)


def test_an_edit_to_the_boundary_leaves_a_logit_of_zero_and_half_the_gap():
    lexicon = worlds.off_centre_lexicon(rng())
    trials = lexicon.tokens[["token"]].assign(letter=lexicon.tokens["first_letter"], amount=1.0)
    moved, at_random = (
        lexicon.edited(trials.assign(edit=edit), lexicon.editor(0))
        for edit in ("to_boundary", "random_to_boundary")
    )
    own = letter_indices(trials["letter"])
    assert np.abs(np.vecdot(moved, lexicon.weights[own]) + lexicon.biases[own]).max() < 1e-4
    shares = lexicon.annotate(trials, moved)["gap_share"]
    assert shares.mean() == pytest.approx(0.5, abs=0.01)
    assert lexicon.gap_shares(trials, at_random) == pytest.approx(shares, abs=1e-4)
    rejected = lexicon.editor(0).apply(lexicon.centroid, 0, "to_boundary", 1, "A")
    assert (rejected == lexicon.centroid).all()


def test_a_share_is_shown_to_miss_its_bar_just_when_its_interval_does():
    for hits in range(240, 285):
        right, words = np.arange(300) < hits, np.arange(300)
        is_below = mean(right, words).interval[1] < 0.9
        assert (share_above(right, 0.9, words).absent_p < 0.025) == is_below


@pytest.mark.parametrize(("distance", "outcome"), [(0.06, "holds"), (0.71, "not applicable")])
def test_the_nearest_tokens_count_only_if_they_are_near(distance, outcome):
    table = worlds.s10(rng(), planted=True).definitions.replace("glitch", "near centroid")
    table.loc[table["group"] == "near centroid", "distance"] = distance
    lexicon = SimpleNamespace(tokens=pd.DataFrame({"distance": [distance, 1, 2 - distance]}))
    found = verdict("S10", SimpleNamespace(definitions=table, lexicon=lexicon))
    assert found.outcome == outcome
    assert ("0.71" in found.reason) == (outcome == "not applicable")


def test_an_erasure_spares_the_first_letter_and_its_control_goes_as_far():
    editor, offset = (
        Editor(rng().normal(size=(26, 30)) + 0.5, np.zeros(26), 1, 0),
        rng(1).normal(size=30),
    )
    second, fourth = (erasure(editor, offset, "crumb", place) for place in (2, 4))
    first = editor.unit("C")
    assert [second @ first, fourth @ first] == pytest.approx([0, 0], abs=1e-9)
    left = offset + second - (offset @ first) * first
    assert left @ editor.unit("R") == pytest.approx(0, abs=1e-9)
    assert np.linalg.norm(fourth) == pytest.approx(np.linalg.norm(second))


def test_a_model_that_reads_its_strongest_letter_moves_to_the_second_and_then_the_third():
    texts = ["crumb", " Planets", "banana", "cat", "12345"]
    vectors = np.zeros((len(texts), 26), np.float32)
    for row, word in enumerate(["CRUMB", "PLANETS"]):
        vectors[row, letter_indices(word)] = 0.6 ** np.arange(len(word))
    lexicon = lexicon_of(texts, vectors, np.eye(26, dtype=np.float32))

    def strongest(trials, edited):
        return trials.assign(said=np.array(LETTERS)[edited.argmax(axis=1)])

    tokens = long_tokens(lexicon.tokens)
    trials = ask_long_tokens(lexicon, lexicon.editor(0), tokens, [0.2, 1, 5], strongest)
    assert set(trials.query("edit == 'erase_second'")["amount"]) == {1}
    answers = answers_at_first_switch(trials)
    said = {edit: "".join(LETTERS[i] for i in rows["predicted"]) for edit, rows in answers.items()}
    assert said == {"pushback": "RL", "erase_second": "UA", "erase_fourth": "RL"}


def test_a_config_without_long_tokens_has_no_such_job_and_no_such_verdict():
    changes = {"samples": {"long_tokens": 0}, "post_glitch_tokens": False}
    rules = {job.stage.name for job in tiny_graph({"spelling": changes})}
    assert not rules & {"long_token_prompts", "define_glitch_tokens"}
    evidence = SimpleNamespace(long_token_trials=stored_trials(SimpleNamespace(paths=lambda _: [])))
    assert {verdict(claim, evidence).outcome for claim in ("S13", "S14")} == {"not applicable"}
    assert len(switch_decay.draw(switch_decay.rows(evidence)).axes) == 1


def test_the_small_study_defines_the_posts_glitch_tokens():
    assert "define_glitch_tokens/gpt2" in {job.name for job in tiny_graph(config="small")}


@pytest.mark.slow
def test_gpt2_has_the_posts_glitch_tokens(pretrained):
    tokens = token_table(token_texts(Tokenizer(pretrained("openai-community/gpt2")), 50_257))
    assert len(glitch_tokens.post_glitch_tokens(tokens)) == 40


@pytest.mark.parametrize(("missing", "defined"), [(0, 40), (1, 0)])
def test_glitch_tokens_are_defined_if_the_vocabulary_has_them_all(
    tiny, tmp_path, monkeypatch, missing, defined
):
    texts = [*glitch_tokens.POST_GLITCH_TOKENS[missing:], *("z" * n for n in range(2, 60))]
    width = json.loads((tiny("llama") / "config.json").read_text())["hidden_size"]
    vectors, weights = (rng().standard_normal((n, width), np.float32) for n in (len(texts), 26))
    monkeypatch.setattr(Lexicon, "of", lambda job: lexicon_of(texts, vectors, weights))
    monkeypatch.setattr(define_glitch_tokens, "model_folder", lambda record: tiny("llama"))
    file, graph = tmp_path / "glitch.parquet", tiny_graph()
    job = SimpleNamespace(
        path=str, runtime=Runtime(), write=lambda table, rows: write_table(file, table, rows)
    )
    planned = graph["define_glitch_tokens/llama"]
    planned.stage.run(job, planned.stage.params(graph.config, planned.wildcards))

    earlier = pd.DataFrame({"group": ["glitch", "word"], "token": [0, 1]})
    tables = {outputs.DEFINITIONS: earlier, outputs.GLITCH_DEFINITIONS: read_table(file)}
    found = glitch_tokens.every_definition(
        SimpleNamespace(table=tables.get, paths=lambda _: [file])
    )
    groups = found["group"].tolist()
    assert (groups.count("glitch"), groups.count("ordinary")) == (max(defined, 1), defined)
