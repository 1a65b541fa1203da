"""`tokengeo status`: what is done, stale, damaged or missing, and why."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from tokengeo.cli.folders import RESULTS, working_folder
from tokengeo.cli.forecast import Forecast, forecast, stored_forecast
from tokengeo.errors import UserError
from tokengeo.migration.inventories import inventory_of
from tokengeo.pipeline.inventory import NOT_MADE, FingerprintedInventory, Inventory
from tokengeo.pipeline.survey import Action, State
from tokengeo.report.report_page import PAGE
from tokengeo.store.files import RUN_CONFIG
from tokengeo.studies.registry import STAGES, Config


@dataclass(frozen=True)
class _Job:
    rule: str
    model: str
    state: State
    reason: str = ""
    next: str = ""


def describe_run(folder: Path) -> str:
    """Against the run's own config."""
    inventory = inventory_of(folder)
    try:
        found = stored_forecast(inventory)
    except UserError as error:
        lines = [
            *_overview(folder, _recorded_jobs(inventory)),
            f"This is by the run's own records. {error}",
        ]
        return "\n".join(lines)
    own_config = folder / RUN_CONFIG
    return _describe(folder, found, [own_config if own_config.is_file() else Path("YOUR_CONFIG")])


def describe_run_against(folder: Path, config: Config, files: Sequence[Path]) -> str:
    """Against the `config` that `files` hold."""
    return _describe(folder, forecast(folder, config), files)


def _describe(folder: Path, found: Forecast, files: Sequence[Path]) -> str:
    needed, jobs = found.needed_jobs(), []
    pending: dict[Action, list[bool]] = defaultdict(list)  # whether each job loads a model
    for job in found.graph:
        status = found.statuses[job]
        if job.stage.is_gate or (job not in needed and status.state is State.MISSING):
            continue
        action = status.action if job in needed else Action.NOTHING
        pending[action].append(job.rule.loads_model)
        next_step = "" if action is Action.NOTHING else action
        reason = status.reason.text if status.reason else ""
        jobs.append(_Job(job.stage.name, job.wildcards.model, status.state, reason, next_step))

    lines = _overview(folder, jobs)
    work = [
        f"  {action}: {len(pending[action])} ({pending[action].count(True)} with a model)"
        for action in Action
        if pending[action] and action is not Action.NOTHING
    ]
    if not work:
        return "\n".join([*lines, "Nothing is left to do."])
    return "\n".join([*lines, "Jobs of the next run:", *work, _command(folder, files)])


def _recorded_jobs(inventory: Inventory) -> list[_Job]:
    gates = {name for name, stage in STAGES.items() if stage.is_gate}
    makers = {path: job for path, job in inventory.makers.items() if job.split("/")[0] not in gates}
    faults = inventory.faults(makers, checksums=True)
    jobs, optional = {}, _only_on_request(inventory)
    for path, name in makers.items():
        if name in optional and faults.get(path) == NOT_MADE:
            continue
        rule, model = name.split("/")[0], path.split("/")[1] if path.startswith("models/") else ""
        if fault := faults.get(path):
            reason = fault.reason if fault == NOT_MADE else f"{path}: {fault.reason}"
            jobs[name] = _Job(rule, model, fault.state, reason)
        else:
            jobs.setdefault(name, _Job(rule, model, State.DONE))
    return list(jobs.values())


def _only_on_request(inventory: Inventory) -> set[str]:
    """The recorded jobs that the default target does not rest on."""
    if not isinstance(inventory, FingerprintedInventory):
        return set()
    unreached = dict(inventory.manifest.jobs)
    waiting = [PAGE.path]
    while waiting:
        if job := unreached.pop(inventory.makers.get(waiting.pop(), ""), None):
            waiting += job.inputs
    return set(unreached)


def _overview(folder: Path, jobs: Sequence[_Job]) -> list[str]:
    """A row for each rule, model and state. Rules that are wholly done share a line."""
    counts = Counter(job.state for job in jobs)
    tally = ", ".join(f"{counts[state]} {state}" for state in State if counts[state])
    lines = [f"{folder}: {len(jobs)} jobs: {tally}"]
    sizes = Counter((job.rule, job.model) for job in jobs)
    groups = defaultdict(list)
    for job in jobs:
        if job.state is not State.DONE or job.next:
            groups[job.rule, job.model, job.state, job.next].append(job.reason)
    if not groups:
        return lines
    unfinished = {(rule, model) for rule, model, _, _ in groups}
    lines += _done_lines(key for key in sizes if key not in unfinished)
    rows = [
        [rule, model, f"{len(reasons)} of {sizes[rule, model]}", state, next_step, reasons[0]]
        for (rule, model, state, next_step), reasons in groups.items()
    ]
    headers = ["rule", "model", "jobs", "state", "next run", "why"]
    return [*lines, "", tabulate(rows, headers, disable_numparse=True), ""]


def _done_lines(done: Iterable[tuple[str, str]]) -> list[str]:
    rules = defaultdict(list)
    for rule, model in done:
        rules[model].append(rule)
    return [
        f"Done{f' for {model}' if model else ''}: {', '.join(names)}"
        for model, names in rules.items()
    ]


def _command(folder: Path, files: Sequence[Path]) -> str:
    absolute = Path(os.path.abspath(folder))
    if absolute.parent.name != RESULTS.name:
        return f"To continue it, first move it into a folder named {RESULTS}."
    command = ["tokengeo", "run", "--configfile", *map(str, files)]
    if working_folder(folder) != Path.cwd():
        command += ["--directory", str(working_folder(folder))]
    return f"To start it: {shlex.join([*command, '--config', f'run={absolute.name}'])}"
