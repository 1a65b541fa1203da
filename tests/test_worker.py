"""The process that holds a model for `trace` and `forks`."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
import worker_tasks

from tokengeo.config.schema import Model
from tokengeo.errors import UserError
from tokengeo.notebook import trace, unload_model
from tokengeo.notebook.worker import with_model

# The tasks below never ask for its weights, so their workers start without torch.
MODEL = Model(source="tiny:llama", studies=[])


@pytest.fixture(autouse=True, scope="module")
def _no_worker_is_left():
    yield
    unload_model()


def worker_id(model=MODEL):
    return with_model(model, worker_tasks.process_id)


def has_ended(process_id, seconds=0):
    deadline = time.monotonic() + seconds
    try:
        while psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass
    return True


def test_one_worker_serves_many_calls_and_survives_bad_input():
    first = worker_id()
    with pytest.raises(UserError, match=r"^No such thing\.$"):
        with_model(MODEL, worker_tasks.fail, UserError("No such thing."))
    assert worker_id(MODEL.model_copy(update={"layer": 2, "system_prompt": "Hi"})) == first
    assert first != os.getpid()
    unload_model()
    assert has_ended(first)


@pytest.fixture
def _ctrl_c_interrupts():
    """A script's background job starts with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_ctrl_c_interrupts")
def test_ctrl_c_stops_the_work_and_its_reply_never_arrives():
    first = worker_id()
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        with_model(MODEL, worker_tasks.wait, 60)
    assert has_ended(first)
    assert with_model(MODEL, worker_tasks.wait, 0) == 0


@pytest.mark.slow
def test_a_worker_that_dies_or_fails_is_replaced():
    os.kill(idle := worker_id(), signal.SIGKILL)
    assert has_ended(idle, seconds=10)
    time.sleep(0.2)  # its other thread ends after it
    busy = worker_id()
    with pytest.raises(UserError, match="tiny:llama ended with status -9"):
        with_model(MODEL, worker_tasks.die)
    faulty = worker_id()
    with pytest.raises(RuntimeError, match=r"(?s)worker_tasks\.py.*KeyError: 'a bug'"):
        with_model(MODEL, worker_tasks.fail, KeyError("a bug"))
    assert len({idle, busy, faulty, worker_id()}) == 4


@pytest.mark.slow
def test_another_model_precision_or_device_replaces_the_worker(monkeypatch):
    model, previous = MODEL, worker_id()
    changes = {"source": "tiny:gpt2", "revision": "v2", "dtype": "bfloat16", "device": "cpu"}
    for name, value in changes.items():
        model = model.model_copy(update={name: value})
        current = worker_id(model)
        assert has_ended(previous), name
        previous = current
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert worker_id(model) != previous


# It has no `__main__` guard, and a forked copy of it outlives it.
BUSY_SCRIPT = """
import os, sys, worker_tasks
from tokengeo.config.schema import Model
from tokengeo.notebook.worker import with_model
model = Model(source="tiny:llama", studies=[])
with_model(model, worker_tasks.process_id)
if not os.fork():
    sys.stdin.read()
    os._exit(0)
with_model(model, worker_tasks.announce_and_wait)
"""


@pytest.mark.slow
def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(BUSY_SCRIPT)
    shutil.copy(worker_tasks.__file__, tmp_path)
    command, pipe = [sys.executable, tmp_path / "script.py"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, text=True) as parent:
        worker, scratch = parent.stderr.readline().split(maxsplit=1)
        assert os.path.isdir(scratch.strip())
        parent.kill()
        assert has_ended(int(worker), seconds=20)
        assert not os.path.exists(scratch.strip())


@pytest.mark.slow
def test_python_c_leaves_no_worker_and_never_imports_torch():
    program = (
        "import psutil, sys; from tokengeo.notebook import trace; trace('tiny:gpt2', 'a');"
        "print(*(child.pid for child in psutil.Process().children()), 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    worker, has_torch = done.stdout.split()
    assert (done.returncode, done.stderr, has_torch) == (0, "", "False")
    assert has_ended(int(worker))


@pytest.mark.slow
def test_a_folder_whose_weights_changed_is_loaded_again(tiny, tmp_path, monkeypatch):
    from safetensors.torch import load_file, save_file

    shutil.copytree(tiny("llama"), tmp_path / "checkpoint")
    monkeypatch.chdir(tmp_path)
    before = trace("checkpoint", "the best", max_new_tokens=1)
    file = tmp_path / "checkpoint/model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    weights["model.norm.weight"] *= 2
    save_file(weights, file, {"format": "pt"})
    after = trace("checkpoint", "the best", max_new_tokens=1)
    assert after["z"].values == pytest.approx(2 * before["z"].values)
