"""Build vLLM's environment where there is a network, unless the config names the site's."""

import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tokengeo.config.schema import CoreConfig
from tokengeo.environment import ensure_environment, is_built
from tokengeo.errors import UserError
from tokengeo.paths import PROJECT, VLLM_ENVIRONMENT
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.setup.outputs import VLLM_READY
from tokengeo.store.files import read_record, write_record

PINS = PROJECT / "envs/vllm.txt"


def check_wheels_fit() -> None:
    """Raise unless this system can install the pinned wheels, whose needs pin.sh has recorded."""
    needs = dict(re.findall(r"^# ([\w ]+): (.+)$", PINS.read_text(), re.MULTILINE))
    remedy = "Set vllm.python to an interpreter that has vLLM, such as your site's."
    machine, oldest = platform.machine(), needs.get(f"glibc on {platform.machine()}")
    library, version = platform.libc_ver()
    if library != "glibc" or not oldest:
        raise UserError(
            "vLLM's pinned wheels are for Linux with glibc, on x86_64 or aarch64, and this is "
            f"{platform.system()} on {machine} with {library or 'another C library'}. {remedy}"
        )
    if _numbers(version) < _numbers(oldest):
        raise UserError(
            f"vLLM's pinned wheels need glibc {oldest} or newer, and this system has {version}. "
            f"{remedy}"
        )
    python, pythons = ".".join(platform.python_version_tuple()[:2]), needs["python"].split()
    if python not in pythons:
        raise UserError(
            f"vLLM's environment is pinned for Python {pythons[0]} to {pythons[-1]}, and this is "
            f"{python}. {remedy}"
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def build() -> None:
    """Build the environment, unless it is there and follows the pins."""
    check_wheels_fit()
    ensure_environment(VLLM_ENVIRONMENT, PINS, "--only-binary=:all:")


def uses_vllm(config: CoreConfig, model: str) -> bool:
    """Whether any job of the model generates with vLLM."""
    return config.models[model].backend == "vllm" and config.generates(model)


@dataclass(frozen=True)
class Params:
    """The site's interpreter, if the config names one."""

    python: str | None

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        return cls(config.vllm.python)


def run(job: Job, params: Params) -> None:
    if params.python is None:
        build()
    write_record(job.outputs[VLLM_READY], {"pinned": params.python is None})


def still_holds(record: Path) -> bool:
    """The pins may have changed, or the folder may be gone."""
    return not read_record(record)["pinned"] or is_built(VLLM_ENVIRONMENT, PINS)


def check(config: CoreConfig, job: Wildcards) -> None:
    """The pinned wheels must fit this system, or the site's interpreter must have vLLM."""
    if config.vllm.python is None:
        check_wheels_fit()
        return
    python = shutil.which(os.path.expanduser(config.vllm.python))
    # Importing vLLM needs a GPU, which a login node may lack.
    probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('vllm') is None)"
    if not python or subprocess.run([python, "-c", probe], check=False).returncode:
        raise UserError(f"vllm.python: {config.vllm.python} is not an interpreter that has vLLM.")


def _jobs(config: CoreConfig) -> list[Wildcards]:
    return [Wildcards()] if any(uses_vllm(config, model) for model in config.models) else []


STAGE = Stage(
    name="build_vllm",
    jobs=_jobs,
    params=Params.from_config,
    run=run,
    version=2,
    is_gate=True,
    prepares_loading=True,
    still_holds=still_holds,
    check=check,
)
