"""Results know what made them: never stale, never lost, never computed twice."""

import os
import random
import re
import shlex
import shutil
import sys
import time
from collections import Counter

import pytest
from safetensors.torch import load_file, save_file
from workspace import Workspace, assert_same_results

from tokengeo.config.loading import merged
from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.pipeline.survey import Action
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import remove
from tokengeo.store.receipts import read_receipt, receipt_path
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.games.notations import NOTATIONS
from tokengeo.studies.chess.games.supply import branch_games
from tokengeo.studies.registry import STAGES

MODEL_RULES = {stage.name for stage in STAGES if stage.loads_model}
SHARD = "shard_completions/neox/0001"
# Of the tiny config, one model and the least that every chess stage will take.
ONE_MODEL = {
    "models": {"llama": {"studies": ["spelling"]}},
    "games": {"count": 30, "plies": 5},
    "probe_set": {"games_per_label": 8, "min_train_games": 4, "min_test_games": 1},
}


@pytest.fixture
def copy(finished, tmp_path):
    """The run as `cp -r` leaves it: with new dates, and without Snakemake's memory."""
    workspace = finished.clone(tmp_path)
    shutil.rmtree(tmp_path / ".snakemake", ignore_errors=True)
    files = [path for path in tmp_path.glob("results/**/*") if path.is_file()]
    # Oldest last, so that every input ends up newer than what was made from it.
    for offset, path in enumerate(sorted(files, key=os.path.getmtime, reverse=True)):
        os.utime(path, (time.time() - 3600 + offset,) * 2)
    return workspace


def model_jobs(jobs):
    return {job for job in jobs if job.partition("/")[0] in MODEL_RULES}


def test_snakemake_follows_the_fingerprints_of_a_copied_run(copy, finished):
    assert copy.pending("--set-resources", "shard_completions:mem_mb=99") == set()
    # A finished job lies between the deleted games and the jobs that the change affects.
    (copy.results / "games/branch/0000.parquet").unlink()
    shutil.copytree(finished.results, copy.results.with_name("beside"))
    changes = {"holonomy": {"epsilon": 0.01}}
    scheduled = copy.pending(changes=changes)
    assert "reuse_branch_games/0000" in scheduled
    to_compute = {job for job, action in copy.survey(changes).items() if action.may_compute}
    assert {job for job in scheduled if not job.startswith("reuse_")} == to_compute


@pytest.mark.slow
def test_snakemake_restores_small_files_with_no_model_job(copy, finished):
    for deleted in ("setup", "models/neox/model.json", "games/branch/0000.parquet"):
        remove(copy.results / deleted)
    copy.snakemake("activations")
    assert not model_jobs(copy.finish())
    logs = [path for rule in MODEL_RULES for path in copy.results.glob(f"logs/{rule}/**/*.log")]
    assert logs
    assert [log for log in logs if "Reused from" not in log.read_text()] == []
    assert copy.pending() == set()
    assert_same_results(copy.results, finished.results)


@pytest.mark.parametrize(
    ("changes", "stale"),
    [
        ({"seed": 1}, SHARD),
        ({"holonomy": {"epsilon": 0.01}}, "transport/neox"),
        ({"branching": {"positions": 3}}, SHARD),
        ({"models": {"neox": {"source": "tiny:gpt2"}}}, SHARD),
    ],
    ids=str,
)
def test_a_renamed_run_still_notices_a_change(copy, changes, stale):
    copy.results.rename(copy.results.with_name("renamed"))
    assert copy.survey({"run": "renamed"}).keys() == {"report_page"}  # whose title is the name
    assert copy.survey({"run": "renamed", **changes})[stale].may_compute


def test_a_run_holds_no_path_to_its_name_or_place(finished):
    records = [p for p in finished.results.rglob("*.json") if p.parent.name != "invocations"]
    assert len(records) > 100
    for path in records:
        assert not re.search("results/tiny|first run|pytest-of", path.read_text()), path


def test_new_games_are_not_served_beside_old_answers(copy):
    copy.run("probe_games", "branch_games", changes={"seed": 1})
    run = open_run(copy.results)
    assert len(run.table("games/branch")) == 4
    with pytest.raises(UserError, match="answers"):
        run.table("answers", "neox")


def test_appended_games_generate_nothing_again(fresh):
    games = [
        NOTATIONS["pgn"].write_game(moves) + " *\n\n"
        for moves in branch_games(0, 0, 6, 12, 12, []).moves
    ]
    changes = merged(ONE_MODEL, {"branching": {"pgn": "own.pgn"}})
    (fresh.folder / "own.pgn").write_text("".join(games[:4]))
    assert SHARD in fresh.run("shard_completions", changes=changes)
    (fresh.folder / "own.pgn").write_text("".join(games))
    assert fresh.run("shard_completions", changes=changes) == [
        "branch_games/0000",
        "branch_games/0001",
    ]


@pytest.mark.parametrize("deleted", ["setup", "models/neox/model.json", "logs"])
def test_losing_a_small_file_generates_nothing_again(copy, deleted):
    remove(copy.results / deleted)
    computed = copy.run("steer", "probe_controls", "fetch_sentence_model")
    assert set(computed) <= {"fetch_model/neox", "fetch_sentence_model"}
    assert copy.survey() == {}


def test_other_weights_destroy_nothing_and_going_back_is_free(copy, finished):
    other = {"models": {"neox": {"source": "tiny:gpt2"}}}
    copy.run("shard_completions", changes=other, stop_at=2)
    completions = copy.results / "models/neox/completions"
    assert [path.name[:4] for path in completions.glob("*.swaps.parquet")] == ["0000"]
    assert set(copy.survey().values()) == {Action.REUSE}
    assert copy.run("shard_completions") == []
    assert_same_results(copy.results, finished.results)


def test_one_changed_matrix_of_a_local_model_is_noticed(fresh, tiny):
    folder = shutil.copytree(tiny("gpt_neox"), fresh.folder / "weights")
    changes = merged(ONE_MODEL, {"models": {"neox": {"source": "./weights"}}})
    assert SHARD in fresh.run("shard_completions", changes=changes)
    folder = folder.rename(fresh.folder / "moved")
    changes["models"]["neox"]["source"] = "./moved"
    assert fresh.run("shard_completions", changes=changes) == ["fetch_model/neox"]
    weights = load_file(folder / "model.safetensors")
    weights["gpt_neox.layers.1.mlp.dense_h_to_4h.weight"].zero_()
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    assert SHARD in fresh.run("shard_completions", changes=changes)


def test_a_variant_costs_only_what_differs(copy):
    pending = copy.survey({"run": "variant", "holonomy": {"epsilon": 0.01}})
    computed = {job for job, action in pending.items() if action is not Action.REUSE}
    assert computed == copy.survey({"holonomy": {"epsilon": 0.01}}).keys()
    assert len(model_jobs(pending)) > 10
    assert not model_jobs(computed)


def test_a_pilot_feeds_the_full_run_through_snakemake(copy):
    changes = {"run": "full", "branching": {"positions": 6}}
    scheduled = copy.pending("completions", changes=changes)
    assert model_jobs(scheduled) == {"shard_completions/llama/0002", "shard_completions/neox/0002"}
    assert {f"reuse_{SHARD}", "check_hardware/neox"} <= scheduled


@pytest.mark.slow
def test_reuse_loads_no_model_and_asks_for_no_gpu(copy):
    target, changes = "results/variant/models/neox/steering/0000.parquet", {"run": "variant"}
    output = copy.snakemake(target, changes=changes)
    assert {rule for rule in re.findall(r"rule (\w+):", output) if "reuse_" not in rule} == {
        "start"
    }
    assert "gpu=" not in output
    original = copy.results / "models/neox/steering/0000.parquet"
    assert (copy.folder / target).read_bytes() == original.read_bytes()
    assert not original.samefile(copy.folder / target)
    assert copy.pending(target, changes=changes) == set()


def test_going_back_after_a_run_that_did_nothing_records_the_config_again(copy):
    copy.run("transport", changes={"holonomy": {"epsilon": 0.01}}, stop_at=-1)
    assert copy.pending() == {"report_page"}


def test_a_forced_stage_is_computed_and_what_follows_it_is_looked_at(copy):
    scheduled = copy.pending("holonomy", "--forcerun", "train_probes")
    assert scheduled == {
        f"{rule}/{model}" for rule in ("train_probes", "transport") for model in ("llama", "neox")
    }


@pytest.mark.parametrize("file", ["z/zarr.json", "z/c/0/0", "zarr.json"])
@pytest.mark.parametrize("harm", ["delete", "flip"])
def test_a_deleted_or_damaged_output_is_rebuilt_while_the_report_exists(copy, file, harm):
    path = copy.results / "models/neox/activations/branch/0001.zarr" / file
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.unlink()
    if harm == "flip":
        path.write_bytes(data)
    pending = copy.survey()
    assert [job for job, action in pending.items() if action is Action.COMPUTE] == [
        "branch_activations/neox/0001",
        "report_page",
    ]


@pytest.mark.slow
def test_the_command_in_the_error_rebuilds_a_damaged_output(copy, finished):
    store = copy.results / "models/neox/probes.zarr"
    metadata = store / "weight/zarr.json"
    metadata.write_text(metadata.read_text().replace('"/"', '"."'))  # which Zarr reads as all NaN
    with copy.entered(), pytest.raises(UserError, match=r"probes\.zarr is damaged") as error:
        Arrays(store)
    command = shlex.split(re.search("`(.+)`", str(error.value))[1])
    output = copy.call([sys.executable, "-m", *command[:2], "probes", *command[2:]])
    assert "rule train_probes" in output
    assert_same_results(copy.results, finished.results)


CHANGES = [
    {"seed": 1},
    {"seeds": {"games": 2}},
    {"holonomy": {"epsilon": 0.01}},
    {"branching": {"positions": 3}},
    {"branching": {"max_new_tokens": 6}},
    {"models": {"neox": {"layer": 3}}},
    {"models": {"neox": {"source": "tiny:gpt2"}}},
]
RULES = ("transport", "steer")


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_any_history_ends_in_a_fresh_runs_results_and_repeats_no_model_work(
    tmp_path, stockfish, seed
):
    rng, workspace = random.Random(seed), Workspace(tmp_path / "used", stockfish)
    results, options = workspace.folder / "results", rng.sample(CHANGES, 3)
    name, chosen, computed, deleted = "run0", [], Counter(), Counter()

    def config():
        changes = {**ONE_MODEL, "run": name}
        for change in sorted(chosen, key=CHANGES.index):
            changes = merged(changes, change)
        return changes

    def count(job):
        if job.stage.loads_model:
            computed[read_receipt(receipt_path(results / name, job.name)).fingerprint] += 1

    def delete_something():
        receipts = [
            read_receipt(path) for path in sorted(results.glob(f"{name}/fingerprints/**/*.json"))
        ]
        receipt = rng.choice(receipts)
        remove(results / name / rng.choice(receipt.outputs).path)
        deleted[receipt.fingerprint] += 1

    workspace.run(*RULES, changes=config(), on_computed=count)
    events = ["change", "change", "change", "copy", "rename", "delete", "delete", "kill"]
    for step, event in enumerate(rng.sample(events, len(events)), 1):
        if event in ("change", "kill"):
            change = rng.choice(options)
            chosen = [c for c in chosen if c != change] if change in chosen else [*chosen, change]
        elif event == "delete":
            delete_something()
        else:
            old, name = results / name, f"run{step}"
            (shutil.copytree if event == "copy" else shutil.move)(old, results / name)
        if event == "kill" or rng.random() < 0.6:
            stop_at = rng.randrange(4) if event == "kill" else None
            workspace.run(*RULES, changes=config(), on_computed=count, stop_at=stop_at)
    workspace.run(*RULES, changes=config(), on_computed=count)
    assert computed
    assert all(times <= 1 + deleted[fingerprint] for fingerprint, times in computed.items())

    fresh = Workspace(tmp_path / "fresh", stockfish)
    fresh.run(*RULES, changes=config())
    assert_same_results(results / name, fresh.folder / "results" / name, ignore_extra=True)
    assert len(read_table(results / name / "models/neox/holonomy.parquet")) > 0
