"""Continue a run of format 2, which has plain outputs and `superseded/` in place of a store."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokengeo.config.private import deciding_results, without_secrets
from tokengeo.pipeline.fingerprint import Recipe
from tokengeo.pipeline.job import InputFile
from tokengeo.pipeline.provenance import invocation_files, stored_arguments
from tokengeo.report.report_page import PAGE, PROVENANCE
from tokengeo.setup.identity import ModelSource
from tokengeo.setup.outputs import MODEL
from tokengeo.store.checksums import digest_of, files_checksum
from tokengeo.store.files import read_record, remove, write_record
from tokengeo.store.outputs import Output, pattern_of
from tokengeo.store.receipts import Receipt, all_receipts, read_receipt, receipt_path, write_receipt
from tokengeo.store.results import RECEIPT, Result, Store, stored_name
from tokengeo.store.writer import WRITER
from tokengeo.studies.registry import STAGES

SUPERSEDED = "superseded"


def store_of(run: Path) -> Store:
    """The run's store, which also finds what runs of format 2 hold."""
    return Store(run, older_results)


def receipts_of(run: Path) -> dict[str, Receipt]:
    """The run's receipts by job, as they are once it is upgraded."""
    return all_receipts(run) | {job: found.receipt for job, found in older_results(run).items()}


def older_results(run: Path) -> dict[str, Result]:
    """By job, or by their folder if they are superseded, with today's fingerprints."""
    if (run / WRITER).exists():
        return {}
    found = {
        job: (run, receipt)
        for job, receipt in all_receipts(run).items()
        if not receipt.invocation and (stage := STAGES.get(job.split("/")[0])) and stage.is_stored
    }
    for folder in sorted(run.glob(f"{SUPERSEDED}/*")):
        if receipt := read_receipt(folder / RECEIPT):
            found[f"{SUPERSEDED}/{folder.name}"] = folder, receipt
    results = {}
    for name, (folder, receipt) in found.items():
        files = {stored_name(output.path): folder / output.path for output in receipt.outputs}
        present = {stored: file for stored, file in files.items() if file.exists()}
        results[name] = Result(folder, receipt, present)
    models = _model_digests(results)
    invocation = max((file.stem for file in invocation_files(run)), default="unknown")
    return {
        name: replace(result, receipt=_upgraded(result.receipt, models, invocation))
        for name, result in results.items()
    }


def fill_store(store: Store) -> dict[str, Result]:
    """Add the run's older results to its store, and return them. Nothing else changes."""
    results = older_results(store.run)
    for result in results.values():
        if not store.own(result.receipt.fingerprint) and result.is_intact():
            store.take(result)
    return results


def upgrade(store: Store) -> None:
    """Bring the run to today's format, but for its manifest. It can be killed and repeated."""
    run = store.run
    if (run / WRITER).exists():
        return
    for name, older in fill_store(store).items():
        if name.startswith(SUPERSEDED):
            remove(older.folder)
            continue
        write_receipt(receipt_path(run, name), older.receipt)
        result = store.own(older.receipt.fingerprint)
        # A result that was forced may differ from an earlier one with its fingerprint.
        if result and result.receipt.outputs == older.receipt.outputs:
            for file in older.files.values():
                store.link(result, file.relative_to(run).as_posix())
    _remove_secrets(run)


def _upgraded(receipt: Receipt, models: Mapping[str, str], invocation: str) -> Receipt:
    settings = dict(receipt.settings)
    if settings.get("backend_options"):
        settings["backend_options"] = deciding_results(settings["backend_options"])
    contents = {path: models.get(digest, digest) for path, digest in receipt.inputs.items()}
    outputs = tuple(each for each in receipt.outputs if not each.path.endswith(".cost.json"))
    inputs = [
        InputFile(Output(pattern_of(path), ""), path, path.split("/")[1] if is_models else "")
        for path in contents
        for is_models in [path.startswith("models/")]
    ]
    paths = [output.path for output in outputs]
    fingerprint = Recipe(receipt.code, settings).fingerprint(inputs, contents, paths)
    made_of = receipt.code, settings, contents
    return Receipt(fingerprint, *made_of, outputs, receipt.seconds, invocation)


def _model_digests(results: Mapping[str, Result]) -> dict[str, str]:
    """Today's digest of each unchanged local model, by that of format 2, which read every file."""
    digests = {}
    for result in results.values():
        if stored_name(MODEL.path) not in result.files:
            continue
        source, recorded = result.receipt.settings["source"], result.receipt.settings["contents"]
        folder = Path(source).expanduser()
        files = [file for file in folder.glob("[!.]*") if file.is_file() and file.suffix != ".md"]
        if files and files_checksum(folder, files) == recorded:
            digests[digest_of(recorded)] = digest_of(ModelSource.of(source, None).contents)
    return digests


def _remove_secrets(run: Path) -> None:
    """Format 2 wrote all of `vllm` wherever it wrote the config."""
    remove(receipt_path(run, "check_hardware").with_suffix(""))
    for file in invocation_files(run):
        record = read_record(file)
        record["config"]["vllm"] = without_secrets(record["config"]["vllm"])
        write_record(file, record | {"arguments": stored_arguments(record["arguments"])})
    if receipt := read_receipt(receipt_path(run, "report_page")):
        shown: dict[str, Any] = json.loads(receipt.settings["config"])["vllm"]
        if not shown.get("environment") and without_secrets(shown)["engine"] == shown["engine"]:
            return
    for file in (run / PAGE.path, run / PROVENANCE.path, receipt_path(run, "report_page")):
        remove(file)
