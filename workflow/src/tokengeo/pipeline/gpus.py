"""Give each local job GPUs of its own. Under SLURM the scheduler does this."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.models.devices import given_gpus
from tokengeo.store.locks import try_lock


def visible_gpus() -> list[str]:
    """The GPUs that local jobs may share out."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return given_gpus()
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []


@contextmanager
def claim_gpus(count: int) -> Iterator[list[str]]:
    """Wait for `count` free GPUs and show only them. A killed job's locks vanish with it."""
    gpus = visible_gpus()
    if not gpus:
        yield []
        return
    if count > len(gpus):
        raise UserError(
            f"The model's `gpus` is {count}, and this machine shows {len(gpus)}. Lower it, or use "
            "a machine with more."
        )
    announced = False
    while True:
        with ExitStack() as locks:
            mine: list[str] = []
            for gpu in gpus:
                if len(mine) < count and _try_lock(gpu, locks):
                    mine.append(gpu)
            if len(mine) == count:
                os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(mine)
                yield mine
                return
        if not announced:
            print("Waiting for a free GPU.", file=sys.stderr)
            announced = True
        time.sleep(0.5)


def _try_lock(gpu: str, locks: ExitStack) -> bool:
    # Several machines may share one temporary folder.
    name = f"tokengeo-{os.getuid()}-{socket.gethostname()}-gpu-{gpu.replace('/', '-')}.lock"
    if lock := try_lock(Path(tempfile.gettempdir(), name)):
        locks.callback(lock.release)
    return lock is not None
