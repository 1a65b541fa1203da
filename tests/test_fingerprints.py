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
from small_runs import model_jobs
from workspace import Workspace, assert_same_results, loading_jobs

from tokengeo.cli import main
from tokengeo.config.loading import merged
from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.pipeline.survey import Action
from tokengeo.store.arrays import Arrays
from tokengeo.store.checksums import digest_of
from tokengeo.store.contents import contents_digest
from tokengeo.store.files import remove
from tokengeo.store.receipts import all_receipts
from tokengeo.studies.chess.games.notations import NOTATIONS
from tokengeo.studies.chess.games.supply import branch_games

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
    files = list(tmp_path.glob("results/**/*"))
    # Oldest last, so that every input ends up newer than what was made from it.
    for offset, path in enumerate(sorted(files, key=os.path.getmtime, reverse=True)):
        os.utime(path, (time.time() - 3600 + offset,) * 2, follow_symlinks=False)
    return workspace


def test_snakemake_follows_the_fingerprints_of_a_copied_run(copy):
    assert copy.pending("--set-resources", "shard_completions:mem_mb=99") == set()
    changes = {"holonomy": {"epsilon": 0.01}}
    assert copy.pending(changes=changes) == copy.survey(changes).keys()
    # A finished job lies between the deleted games and the jobs that the change affects.
    (copy.results / "games/branch/0000.parquet").unlink()
    planned = copy.snakemake("--dry-run", changes=changes)
    assert [job for job in copy.survey(changes) if f"logs/{job}.log" not in planned] == []
    assert loading_jobs(planned) == set()


def test_outputs_that_are_dated_in_the_future_are_made_again_all_the_same(copy):
    tomorrow = (time.time() + 86400,) * 2
    for path in ("holonomy.parquet", "holonomy.zarr"):
        os.utime(copy.results / "models/neox" / path, tomorrow, follow_symlinks=False)
    os.utime(copy.results / "benchmarks/transport/neox.tsv", tomorrow)
    assert "transport/neox" in copy.run("transport", changes={"holonomy": {"epsilon": 0.01}})


@pytest.mark.slow
def test_snakemake_restores_small_files_with_no_model_job(copy, finished):
    for deleted in ("setup", "models/neox/model.json", "games/branch/0000.parquet"):
        remove(copy.results / deleted)
    output = copy.snakemake("activations")
    assert f"logs/{SHARD}.log" in output
    assert loading_jobs(output) == set()
    assert not model_jobs(copy.finish())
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
    computed = fresh.run("shard_completions", changes=changes)
    assert sorted(computed) == ["branch_games/0000", "branch_games/0001"]


@pytest.mark.parametrize("deleted", ["setup", "models/neox/model.json", "logs"])
def test_losing_a_small_file_generates_nothing_again(copy, deleted):
    remove(copy.results / deleted)
    computed = copy.run("steer", "probe_controls", "fetch_sentence_model")
    assert set(computed) <= {"fetch_model/neox", "fetch_sentence_model"}
    assert copy.survey() == {}


def test_other_weights_destroy_nothing_and_going_back_is_free(copy, finished):
    other = {"models": {"neox": {"source": "tiny:gpt2"}}}
    copy.run("shard_completions", changes=other, stop_at=SHARD)
    assert not (copy.results / "models/neox/completions/0001.swaps.parquet").exists()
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
    planned = copy.snakemake("completions", "--dry-run", changes=changes)
    assert loading_jobs(planned) == {
        *("shard_completions/llama/0002", "shard_completions/neox/0002"),
        *("check_hardware/llama", "check_hardware/neox"),
    }
    assert f"logs/{SHARD}.log" in planned


@pytest.mark.slow
def test_reuse_loads_no_model_and_asks_for_no_gpu(copy):
    target, changes = "results/variant/models/neox/steering/0000.parquet", {"run": "variant"}
    output = copy.snakemake(target, changes=changes)
    assert output.count("Reused from") == output.count("Finished jobid") > 5
    assert set(re.findall(r"\b(?:gpu|loads_model)=(\d)", output)) == {"0"}
    original = copy.results / "models/neox/steering/0000.parquet"
    assert (copy.folder / target).read_bytes() == original.read_bytes()
    assert not original.samefile(copy.folder / target)
    assert copy.pending(target, changes=changes) == set()


def test_going_back_after_a_run_that_did_nothing_records_the_config_again(copy):
    copy.run("branch_games", changes={"holonomy": {"epsilon": 0.01}})
    with pytest.raises(UserError, match=r"holonomy\.epsilon was 0\.001 and is 0\.01"):
        open_run(copy.results).table("holonomy", "neox")
    assert copy.run("report_page") == []
    assert len(open_run(copy.results).table("holonomy", "neox"))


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
DESTRUCTIVE_FLAGS = [
    ["--delete-all-output"],
    ["--touch", "--forceall"],
    ["--delete-all-output", "--no-hooks"],
    ["--touch"],
]


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_any_history_ends_in_a_fresh_runs_results_and_repeats_no_model_work(
    tmp_path, stockfish, seed
):
    rng, workspace = random.Random(seed), Workspace(tmp_path / "used", stockfish)
    results, options = workspace.folder / "results", rng.sample(CHANGES, 3)
    name, chosen, computed, may_repeat = "run0", [], Counter(), False

    def config():
        changes = {**ONE_MODEL, "run": name}
        for change in sorted(chosen, key=CHANGES.index):
            changes = merged(changes, change)
        return changes

    def count(order, outputs):
        if order.loads_model:
            computed[digest_of([order.name, order.settings, inputs_contents(order)])] += 1

    def inputs_contents(order):
        return [contents_digest(file.location(order.folder)) for file in order.inputs]

    def run(*rules, **options):
        workspace.run(*rules, changes=config(), on_computed=count, **options)

    run(*RULES)
    events = ["change", "change", "early", "copy", "rename", "delete", "kill", "clean", "flag"]
    for step, event in enumerate(rng.sample(events, len(events)), 1):
        if event in ("change", "kill", "early"):
            change = rng.choice(options)
            chosen = [c for c in chosen if c != change] if change in chosen else [*chosen, change]
        if event == "early":
            run(*RULES, until={rng.choice(["branch_games", "shard_completions", "train_probes"])})
        elif event == "kill":
            run(*RULES, stop_at=rng.randrange(4))
        elif event == "delete":
            outputs = [o for r in all_receipts(results / name).values() for o in r.outputs]
            remove(results / name / rng.choice(outputs).path)
        elif event == "clean":
            before = set(results.glob("*/store/*"))
            with workspace.entered():
                main(["clean"])
            may_repeat = before != set(results.glob("*/store/*"))
        elif event == "flag":
            workspace.snakemake("holonomy", *DESTRUCTIVE_FLAGS[seed], changes=config())
        elif event in ("copy", "rename"):
            old, name = results / name, f"run{step}"
            if event == "copy":
                shutil.copytree(old, results / name, symlinks=rng.random() < 0.5)
            else:
                old.rename(results / name)
        if event != "kill" and rng.random() < 0.6:
            run(*RULES)
    run(*RULES)
    assert computed
    assert max(computed.values()) <= 1 + may_repeat

    fresh = Workspace(tmp_path / "fresh", stockfish)
    fresh.run(*RULES, changes=config())
    assert_same_results(results / name, fresh.folder / "results" / name, ignore_extra=True)
    assert len(open_run(results / name).table("holonomy", "neox")) > 0
