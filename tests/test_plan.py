"""`tokengeo plan`, against the runs that it predicts."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from in_process import tiny_graph
from run_here import run_here
from workspace import ROOT

from tokengeo.cli.plan import describe_plan
from tokengeo.config.loading import merged, parse_config, read_yaml
from tokengeo.errors import UserError
from tokengeo.store.files import read_record, write_record
from tokengeo.store.receipts import read_receipt, receipt_path
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

PILOT = Path("results/tiny")
# With a size, the plan need not build the tiny models.
SIZE = {"size": {"parameters": 795_776, "layers": 4, "width": 128, "key_width": 64}}


def plan(name="tiny", pilot=None, **changes):
    raw = read_yaml(ROOT / f"config/{name}.yaml", Config)
    if name == "tiny":
        raw = merged(raw, {"models": {"llama": SIZE, "neox": SIZE}})
    return describe_plan(parse_config(merged(raw, changes), Config), pilot)


def costs_of(output, model):
    block = output.split(f"{model} (", 1)[1].splitlines()[1:]
    lines = block[: next(i for i, line in enumerate(block) if not line.startswith("  "))]
    parts = (line.partition(":") for line in lines)
    return {heading.strip(): cost.strip() for heading, _, cost in parts}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_jobs_are_counted_for_each_model_and_study():
    output = plan(spelling={"shards": 3})
    llama, neox = costs_of(output, "llama"), costs_of(output, "neox")
    # Two shards each of completions and activations, one steered, one edited, and the pool twice.
    assert neox["model jobs"] == "8 (2 of them generate)"
    assert llama["model jobs"] == "9 (2 of them generate)"  # and the sweep
    assert llama["spelling"].startswith("8 model jobs")
    assert "spelling" not in neox
    # The search, sampling, the swaps' activations, the states and steering.
    assert llama["questions"] == "4, in 5 model jobs"
    assert "questions" not in neox
    assert output.endswith("0 to reuse, 30 to compute")


def test_the_games_of_a_file_are_counted():
    Path("club.pgn").write_text("1. e4 * 1. d4 * 1. e4 * 1. e5 * 1. c4 *")
    few, enough = (plan(games={"pgn": "club.pgn", "count": count}) for count in (500, 2))
    assert costs_of(few, "llama")["games"] == (
        "3 usable in games.pgn, short of games.count (500); skipped: duplicate 1, illegal move 1"
    )
    assert costs_of(enough, "llama")["games"] == "at least 2 usable in games.pgn"
    assert "games" not in costs_of(plan(), "llama")


def test_the_paper_config_needs_no_model_files(monkeypatch):
    monkeypatch.setattr(
        "tokengeo.setup.fetched.preview_model", lambda model: pytest.fail("fetched")
    )
    assert "65.60 GB of weights" in plan("paper")


def test_a_bad_prompt_or_pilot_gets_one_line():
    Path("twice.txt").write_text("{token} or {token}")
    with pytest.raises(UserError, match="only once"):
        plan(spelling={"prompts": {"tree": "twice.txt"}})
    with pytest.raises(UserError, match="results/tiny is not a finished run"):
        plan(pilot=PILOT)


def test_a_pilot_predicts_its_own_run(finished):
    own = finished.results / "models/llama"
    costs = [json.loads(path.read_text()) for path in own.glob("completions/*.json")]
    command = [finished.command()[0], "-m", "tokengeo", "plan", "config/tiny.yaml"]
    output = finished.call([*command, "--pilot", str(PILOT)])
    predicted = costs_of(output, "llama")
    tokens = sum(cost["generated_tokens"] for cost in costs)
    assert float(predicted["tokens to generate"]) == pytest.approx(tokens, rel=0.25)
    points = read_table(own / "answers.parquet")["significant"].sum()
    assert int(predicted["significant points"]) == points
    assert output.endswith("Jobs left to run in this folder: 0\n")


def test_hours_are_split_into_loading_and_work_for_every_model_stage(finished):
    shutil.copytree(finished.results, PILOT)
    for path in PILOT.glob("fingerprints/*/neox/*.json"):
        write_record(path, read_record(path) | {"seconds": {"loading": 900, "work": 3600}})

    def hours(**changes):
        block = plan(pilot=PILOT, **changes).split("neox (")[1]
        rows = re.findall(r"^    (\w[\w ]*?) +(\d+) +([\d.]+) +([\d.]+)$", block, re.MULTILINE)
        return {name: tuple(map(float, figures)) for name, *figures in rows}

    alone = hours(branching={"positions": 8})
    assert len(alone) == 7  # six stages, and their sum
    assert alone["branch_activations"] == (4, 1, 4)
    assert alone["in all"][:2] == (12, 3)
    larger_shards = hours(branching={"positions": 8, "positions_per_shard": 4})
    assert larger_shards["branch_activations"] == (2, 0.5, 4)
    bundled = hours(branching={"positions": 8}, resources={"job_hours": 5})
    assert bundled["in all"][0] == 2  # the trained weights, and the untrained ones
    assert bundled["in all"][2] == alone["in all"][2]


JOB_WITH_SLOW_IMPORTS = """
import sys, time
from tokengeo.launch import main

real_clock, slow = time.monotonic, {"torch", "transformers.modeling_utils"}
time.monotonic = lambda: real_clock() + 1e6 * len(slow & sys.modules.keys())
main()
"""


@pytest.mark.slow
def test_importing_the_models_libraries_is_loading_and_not_work(finished, tmp_path):
    """Work is scaled up with the sample, and a cluster's file system makes imports slow."""
    workspace, job = finished.clone(tmp_path), "letter_prompts/llama/0000"

    def in_a_process(order):
        workspace.call([sys.executable, "-c", JOB_WITH_SLOW_IMPORTS, "run", order])

    with workspace.entered():
        graph = tiny_graph()
        wanted = {str(PILOT / graph[job].outputs[0])}
        run_here(graph, PILOT, wanted, in_a_process, forcerun=wanted)
    seconds = read_receipt(receipt_path(PILOT, job)).seconds
    assert seconds.loading > 2e6
    assert seconds.work < 1e6


def test_model_jobs_that_another_run_has_done_are_counted_as_reused(finished):
    shutil.copytree(finished.results, PILOT)
    assert plan(run="other").endswith("26 to reuse, 0 to compute")
    assert plan(spelling={"definition_tokens": 5}).endswith("0 to reuse, 2 to compute")


def test_a_pilot_of_another_model_or_with_outdated_completions_is_refused(finished):
    shutil.copytree(finished.results, PILOT)
    with pytest.raises(UserError, match="llama is tiny:llama: another model"):
        plan(pilot=PILOT, models={"llama": {"source": "tiny:gpt2"}})
    manifest = read_record(PILOT / "manifest.json")
    manifest["jobs"]["shard_completions/llama/0001"]["settings"]["max_new_tokens"] = 99
    write_record(PILOT / "manifest.json", manifest)
    with pytest.raises(UserError, match="not a finished run with a model named llama"):
        plan(pilot=PILOT)
