"""The lines of `tokengeo plan` that split a model's GPU time into loading and work."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from tokengeo.pipeline.bundles import Bundle
from tokengeo.pipeline.estimates import Pilot, PlannedModel
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.rule import WithModel
from tokengeo.store.receipts import Seconds

SECONDS_PER_HOUR = 3600


def describe_hours(
    graph: Graph, model: PlannedModel, pilot: Pilot, bundles: Sequence[Bundle]
) -> list[str]:
    """A row for each stage that loads the model, and their sum. `bundles` has all of its jobs."""
    past = Graph(graph.rules, pilot.parsed(type(graph.config)))
    timed: dict[str, list[Seconds]] = defaultdict(list)
    loads_by_engine: dict[str, list[float]] = defaultdict(list)
    for job in past:
        is_own = job.wildcards.model == model.name and job.rule.loads_model
        if is_own and (seconds := pilot.seconds(job)):
            timed[job.stage.name].append(seconds)
            if seconds.loading:
                loads_by_engine[_engine(past, job)].append(seconds.loading)

    jobs = [job for bundle in bundles for job in bundle if job.rule.loads_model]
    counts, loads = Counter(job.stage.name for job in jobs), _count_loads(graph, bundles)
    rows, untimed = {}, []
    for name, job in {job.stage.name: job for job in jobs}.items():
        past_loads = loads_by_engine[_engine(graph, job)]
        work = _work_seconds(job, counts[name], graph, past, model, timed[name])
        if work is None:
            untimed.append(name)
            continue
        loading = loads[name] * sum(past_loads) / max(1, len(past_loads))
        rows[name] = (loads[name], loading / SECONDS_PER_HOUR, work / SECONDS_PER_HOUR)
    lines = _table(rows) if rows else []
    if untimed:
        lines.append(f"The pilot has no times for {', '.join(untimed)}.")
    return lines


def _work(job: PlannedJob) -> WithModel:
    assert job.rule.with_model
    return job.rule.with_model


def _engine(graph: Graph, job: PlannedJob) -> str:
    uses_backend = _work(job).uses_backend
    return graph.config.models[job.wildcards.model].backend if uses_backend else "transformers"


def _count_loads(graph: Graph, bundles: Sequence[Bundle]) -> Counter[str]:
    """By stage. A bundle loads again whenever a job needs another engine or other weights."""
    loads = Counter[str]()
    for bundle in bundles:
        jobs = [job for job in bundle if job.rule.loads_model]
        needs = [(_engine(graph, job), _work(job).untrained) for job in jobs]
        for job, (held, needed) in zip(jobs, pairwise([None, *needs]), strict=True):
            if held != needed:
                loads[job.stage.name] += 1
    return loads


def _work_seconds(
    job: PlannedJob,
    jobs: int,
    graph: Graph,
    past: Graph,
    model: PlannedModel,
    timed: Sequence[Seconds],
) -> float | None:
    """The pilot's time for one job, scaled by the tokens that a job is expected to compute."""
    work = _work(job)
    if work.piloted_seconds:
        return work.piloted_seconds(graph.config, model)
    if not timed:
        return None
    past_tokens = work.tokens(past.config)
    growth = work.tokens(graph.config) / past_tokens if past_tokens else 1
    return jobs * growth * sum(seconds.work for seconds in timed) / len(timed)


def _table(rows: dict[str, tuple[int, float, float]]) -> list[str]:
    totals = [sum(column) for column in zip(*rows.values(), strict=True)]
    heading = "Hours on the pilot's hardware"
    lines = [f"{heading:<33}{'loads':>6}{'loading':>9}{'work':>9}"]
    for name, (loads, loading, work) in [*rows.items(), ("in all", totals)]:
        lines.append(f"  {name:<31}{loads:>6}{loading:>9.2f}{work:>9.2f}")
    return lines
