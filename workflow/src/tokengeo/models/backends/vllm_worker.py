"""Serve one vLLM engine over a pair of sockets, as JSON lines.

vLLM has an environment of its own, perhaps the site's, so this file is run as a script and
imports nothing from tokengeo.
"""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import traceback
from multiprocessing.connection import wait
from typing import Any, NoReturn, TextIO

LEAST_CAPABILITY_FOR_INVARIANCE = 8.0
FORGET = "forget"  # the message that empties the prefix cache


def gpus_support_invariance() -> bool:
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, check=True)
        return min(map(float, answer.stdout.split())) >= LEAST_CAPABILITY_FOR_INVARIANCE
    except (OSError, ValueError, subprocess.CalledProcessError):
        return False


def capacity(engine: Any) -> dict[str, int]:
    config = engine.vllm_config
    cache = config.cache_config
    # The first is newer, and is also right where layers differ in their windows.
    tokens = getattr(cache, "kv_cache_size_tokens", None) or cache.num_gpu_blocks * cache.block_size
    rows = config.scheduler_config.max_num_seqs
    return {"cache_tokens": tokens, "block_tokens": cache.block_size, "rows": rows}


class Exchange:
    """Takes the `Request`s of `vllm_queue` and gives its `Result`s, both by name."""

    def __init__(self, vllm: Any, engine: Any) -> None:
        self._vllm, self._engine = vllm, engine
        self._scored_from: dict[str, int | None] = {}

    def __call__(self, requests: dict[str, Any]) -> dict[str, Any]:
        """Add the requests, and run until any of the engine's has ended."""
        defaults = {
            "temperature": 0,
            "repetition_penalty": 1,
            "ignore_eos": True,  # leaves stopping to `stop_token_ids`, which both backends share
            "detokenize": False,
            "output_kind": self._vllm.sampling_params.RequestOutputKind.FINAL_ONLY,
        }
        for name, (prompt, options, scored_from) in requests.items():
            tokens = {"type": "token", "prompt_token_ids": prompt}
            self._engine.add_request(name, tokens, self._vllm.SamplingParams(**defaults | options))
            self._scored_from[name] = scored_from
        while not (ended := [output for output in self._engine.step() if output.finished]):
            pass
        return {output.request_id: self._result(output) for output in ended}

    def _result(self, output: Any) -> list[Any]:
        start, (generated,) = self._scored_from.pop(output.request_id), output.outputs
        steps = generated.logprobs if start is None else output.prompt_logprobs[start:]
        scores = [[(token, entry.logprob) for token, entry in step.items()] for step in steps]
        return [list(generated.token_ids), scores, output.num_cached_tokens or 0]


def give_up(reason: str) -> NoReturn:
    """Exit at once. A usual exit would wait for the engine's processes, which may be stuck."""
    sys.stdout.flush()
    print(reason, file=sys.stderr, flush=True)
    os._exit(1)


def end_with_the_engine(is_done: threading.Event) -> None:
    """vLLM would wait for ever for the output of an engine that was killed."""
    engines: list[Any] = []
    while not engines and not is_done.wait(0.5):
        engines = [each for each in multiprocessing.active_children() if "EngineCore" in each.name]
    if engines and wait([engine.sentinel for engine in engines]) and not is_done.is_set():
        give_up("vLLM's engine process has ended.")


def serve(requests: TextIO, replies: TextIO, is_done: threading.Event) -> None:
    setup = json.loads(requests.readline())
    if setup["batch_invariant"] and gpus_support_invariance():
        os.environ.setdefault("VLLM_BATCH_INVARIANT", "1")
    import vllm  # it reads the environment on import
    from vllm.platforms import current_platform

    facts = {
        "backend": f"vllm {vllm.__version__}",
        "device": current_platform.device_type,
        "batch_invariant": os.environ.get("VLLM_BATCH_INVARIANT") == "1",
    }
    print(json.dumps(facts), file=replies, flush=True)
    arguments = requests.readline()
    if not arguments:  # the device was refused
        return
    llm = vllm.LLM(**json.loads(arguments))
    print(json.dumps(capacity(llm.llm_engine)), file=replies, flush=True)
    exchange = Exchange(vllm, llm.llm_engine)
    for line in requests:
        message = json.loads(line)
        reply = llm.reset_prefix_cache() if message == FORGET else exchange(message)
        print(json.dumps(reply), file=replies, flush=True)
    is_done.set()  # before `llm` goes, which ends the engine


def main(descriptor: int) -> None:
    job, is_done = socket.socket(fileno=descriptor), threading.Event()
    threading.Thread(target=end_with_the_engine, args=[is_done], daemon=True).start()
    with job, job.makefile() as requests, job.makefile("w") as replies:
        try:
            serve(requests, replies, is_done)
        except Exception:
            give_up(traceback.format_exc())


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow any of vLLM's
    main(int(sys.argv[1]))
