"""Our vLLM backend, started once and timed many times."""

import os
from contextlib import contextmanager

import torch

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Vllm
from tokengeo.models.backends.protocol import Fork, Problem
from tokengeo.models.backends.vllm_backend import open_backend


def has_vllm(bench):
    return bench.has_files and os.path.isfile(bench.options.vllm)


@contextmanager
def warm_backend(bench, work, caching):
    engine, environment = {"enable_prefix_caching": caching}, {}
    if bench.device == "cpu":
        engine |= {"enforce_eager": True, "block_size": 32}
        environment = {
            "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
            "VLLM_CPU_KVCACHE_SPACE": "3",
            "VLLM_CPU_OMP_THREADS_BIND": "nobind",
            "OMP_NUM_THREADS": str(torch.get_num_threads()),
            "TORCHDYNAMO_DISABLE": "1",
            "VLLM_HOST_IP": "127.0.0.1",
            "GLOO_SOCKET_IFNAME": "lo",
        }
    runtime = Runtime(
        bench.device,
        gpus=1 if bench.device == "cuda" else 0,
        vllm_python=bench.options.vllm,
        vllm=Vllm(batch_invariant=False, engine=engine, environment=environment),
    )
    context = 2 + work.limits.max_new_tokens + max(len(p.prompt) for p in work.problems.values())
    with open_backend(bench.folder, "float32", work.limits, context, runtime) as backend:
        last_step = work.limits.max_new_tokens - 3
        backend.adopt([Problem([5] * 40, {"": []})], [[7] * last_step])
        backend.resume([Fork(0, last_step, 6)])
        yield backend


def cached_share(backend, work, search):
    """(the results, the share of the branches' reusable tokens that came from the cache)"""
    before, resume = [], backend.resume

    def counting(forks):
        before.append(backend.facts()["cached_prompt_tokens"])
        return resume(forks)

    backend.forget()
    backend.resume = counting
    results = search()
    backend.resume = resume
    reusable = sum(
        len(work.problems[found.problem].prompt) + swap.step
        for found in results
        for swap in found.swaps
        if len(swap.branch.tokens) > swap.step + 1
    )
    return results, (backend.facts()["cached_prompt_tokens"] - before[0]) / reusable
