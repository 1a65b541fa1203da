"""Carry out one job: take outputs with its fingerprint if any exist, or else compute them."""

import time
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models.slot import SLOT
from tokengeo.pipeline.fingerprint import Recipe, fingerprint, make_receipt, stored_inputs
from tokengeo.pipeline.gpus import claim_gpus
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.job import InputFile, Job
from tokengeo.pipeline.stage import WithModel
from tokengeo.store.checksums import checksum
from tokengeo.store.outputs import Output, last_written
from tokengeo.store.receipts import Seconds, receipt_path, write_receipt
from tokengeo.store.reuse import Finder, Source


def find_reusable(job: PlannedJob, graph: Graph, folder: Path, finder: Finder) -> Source | None:
    """Outputs that can stand in for the job's, given its inputs as they are on disk."""
    if job.stage.is_gate or not job.stage.reusable:
        return None
    inputs = stored_inputs(job, graph, folder)
    wanted = fingerprint(job, graph, Recipe.of(job, graph, folder), inputs)
    return finder.find(job.stage.name, wanted)


def reuse(job: PlannedJob, graph: Graph, folder: Path) -> None:
    """Carry out a job that was given no resources to compute with."""
    if source := find_reusable(job, graph, folder, Finder(folder)):
        _carry_out(job, graph, folder, source)
    else:
        raise UserError(
            f"The outputs that {job.name} was to reuse are gone. Run the workflow again."
        )


def execute(
    job: PlannedJob, graph: Graph, folder: Path, *, threads: int, forced: bool, shares_gpus: bool
) -> None:
    """Carry out a job. With `shares_gpus`, no scheduler has given it GPUs of its own."""
    source = None if forced else find_reusable(job, graph, folder, Finder(folder))
    _carry_out(job, graph, folder, source, threads, shares_gpus)


def _carry_out(
    job: PlannedJob,
    graph: Graph,
    folder: Path,
    source: Source | None,
    threads: int = 1,
    shares_gpus: bool = False,
) -> None:
    # Both are read first, so that a file edited while the job runs is not taken for the one used.
    recipe, inputs = Recipe.of(job, graph, folder), stored_inputs(job, graph, folder)
    receipt = receipt_path(folder, job.name)
    receipt.unlink(missing_ok=True)
    if source:
        source.copy_to(folder, job.outputs)
        copied = [checksum(folder / path) for path in job.outputs]
        if copied != [output.checksum for output in source.receipt.outputs]:
            raise UserError(f"{source.folder} changed while it was read. Run the workflow again.")
        print(f"Reused from {source.folder}, which has the same fingerprint.")
        seconds = source.receipt.seconds
    else:
        seconds = _compute(job, graph, folder, threads, shares_gpus)
    for path in job.outputs:
        if not last_written(folder / path).is_file():
            raise RuntimeError(f"The stage {job.stage.name} did not write {path}.")
    made = make_receipt(job, graph, recipe, inputs, folder)
    write_receipt(receipt, replace(made, seconds=seconds))


def _compute(
    job: PlannedJob, graph: Graph, folder: Path, threads: int, shares_gpus: bool
) -> Seconds:
    stage, model = job.stage, job.wildcards.model
    inputs: dict[Output, list[InputFile]] = {
        declared: [] for declared in (*stage.inputs, *stage.gates)
    }
    for link in (*graph.inputs(job), *graph.gates(job)):
        inputs[link.declared].append(InputFile(folder / link.path, link.producer.wildcards.model))
    outputs = {
        declared: folder / path for declared, path in zip(stage.outputs, job.outputs, strict=True)
    }
    runtime = Runtime.from_config(graph.config, model) if model else Runtime()
    params = stage.params(graph.config, job.wildcards)

    with ExitStack() as stack:
        if isinstance(stage.place, WithModel) and runtime.gpus and shares_gpus:
            stack.enter_context(claim_gpus(runtime.gpus))
        started, loading_before = time.monotonic(), SLOT.loading_seconds
        importing = _import_model_libraries() if stage.loads_model else 0
        stage.run(Job(folder, inputs, outputs, threads, runtime), params)
        if loading := SLOT.loading_seconds - loading_before:
            loading += importing
        return Seconds(loading, work=time.monotonic() - started - loading)


def _import_model_libraries() -> float:
    """The seconds that it takes. They count as loading, since a plan scales work by the sample."""
    started = time.monotonic()
    import_module("tokengeo.models.language_model")
    return time.monotonic() - started
