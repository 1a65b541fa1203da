"""The doctor's entry point. It imports torch only when there is something to examine."""

import sys
from collections.abc import Iterator

from tokengeo.doctor.records import Diagnosis, Setup
from tokengeo.errors import UserError
from tokengeo.models.devices import given_gpus
from tokengeo.models.sources import obtain


def uses_more_than_the_cpu(setup: Setup) -> bool:
    """False for transformers on the CPU, which is what the checks compare with."""
    finds_a_gpu = bool(given_gpus()) or sys.platform == "darwin"
    on_cpu = setup.device == "cpu" or (setup.device == "auto" and not finds_a_gpu)
    return setup.vllm_python is not None or not on_cpu


def visit(name: str, source: str, revision: str | None, setup: Setup) -> list[Diagnosis]:
    """Check one model on this machine, and print a line for each check as it ends."""
    diagnoses = []
    for diagnosis in _diagnoses(source, revision, setup):
        print(diagnosis.line(name), flush=True)
        diagnoses.append(diagnosis)
    return diagnoses


def _diagnoses(source: str, revision: str | None, setup: Setup) -> Iterator[Diagnosis]:
    from transformers.utils.logging import disable_progress_bar

    from tokengeo.doctor.examination import examine

    disable_progress_bar()
    try:
        folder, _ = obtain(source, revision, weights=False)
    except UserError as error:
        remedy = (
            "A node with no network reads it from HF_HOME: keep that on a shared file system, "
            "and run `tokengeo doctor` once on the login node."
        )
        yield Diagnosis("FAILED", "model files", f"{error} {remedy}")
        return
    try:
        yield from examine(folder, setup)
    except UserError as error:
        yield Diagnosis("FAILED", "architecture", str(error))
