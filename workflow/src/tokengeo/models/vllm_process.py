"""Start `vllm_worker` under another interpreter, and talk to it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models import vllm_worker

SECONDS_TO_SHUT_DOWN = 60


@contextmanager
def start_worker(python: str, environment: Mapping[str, str]) -> Iterator[Callable[[Any], Any]]:
    """Yield a function that sends one message and returns the reply."""
    requests_out, requests_in = os.pipe()
    replies_out, replies_in = os.pipe()
    variables = {
        **os.environ,
        # vLLM compiles kernels with tools from its own environment.
        "PATH": os.pathsep.join([str(Path(python).absolute().parent), *os.get_exec_path()]),
        "HF_HUB_OFFLINE": "1",
        "VLLM_NO_USAGE_STATS": "1",
        "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
        **environment,
    }
    command = [python, vllm_worker.__file__, str(requests_out), str(replies_in)]
    process = subprocess.Popen(
        command, env=variables, pass_fds=(requests_out, replies_in), stdout=sys.__stderr__
    )
    os.close(requests_out)
    os.close(replies_in)
    requests, replies = os.fdopen(requests_in, "w"), os.fdopen(replies_out)

    def ask(message: Any) -> Any:
        with suppress(BrokenPipeError):
            print(json.dumps(message), file=requests, flush=True)
        if line := replies.readline():
            return json.loads(line)
        raise UserError(f"vLLM ({python}) stopped. Its own message is above.")

    try:
        yield ask
    finally:
        with suppress(BrokenPipeError):
            requests.close()
        replies.close()
        try:
            process.wait(SECONDS_TO_SHUT_DOWN)
        except subprocess.TimeoutExpired:
            process.kill()
