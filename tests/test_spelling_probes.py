"""The target `spelling_probes`, on local checkpoints whose letter knowledge is planted."""

import base64
import json
import shutil
import string
from pathlib import Path

import in_process
import numpy as np
import pandas as pd
import pytest
import torch
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st
from in_process import check_jobs, graph_for
from legibility import legibly
from safetensors.torch import load_file, save_file
from sklearn.metrics import balanced_accuracy_score
from transformers import PreTrainedModel

from tokengeo.cli.status import describe_run
from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.models.tiny import build_tiny
from tokengeo.notebook import open_run
from tokengeo.report.report_page import PAGE
from tokengeo.store.arrays import Arrays
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config
from tokengeo.studies.spelling.checkpoints.figures.letter_knowledge import draw
from tokengeo.studies.spelling.checkpoints.files import read_roman_tokens
from tokengeo.studies.spelling.checkpoints.knowledge import balanced_accuracy, letter_knowledge
from tokengeo.studies.spelling.checkpoints.listing import checkpoints_of, training_steps
from tokengeo.studies.spelling.checkpoints.outputs import ALL_MODELS, BY_COSINE, BY_LOGIT, PRESENCE
from tokengeo.studies.spelling.galleries import CHECKPOINTS
from tokengeo.studies.spelling.tokens import held_out, letter_indices, letter_places, token_table

WIDTH = 64
MATRIX = "gpt_neox.embed_in.weight"
STRENGTHS = {"step0": 0, "step100": 2.5, "step20000": 8}
TARGET = (ALL_MODELS, *CHECKPOINTS.pictures)


def plant(base, folder, strength, seed=0):
    """Unit noise, with the first letter in 26 coordinates and every letter in 26 others."""
    shutil.copytree(base, folder)
    weights = load_file(folder / "model.safetensors")
    matrix = np.random.default_rng(seed).standard_normal(weights[MATRIX].shape, np.float32)
    tokens = read_roman_tokens(folder, len(matrix))
    matrix[tokens["token"], letter_indices(tokens["first_letter"])] += strength
    matrix[tokens["token"], 26:52] += strength / 2 * (letter_places(tokens["word"]) > 0)
    save_file(weights | {MATRIX: torch.from_numpy(matrix)}, folder / "model.safetensors")
    return str(folder)


def graph_of(**models):
    spelling_only = {name: {"studies": ["spelling"], **keys} for name, keys in models.items()}
    return graph_for(parse_config({"models": spelling_only, "plots": {"dpi": 40}}, Config))


def listing(*folders):
    return graph_of(m={"source": str(folders[-1]), "checkpoints": [str(f) for f in folders]})


def jobs_behind(graph, outputs):
    needed = graph.behind_outputs(outputs)
    return needed | {gate for job in needed for gate in graph.makers(graph.gates(job))}


def check(graph):
    check_jobs(graph, jobs_behind(graph, TARGET))


def probe(graph, run):
    """The jobs that were computed, and the table."""
    computed = in_process.run(graph, run, "gather_probes")
    return computed, read_table(run / "spelling_probes.parquet")


def line(table, measure, probe="linear"):
    return table[(table["measure"] == measure) & (table["probe"] == probe)].set_index("checkpoint")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    return build_tiny("gpt_neox", folder, hidden_size=WIDTH, num_hidden_layers=1)


@pytest.fixture(scope="module")
def folders(base, tmp_path_factory):
    parent = tmp_path_factory.mktemp("my training")
    return [plant(base, parent / name, strength) for name, strength in STRENGTHS.items()]


@pytest.fixture(scope="module")
def first_run(folders, tmp_path_factory):
    def refuse(*arguments, **options):
        raise AssertionError("a model was loaded")

    graph, run = listing(*folders), tmp_path_factory.mktemp("results") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PreTrainedModel, "from_pretrained", refuse)
        check(graph)
        in_process.run(graph, run, "gather_probes", "checkpoint_figure")
    return run


@pytest.fixture
def run(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "results/run")


@pytest.fixture
def table(first_run):
    return read_table(first_run / "spelling_probes.parquet")


def test_planted_knowledge_grows_and_noise_stays_at_its_baselines(table):
    # The tiny vocabulary's letters are drawn uniformly.
    for measure, chance in ((BY_LOGIT, 1 / 26), (BY_COSINE, 1 / 26), (PRESENCE, 0.5)):
        probes, shuffled = line(table, measure), line(table, measure, "shuffled")
        assert probes["step"].to_dict() == {"step0": 0, "step100": 100, "step20000": 20000}
        noise, some, much = probes.itertuples()
        assert noise.high < some.low < some.score < some.high < much.low
        assert much.score > 0.93
        assert noise.low < chance < noise.high
        assert (shuffled["score"] - chance).abs().max() < 0.03
    # Only scores on training tokens could make noise look like knowledge.
    assert line(table, BY_LOGIT)["score_on_all"]["step0"] > 0.15


def test_the_accuracy_follows_from_the_stored_probes_on_one_set_of_tokens(table, folders, run):
    stores = [Arrays(path) for path in sorted(run.rglob("letter_probes.zarr"))]
    assert len({tuple(store["token"][store["held_out"]]) for store in stores}) == 1
    for folder, store, row in zip(folders, stores, line(table, BY_LOGIT).itertuples(), strict=True):
        vocabulary = json.loads(Path(folder, "tokenizer.json").read_bytes())["model"]["vocab"]
        letters = {token: piece.lstrip("Ġ")[:1].upper() for piece, token in vocabulary.items()}
        tokens = store["token"][store["held_out"]]
        matrix = load_file(f"{folder}/model.safetensors")[MATRIX].numpy()
        said = store["letter"][(matrix[tokens] @ store["weight"].T + store["bias"]).argmax(axis=1)]
        assert row.score == pytest.approx(np.mean(said == [letters[token] for token in tokens]))
        assert row.held_out_tokens == len(tokens)


def test_the_probes_are_those_of_the_whole_study(folders, run):
    graph = graph_of(m={"source": folders[1], "dtype": "bfloat16"}, other={"source": folders[2]})
    in_process.run(graph_of(m={"source": folders[1], "dtype": "bfloat16"}), run, "letter_probes")
    computed, table = probe(graph, run)
    own = run / "models/m/spelling"
    alone, loaded = (
        Arrays(own / "checkpoints/0000/letter_probes.zarr"),
        Arrays(own / "letter_probes.zarr"),
    )
    for name in ("weight", "bias", "token", "held_out"):
        np.testing.assert_array_equal(alone[name], loaded[name])

    # Plain models stand side by side, and one that was probed under another name is not again.
    assert [job for job in computed if "checkpoint_probes" in job] == ["checkpoint_probes/m/0000"]
    plain = line(table, BY_LOGIT)
    assert plain["model"].to_dict() == {folders[1]: "m", folders[2]: "other"}
    assert plain["score"].is_monotonic_increasing


def test_only_an_added_checkpoint_is_computed_wherever_it_goes(base, folders, table, run, tmp_path):
    added = plant(base, tmp_path / "step50", 1, seed=1)
    computed, longer = probe(listing(folders[2], added, *folders[:2]), run)
    assert computed == [
        *("fetch_checkpoint/m/0001", "checkpoint_probes/m/0001"),
        *("checkpoint_table/m", "gather_probes"),
    ]
    assert list(longer["checkpoint"].unique()) == ["step20000", "step50", "step0", "step100"]
    kept = line(longer, BY_LOGIT).loc[list(STRENGTHS)]
    pd.testing.assert_frame_equal(kept, line(table, BY_LOGIT))


def test_changed_weights_count_and_an_optimiser_does_not(folders, run, tmp_path):
    copy = shutil.copytree(folders[0], tmp_path / "copy")
    probe(listing(copy), run)
    (copy / "optimizer.pt").write_text("moments")
    assert probe(listing(copy), run)[0] == []
    shutil.copy(f"{folders[2]}/model.safetensors", copy)
    assert line(probe(listing(copy), run)[1], BY_LOGIT)["score"]["copy"] > 0.9


def test_a_checkpoint_that_is_half_written_stops_the_run_before_its_first_job(folders, tmp_path):
    file = shutil.copytree(folders[0], tmp_path / "copy") / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(UserError, match="are damaged"):
        check(listing(file.parent))


def test_a_folder_without_a_tokenizer_takes_the_sources(folders, run, tmp_path, capsys):
    bare = shutil.copytree(folders[2], tmp_path / "bare", ignore=shutil.ignore_patterns("token*"))
    graph = listing(bare, folders[2])
    check(graph)
    assert line(probe(graph, run)[1], BY_LOGIT)["score"].nunique() == 1
    assert "have the same embeddings: bare, step20000." in capsys.readouterr().out


def test_revisions_on_the_hub(folders, table, run, tmp_path, monkeypatch):
    repository = tmp_path / "cache/models--some--model"
    (repository / "refs").mkdir(parents=True)
    commits = {"step0": "a" * 40, "step20000": "b" * 40}
    for (name, commit), folder in zip(commits.items(), folders[::2], strict=True):
        shutil.copytree(folder, repository / "snapshots" / commit)
        (repository / "refs" / name).write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    graph = graph_of(m={"source": "some/model", "revisions": list(commits)})
    check(graph)
    found = line(probe(graph, run)[1], BY_LOGIT)
    assert found["identity"].to_dict() == commits
    assert found["score"].equals(line(table, BY_LOGIT)["score"][list(commits)])
    (repository / "snapshots" / commits["step20000"] / "model.safetensors").unlink()
    with pytest.raises(UserError, match="fetching it failed"):
        in_process.run(graph, tmp_path / "elsewhere/run", "fetch_embeddings")


def test_a_notebook_opens_the_table_and_each_checkpoints_own_probes(first_run, table):
    opened = open_run(first_run)
    pd.testing.assert_frame_equal(opened.table("spelling_probes"), table)
    stores = [name for name in opened.names("m") if name.endswith("letter_probes")]
    assert stores == [f"spelling/checkpoints/000{n}/letter_probes" for n in range(3)]


@pytest.mark.parametrize("template", ["plain", "elsewhere/file"])
def test_status_does_not_miss_probes_that_nobody_asked_for(tmp_path, template):
    """Without the template, it goes by the run's own records."""
    graph, run = graph_of(m={"source": "tiny:gpt2"}), tmp_path / "results/default"
    in_process.run(graph, run, "fetch_model", stop_at=0)
    manifest = json.loads((run / "manifest.json").read_bytes())
    manifest["config"]["spelling"]["prompts"]["first_letter"] = template
    (run / "manifest.json").write_text(json.dumps(manifest))
    shown = describe_run(run)
    assert ("own records" in shown) == (template != "plain")
    assert "letter_probes" in shown
    assert "checkpoint" not in shown


def test_the_target_needs_no_gpu_and_no_check_of_the_hardware():
    graph = graph_of(
        m={"source": "a/b", "revisions": ["x"], "backend": "vllm"}, n={"source": "c/d"}
    )
    jobs = jobs_behind(graph, TARGET)
    assert {"checkpoint_probes/n/0000", "checkpoint_figure/m"} <= {job.name for job in jobs}
    assert not [job.name for job in jobs if job.rule.with_model]
    assert {job.stage.name for job in jobs if job.stage.is_gate} == {"fetch_embeddings"}


def test_the_page_waits_only_for_listed_checkpoints():
    graph = graph_of(m={"source": "a/b", "revisions": ["x"]}, n={"source": "c/d"})
    shared = jobs_behind(graph, [PAGE]) & jobs_behind(graph, TARGET)
    assert {job.wildcards.model for job in shared} == {"m"}
    assert graph["checkpoint_figure/m"] in shared


@pytest.mark.slow
def test_the_page_shows_the_figure(folders, run):
    raw = in_process.tiny_graph().config.model_dump()
    raw["models"] = {"m": {"source": folders[2], "studies": ["spelling"], "checkpoints": folders}}
    graph = graph_for(parse_config(raw, Config))
    computed = in_process.run(graph, run, "report_page")
    assert [job for job in computed if "checkpoint" in job] == ["checkpoint_figure/m"]  # its dpi
    picture = (run / "models/m/spelling/checkpoints/letter_knowledge.png").read_bytes()
    assert base64.b64encode(picture) in (run / "report.html").read_bytes()


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"revisions": ["a", "b", "a"]}, "models.m: lists a more than once"),
        ({"checkpoints": ["out/a", "./out/a/"]}, "lists out/a more than once"),
        ({"checkpoints": [""]}, "blank"),
        ({"revisions": ["a"], "studies": ["chess"]}, "its `studies` need spelling"),
        ({"revisions": ["a"]}, "tiny:gpt2 is not on Hugging Face"),
        ({"revisions": ["a"], "source": "."}, "List folders under `checkpoints`"),
        (
            {"checkpoints": ["out/step1"]},
            "models.m: The checkpoint folder out/step1 does not exist",
        ),
        ({"checkpoints": ["."]}, "it has no config.json"),
    ],
)
def test_a_bad_list_is_refused_before_any_job(keys, complaint):
    with pytest.raises(UserError, match=complaint):
        check(graph_of(m={"source": "tiny:gpt2", **keys}))


def test_different_tokenizers_are_refused_before_and_after_the_jobs(folders, run, tmp_path):
    other = shutil.copytree(folders[0], tmp_path / "other")
    tokenizer = json.loads((other / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["Novel"] = vocabulary.pop("peace")
    (other / "tokenizer.json").write_text(json.dumps(tokenizer))
    complaint = "other and step0 have different tokenizers: only one has 'Novel'"
    with pytest.raises(UserError, match=complaint):
        check(listing(other, folders[0]))
    with pytest.raises(UserError, match=complaint):
        probe(listing(other, folders[0]), run)


@pytest.mark.parametrize(
    ("labels", "steps"),
    [
        (["step8000", "step0", "step1000"], [8000, 0, 1000]),
        (["checkpoint-500", "checkpoint-1000"], [500, 1000]),
        (["stage1-step150-tokens1B", "stage1-step20k-tokens84B"], [150, 20000]),
        (["run3_iter_0002000", "run3_iter_0010000"], [2000, 10000]),
        (["500", "2k"], [500, 2000]),
        (["step1000", "main"], None),
        (["stage1-step9000", "stage2-step1000"], None),
        (["step1000", "step1k"], None),
        (["pythia-70m", "pythia-160m"], None),
        (["step1.5k", "step2.5k"], None),
        (["70m", "160m"], None),
    ],
)
def test_steps_are_read_from_the_labels(labels, steps):
    assert training_steps(labels) == steps


def test_folders_of_one_name_are_told_apart():
    lists = {"revisions": ["main"], "checkpoints": ["a/last", "b/last", "b/first/"]}
    model = graph_of(m={"source": "a/b", **lists}).config.models["m"]
    assert [one.label for one in checkpoints_of(model)] == ["main", "a/last", "b/last", "first"]


def test_the_figure_has_steps_or_else_labels_in_the_order_given(table, first_run):
    assert (first_run / "models/m/spelling/checkpoints/letter_knowledge.png").is_file()
    scores = line(table, BY_LOGIT)["score"].tolist()
    curve = legibly(draw, table[::-1]).axes[0].containers[0].lines[0]
    assert (list(curve.get_xdata()), list(curve.get_ydata())) == ([0, 100, 20000], scores)

    figure = legibly(draw, table[::-1].assign(step=None).replace("step0", r"$\first$"))
    ax = figure.axes[0]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [
        "step20000",
        "step100",
        r"$\first$",
    ]
    assert list(ax.containers[0].lines[0].get_ydata()) == scores[::-1]


@given(st.integers(0, 2**32 - 1))
def test_balanced_accuracy_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    holds, says, weights = rng.random((60, 3)) < 0.3, rng.random((60, 3)) < 0.5, rng.random(60)
    holds[:, 2] = False  # a letter that no token holds is left out
    each = [balanced_accuracy_score(holds[:, i], says[:, i], sample_weight=weights) for i in (0, 1)]
    assert balanced_accuracy(says == holds, holds, weights) == pytest.approx(np.mean(each))


def test_neither_a_common_letter_nor_a_remembered_word_passes_for_knowledge():
    """Half of the words start with s, and each word's four tokens share one random vector."""
    rng = np.random.default_rng(0)
    letters = list(string.ascii_lowercase)
    words = [
        rng.choice([*letters, *"s" * 26]) + "".join(rng.choice(letters, 5)) for _ in range(500)
    ]
    texts = [space + form for word in words for form in (word, word.title()) for space in ("", " ")]
    tokens = token_table(dict(enumerate(texts)))
    vectors = rng.standard_normal((len(words), 48), np.float32).repeat(4, axis=0)
    unseen = held_out(tokens["word"], 0.2, 0)
    _, scores = letter_knowledge(tokens, vectors, unseen, 0.1, 0)
    found = {(score.measure, score.probe): score for score in scores}

    guess, read = found[BY_LOGIT, "commonest letter"], found[BY_LOGIT, "linear"]
    assert guess.score == (tokens["first_letter"][unseen] == "S").mean()
    assert 5 / 26 < read.score < guess.high
    # The interval is that of the words, which is twice as wide as that of their tokens.
    binomial = np.sqrt(guess.score * (1 - guess.score) / (unseen.sum() / 4))
    assert guess.high - guess.low == pytest.approx(2 * 1.96 * binomial, rel=0.05)
    assert found[PRESENCE, "linear"].low < 0.5 < found[PRESENCE, "linear"].high


@pytest.mark.slow
def test_on_noise_the_intervals_cover_chance():
    covered = {BY_LOGIT: [], BY_COSINE: [], PRESENCE: []}
    for seed in range(60):
        rng = np.random.default_rng(seed)
        words = ["".join(word) for word in rng.choice(list(string.ascii_lowercase), (1000, 5))]
        tokens = token_table(dict(enumerate(gap + word for word in words for gap in ("", " "))))
        vectors = rng.standard_normal((len(words), 8), np.float32).repeat(2, axis=0)
        _, scores = letter_knowledge(tokens, vectors, held_out(tokens["word"], 0.3, 0), 0.1, seed)
        for score in scores:
            chance = 0.5 if score.measure == PRESENCE else 1 / 26
            if score.probe != "commonest letter":
                covered[score.measure].append(score.low < chance < score.high)
    rates = {measure: np.mean(hits) for measure, hits in covered.items()}
    assert all(0.88 < rate < 1 for rate in rates.values()), rates
