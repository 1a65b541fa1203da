"""A job that fails under Snakemake costs its own shard and nothing else."""

import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from safetensors.numpy import save_file
from workspace import assert_same_results

pytestmark = pytest.mark.slow


def test_a_killed_job_and_a_full_disk_lose_one_shard(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    shard = "results/tiny/models/neox/activations/branch/0001.zarr"
    shutil.rmtree((tmp_path / shard).resolve().parent)
    start = {
        "cwd": tmp_path,
        "env": workspace.environment,
        "stderr": subprocess.STDOUT,
        "text": True,
    }

    def interfere(action):
        with subprocess.Popen(workspace.command(shard), stdout=subprocess.PIPE, **start) as run:
            stage = None
            while stage is None and run.poll() is None:
                time.sleep(0.05)
                stage = next(filter(is_the_job, psutil.Process(run.pid).children(True)), None)
            action(stage)
            output = run.communicate()[0]
        assert run.returncode
        pending = workspace.pending("activations")
        assert pending == {"branch_activations/neox/0001"}
        return output

    interfere(lambda stage: stage.send_signal(signal.SIGKILL))
    if hasattr(psutil.Process, "rlimit"):  # a limit on file size fails writes as a quota does
        limited = interfere(lambda stage: stage.rlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
        assert "out of disk space" in limited
    workspace.snakemake(shard)
    assert_same_results(workspace.results, finished.results)


def is_the_job(process):
    try:
        return any(
            word.endswith("branch_activations/neox/0001.order") for word in process.cmdline()
        )
    except psutil.Error:
        return False


def test_a_job_that_fails_on_other_weights_leaves_the_old_outputs_recoverable(
    finished, tmp_path, tiny
):
    workspace = finished.clone(tmp_path)
    broken = shutil.copytree(tiny("gpt_neox"), tmp_path / "broken")
    save_file({"another_models": np.zeros(1)}, broken / "model.safetensors")
    shard = "results/tiny/models/neox/completions/0001.greedy.parquet"
    output = workspace.snakemake(
        shard, changes={"models": {"neox": {"source": "./broken"}}}, check=False
    )
    assert "shard_completions of neox may be out of date" in output
    assert not (tmp_path / shard).exists()
    assert "loads_model=1" not in workspace.snakemake(shard)
    assert_same_results(workspace.results, finished.results)
