"""Build vLLM's own environment where there is a network."""

from tokengeo.environment import ensure_environment
from tokengeo.paths import PROJECT, VLLM_ENVIRONMENT
from tokengeo.stages.job import Job
from tokengeo.store.files import write_record


def build() -> None:
    ensure_environment(VLLM_ENVIRONMENT, PROJECT / "envs/vllm.txt")


def run(job: Job) -> None:
    if job.runtime["build"]:
        build()
    # Generation waits for this file, so it holds nothing that could change.
    write_record(job.output("ready"), {})
