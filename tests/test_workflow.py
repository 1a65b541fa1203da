"""The workflow as Snakemake's users meet it: imported, under conda, and with many shards."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from workspace import ROOT

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1"]
IMPORTER = """
configfile: "theirs.json"

module tokengeo:
    snakefile: "{snakefile}"
    config: config["tokengeo"]
    prefix: "inner"

use rule * from tokengeo as tg_*

onstart:
    print("their own handler ran")
"""


@pytest.fixture
def importer(fresh):
    def write(model):
        settings = {"run": "theirs", "models": {"own": model}, "branching": {"positions": 1}}
        (fresh.folder / "theirs.json").write_text(json.dumps({"tokengeo": settings}))
        (fresh.folder / "Snakefile").write_text(IMPORTER.format(snakefile="workflow/Snakefile"))
        return fresh

    return write


@pytest.mark.slow
def test_an_importers_config_is_the_one_that_runs(importer):
    workspace = importer({"source": "tiny:llama"})
    shard = "inner/results/theirs/games/branch/0000.parquet"
    assert "their own handler ran" in workspace.call([*SNAKEMAKE, shard])
    assert (workspace.folder / "inner/results/theirs/manifest.json").is_file()
    planned = workspace.call([*SNAKEMAKE, "--dry-run", "tg_all"])
    assert "inner/results/theirs/models/own/answers.parquet" in planned
    assert "smollm2" not in planned
    assert "rule tg_branch_games" not in planned


@pytest.mark.slow
def test_an_importer_gets_the_checks_before_the_first_job(importer):
    workspace = importer({"source": "./absent", "studies": ["chess"]})
    output = workspace.call([*SNAKEMAKE, "tg_all"], check=False)
    assert "models.own: The model folder ./absent does not exist." in output
    assert not list(workspace.folder.glob("inner/**/*.json"))


def test_the_catalogs_snakefile_plans_the_same_jobs_as_the_root_one(fresh):
    planned = fresh.pending("--snakefile", "workflow/Snakefile")
    assert {
        job for job in planned if not re.match("fetch_[sw][te][oi]|check_", job)
    } == fresh.survey().keys()
    assert yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())["usage"]["report"]


@pytest.mark.slow
def test_the_scheduler_wakes_only_when_a_job_ends(fresh):
    output = fresh.snakemake("games", "--cores", "1", "--verbose")
    assert 0 < output.count("Resources before job selection") <= output.count("Finished jobid")


@pytest.mark.slow
def test_a_rate_limit_of_the_users_own_is_kept(fresh):
    output = fresh.snakemake("games", "--max-jobs-per-timespan", "1/2s")
    assert "Job rate limit reached" in output


@pytest.mark.slow
def test_under_conda_a_wheels_jobs_see_tokengeo_and_none_of_the_hosts_packages(installed):
    # A dry run only asks conda for its version, folder and settings.
    conda = installed.folder.parent / "env/bin/conda"
    info = json.dumps(
        {
            "conda_version": "25.1",
            "conda_prefix": "/",
            "platform": "linux-64",
            "get": {"channel_priority": "strict"},
        }
    )
    conda.write_text(f"#!/bin/sh\n[ $1 = --version ] && echo conda 25.1.0 || echo '{info}'")
    conda.chmod(0o755)
    output = installed.call(["tokengeo", "run", "games", "--dry-run", "-p", "--sdm", "conda"])
    (folder,) = shlex.split(re.search("PYTHONPATH=(.+) python -u", output)[1])
    program = (
        "import importlib.util as u; print(*(bool(u.find_spec(n)) for n in ('tokengeo', 'numpy')))"
    )
    bare = subprocess.check_output(
        [sys.executable, "-S", "-c", program], env={"PYTHONPATH": folder}, text=True
    )
    assert bare.split() == ["True", "False"]
    assert [path.name for path in (installed.folder / folder).iterdir()] == ["tokengeo"]


@pytest.mark.slow
def test_no_command_line_grows_with_the_shards(fresh):
    output = fresh.snakemake(
        "answers", "--dry-run", "-p", changes={"branching": {"positions": 400}}
    )
    commands = re.findall(r".*-m tokengeo\.launch .*", output)
    assert any("parse_answers/neox" in command for command in commands)
    assert max(map(len, commands)) < len(sys.executable) + 250


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "side_by_side", "threads"),
    [
        (["--cores", "7"], 2, 3),
        (["--cores", "2"], 3, 1),
        (["--cores", "7", "--profile", "slurm"], 2, 5),
    ],
)
def test_only_local_jobs_share_the_cores(fresh, arguments, side_by_side, threads):
    changes = {"resources": {"threads": 5, "side_by_side": side_by_side}}
    output = fresh.snakemake("answers", "--dry-run", "-p", *arguments, changes=changes)
    assert set(re.findall(r"shard_completions/\S+ --threads (\d+)", output)) == {str(threads)}


def test_declaring_the_stages_imports_no_slow_library():
    slow = {
        "torch",
        "transformers",
        "jax",
        "sympy",
        "scipy",
        "sklearn",
        "matplotlib",
        "plotly",
        "xarray",
    }
    program = "import sys, tokengeo.studies.registry; print(*sys.modules)"
    assert not slow & set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )
