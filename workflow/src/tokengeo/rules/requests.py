"""The values of `resources:` and `threads:`. No result depends on them."""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Size
from tokengeo.pipeline import resources
from tokengeo.pipeline.gpus import visible_gpus
from tokengeo.pipeline.graph import PlannedJob
from tokengeo.pipeline.order import load
from tokengeo.pipeline.rule import WithModel
from tokengeo.rules.pipeline import Pipeline
from tokengeo.store.files import read_record

Requested = dict[str, Callable[..., Any]]
LINKING_MEGABYTES, LINKING_MINUTES = 4000, 15
SERVER_CLIENT_MEGABYTES = 8000


class Requests:
    """What the jobs of one config ask of a scheduler. Memory and time grow with each retry."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._config = pipeline, pipeline.config
        self._snakemake = pipeline.snakemake

    def several_cores(self, wildcards: Any) -> int:
        """The threads of a job that can share out its work."""
        limits = self._config.resources
        if cores := self._snakemake.local_cores:
            return max(1, min(limits.threads, cores // limits.side_by_side))
        return limits.threads

    def on_cpu(self, minutes: float = 30, gigabytes: int = 8) -> Requested:
        """A job with no GPU."""
        return {
            "mem_mb": lambda wildcards, attempt: 1000 * gigabytes * attempt,
            "runtime": lambda wildcards, attempt: f"{math.ceil(minutes * attempt)}m",
        }

    def briefly_on_cpu(self, name: str) -> Requested:
        """One that is quicker than loading a model again, so that a bundle may wait for it."""
        self._pipeline.rules[name].is_brief = True
        return self.on_cpu()

    def with_model(self, name: str, **work: Any) -> Requested:
        """A job that loads its model, with the fields of `WithModel`. To link, it needs no GPU."""
        config, rule = self._config, self._pipeline.rules[name]
        rule.with_model = needs = WithModel(**work)

        def loads_model(wildcards: Any, attempt: int) -> int:
            job = self._pipeline.job(rule, wildcards)
            return int(needs.miniature or not self._links_only(job, attempt))

        def size(wildcards: Any, inputs: Any) -> Size:
            if stated := needs.size(config) if needs.size else config.models[wildcards.model].size:
                return stated
            # While the record is missing, Snakemake shows the resource as to be determined.
            return resources.size_in(read_record(Path(inputs.model[0]))["description"])

        def gpu(wildcards: Any, attempt: int) -> int:
            if rule.uses_server(config, wildcards.model):
                return 0
            runtime = Runtime.from_config(config, wildcards.model)
            falls_to_cpu = runtime.device == "auto" and self._runs_here_without_gpu
            return 0 if falls_to_cpu else runtime.gpus * loads_model(wildcards, attempt)

        def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
            if needs.miniature:
                return resources.miniature_megabytes(config, wildcards.model, attempt)
            if not loads_model(wildcards, attempt):
                return LINKING_MEGABYTES
            if rule.uses_server(config, wildcards.model):
                return SERVER_CLIENT_MEGABYTES * attempt
            found = size(wildcards, input)
            return resources.model_megabytes(config, wildcards.model, found, attempt)

        def runtime(wildcards: Any, input: Any, attempt: int) -> str:
            if needs.miniature:
                return f"{resources.START_MINUTES * attempt}m"
            if not loads_model(wildcards, attempt):
                return f"{LINKING_MINUTES}m"
            job, schedule = self._pipeline.job(rule, wildcards), self._pipeline.schedule()
            bundle = schedule.bundle_of(job) if schedule else [job]
            loads = [member.rule.with_model for member in bundle if member.rule.with_model]
            found = size(wildcards, input)
            return f"{resources.model_minutes(loads, config, wildcards.model, found, attempt)}m"

        requested: Requested = {
            "loads_model": loads_model,
            "gpu": gpu,
            "nodes": lambda wildcards: 1,  # or SLURM may spread the GPUs over several
            "tasks_per_gpu": lambda wildcards: 0,  # one task, however many GPUs
            "mem_mb": mem_mb,
            "runtime": runtime,
        }
        if partition := self._snakemake.default_resource("gpu_partition"):
            usual = self._snakemake.default_resource("slurm_partition")
            requested["slurm_partition"] = lambda wildcards, attempt: (
                partition if gpu(wildcards, attempt) else usual
            )
        return requested

    def _links_only(self, job: PlannedJob, attempt: int) -> bool:
        if schedule := self._pipeline.schedule():
            return attempt == 1 and schedule.links_only(job)
        order = self._pipeline.invocation.order_file(job)
        return order.is_file() and bool(load(order).links_only)

    @cached_property
    def _runs_here_without_gpu(self) -> bool:
        return self._snakemake.runs_jobs_here and not visible_gpus()
