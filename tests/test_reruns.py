"""A change reruns exactly what it affects, and a failure costs one shard."""

import os
import resource
import signal
import subprocess
import time
from fnmatch import fnmatch

import psutil
import pytest
from workspace import Workspace, assert_same_results

SOURCE = "workflow/src/tokengeo/"
SUMMARIES = ["gather_claims", "model_sheet", "models_figure", "report_page"]
VERDICTS = ["judge_chess/*", "explorer_data/*", "geometry_figures/*", *SUMMARIES]
TABLES = ["chess_tables/*", "chess_figures/*", *VERDICTS]
STEERING = ["plan_steering/*", "steer/*"]
SPELLING = ["spelling_*", "judge_spelling/*", "gather_claims", "report_page"]
HOLONOMY = ["transport/*", *TABLES]
ANSWERS = ["parse_answers/*", "score_moves/*", *HOLONOMY]
GENERATION = ["shard_completions/*", "branch_activations/*", *STEERING, *ANSWERS]
MEANING = ["define_tokens/*", "compare_definitions/*", *SPELLING]
AFTER_THE_LAYER = [
    "*_activations",
    "*steer*",
    "tra*",
    "probe_controls",
    "*chess*",
    "expl*",
    "geom*",
]
ALL_FIGURES = ["*_figure*", "report_page"]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory, stockfish):
    everything = Workspace(tmp_path_factory.mktemp("empty"), stockfish).pending()

    def matching(patterns):
        assert all(any(fnmatch(job, pattern) for job in everything) for pattern in patterns)
        return {job for job in everything if any(fnmatch(job, pattern) for pattern in patterns)}

    return matching


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"holonomy": {"epsilon": "1e-3"}}, []),
        ({"resources": {"threads": 2, "batch_size": 7, "cache_gb": 9}}, []),
        ({"models": {"llama": {"gpus": 4, "device": "cpu"}}}, []),
        ({"holonomy": {"epsilon": 0.01}}, HOLONOMY),
        ({"stockfish": {"nodes": 5}}, ["score_moves/*", *TABLES]),
        ({"plots": {"dpi": 50}}, ALL_FIGURES),
        ({"branching": {"answer": "parse"}}, ANSWERS),
        ({"branching": {"target_points": 9}}, ["report_page"]),
        ({"spelling": {"definition_k": [3]}}, MEANING),
        ({"spelling": {"pushback_k": [3]}}, ["letter_prompts/*", *MEANING]),
        (
            {"spelling": {"probes": {"mlp_width": 3}}},
            ["property_probes/*", *SPELLING],
        ),
        ({"claims": {"steering_sizes": [2]}}, ["steer/*", *VERDICTS]),
        ({"branching": {"min_p2": 0.001}}, GENERATION),
        (
            {"models": {"neox": {"layer": 3}}},
            [f"{rule}/neox*" for rule in AFTER_THE_LAYER] + SUMMARIES,
        ),
    ],
    ids=str,
)
def test_a_config_change(finished, jobs, changes, expected):
    assert finished.pending(changes=changes) == jobs(expected)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (SOURCE + "games/answers.py", ANSWERS),
        (SOURCE + "games/move_text.py", ANSWERS),
        (SOURCE + "geometry/derivation.py", STEERING + HOLONOMY),
        (SOURCE + "claims/board.py", VERDICTS),
        (SOURCE + "stages/evals.py", ["score_moves/*", *TABLES]),
        (SOURCE + "branching/search.py", GENERATION),
        (SOURCE + "figures/style.py", ALL_FIGURES),
        (SOURCE + "models/vllm_backend.py", []),
        (SOURCE + "config/schema.py", []),
        ("workflow/report/report.html.jinja", ["report_page"]),
    ],
    ids=lambda value: value.removeprefix(SOURCE) if isinstance(value, str) else "",
)
def test_a_source_edit(finished, jobs, file, expected):
    with finished.edited(file):
        assert finished.pending() == jobs(expected)


def test_a_new_model_leaves_the_others_alone(finished):
    pending = finished.pending(changes={"models": {"new": {"source": "tiny:gpt2"}}})
    assert {job for job in pending if "/new" not in job} == set(SUMMARIES)
    assert "shard_completions/new/0001" in pending


def test_more_positions_generate_only_new_shards(finished, jobs):
    rules, models = ("shard_completions", "branch_activations"), ("llama", "neox")
    new = {"branch_games/0002", *(f"{rule}/{model}/0002" for rule in rules for model in models)}
    assert finished.pending(changes={"branching": {"positions": 6}}) == new | jobs(ANSWERS)


def test_fewer_positions_generate_nothing(finished, jobs):
    assert finished.pending(changes={"branching": {"positions": 2}}) == jobs(ANSWERS)


def test_touching_files_or_asking_for_more_memory_reruns_nothing(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    files = [p for p in tmp_path.rglob("*") if p.is_file() and ".snakemake" not in p.parts]
    # Oldest last, so that every input ends up newer than what was made from it.
    for offset, path in enumerate(sorted(files, key=os.path.getmtime, reverse=True)):
        os.utime(path, (time.time() - 3600 + offset,) * 2)
    assert workspace.pending("--set-resources", "shard_completions:mem_mb=99") == set()


def test_a_damaged_shard_is_named(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    (workspace.results / "models/llama/activations/branch/0001.zarr/z/c/0/0").unlink()
    output = workspace.snakemake("holonomy", changes={"holonomy": {"epsilon": 0.01}}, check=False)
    assert "llama/activations/branch/0001.zarr is damaged (z/c/0/0 is missing)" in output


def test_a_killed_job_and_a_full_disk_lose_one_shard(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    shard = "results/tiny/models/neox/activations/branch/0001.zarr/zarr.json"
    (tmp_path / shard).unlink()
    start = {
        "cwd": tmp_path,
        "env": workspace.environment,
        "stderr": subprocess.STDOUT,
        "text": True,
    }

    def interfere(action):
        with subprocess.Popen(workspace.command(shard), stdout=subprocess.PIPE, **start) as run:
            stage = None
            while stage is None and run.poll() is None:
                time.sleep(0.05)
                stage = next(filter(is_stage, psutil.Process(run.pid).children(True)), None)
            action(stage)
            output = run.communicate()[0]
        assert run.returncode
        assert workspace.pending("activations") == {"branch_activations/neox/0001"}
        return output

    interfere(lambda stage: stage.send_signal(signal.SIGKILL))
    if hasattr(psutil.Process, "rlimit"):  # a limit on file size fails writes as a quota does
        limited = interfere(lambda stage: stage.rlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
        assert "out of disk space" in limited
    workspace.snakemake(shard)
    assert_same_results(workspace.results, finished.results)


def is_stage(process):
    try:
        return "tokengeo.stages" in process.cmdline()
    except psutil.Error:
        return False
