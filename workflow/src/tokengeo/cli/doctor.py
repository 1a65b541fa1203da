"""The doctor's checks for the models of a config."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from tokengeo.config.schema import CoreConfig
from tokengeo.doctor.records import Diagnosis
from tokengeo.doctor.visit import visit
from tokengeo.errors import UserError
from tokengeo.models.devices import has_gpu_hardware
from tokengeo.pipeline.gpus import claim_gpus
from tokengeo.setup.build_vllm import build
from tokengeo.setup.check_hardware import setup_of
from tokengeo.setup.fetched import preview_source


def examine_config(config: CoreConfig) -> None:
    """Print a line for each check of each model, and raise if any failed."""
    uses_vllm = any(setup_of(config, model).vllm_python for model in config.models)
    if uses_vllm and config.vllm.python is None and has_gpu_hardware():
        build()
    if failed := [model for model in config.models if not _passes(config, model)]:
        raise UserError(
            f"This machine cannot run {', '.join(failed)}: see the lines marked FAILED."
        )


def _passes(config: CoreConfig, model: str) -> bool:
    # A process chooses its GPUs once and keeps memory on them, so each model gets its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            diagnoses = process.submit(_examine_model, config, model).result()
        except UserError as error:
            failure = Diagnosis("FAILED", "GPUs", str(error))
        except BrokenProcessPool:
            text = "The check crashed or was killed. Give it more memory, or try another machine."
            failure = Diagnosis("FAILED", "trial", text)
        else:
            return not any(diagnosis.failed for diagnosis in diagnoses)
    print(failure.line(model), flush=True)
    return False


def _examine_model(config: CoreConfig, model: str) -> list[Diagnosis]:
    entry, setup = config.models[model], setup_of(config, model)
    source = preview_source(config, model)
    if not setup.gpus:
        return visit(model, source, entry.revision, setup)
    with claim_gpus(setup.gpus):
        return visit(model, source, entry.revision, setup)
