"""Carry out one job: link the result with its fingerprint, after computing it if there is none."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models.slot import SLOT
from tokengeo.pipeline.fingerprint import Recipe
from tokengeo.pipeline.job import InputFile, Job
from tokengeo.pipeline.order import Order
from tokengeo.pipeline.stage import AnyStage
from tokengeo.pipeline.survey import gate_recipe
from tokengeo.store.contents import contents_digest
from tokengeo.store.files import DamagedStoreError
from tokengeo.store.outputs import Output, is_there
from tokengeo.store.own_files import restated
from tokengeo.store.receipts import (
    Receipt,
    Seconds,
    StoredOutput,
    read_receipt,
    receipt_path,
    same_settings,
    write_receipt,
)
from tokengeo.store.results import RECEIPT, SCRATCH, Result, Store, stored_name
from tokengeo.store.writer import check_writer


def execute(order: Order, stage: AnyStage, store: Store, threads: int) -> None:
    """The job's outputs and its receipt are in the run's folder afterwards."""
    check_writer(order.folder, order.invocation)
    recipe, contents = _recipe(order, stage), _input_contents(order)
    paths = list(order.outputs.values())
    fingerprint = recipe.fingerprint(order.inputs, contents, paths)

    def compute(files: Mapping[Output, Path]) -> Receipt:
        seconds = _run(order, stage, files, threads)
        outputs = tuple(StoredOutput.of(path, files[each]) for each, path in order.outputs.items())
        made_of = recipe.code, recipe.settings, contents
        return Receipt(fingerprint, *made_of, outputs, seconds, order.invocation)

    written = {**order.outputs, **order.logs}
    if not stage.is_stored:
        receipt = compute({output: order.folder / path for output, path in written.items()})
    else:
        if not (result := _reusable(order, store, fingerprint)):
            with store.adding(fingerprint, order.forced_in) as scratch:
                files = {output: scratch / stored_name(path) for output, path in written.items()}
                write_receipt(scratch / RECEIPT, compute(files))
            result = store.own(fingerprint)
        assert result
        receipt = _link(order, store, result)
    own = replace(
        receipt, inputs=contents, invocation=order.invocation, waited_for=order.waited_for
    )
    write_receipt(receipt_path(order.folder, order.name), own)


def _reusable(order: Order, store: Store, fingerprint: str) -> Result | None:
    if found := store.find(fingerprint, order.forced_in):
        print(f"Reused from {found.folder}, which has the same fingerprint.")
        if not store.own(fingerprint):
            store.take(found)
        if result := store.own(fingerprint):
            return result
    if order.links_only:
        raise UserError(f"The result that {order.name} was to link is gone. Run it again.")
    return None


def _link(order: Order, store: Store, result: Result) -> Receipt:
    check_writer(order.folder, order.invocation)
    receipt_path(order.folder, order.name).unlink(missing_ok=True)
    for path in (*order.outputs.values(), *order.logs.values()):
        if stored_name(path) in result.files:
            store.link(result, path)
    # The result may be that of another model's name, or of another shard's number.
    stored = {stored_name(output.path): output for output in result.receipt.outputs}
    outputs = (replace(stored[stored_name(path)], path=path) for path in order.outputs.values())
    return replace(result.receipt, outputs=tuple(outputs))


def _recipe(order: Order, stage: AnyStage) -> Recipe:
    recipe = Recipe.of(stage, order.config, order.wildcards)
    if stage.is_gate:
        recipe = gate_recipe(recipe, order.folder)
    if not same_settings(recipe.settings, order.settings):
        raise UserError(
            f"A file or a program that {order.name} uses is not as it was when this run started. "
            "Run the workflow again."
        )
    return recipe


def _input_contents(order: Order) -> dict[str, str]:
    """As they are on disk, checked against their receipts."""
    contents = {}
    for file in order.inputs:
        place = file.location(order.folder)
        if not file.maker:
            contents[file.path] = contents_digest(place)
            continue
        receipt = read_receipt(receipt_path(order.folder, file.maker))
        stated = (
            next((o for o in receipt.outputs if o.path == file.path), None) if receipt else None
        )
        if not (stated and stated.is_intact_at(place)):
            raise DamagedStoreError(place, "it is not as its job left it")
        contents[file.path] = stated.contents
    return contents


def _run(order: Order, stage: AnyStage, outputs: Mapping[Output, Path], threads: int) -> Seconds:
    model = order.wildcards.model
    runtime = Runtime.from_config(order.config, model) if model else Runtime()
    params = stage.params(order.config, order.wildcards)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=order.folder) as scratch:
        inputs: dict[Output, list[InputFile]] = {declared: [] for declared in order.reads}
        for number, file in enumerate([*order.inputs, *order.gates]):
            if not file.maker:
                copy = restated(Path(file.path), file.declared, Path(scratch, str(number)))
                file = replace(file, path=str(copy))
            inputs[file.declared].append(file)
        job = Job(order.folder, inputs, outputs, threads, runtime)

        _check_sources(order, stage)
        started, loading_before = time.monotonic(), SLOT.loading_seconds
        importing = _import_model_libraries() if order.loads_model else 0
        stage.run(job, params)
        if loading := SLOT.loading_seconds - loading_before:
            loading += importing
        seconds = Seconds(loading, work=time.monotonic() - started - loading)
        _check_sources(order, stage)
    for output in order.outputs:
        if not is_there(outputs[output]):
            raise RuntimeError(f"The stage {stage.name} did not write {output.path}.")
    return seconds


def _check_sources(order: Order, stage: AnyStage) -> None:
    """A file outside the run, such as a model's weights, may be replaced while a job reads it."""
    _recipe(order, stage)
    for file in order.inputs:
        file.declared.check_source(file.location(order.folder))


def _import_model_libraries() -> float:
    """The seconds that it takes. They count as loading, since a plan scales work by the sample."""
    started = time.monotonic()
    import_module("tokengeo.models.language_model")
    return time.monotonic() - started
