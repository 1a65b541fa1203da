"""`tokengeo plan`: what a config will cost, before it runs."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from tokengeo.cli.forecast import Forecast, forecast
from tokengeo.cli.plan_hours import describe_hours
from tokengeo.migration.configs import upgraded_config
from tokengeo.pipeline.bundles import Bundle, form_bundles
from tokengeo.pipeline.estimates import Pilot, PlannedModel
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.preflight import check_users_files
from tokengeo.pipeline.resources import SLOWDOWN_OF_PATHS
from tokengeo.pipeline.survey import Action
from tokengeo.setup.fetched import model_size
from tokengeo.studies.registry import STUDIES, Config


def describe_plan(config: Config, pilot_folder: Path | None) -> str:
    """Each model's costs, the claims that cannot be judged, and the work left in this folder."""
    found = forecast(Path("results", config.run), config)
    graph, work_left = found.graph, _work_left(found)
    pilot = Pilot.read(pilot_folder) if pilot_folder else None
    if pilot:
        pilot = replace(pilot, config=upgraded_config(pilot.config))
    lines = []
    for name, model in config.models.items():
        lines.append(f"{name} ({model.source})")
        lines += [f"  {line}" for line in _costs(graph, name, pilot)]
    if not pilot:
        lines.append(
            "Tokens are for completions that run to the length limit. For hours and significant "
            "points, pass a finished run as --pilot."
        )
    return "\n".join([*lines, *_warnings(graph), *work_left])


def _warnings(graph: Graph) -> list[str]:
    planned = {job.stage.name for job in graph if job.rule.loads_model}
    lines = [
        f"  {line}"
        for study in STUDIES
        if study.shortfalls and any(stage.name in planned for stage in study.stages)
        for line in study.shortfalls(graph.config)
    ]
    return ["Warning: this config is too small to judge these claims.", *lines] if lines else []


def _costs(graph: Graph, model: str, pilot: Pilot | None) -> list[str]:
    size = model_size(graph.config, model)
    own_jobs = [job for job in graph if job.wildcards.model == model and job.rule.loads_model]
    costs: dict[str, str] = {}
    for study in STUDIES:
        rules = {stage.name for stage in study.stages}
        if jobs := [job for job in own_jobs if job.stage.name in rules]:
            costs |= study.plan(graph.config, PlannedModel(model, size, len(jobs), pilot))
    if size.path != "fast":
        slowdown = SLOWDOWN_OF_PATHS[size.path]
        costs["path"] = f"{size.path}, so work in transformers is allowed {slowdown} times as long"
    bundles = _with_single_jobs(graph, {job for job in graph if job.wildcards.model == model})
    if len(bundles) < len(own_jobs):
        costs["bundled"] = f"{len(own_jobs)} model jobs in {len(bundles)}"
    lines = [f"{heading + ':':<22}{cost}" for heading, cost in costs.items()]
    if pilot and bundles:
        lines += describe_hours(
            graph, PlannedModel(model, size, len(own_jobs), pilot), pilot, bundles
        )
    return lines


def _with_single_jobs(graph: Graph, jobs: Collection[PlannedJob]) -> list[Bundle]:
    """The jobs' bundles, and one for each other job that loads a model."""
    bundles = form_bundles(graph, jobs, model_size)
    bundled = {job for bundle in bundles for job in bundle}
    single = (job for job in graph if job in jobs and job not in bundled)
    return [*bundles, *([job] for job in single if job.rule.loads_model)]


def _work_left(found: Forecast) -> list[str]:
    graph, statuses = found.graph, found.statuses
    wanted = found.needed_jobs()
    check_users_files(graph.config, wanted)
    for job in reversed(list(graph)):  # each job comes before the gates that it waits for
        if job in wanted and statuses[job].action.may_compute:
            wanted.update(graph.makers(graph.gates(job)))
    left = [job for job in wanted if statuses[job].action is not Action.NOTHING]
    actions = [statuses[job].action for job in left if job.rule.loads_model]
    reused = actions.count(Action.REUSE)
    lines = [f"Jobs left to run in this folder: {len(left)}"]
    if actions:
        line = f"Model jobs among them: {reused} to reuse, {len(actions) - reused} to compute"
        if unsure := actions.count(Action.COMPUTE_UNLESS_UNCHANGED):
            line += f" ({unsure} only if their inputs come out changed)"
        lines.append(line)
    return lines
