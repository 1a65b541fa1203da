"""Whichever of job, worker and engine is killed, nothing of vLLM stays and nothing waits."""

import json
import os
import subprocess
import sys
from itertools import takewhile

import psutil
import pytest
from test_vllm import ON_CPU, vllm_python

from tokengeo.models.backends import vllm_process
from tokengeo.models.backends.vllm_process import worker_variables

PATIENCE = 120  # seconds, after which the log's pipe counts as held for ever
# Like vLLM's engine, its child does not notice a killed parent. It does not even heed SIGTERM.
STAND_IN = """
import subprocess, types
__version__ = "0"
current_platform = types.SimpleNamespace(device_type="cpu")
command = ["sh", "-c", "trap '' TERM; echo; sleep 999 & wait"]
subprocess.Popen(command, stdout=subprocess.PIPE, close_fds=False).stdout.readline()
"""
JOB_OF_THE_STAND_IN = """
import sys
from tokengeo.models.backends.vllm_process import start_worker
with start_worker(sys.executable, {"PYTHONPATH": sys.argv[1]}) as ask:
    ask({"batch_invariant": False})
    print("started", flush=True)
    if input() == "ask":
        ask({})
"""
JOB_OF_VLLM = """
import sys
from pathlib import Path
from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Vllm
from tokengeo.models.backends import open_backend
from tokengeo.models.backends.protocol import Limits, Problem
folder, python, section = sys.argv[1:]
runtime = Runtime(device="cpu", vllm_python=python, vllm=Vllm.model_validate_json(section))
with open_backend("vllm", Path(folder), "float32", Limits(4, frozenset()), 64, runtime) as backend:
    backend.greedy([Problem([5, 6, 7], {"": []})])
    print("started", flush=True)
    input()
    backend.greedy([Problem([5, 6, 7], {"": []})])
"""


@pytest.fixture
def start():
    """Gives a job that has started its worker, and all of its descendants."""
    everything = []

    def start_job(script, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        job = psutil.Popen([sys.executable, "-c", script, *arguments], text=True, **pipes)
        everything.append(job)
        log = "".join(takewhile(lambda line: line != "started\n", job.stdout))
        family = job.children(recursive=True)
        assert family, log
        everything.extend(family)
        return job, family

    yield start_job
    for process in alive(everything):
        process.kill()


def alive(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_alive, processes))


def named(family, word):
    return next(process for process in family if word in " ".join(process.cmdline()))


@pytest.fixture
def stand_in(start, tmp_path):
    (tmp_path / "vllm").mkdir()
    (tmp_path / "vllm/__init__.py").write_text(STAND_IN)
    (tmp_path / "vllm/platforms.py").write_text("from vllm import current_platform")
    return start(JOB_OF_THE_STAND_IN, tmp_path)


@pytest.mark.parametrize("with_its_worker", [False, True])
def test_a_killed_job_takes_all_with_it(stand_in, with_its_worker):
    job, family = stand_in
    worker = named(family, "vllm_worker")
    job.kill()
    if with_its_worker:
        worker.kill()
    job.communicate(timeout=PATIENCE)
    psutil.wait_procs(alive(family), timeout=1)
    assert not alive(family)


def test_a_killed_worker_is_an_error_and_leaves_nothing(stand_in):
    job, family = stand_in
    named(family, "vllm_worker").kill()
    log, _ = job.communicate("ask\n", timeout=PATIENCE)
    assert "it was killed" in log.splitlines()[-1]
    assert not alive(family)


def test_a_job_that_ends_well_leaves_nothing_even_without_its_guard(stand_in):
    job, family = stand_in
    named(family, "read _").kill()
    job.communicate("end\n", timeout=PATIENCE)
    assert job.returncode == 0
    assert not alive(family)


@pytest.mark.slow
def test_a_killed_engine_is_an_error_and_leaves_nothing(start, tiny):
    apart = ON_CPU["environment"] | {"VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
    section = json.dumps(ON_CPU | {"environment": apart})
    job, family = start(JOB_OF_VLLM, tiny("llama"), vllm_python(), section)
    # So what the stand-in shows of a killed job or worker holds for the real processes too.
    assert {os.getpgid(process.pid) for process in family} == {named(family, "read _").pid}
    named(family, "EngineCore").kill()
    log, _ = job.communicate("ask\n", timeout=PATIENCE)
    assert "UserError: vLLM" in log
    assert not alive(family)


@pytest.mark.parametrize("has_gpu", [False, True])
def test_the_jobs_threads_reach_vllm_only_on_a_cpu(monkeypatch, has_gpu):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(vllm_process, "has_gpu_hardware", lambda: has_gpu)
    assert worker_variables("python", {}).get("OMP_NUM_THREADS") == (None if has_gpu else "8")
    assert worker_variables("python", {"OMP_NUM_THREADS": "2"})["OMP_NUM_THREADS"] == "2"
