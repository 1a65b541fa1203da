"""The rules as a Snakemake user reads, extends and overrides them."""

import json
import re
import sys

import pytest
from cookbook import files_of
from in_process import RULES, tiny_graph
from small_runs import SEARCH, SMALL, run_small, small_command
from workspace import ROOT

from tokengeo.cli.rule_picture import rule_picture
from tokengeo.notebook import open_run
from tokengeo.studies.registry import STAGES

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1", "--workflow-profile", "none"]
RECIPE = files_of("A rule of your own")["Snakefile"].replace("tokengeo/workflow", "workflow")
INCLUDING = """
include: "workflow/Snakefile"

onstart:
    print("their own handler ran")
"""


def test_each_stage_has_one_rule_that_gives_its_name_throughout():
    text = "".join(file.read_text() for file in sorted(ROOT.glob("workflow/rules/*.smk")))
    bodies = dict(re.findall(r"^rule (\w+):\n((?:    .*\n)+)", text, re.MULTILINE))
    assert STAGES.keys() <= bodies.keys()
    for name, stage in STAGES.items():
        named = re.findall(
            r'(?:reads|writes|_of|with_model|briefly_on_cpu)\(\s*"(\w+)"', bodies[name]
        )
        assert len(named) >= 5
        assert set(named) == {name}
        assert ("localrule: True" in bodies[name]) != ("resources:" in bodies[name])
        assert "localrule: True" in bodies[name] or not stage.downloads


def test_only_two_modules_touch_snakemakes_workflow_object():
    files = [*ROOT.glob("workflow/src/**/*.py"), *ROOT.glob("workflow/rules/*.smk")]
    users = [
        file.name
        for file in files
        if re.search(r"\b_?workflow\.[a-z_]+\b(?<!yaml)", file.read_text())
    ]
    # An executor plugin is handed its settings through that object.
    assert sorted(users) == ["slurm_adapter.py", "snakemake_internals.py"]


def test_the_rule_graph_is_the_same_whatever_is_on_disk_and_has_the_readmes_chain(fresh, finished):
    def arrows(workspace):
        dot = workspace.snakemake("--rulegraph")
        names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
        return {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}

    found = arrows(fresh)
    gates = {name for name, stage in STAGES.items() if stage.is_gate}
    of_results = {arrow for arrow in found if gates.isdisjoint(arrow)}
    assert of_results == {arrow for arrow in arrows(finished) if gates.isdisjoint(arrow)}
    pictured = re.findall(r"^    (.+) --> (\w+)$", rule_picture(), re.MULTILINE)
    wanted = {(start, end) for starts, end in pictured for start in starts.split(" & ")}
    assert wanted - found == {("train_reference", "fetch_model")}  # which this config has not


def test_a_stale_job_names_the_key_that_changed(fresh):
    run_small(fresh, targets=["holonomy"])
    changes = {"questions": {"cue_tokens": 3}}
    planned = fresh.call(small_command(fresh, "holonomy", "-n", changes=changes))
    assert re.search(r"reason: Updated input files: \S+/questions\.cue_tokens_changed", planned)
    assert "questions.cue_tokens was 2 and is 3" in planned
    assert "reason: Input files updated by another job" in planned
    summary = fresh.call(small_command(fresh, "holonomy", "--summary", changes=changes))
    (line,) = (line for line in summary.splitlines() if "0000.swaps.parquet" in line)
    assert line.endswith("updated input files\tupdate pending")


def test_activations_and_holonomy_are_targets_of_the_questions_too(fresh):
    assert "questions_branch_activations/m/0001" in run_small(fresh, targets=["activations"])
    assert "questions_transport/m" in run_small(fresh, targets=["holonomy"])


@pytest.mark.slow
def test_an_override_that_drops_inputs_is_refused(fresh):
    (fresh.folder / "mine.yaml").write_text(json.dumps({"tokengeo": SMALL}))
    dropping = re.sub(r"\*\*\{.*\},", 'answers="mine/{model}.parquet",', RECIPE, flags=re.S)
    (fresh.folder / "Snakefile").write_text(dropping)
    output = fresh.call([*SNAKEMAKE, "holonomy"], check=False)
    assert "questions_transport lacks the inputs activations, waits_for" in output


@pytest.mark.slow
def test_an_including_workflows_onstart_leaves_no_job_on_the_old_config(fresh):
    run_small(fresh, SEARCH)
    (fresh.folder / "Snakefile").write_text(INCLUDING)
    changes = {"questions": {"max_steps": 1}}
    command = small_command(fresh, "completions", *SNAKEMAKE[3:], changes=changes)
    assert "their own handler ran" in fresh.call(command)
    assert len(open_run(fresh.results).table("questions/completions/swaps", "m")) == 2
    assert "Nothing to be done" in fresh.call(command)  # with all of Snakemake's triggers on


def test_a_replaced_input_must_have_as_many_files():
    graph = tiny_graph()
    job = graph["parse_answers/neox"]
    assert job.rule is RULES["parse_answers"]
    with pytest.raises(ValueError, match="The input swaps of parse_answers/neox has 2 files"):
        graph.replace_inputs(job, {"swaps": ["one.parquet"]})
