"""Try a miniature of the model on the GPUs that its jobs will get, before it is downloaded."""

import os
from dataclasses import dataclass, replace

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import CoreConfig, Vllm
from tokengeo.doctor.records import Setup
from tokengeo.doctor.visit import uses_more_than_the_cpu, visit
from tokengeo.errors import UserError
from tokengeo.paths import PROJECT
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.build_vllm import uses_vllm
from tokengeo.setup.fetched import check_model
from tokengeo.setup.outputs import HARDWARE_CHECKED, TRAINED_MODEL
from tokengeo.store.checksums import checksum
from tokengeo.store.files import write_record

OVERRIDE = "TOKENGEO_IGNORE_HARDWARE_CHECK"


def setup_of(config: CoreConfig, model: str) -> Setup:
    """How this model's jobs will run."""
    runtime = Runtime.from_config(config, model)
    return Setup(
        device=runtime.device,
        gpus=runtime.gpus,
        dtype=config.models[model].dtype,
        cache_gb=runtime.cache_gb,
        vllm_python=runtime.vllm_python if uses_vllm(config, model) else None,
        vllm=config.vllm,
    )


@dataclass(frozen=True)
class Params:
    """What is tried. A change here has the check made again before the next model job."""

    name: str
    source: str
    revision: str | None
    setup: Setup  # without secrets
    pins: str

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        model, pins = config.models[job.model], checksum(PROJECT / "envs")
        setup = replace(setup_of(config, job.model), vllm=Vllm(**config.stored()["vllm"]))
        return cls(job.model, model.source, model.revision, setup, pins)


def run(job: Job, params: Params) -> None:
    findings = []
    if uses_more_than_the_cpu(params.setup):
        source = str(job.path(TRAINED_MODEL)) if job.paths(TRAINED_MODEL) else params.source
        setup = replace(params.setup, vllm=job.runtime.vllm)
        findings = visit(params.name, source, params.revision, setup)
    if any(finding.failed for finding in findings) and os.environ.get(OVERRIDE) != "1":
        raise UserError(
            f"This machine cannot run {params.name}: see the lines marked FAILED. If a check is "
            f"itself wrong, set {OVERRIDE}=1 and rerun."
        )
    lines = [finding.line(params.name) for finding in findings]
    write_record(job.outputs[HARDWARE_CHECKED], {"lines": lines})


STAGE: Stage[CoreConfig, Params] = Stage(
    name="check_hardware",
    jobs=per_model(),
    params=Params.from_config,
    run=run,
    version=1,
    is_gate=True,
    prepares_loading=True,
    check=check_model,  # which leaves the small files in the cache, where a node finds them offline
)
