import os
import subprocess
import sys

import pytest

from tokengeo.errors import UserError
from tokengeo.pipeline.gpus import claim_gpus

HOLD = """
import os, sys
from tokengeo.pipeline.gpus import claim_gpus
with claim_gpus(int(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def test_two_jobs_never_share_a_gpu(tmp_path):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "4,5,6", "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def start(count):
        command = [sys.executable, "-c", HOLD, str(count)]
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    with start(2) as first:
        assert first.stdout.readline() == "4,5\n"
        with start(2) as second:
            assert second.stdout.readline() == "Waiting for a free GPU.\n"
            first.kill()
            assert len(set(second.stdout.readline().strip().split(","))) == 2


def test_asking_for_more_gpus_than_exist_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(UserError, match="`gpus` is 2"), claim_gpus(2):
        pass
