"""Compare a run's folder with a config: what is done, what is in a store, what must be computed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from tokengeo.pipeline.fingerprint import Recipe
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.reasons import OTHER_CODE, Reason, SettingsReasons
from tokengeo.store.checksums import digest_of
from tokengeo.store.contents import contents_digest
from tokengeo.store.outputs import is_there
from tokengeo.store.receipts import Receipt, same_settings
from tokengeo.store.results import Store, stored_name


class State(StrEnum):
    """What a job's outputs in the run's folder are."""

    DONE = "done"
    STALE = "stale"
    DAMAGED = "damaged"
    MISSING = "missing"


class Action(StrEnum):
    """What the next run does about it."""

    NOTHING = "nothing"
    REUSE = "reuse"  # a store has its result
    COMPUTE = "compute"
    # Its inputs are yet to be computed. If they come out as before, it is reused after all.
    COMPUTE_UNLESS_UNCHANGED = "compute if inputs change"

    @property
    def may_compute(self) -> bool:
        """Whether the stage's `run` may be called."""
        return self in (Action.COMPUTE, Action.COMPUTE_UNLESS_UNCHANGED)


@dataclass(frozen=True)
class Status:
    """One job's state, the reason for it, and what follows."""

    state: State
    reason: Reason | None  # None if it is done
    action: Action
    recipe: Recipe
    receipt: Receipt | None


NOT_RUN = Reason("output_missing", "it has not run")
_UNDONE = Reason("download_missing", "what it fetched is gone")


def gate_recipe(recipe: Recipe, folder: Path) -> Recipe:
    """What a gate found holds only where it was found."""
    return replace(recipe, settings=recipe.settings | {"place": digest_of(str(folder.resolve()))})


def survey(
    graph: Graph, store: Store, receipts: Mapping[str, Receipt], forced: Collection[PlannedJob] = ()
) -> dict[PlannedJob, Status]:
    """Every job's status. `forced` jobs are computed whatever exists. Nothing is changed."""
    folder, reasons = store.run, SettingsReasons(graph.config, store.run)
    contents: dict[str, str] = {}  # of each file that is known ahead of the run
    statuses = {}
    for job in graph:
        recipe, receipt = Recipe.of(job.stage, graph.config, job.wildcards), receipts.get(job.name)
        if job.stage.is_gate:
            recipe = gate_recipe(recipe, folder)
        files = graph.inputs(job)
        for file in files:
            if not file.maker and is_there(Path(file.path)):
                contents[file.path] = contents_digest(Path(file.path))
        inputs = {file.path: contents.get(file.path) for file in files}
        state, reason = _diagnose(job, folder, recipe, receipt, inputs, reasons)

        action, outputs_to_be = Action.COMPUTE, None
        if job in forced:
            pass
        elif state is State.DONE:
            action, outputs_to_be = Action.NOTHING, receipt
        elif not job.stage.is_stored:
            pass
        elif None in inputs.values():
            if receipt and Recipe(receipt.code, receipt.settings) == recipe:
                action = Action.COMPUTE_UNLESS_UNCHANGED
        elif result := store.find(recipe.fingerprint(files, contents, job.outputs)):
            action, outputs_to_be = Action.REUSE, result.receipt

        if outputs_to_be:
            digests = {stored_name(each.path): each.contents for each in outputs_to_be.outputs}
            contents |= {path: digests[stored_name(path)] for path in job.outputs}
        statuses[job] = Status(state, reason, action, recipe, receipt)
    _settle_gates(graph, folder, statuses, forced)
    return statuses


def _diagnose(
    job: PlannedJob,
    folder: Path,
    recipe: Recipe,
    receipt: Receipt | None,
    inputs: Mapping[str, str | None],
    reasons: SettingsReasons,
) -> tuple[State, Reason | None]:
    if receipt is None:
        if any(is_there(folder / path) for path in job.outputs):
            return State.STALE, Reason("receipt_missing", "it has no fingerprint")
        return State.MISSING, NOT_RUN
    for output in receipt.outputs:
        if not is_there(folder / output.path):
            return State.MISSING, Reason("output_missing", f"{output.path} is gone")
        if not output.is_intact_at(folder / output.path):
            text = f"{output.path} is not as its job left it"
            return State.DAMAGED, Reason("output_damaged", text)
    if not same_settings(receipt.settings, recipe.settings):
        return State.STALE, reasons.find(job, receipt, recipe)
    if receipt.code != recipe.code or {o.path for o in receipt.outputs} != set(job.outputs):
        return State.STALE, OTHER_CODE
    if receipt.inputs.keys() != inputs.keys():
        return State.STALE, Reason("list_of_inputs_changed", "it has other files to read")
    for path, contents in inputs.items():
        if contents != receipt.inputs[path]:
            change = "changed" if contents else "is to be made again"
            return State.STALE, Reason("input_changed", f"its input {path} {change}")
    return State.DONE, None


def _settle_gates(
    graph: Graph, folder: Path, statuses: dict[PlannedJob, Status], forced: Collection[PlannedJob]
) -> None:
    """A run that computes nothing with a model neither downloads it nor waits for a GPU."""
    needed = set(forced)
    for job in reversed(list(graph)):
        status = statuses[job]
        if job.stage.is_gate and job not in needed:
            statuses[job] = replace(status, action=Action.NOTHING)
        elif status.state is State.DONE and not job.stage.still_holds(folder / job.outputs[0]):
            statuses[job] = replace(status, reason=_UNDONE, action=Action.COMPUTE)
        if job in needed or statuses[job].action.may_compute:
            needed.update(graph.makers(graph.gates(job)))
