"""A change reruns exactly what it affects. These ask the survey that Snakemake is given."""

from fnmatch import fnmatch
from functools import partial

import in_process
import pytest

from tokengeo.pipeline import fingerprint, source_digest
from tokengeo.pipeline.survey import Action

SOURCE = "workflow/src/tokengeo/"
SUMMARIES = ["gather_claims", "model_sheet", "models_figure", "report_page"]
VERDICTS = ["judge_chess/*", "explorer_data/*", "geometry_figures/*", *SUMMARIES]
TABLES = ["chess_tables/*", "chess_figures/*", *VERDICTS]
STEERING = ["plan_steering/*", "steer/*"]
REMOVAL = ["plan_removal/*", "remove_pieces/*"]
SPELLING = ["spelling_*", "judge_spelling/*", "gather_claims", "report_page"]
PREDICTORS = ["fork_predictors/*", "predictors_figure/*"]
HOLONOMY = ["transport/*", *PREDICTORS, *TABLES]
ANSWERS = ["parse_answers/*", "score_moves/*", *HOLONOMY]
GENERATION = ["shard_completions/*", "branch_activations/*", *STEERING, *REMOVAL, *ANSWERS]
QUESTION_VERDICTS = [
    "judge_questions/*",
    "questions_geometry_figures/*",
    "questions_explorer_data/*",
    "gather_claims",
    "report_page",
]
QUESTION_PREDICTORS = ["questions_*predictors*", "questions_probe_curves/*"]
QUESTION_HOLONOMY = [
    "questions_transport/*",
    "questions_summary/*",
    *QUESTION_PREDICTORS,
    *QUESTION_VERDICTS,
]
SAMPLING = [
    "questions_estimate_curves/*",
    "questions_explorer_data/*",
    "questions_summary/*",
    *QUESTION_PREDICTORS,
    *QUESTION_VERDICTS,
]
QUESTION_ANSWERS = ["questions_parse_answers/*", "grade_answers/*", *SAMPLING, *QUESTION_HOLONOMY]
READERS = [*ANSWERS, "read_questions/*", "*step_geometry/*", *QUESTION_ANSWERS]
MEANING = ["define_tokens/*", "compare_definitions/*", *SPELLING]
AFTER_THE_LAYER = [
    "*_activations",
    "*steer*",
    "*remov*",
    "tra*",
    "probe_controls",
    "*chess*",
    "expl*",
    "geom*",
    "*predictors*",
]
ALL_FIGURES = ["*_figure*", "report_page"]


def jobs(patterns):
    everything = [job.name for job in in_process.needed_for(in_process.tiny_graph(), "report_page")]
    assert all(any(fnmatch(job, pattern) for job in everything) for pattern in patterns)
    return {job for job in everything if any(fnmatch(job, pattern) for pattern in patterns)}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"holonomy": {"epsilon": "1e-3"}}, []),
        ({"resources": {"threads": 2, "side_by_side": 2, "batch_size": 7, "cache_gb": 9}}, []),
        ({"models": {"llama": {"gpus": 4, "device": "cpu"}}}, []),
        ({"seeds": {"games": 0, "probe_splits": 0, "controls": 0}}, ["report_page"]),
        ({"holonomy": {"epsilon": 0.01}}, [*HOLONOMY, *QUESTION_HOLONOMY, "*step_geometry/*"]),
        ({"questions": {"sampling": {"temperature": 0.5}}}, ["questions_sample_*", *SAMPLING]),
        (
            {"questions": {"answer": r"(\w+)"}},
            ["read_questions/*", "questions_sample_*", *QUESTION_ANSWERS],
        ),
        (
            {"questions": {"state_layers": [2]}},
            ["questions_step_*", *QUESTION_PREDICTORS, *QUESTION_VERDICTS],
        ),
        ({"stockfish": {"nodes": 5}}, ["score_moves/*", "score_legal_moves", *TABLES]),
        ({"plots": {"dpi": 50}}, ALL_FIGURES),
        ({"branching": {"answer": "parse"}}, ANSWERS),
        ({"branching": {"target_points": 9}}, ["report_page"]),
        ({"spelling": {"definition_k": [3]}}, MEANING),
        ({"spelling": {"pushback_k": [3]}}, ["letter_prompts/*", "long_token_prompts/*", *MEANING]),
        ({"spelling": {"samples": {"long_tokens": 3}}}, ["long_token_prompts/*", *SPELLING]),
        ({"spelling": {"probes": {"mlp_width": 3}}}, ["property_probes/*", *SPELLING]),
        ({"claims": {"steering_sizes": [2]}}, ["steer/*", *VERDICTS]),
        ({"claims": {"removal_sizes": [3]}}, ["remove_pieces/*", *VERDICTS]),
        ({"branching": {"min_p2": 0.001}}, GENERATION),
        ({"branching": {"positions": 2}}, ["score_legal_moves", *ANSWERS]),
        (
            {"models": {"neox": {"layer": 3}}},
            [f"{rule}/neox*" for rule in AFTER_THE_LAYER] + SUMMARIES,
        ),
    ],
    ids=str,
)
def test_a_config_change(finished, changes, expected):
    assert finished.survey(changes).keys() == jobs(expected)


@pytest.mark.parametrize(
    ("part", "reruns", "keeps"),
    [
        ("games", "shard_completions/neox/0001", "letter_prompts/llama/0000"),
        ("probe_splits", "train_probes/neox", "shard_completions/neox/0001"),
        ("controls", "untrained_activations/neox/0000", "probe_activations/neox/0000"),
        ("controls", "judge_spelling/llama", "branch_activations/llama/0000"),
    ],
)
def test_each_part_has_a_seed_of_its_own(finished, part, reruns, keeps):
    pending = finished.survey({"seeds": {part: 1}})
    assert reruns in pending
    assert keeps not in pending


@pytest.fixture
def own_source(finished, monkeypatch):
    """Have the survey read the workspace's copy of the source, which a test may edit."""
    digest = partial(source_digest.source_digest, package=finished.folder / SOURCE)
    monkeypatch.setattr(fingerprint, "_cached_source_digest", digest)
    source_digest._read.cache_clear()
    yield
    source_digest._read.cache_clear()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("moves/answers.py", READERS),
        ("forks/thinking.py", READERS),
        ("geometry/derivation.py", [*HOLONOMY, *QUESTION_HOLONOMY, "*step_geometry/*"]),
        (
            "verdicts/statistics.py",
            [*TABLES, *PREDICTORS, *QUESTION_VERDICTS, *QUESTION_PREDICTORS, "judge_spelling/*"],
        ),
        ("studies/chess/stages/score_moves.py", ["score_moves/*", "score_legal_moves", *TABLES]),
        ("studies/chess/couplings.py", HOLONOMY),
        ("config/schema.py", []),
        # Stages that load a model go by their declared version.
        ("models/decoder.py", []),
        ("forks/search.py", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_source_edit(finished, own_source, file, expected):
    with finished.edited(SOURCE + file):
        assert finished.survey().keys() == jobs(expected)


def test_no_edit_of_the_store_costs_a_model_job(finished, own_source):
    with finished.edited(SOURCE + "store/arrays.py", "\n# A comment.\n"):
        assert finished.survey() == {}
    source_digest._read.cache_clear()
    with finished.edited(SOURCE + "store/arrays.py"):
        pending = finished.survey()
    assert "transport/llama" in pending
    assert not [
        job for job in in_process.tiny_graph() if job.rule.loads_model and job.name in pending
    ]


def test_a_new_model_leaves_the_others_alone(finished):
    pending = finished.survey({"models": {"new": {"source": "tiny:gpt2"}}})
    assert {job for job in pending if "/new" not in job} == set(SUMMARIES)
    assert pending["shard_completions/new/0001"] is Action.COMPUTE


def test_a_model_under_another_name_is_not_run_again(finished):
    pending = finished.survey({"models": {"again": {"source": "tiny:llama"}}})
    own = {job: action for job, action in pending.items() if "/again" in job}
    drawing = {job for job in own if "_figure" in job}  # the pictures bear its name
    assert drawing
    assert {job for job in own if own[job] is not Action.REUSE} == drawing


def test_more_positions_generate_only_new_shards(finished):
    rules, models = ("shard_completions", "branch_activations"), ("llama", "neox")
    new = {"branch_games/0002", *(f"{rule}/{model}/0002" for rule in rules for model in models)}
    gathering = jobs(["score_legal_moves", *ANSWERS])
    assert finished.survey({"branching": {"positions": 6}}).keys() == new | gathering
