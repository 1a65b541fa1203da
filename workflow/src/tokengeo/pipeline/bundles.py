"""Bundles: jobs that one process runs in turn, so that their model is loaded once.

Each keeps its own fingerprint and outputs, so a bundle that is killed loses one job's work.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from tokengeo.config.schema import CoreConfig, Size
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.resources import work_minutes
from tokengeo.pipeline.rule import Rule

Bundle = list[PlannedJob]  # in an order that can be run; the first loads a model
SizeOf = Callable[[CoreConfig, str], Size]


def _may_join(rule: Rule) -> bool:
    if rule.with_model:
        return rule.loads_model and not rule.with_model.size
    return rule.is_brief


def form_bundles(graph: Graph, jobs: Collection[PlannedJob], size_of: SizeOf) -> list[Bundle]:
    """Bundle those of `jobs` that can share a load within `resources.job_hours`.

    If all that a model can do without waiting for other work fits, that is one bundle. Otherwise
    each stage has bundles of its own, which can run side by side.
    """
    config = graph.config
    if config.resources.job_hours is None:
        return []
    limit = 60 * config.resources.job_hours
    bundles: list[Bundle] = []
    for together in _without_waiting(graph, jobs):
        by_stage = defaultdict(list)
        for job in together:
            if job.rule.with_model:
                by_stage[job.rule.with_model, job.stage.name].append(job)
        if len(together) < 2:
            continue
        model = together[0].wildcards.model
        size = size_of(config, model)
        minutes = [work_minutes(place, config, model, size) for place, _ in by_stage]
        stages = list(zip(by_stage.values(), minutes, strict=True))
        if sum(len(shards) * each for shards, each in stages) <= limit:
            bundles.append(together)
            continue
        for shards, each in stages:
            bundles += _split_evenly(shards, max(1, int(limit / each)) if each else len(shards))
    return [bundle for bundle in bundles if len(bundle) > 1]


def _without_waiting(graph: Graph, jobs: Collection[PlannedJob]) -> list[list[PlannedJob]]:
    """Sets of one model's jobs, in none of which a job waits for outside work on another's output.

    A job's round counts the times that a chain of its inputs leaves a model's jobs.
    """
    joining = {job for job in jobs if _may_join(job.rule)}
    earlier = {job: set(graph.makers([*graph.inputs(job), *graph.gates(job)])) for job in graph}
    # A brief job is worth a GPU's wait only if it stands between two that need the model.
    brief = {job for job in joining if job.rule.is_brief}
    feeding = {producer for job in joining - brief for producer in earlier[job]}
    joining -= {job for job in brief if job not in feeding or earlier[job].isdisjoint(joining)}

    def place(job: PlannedJob) -> tuple[str, bool]:
        return job.wildcards.model, graph.uses_server(job)  # no GPU should wait for a server

    def leaves(producer: PlannedJob, reader: PlannedJob) -> bool:
        stays = reader in joining and place(reader) == place(producer)
        return producer in joining and not stays

    rounds: dict[PlannedJob, int] = {}
    sets = defaultdict(list)
    for job in graph:
        after = (rounds[p] + 1 if leaves(p, job) else rounds[p] for p in earlier[job])
        rounds[job] = max(after, default=0)
        if job in joining:
            sets[place(job), rounds[job]].append(job)
    return [_in_order(together) for together in sets.values()]


def _in_order(jobs: list[PlannedJob]) -> list[PlannedJob]:
    """Jobs on untrained weights come last, which spares a load. Brief jobs do not come first."""
    jobs = sorted(jobs, key=lambda job: getattr(job.rule.with_model, "untrained", False))
    first = next((index for index, job in enumerate(jobs) if job.rule.loads_model), len(jobs))
    return jobs[first:]


def _split_evenly(jobs: list[PlannedJob], most: int) -> Iterator[Bundle]:
    count = math.ceil(len(jobs) / most)
    for part in range(count):
        yield jobs[part * len(jobs) // count : (part + 1) * len(jobs) // count]
