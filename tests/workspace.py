"""A private copy of the project in which tests run Snakemake, and edit the source."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

import in_process
import numpy as np
import pandas as pd
import xarray as xr

from tokengeo.config.loading import merged, read_yaml
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

ROOT = Path(__file__).parents[1]
PARTS = ["config", "envs", "profiles", "slurm", "workflow", "resources/prompts"]


class Workspace:
    def __init__(self, folder, stockfish, with_project=True):
        self.folder, self.stockfish = folder, stockfish
        self.results = folder / "results/tiny"
        if with_project:
            for part in PARTS:
                shutil.copytree(ROOT / part, folder / part, dirs_exist_ok=True)
            shutil.copy(ROOT / "Snakefile", folder)
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(folder / "workflow/src"),
            "PATH": f"{os.environ['PATH']}{os.pathsep}{stockfish.parent}",
            "CUDA_VISIBLE_DEVICES": "",
            "HF_HUB_OFFLINE": "1",
        }

    def clone(self, folder):
        """A copy with its results, and with Snakemake's memory of them."""
        shutil.copytree(self.folder, folder, symlinks=True, dirs_exist_ok=True)
        return Workspace(folder, self.stockfish)

    def command(self, *arguments, changes=None, config="tiny"):
        file = self.folder / "changed.json"
        base = read_yaml(self.folder / f"config/{config}.yaml", Config)
        file.write_text(json.dumps(merged(base, changes or {})))
        return [sys.executable, "-m", "snakemake", *arguments, "--configfile", file.name]

    def call(self, command, check=True):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1600,
        )
        assert (done.returncode == 0) == check, done.stdout[-6000:]
        return done.stdout

    def snakemake(self, *arguments, check=True, **config):
        return self.call(self.command(*arguments, **config), check)

    def pending(self, *arguments, **config):
        """The jobs that a run would start, as `rule/model/shard`."""
        output = self.snakemake(*arguments, "--dry-run", **config)
        return set(re.findall(r"log: results/[^/]+/logs/(\S+?)\.log", output))

    @contextmanager
    def entered(self):
        """Let code in this process see the folder and the programs as a job would."""
        with chdir(self.folder), mock.patch.dict(os.environ, PATH=self.environment["PATH"]):
            yield

    def run(self, *rules, changes=None, **options):
        """Like `snakemake`, but with the jobs in this process. Returns those that were computed."""
        with self.entered():
            graph = in_process.tiny_graph(changes)
            return in_process.run(graph, Path("results", graph.config.run), *rules, **options)

    def run_up_to_the_report(self, changes=None):
        """Leave Snakemake only the last job. Returns those that were computed."""
        with self.entered():
            graph = in_process.tiny_graph(changes)
            rules = {job.stage.name for job in graph.makers(graph.inputs(graph["report_page"]))}
        return self.run(*rules, changes=changes)

    def finish(self):
        """Like `snakemake`, but most jobs run in this process. Returns those that it computed."""
        computed = self.run_up_to_the_report()
        self.snakemake()
        return computed

    def survey(self, changes=None):
        """Like `pending`, but in this process, and with what would be done for each job."""
        with self.entered():
            graph = in_process.tiny_graph(changes)
            return in_process.pending(graph, Path("results", graph.config.run), "report_page")

    @contextmanager
    def edited(self, name, addition="\nEDITED = True\n"):
        path = self.folder / name
        original = path.read_bytes()
        path.write_bytes(original + addition.encode())
        try:
            yield
        finally:
            path.write_bytes(original)


def loading_jobs(output):
    """The jobs in Snakemake's output that ask for what it takes to load a model."""
    jobs = re.findall(r"log: results/[^/]+/logs/(\S+?)\.log.*?resources: ([^\n]*)", output, re.S)
    return {job for job, resources in jobs if "loads_model=1" in resources}


def assert_same_results(found, expected, ignore_extra=False):
    """With `ignore_extra`, `found` may also hold outputs that only an earlier config had."""

    def listed(folder, pattern):
        paths = (path.relative_to(folder) for path in folder.rglob(pattern))
        return sorted(path for path in paths if path.parts[0] != "store")

    for pattern in ("*.parquet", "*.zarr"):
        assert listed(expected, pattern)
        assert ignore_extra or listed(found, pattern) == listed(expected, pattern)
    for name in listed(expected, "*.parquet"):
        tables = read_table(found / name), read_table(expected / name)
        pd.testing.assert_frame_equal(*tables, check_exact=True, obj=str(name))
    for name in listed(expected, "*.zarr"):
        ours, theirs = (xr.open_zarr(run / name, consolidated=False) for run in (found, expected))
        for array in theirs.variables:
            np.testing.assert_array_equal(ours[array], theirs[array], err_msg=f"{name}/{array}")
