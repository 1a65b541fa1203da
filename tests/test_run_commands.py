"""`tokengeo status`, `compare` and `clean`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tokengeo.cli import main
from tokengeo.notebook import open_run

OTHER_GAMES = {"seeds": {"games": 1}}


@pytest.fixture
def copy(finished, tmp_path):
    return finished.clone(tmp_path)


@pytest.fixture
def tokengeo(copy, capsys):
    def call(*words):
        capsys.readouterr()
        with copy.entered():
            main(words)
        return capsys.readouterr().out

    return call


def rows(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_status_finds_what_is_damaged_or_missing_and_changes_nothing(copy, tokengeo):
    assert "Nothing is left to do" in tokengeo("status")
    (copy.results / "models/neox/completions/0001.swaps.parquet").resolve().unlink()
    with (copy.results / "models/llama/probes.zarr/weight/zarr.json").open("a") as file:
        file.write(" ")
    before = listing(copy.folder)
    shown = tokengeo("status", "tiny")
    assert listing(copy.folder) == before
    assert shown == tokengeo("status", "results/tiny")
    gone = "models/neox/completions/0001.swaps.parquet is gone"
    assert ["shard_completions", "neox", "1 of 2", "missing", "compute", gone] in rows(shown)
    assert re.search(r"train_probes +llama +1 of 1 +damaged +compute", shown)
    assert re.search(r"Done for llama: .*shard_completions", shown)
    assert "check_hardware" not in shown
    assert "tokengeo run --configfile results/tiny/config.json --config run=tiny" in shown


def test_status_against_an_edited_config_says_what_is_stale_and_what_is_reused(copy, tokengeo):
    (copy.folder / "edit.yaml").write_text("holonomy: {epsilon: 0.01}")
    configs = ("--configfile", "config/tiny.yaml", "edit.yaml")
    shown = tokengeo("status", *configs)
    assert re.search(
        r"transport +neox +1 of 1 +stale +compute +holonomy.epsilon was 0.001 and is", shown
    )
    assert set(re.findall(r"\((\d+) with a model\)", shown)) == {"0"}

    (copy.folder / "edit.yaml").write_text("run: variant")
    shown = tokengeo("status", *configs)
    assert re.search(r"shard_completions +neox +2 of 2 +missing +reuse", shown)
    assert not (copy.folder / "results/variant").exists()


@pytest.mark.parametrize("absent", ["template", "model"])
def test_status_without_the_configs_files_goes_by_the_runs_records(copy, tokengeo, absent):
    manifest = json.loads((copy.results / "manifest.json").read_text())
    if absent == "template":
        manifest["config"]["prompt"]["template"] = "elsewhere/file"
    else:
        manifest["config"]["models"]["llama"]["source"] = "elsewhere/file"
        receipt_file = copy.results / "fingerprints/fetch_model/llama.json"
        receipt = json.loads(receipt_file.read_text())
        for record in (receipt, manifest["jobs"]["fetch_model/llama"]):
            record["settings"]["source"] = "elsewhere/file"
        receipt_file.write_text(json.dumps(receipt))
    (copy.results / "manifest.json").write_text(json.dumps(manifest))
    (copy.results / "models/neox/evals.parquet").unlink()
    shown = tokengeo("status")
    assert re.search(r"jobs: \d+ done, 1 missing\n", shown)
    assert re.search(r"score_moves +neox +1 of 1 +missing", shown)
    assert re.search(r"run's own records.* elsewhere/file", shown)


def test_an_unknown_run_is_an_error_that_lists_the_runs(tokengeo):
    with pytest.raises(SystemExit, match=r"no run tinny\. .* are: tiny\."):
        tokengeo("status", "tinny")


def test_help_imports_no_slow_library():
    code = "import sys, tokengeo.cli.commands as c; c.parser(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pandas", "zarr", "snakemake"}.isdisjoint(imported)


def test_compare_shows_the_settings_that_differ_and_every_verdict(copy, tokengeo):
    shutil.copytree(copy.results, copy.folder / "results/twin")
    copy.run("branch_games", changes={"run": "variant", "holonomy": {"epsilon": 0.01}})
    assert tokengeo("compare", "tiny", "twin").startswith("The configs are the same.\n\n")

    shown = tokengeo("compare", "tiny", "results/twin", "variant")
    assert ["holonomy.epsilon", "0.001", "0.001", "0.01"] in rows(shown)
    assert "seed" not in shown
    assert "variant has no verdicts" in shown
    for claim in open_run(copy.results).claims.dropna(subset="value").itertuples():
        cell = f"{claim.value:.4g}, {claim.outcome}"
        assert [f"{claim.model} {claim.id}", cell, cell, claim.claim] in rows(shown)


def test_compare_notices_a_template_edited_between_runs(copy, tokengeo):
    for name, text in (("a", "{pgn} Best?"), ("b", "{pgn} Worst?")):
        (copy.folder / "prompt.txt").write_text(text)
        copy.run("branch_games", changes={"run": name, "prompt": {"template": "prompt.txt"}})
    assert re.search(
        r"a and b used other files or programs in: .*shard_completions",
        tokengeo("compare", "a", "b"),
    )


def test_clean_removes_only_leftovers(copy, tokengeo):
    copy.run("parse_answers", changes={"branching": {"positions": 2}})
    own = [copy.results / name for name in ("store/notes.txt", "games/branch/0007.parquet")]
    own.append(copy.results / "models/neox/completions/0001.greedy.parquet")
    for file in own:
        file.unlink(missing_ok=True)
        file.write_text("mine")
    links = [
        copy.results / "models/llama/completions/0001.swaps.parquet",
        copy.results / "models/llama/completions/0001.cost.json",
        copy.results / "models/llama/activations/branch/0001.zarr",
    ]
    leftovers = [*links, *(link.resolve() for link in links)]
    leftovers.append(copy.results / "fingerprints/shard_completions/llama/0001.json")
    status, before = tokengeo("status"), listing(copy.folder)
    foretold = tokengeo("clean", "--dry-run")
    assert listing(copy.folder) == before

    said = tokengeo("clean")
    assert said == foretold.replace("would remove", "removed")
    assert re.search(r"removed the results of \d+ jobs, 0\.(?!00)\d\d MB", said)
    assert [path for path in leftovers if os.path.lexists(path)] == []
    assert [file.read_text() for file in own] == ["mine"] * 3
    assert tokengeo("status") == status
    assert "nothing to remove" in tokengeo("clean", "tiny")


def test_clean_keeps_what_another_run_would_reuse(copy, tokengeo):
    first_games = (copy.results / "games/probe.parquet").resolve()
    copy.run("fetch_model", changes={"run": "later"})
    copy.run("probe_games", "branch_games", changes=OTHER_GAMES)
    assert "may reuse" in tokengeo("clean", "tiny")
    assert first_games.exists()
    assert copy.run("select_pool", "parse_answers", changes={"run": "later"}) == []
    tokengeo("clean", "tiny")
    assert not first_games.exists()
