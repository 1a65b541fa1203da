"""Reading a run that release 0e3bdeb stored."""

import json
import os
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from reading import assert_all_opens
from stored_runs import unpack_run

from tokengeo.cli import main
from tokengeo.config.loading import merged
from tokengeo.errors import UserError
from tokengeo.notebook import open_run


@pytest.fixture
def old(tmp_path):
    return unpack_run(tmp_path)


def call_again(folder, changes, remade):
    """Leave what a later call of that release leaves."""
    (first,) = folder.glob("invocations/*.json")
    record = json.loads(first.read_text())
    record["config"] = merged(record["config"], changes)
    started = datetime.fromisoformat(first.stem).astimezone(UTC) + timedelta(hours=1)
    later = folder / f"invocations/{started:%Y%m%dT%H%M%S.%fZ}.json"
    later.write_text(json.dumps(record))
    os.utime(later, (started.timestamp(),) * 2)
    for path in folder.glob(remade):
        os.utime(path, (started.timestamp() + 5,) * 2)


def test_all_of_it_opens_under_another_name(old):
    folder = old.rename(old.with_name("renamed"))
    run = open_run(folder)
    assert run.config["run"] == "renamed"
    assert len(run.claims) == len(json.loads((folder / "claims.json").read_text()))
    assert_all_opens(run, folder)
    swaps = run.swaps("neox")
    assert swaps[["entropy", "blurriness", "fen"]].notna().all(axis=None)
    assert run.arrays("activations/branch", "neox").sizes["swap"] == len(swaps)


def test_its_claims_keep_their_verdicts_and_gain_the_outcomes_that_those_imply(old, capsys):
    claims = open_run(old).claims
    assert claims["verdict"].tolist() == [
        claim["verdict"] for claim in json.loads((old / "claims.json").read_text())
    ]
    assert set(claims.loc[claims["verdict"] == "too little data", "outcome"]) == {"inconclusive"}
    main(["export", str(old)])
    main(["compare", str(old), str(shutil.copytree(old, old.with_name("copy")))])
    assert "inconclusive" in capsys.readouterr().out
    assert "inconclusive" in (old / "export/verdicts.csv").read_text()


def test_an_unfinished_one_opens_without_its_leftovers(old):
    for name in ("provenance.json", "claims.json", "models/neox/holonomy.parquet"):
        (old / name).unlink()
    branch = old / "models/neox/activations/branch"
    shutil.copytree(branch / "0001.zarr", branch / "0002.zarr")
    run = open_run(old)
    assert "activations/branch/0002" not in run.names("neox")
    assert "blurriness" not in run.swaps("neox")
    with pytest.raises(UserError, match="has not been made"):
        _ = run.claims


def test_damage_and_a_missing_shard_are_errors(old):
    (old / "models/neox/completions/0001.swaps.parquet").unlink()
    chunk = old / "models/neox/probes.zarr/weight/c/0/0/0"
    chunk.write_bytes(chunk.read_bytes()[::-1])
    run = open_run(old)
    for read, name in ((run.table, "completions/swaps"), (run.arrays, "probes")):
        with pytest.raises(UserError, match="is damaged"):
            read(name, "neox")


def test_what_a_later_call_made_with_another_seed_is_refused(old, tmp_path):
    call_again(old, {"seed": 1}, remade="games/**/*.parquet")
    run = open_run(old)
    assert len(run.table("answers", "llama"))
    with pytest.raises(UserError, match=r"does not belong .* made it, and seed was 1 and is 0"):
        run.swaps("llama")

    undated = open_run(shutil.copytree(old, tmp_path / "undated", copy_function=shutil.copyfile))
    assert undated.names() == []
    assert len(undated.table("spelling/tokens", "llama"))
    with pytest.raises(UserError, match="may have made it"):
        undated.table("answers", "llama")


def test_a_provenance_that_states_a_new_config_over_old_data_is_seen_through(old):
    changes = {"holonomy": {"epsilon": 0.01}}
    call_again(old, changes, remade="provenance.json")
    record = json.loads((old / "provenance.json").read_text())
    (old / "provenance.json").write_text(json.dumps(merged(record, {"config": changes})))
    run = open_run(old)
    assert len(run.table("evals", "llama"))
    with pytest.raises(UserError, match=r"epsilon was 0\.001 and is 0\.01"):
        run.table("holonomy", "llama")


def test_status_and_clean_leave_it_as_it_is(old, capsys):
    before = sorted(old.rglob("*"))
    main(["status", str(old)])
    main(["clean", str(old)])
    said = capsys.readouterr().out
    assert sorted(old.rglob("*")) == before
    assert re.search(r"(\d+) jobs: \1 done\n.*can be read but not continued", said)
    assert "left as it is" in said
