"""The settings of a backend that a run does not store, and those that decide no result."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

# Not OPENAI_API_KEY, which would then go to whichever host a config names.
SERVER_KEY = "TOKENGEO_SERVER_KEY"
_SECRET_NAME = re.compile(r"token$|key|secret|password|credential|auth", re.IGNORECASE)
_URL_WITH_LOGIN = re.compile(r"://[^/]*@|://.*\?")
# Arguments of `vllm.LLM` that say how to use the hardware. Like the GPU, they move last digits.
_HARDWARE_ARGUMENTS = frozenset(
    """
    block_size compilation_config cpu_offload_gb disable_custom_all_reduce disable_log_stats
    distributed_executor_backend download_dir enable_chunked_prefill enable_prefix_caching
    enforce_eager gpu_memory_utilization kv_cache_memory_bytes max_num_batched_tokens max_num_seqs
    model_loader_extra_config num_gpu_blocks_override pipeline_parallel_size swap_space
    tensor_parallel_size use_tqdm_on_load
    """.split()  # noqa: SIM905
)


def without_secrets(vllm: Mapping[str, Any]) -> dict[str, Any]:
    """The section without its environment, where any name may hold a secret, or its logins."""
    section = {key: value for key, value in vllm.items() if key != "environment"}
    return section | {"engine": _without_logins(vllm.get("engine", {}))}


def deciding_results(vllm: Mapping[str, Any]) -> dict[str, Any]:
    """The part of the section that is in a fingerprint."""
    engine = without_secrets(vllm)["engine"]
    deciding = {name: value for name, value in engine.items() if name not in _HARDWARE_ARGUMENTS}
    return {"batch_invariant": vllm["batch_invariant"], "engine": deciding}


def check_url(url: str) -> None:
    """A server's address is stored and shown, so it may hold no secret. No error quotes it."""
    if re.search(r"[@?#]", url):
        raise ValueError(f"url may hold no login and no query; put the key in {SERVER_KEY}")
    try:
        address = urlsplit(url)
        is_whole = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not url.isprintable() or " " in url:
        raise ValueError("url should be like http://localhost:8000/v1")


def _without_logins(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_logins(value) if isinstance(value, Mapping) else value
        for name, value in arguments.items()
        if not (_SECRET_NAME.search(name) or _URL_WITH_LOGIN.search(str(value)))
    }
