"""A stage with a declared version is reused until that rises, so its outputs must not drift."""

import copy
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import RULES, tiny_graph
from stage_versions import (
    RECORD,
    TINY_MODELS,
    compare,
    observe,
    observe_tiny_models,
    rewrite,
    versioned_jobs,
)

from tokengeo.studies.registry import STAGES

GREEDY = "models/neox/completions/0000.greedy.parquet"
LETTERS = "models/llama/spelling/prompts/0000.letters.parquet"


@pytest.fixture(scope="module")
def found(finished):
    return observe(finished.results)


@pytest.fixture
def with_column(finished, tmp_path):
    """The record of the run, had one column of a table come out otherwise."""

    def observed(path, name, change):
        run = tmp_path / "run"
        for part in ("fingerprints", "games", "probe_set", "questions", "models"):
            shutil.copytree(finished.results / part, run / part, dirs_exist_ok=True)
        table = pq.read_table(run / path)
        values = pa.array(change(table[name].to_pylist()), table[name].type)
        place = table.column_names.index(name)
        pq.write_table(table.set_column(place, table.field(name), [values]), run / path)
        return observe(run)

    return observed


def scaled(factor):
    return lambda rows: [[value * factor for value in row] for row in rows]


def test_no_stage_gives_other_outputs_under_the_same_version(found):
    record = json.loads(RECORD.read_text())
    unversioned, outdated = compare(record, found)
    assert not unversioned, "\n".join(unversioned)
    assert not outdated, "\n".join(outdated)
    assert set(record) == {*found, TINY_MODELS}


def test_the_tiny_models_are_those_of_their_version(tiny):
    unversioned, outdated = compare(json.loads(RECORD.read_text()), observe_tiny_models(tiny))
    assert not unversioned + outdated, "\n".join(unversioned + outdated)


def test_every_stage_that_loads_or_feeds_a_model_has_a_version():
    maker = {output.path: rule for rule in RULES.values() for output in rule.outputs}
    waiting = [rule for rule in RULES.values() if rule.loads_model]
    assert waiting
    while waiting:
        stage = (rule := waiting.pop()).stage
        assert stage.version is not None, f"{stage.name} needs a `version`."
        waiting += [maker[output.path] for output in rule.reads]


def test_the_tiny_config_runs_every_stage_that_has_a_version():
    declared = {
        stage.name for stage in STAGES.values() if stage.version is not None and not stage.is_gate
    }
    declared.remove("train_reference")  # test_reference_models.py holds its record
    declared.remove("ask_server")  # its output is a server's own words
    assert {job.stage.name for job in versioned_jobs(tiny_graph())} == declared


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("tokens", lambda rows: [[rows[0][0] + 1, *rows[0][1:]], *rows[1:]]),
        ("text", lambda rows: [rows[0] + " ", *rows[1:]]),
        ("p1", scaled(1.001)),
        ("p2", lambda rows: rows[::-1]),
    ],
)
def test_a_changed_output_needs_a_higher_version(found, with_column, tmp_path, column, change):
    changed, record = with_column(GREEDY, column, change), tmp_path / "record.json"
    rewrite(found, record)
    with pytest.raises(SystemExit, match=f"shard_completions.*:{column}.*raise the stage's"):
        rewrite(changed, record)
    assert json.loads(record.read_text()) == found

    changed["shard_completions"]["version"] += 1
    _, outdated = compare(found, changed)
    assert "shard_completions has another version" in outdated[0]
    rewrite(changed, record)
    assert json.loads(record.read_text()) == changed


def test_rounding_is_no_change(found, with_column):
    assert compare(found, with_column(GREEDY, "p1", scaled(1 + 1e-6))) == ([], [])


def test_only_the_first_stage_that_changed_is_blamed(found):
    changed = copy.deepcopy(found)
    for stage in ("branch_games", "shard_completions", "branch_activations"):
        changed[stage]["exact"] = dict.fromkeys(found[stage]["exact"], "other")
    unversioned, _ = compare(found, changed)
    assert [sentence.split()[0] for sentence in unversioned] == ["branch_games"]


@pytest.mark.parametrize(
    ("rows", "is_refitted", "fails"), [(1, False, True), (1, True, False), (20, True, True)]
)
def test_close_calls_may_flip_only_after_another_fit(found, with_column, rows, is_refitted, fails):
    changed = with_column(LETTERS, "output", lambda texts: ["?!"] * rows + texts[rows:])
    if is_refitted:
        changed["letter_prompts"]["inputs"] = "other"
    unversioned, _ = compare(found, changed)
    assert bool(unversioned) == fails
