"""A run holds one config's results, whatever else is started, asked for or found beside it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from small_runs import SEARCH, model_jobs, run_small, small_command
from workspace import Workspace

from tokengeo import launch
from tokengeo.cli import main
from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.pipeline.order import load, save

OTHER_MODEL = {"models": {"m": {"source": "tiny:gpt2"}}}
SHORTER = {"questions": {"max_steps": 1}}


def swaps(workspace, model="m"):
    return open_run(workspace.results).table("questions/completions/swaps", model)


def test_a_call_with_nothing_to_do_still_makes_its_config_the_runs(fresh, monkeypatch):
    """With models of two names, the first one's outputs are all in place on going back."""
    import small_runs

    entry = small_runs.SMALL["models"]["m"]

    def run_model(name, source):
        monkeypatch.setitem(small_runs.SMALL, "models", {name: entry | {"source": source}})
        return run_small(fresh, targets=["forks"])

    run_model("a", "tiny:llama")
    first = swaps(fresh, "a")
    run_model("b", "tiny:gpt2")
    assert run_model("a", "tiny:llama") == []
    main(["clean", str(fresh.results)])
    assert open_run(fresh.results).models == ["a"]
    assert swaps(fresh, "a").equals(first)
    assert not (fresh.results / "models/b").exists()


def test_no_second_start_and_no_clean_gets_in_while_a_job_runs(fresh, tmp_path_factory):
    other = Workspace(tmp_path_factory.mktemp("other folder"), fresh.stockfish)
    (fresh.folder / "results").mkdir()
    (other.folder / "results").symlink_to(fresh.folder / "results")
    said = []

    def interfere(order, outputs):
        if order.name == f"{SEARCH}/m/0000":
            said.append(other.call(small_command(other, "forks", changes=SHORTER), check=False))
            said.append(other.call([sys.executable, "-m", "tokengeo", "clean"], check=False))

    run_small(fresh, targets=["forks"], on_computed=interfere)
    assert ["one writer at a time" in output for output in said] == [True, True]
    assert len(swaps(fresh)) == 8


def test_a_job_that_outlives_its_snakemake_writes_nothing_into_the_next_start(fresh):
    def keep_the_order(order, outputs):
        save(fresh.folder / "survivor", order)

    run_small(fresh, SEARCH, on_computed=keep_the_order)
    assert load(fresh.folder / "survivor").name.startswith(SEARCH)
    run_small(fresh, SEARCH, changes=SHORTER)
    with fresh.entered(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "OFFLINE", {})
        with pytest.raises(UserError, match="has been started again"):
            launch.carry_out(fresh.folder / "survivor", threads=1)
    assert len(swaps(fresh)) == 2


@pytest.mark.slow
def test_a_killed_snakemake_leaves_the_run_free(fresh):
    command, place = small_command(fresh, "forks"), {"cwd": fresh.folder, "env": fresh.environment}
    with subprocess.Popen(command, start_new_session=True, **place) as process:
        while not (fresh.results / "manifest.json").exists():
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    fresh.call(small_command(fresh, "--unlock"))
    fresh.call(command)
    assert len(swaps(fresh)) == 8


def test_until_runs_a_rule_whose_result_can_be_reused(fresh):
    run_small(fresh, SEARCH)
    changes = {"run": "variant"}
    assert run_small(fresh, targets=["forks"], changes=changes, until={SEARCH}) == []
    variant = open_run(fresh.results.with_name("variant"))
    assert variant.table("questions/completions/swaps", "m").equals(swaps(fresh))
    assert "questions/answers" not in variant.names("m")


def test_touch_and_deleting_all_output_lose_nothing(fresh):
    run_small(fresh, targets=["forks"])
    before = swaps(fresh)
    fresh.call(small_command(fresh, "forks", "--touch", changes=SHORTER))
    main(["export", str(fresh.results)])
    assert (fresh.results / "export/swaps_m.csv").is_file()

    fresh.call(small_command(fresh, "forks", "--delete-all-output"))
    assert not list(fresh.results.glob("models/**/*.parquet"))
    assert run_small(fresh, targets=["forks"]) == []
    assert swaps(fresh).equals(before)
    assert len(model_jobs(run_small(fresh, targets=["forks"], changes=SHORTER))) == 2


def test_a_forced_rule_computes_and_what_follows_only_links(fresh):
    run_small(fresh, targets=["forks"])
    computed = run_small(fresh, targets=["forks"], forcerun={SEARCH})
    assert sorted(computed) == [f"{SEARCH}/m/0000", f"{SEARCH}/m/0001"]


@pytest.mark.parametrize("text", ["null", "[]", '{"tokengeo_format": 3, "outputs": null}', ""])
def test_a_broken_receipt_and_a_newer_sibling_stop_nothing(fresh, capsys, text):
    run_small(fresh, SEARCH)
    newer = shutil.copytree(fresh.results, fresh.results.with_name("newer"), symlinks=True)
    for file in [newer / "manifest.json", *newer.glob("[fs]*/**/*.json")]:
        file.write_text(json.dumps({"tokengeo_format": 99}))
    (fresh.results / f"fingerprints/{SEARCH}/m/0000.json").write_text(text)
    with fresh.entered():
        main(["status", "tiny"])
        main(["clean", "tiny"])
    assert "it has no fingerprint" in capsys.readouterr().out
    assert run_small(fresh, SEARCH) == []
    assert len(model_jobs(run_small(fresh, SEARCH, changes=OTHER_MODEL))) == 2
    with pytest.raises(SystemExit):
        run_small(fresh, SEARCH, changes={"run": "newer"})
    assert "Upgrade tokengeo" in capsys.readouterr().err
