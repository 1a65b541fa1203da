"""What to ask a scheduler for. None of it is part of a result, so changing it reruns nothing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import CoreConfig, Size
from tokengeo.pipeline.rule import WithModel

# Deliberately slow: a job that times out loses its shard, and spare time costs only queueing.
FLOPS_ON_CPU, FLOPS_ON_GPU = 4e10, 8e12
FLOPS_OF_FASTER_BACKENDS = {"vllm": 25e12}
FLOPS_READING_ON_GPU = 25e12
# Allowances, not measurements. Off the fast path each row holds its own prefix, so fewer fit.
SLOWDOWN_OF_PATHS = {"fast": 1, "plain": 4, "unbatched": 30}
START_MINUTES = 30
LOADING_GB_PER_MINUTE = 3


def size_in(description: Mapping[str, Any]) -> Size:
    """The size in a stored description of a model."""
    return Size(**{name: description[name] for name in Size.model_fields if name in description})


def weights_gb(config: CoreConfig, model: str, size: Size) -> float:
    """The memory that the model's weights take in its precision."""
    return size.parameters * (4 if config.models[model].dtype == "float32" else 2) / 1e9


def miniature_megabytes(config: CoreConfig, model: str, attempt: int) -> int:
    """The memory of a job that loads only a tiny copy of the model."""
    gpus = Runtime.from_config(config, model).gpus
    return 1000 * (8 + 4 * gpus) * attempt  # vLLM has a process for each GPU


def model_megabytes(config: CoreConfig, model: str, size: Size, attempt: int) -> int:
    """The memory of a job that loads the model."""
    gigabytes = 4 + 1.25 * weights_gb(config, model, size) + config.resources.planned_cache_gb
    return math.ceil(1000 * gigabytes * (1 + attempt) / 2)


def work_minutes(job: WithModel, config: CoreConfig, model: str, size: Size) -> float:
    """A slow estimate of one job's work, once the model is loaded."""
    if not Runtime.from_config(config, model).gpus:
        flops = FLOPS_ON_CPU
    elif job.uses_backend:
        flops = FLOPS_OF_FASTER_BACKENDS.get(config.models[model].backend, FLOPS_ON_GPU)
    else:
        flops = FLOPS_READING_ON_GPU if job.only_reads else FLOPS_ON_GPU
    on_transformers = not job.uses_backend or config.models[model].backend == "transformers"
    slowdown = SLOWDOWN_OF_PATHS[size.path] if on_transformers else 1
    return slowdown * 2 * size.parameters * job.tokens(config) / flops / 60


def model_minutes(
    jobs: Sequence[WithModel], config: CoreConfig, model: str, size: Size, attempt: int
) -> int:
    """The time limit of jobs that load the model, and that one process runs in turn.

    A retry skips the finished ones, so its limit grows only as that of the longest job would.
    """
    work = [work_minutes(job, config, model, size) for job in jobs]
    loading = len(set(jobs)) * weights_gb(config, model, size) / LOADING_GB_PER_MINUTE
    others = sum(work) - max(work)
    return math.ceil((START_MINUTES + loading + max(work)) * attempt + others)
