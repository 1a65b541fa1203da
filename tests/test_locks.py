"""Locks on mounts that have no `flock`, which each kind of mount reports in its own way."""

import errno
import os
import subprocess
import sys
from unittest import mock

import pytest

from tokengeo import environment
from tokengeo.errors import UserError
from tokengeo.pipeline.gpus import claim_gpus
from tokengeo.store.writer import LOCK, lock_run

HOLD = """
import fcntl, pathlib, sys
def flock(*arguments):
    raise OSError(int(sys.argv[2]), "no flock")
fcntl.flock = flock
from tokengeo.store.writer import lock_run
lock = lock_run(pathlib.Path(sys.argv[1]))
print("held", flush=True)
sys.stdin.read()
"""


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def no_flock(request):
    with mock.patch("fcntl.flock", side_effect=OSError(request.param, "no flock")):
        yield request.param


def test_a_run_has_one_writer_and_a_killed_one_leaves_it_free(no_flock, tmp_path):
    (tmp_path / LOCK).touch()  # as in a run that is copied from another mount
    command = [sys.executable, "-c", HOLD, tmp_path, str(no_flock)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        with pytest.raises(UserError, match=r"one writer at a time.*another machine, delete"):
            lock_run(tmp_path)
        holder.kill()
    lock_run(tmp_path).release()


def test_a_local_job_gets_its_gpu(no_flock, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with claim_gpus(1):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "4"


def test_an_environment_has_one_builder_and_then_needs_no_lock(no_flock, tmp_path, monkeypatch):
    folder, pins = tmp_path / "env", tmp_path / "pins.txt"
    pins.touch()

    def create(folder):
        with pytest.raises(UserError, match="Another call is building"):
            environment.ensure_environment(folder, pins)
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/python").touch()

    monkeypatch.setattr(environment, "_create", create)
    monkeypatch.setattr(environment, "_install", lambda *arguments: None)
    python = environment.ensure_environment(folder, pins)
    (tmp_path / "env.lock").unlink()
    assert environment.ensure_environment(folder, pins) == python
    assert sorted(tmp_path.iterdir()) == [folder, pins]
