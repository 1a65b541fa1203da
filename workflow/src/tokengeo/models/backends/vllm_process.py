"""Start `vllm_worker` under another interpreter, and talk to it."""

import json
import os
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models.backends import vllm_worker
from tokengeo.models.backends.process_group import started_as_group
from tokengeo.models.devices import has_gpu_hardware
from tokengeo.models.offline import OFFLINE

# `environment.STAMP`. To import it would regenerate every shard whenever the installer changed.
PINNED_MARK = "tokengeo-pins"


def worker_variables(python: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The environment variables of vLLM under `python`. The user's `environment` comes last."""
    programs = Path(python).absolute().parent
    variables = {
        **os.environ,
        **OFFLINE,
        # vLLM compiles kernels with tools from its own environment.
        "PATH": os.pathsep.join([str(programs), *os.get_exec_path()]),
        "GLOO_SOCKET_IFNAME": "lo",
        "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
        # FlashInfer builds these with whichever nvcc it finds, and an old one fails.
        "VLLM_USE_FLASHINFER_SAMPLER": "0",
        "VLLM_ALLREDUCE_USE_FLASHINFER": "0",
    }
    if has_gpu_hardware():
        # Given these, vLLM keeps that many threads spinning beside the one that feeds the GPU.
        for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
            variables.pop(name, None)
    if (programs.parent / PINNED_MARK).is_file():
        # With no toolkit in sight, the pinned vLLM leaves out FlashInfer's other kernels too. A
        # site's vLLM keeps the toolkit that it was installed with.
        variables["CUDA_HOME"] = str(programs.parent / "no-cuda-toolkit")
    return variables | dict(environment)


@contextmanager
def start_worker(python: str, environment: Mapping[str, str]) -> Iterator[Callable[[Any], Any]]:
    """Yield a function that sends one message and returns the reply."""
    near, far = socket.socketpair()
    options = {"env": worker_variables(python, environment), "stdout": sys.__stderr__}
    command = [python, vllm_worker.__file__, str(far.fileno())]
    group = started_as_group(command, pass_fds=[far.fileno()], **options)
    # The worker takes the closing of `near` as its cue to end, so that comes before the group's.
    with far, group, near, near.makefile() as replies:
        far.close()

        def ask(message: Any) -> Any:
            with suppress(ConnectionError):
                near.sendall(f"{json.dumps(message)}\n".encode())
                if (line := replies.readline()).endswith("\n"):
                    return json.loads(line)
            raise UserError(
                f"vLLM ({python}) stopped. If its own message is not above, it was killed, perhaps "
                "for lack of memory."
            )

        yield ask
