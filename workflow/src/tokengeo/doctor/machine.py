"""The driver, the GPUs and Triton, as one environment sees them."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tokengeo.doctor import probe
from tokengeo.doctor.records import Diagnosis, Setup
from tokengeo.errors import UserError
from tokengeo.models.devices import cpu_warning

LEAST_DRIVER = {12: 525, 13: 580}  # on Linux, by CUDA's major version
LEAST_CAPABILITY_FOR_BFLOAT16 = 8.0


@dataclass(frozen=True)
class Gpu:
    """One GPU that computed a product."""

    name: str
    capability: float
    free_gb: float


@dataclass(frozen=True)
class Machine:
    """What `probe` printed. CUDA's versions are major ones, or None where there is no CUDA."""

    torch: str
    built_for: int | None
    driver_runs: int | None
    mps: bool
    gpus: list[Gpu]
    gpu_failure: str | None
    triton_failure: str | None


def look_at_machine(python: str, variables: Mapping[str, str] | None = None) -> Machine:
    """Ask in another process, so that this one holds no GPU memory when vLLM starts."""
    try:
        done = subprocess.run(
            [python, probe.__file__], env=variables, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise UserError(f"{python} does not start here ({error.strerror}).") from error
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise UserError(f"PyTorch does not start under {python} ({last_line}).")
    facts = json.loads(done.stdout.splitlines()[-1])
    return Machine(**{**facts, "gpus": [Gpu(**gpu) for gpu in facts["gpus"]]})


def judge_machine(
    machine: Machine, backend: str, setup: Setup, weights_gb: float
) -> Iterator[Diagnosis]:
    """Whether `backend`, transformers or vLLM, can run a model of this size on the machine."""
    if setup.device in ("cpu", "mps") or not machine.gpus:
        yield _without_gpus(machine, backend, setup.device)
        return
    versions = f"torch {machine.torch}, and the driver runs CUDA {machine.driver_runs}"
    yield Diagnosis("ok", f"{backend} driver", versions)
    yield _number_and_kind(machine.gpus, backend, setup)
    yield _memory(machine.gpus[: setup.gpus], backend, setup, weights_gb)
    yield _triton(machine.triton_failure, backend)


def _without_gpus(machine: Machine, backend: str, device: str) -> Diagnosis:
    check = f"{backend} driver"
    if device in ("auto", "mps") and machine.mps:
        return Diagnosis("ok", check, f"torch {machine.torch} on Apple's MPS")
    if device == "mps":
        return Diagnosis("FAILED", check, "PyTorch finds no MPS. Set the model's `device` to auto.")
    try:
        warning = cpu_warning(device, backend)
    except UserError:
        return Diagnosis("FAILED", check, _why_no_gpu(machine, backend))
    if warning:
        return Diagnosis("warning", check, warning)
    return Diagnosis("ok", check, f"torch {machine.torch} on the CPU, which needs none")


def _why_no_gpu(machine: Machine, backend: str) -> str:
    other_build = (
        "Set vllm.python to an interpreter whose vLLM was built for this machine"
        if backend == "vLLM"
        else "Install the same version of PyTorch as built for this machine (see pytorch.org)"
    )
    if machine.driver_runs is None:
        return (
            "This machine has no NVIDIA driver. Run on a GPU node (on SLURM, name its partition "
            "under set-resources in the profile), or set the model's `device` to cpu."
        )
    if machine.built_for is None:
        return f"torch {machine.torch} was built without CUDA. {other_build}."
    if machine.driver_runs < machine.built_for:
        driver = LEAST_DRIVER.get(machine.built_for)
        needed = f"driver {driver} or later" if driver else "a newer driver"
        return (
            f"torch {machine.torch} needs CUDA {machine.built_for}, and the driver runs only CUDA "
            f"{machine.driver_runs}. {other_build}, or use a node with {needed}."
        )
    return (
        f"torch {machine.torch} cannot compute on the GPUs ({machine.gpu_failure}). See whether "
        f"nvidia-smi lists them as free, and try another node. {other_build} if they are too old."
    )


def _number_and_kind(gpus: list[Gpu], backend: str, setup: Setup) -> Diagnosis:
    check = f"{backend} GPUs"
    names = ", ".join(sorted({gpu.name for gpu in gpus}))
    found = f"{len(gpus)} ({names})"
    if len(gpus) < setup.gpus:
        remedy = "Lower it, or have the profile's set-resources ask for as many on one node."
        return Diagnosis("FAILED", check, f"{found}, and `gpus` is {setup.gpus}. {remedy}")
    capability = min(gpu.capability for gpu in gpus)
    if setup.dtype == "bfloat16" and capability < LEAST_CAPABILITY_FOR_BFLOAT16:
        text = (
            f"{found}, whose compute capability {capability} has no bfloat16. Use GPUs of "
            f"{LEAST_CAPABILITY_FOR_BFLOAT16} or more, or another `dtype`."
        )
        # PyTorch emulates it, slowly. vLLM refuses.
        return Diagnosis("FAILED" if backend == "vLLM" else "warning", check, text)
    return Diagnosis("ok", check, found)


def _memory(gpus: list[Gpu], backend: str, setup: Setup, weights_gb: float) -> Diagnosis:
    check = f"{backend} memory"
    usable_gb = sum(gpu.free_gb for gpu in gpus)
    if backend == "vLLM":
        usable_gb *= setup.vllm.engine.get("gpu_memory_utilization") or 1  # its default is all
    sizes = f"{usable_gb:.1f} GB for {weights_gb:.1f} GB of weights"
    if weights_gb >= usable_gb:
        halve = ", set its `dtype` to bfloat16" if setup.dtype == "float32" else ""
        remedy = f"Raise the model's `gpus`{halve}, or use larger GPUs."
        return Diagnosis("FAILED", check, f"Only {sizes}. {remedy}")
    if backend != "vLLM" and setup.cache_gb and weights_gb + setup.cache_gb > usable_gb:
        remedy = "Lower resources.cache_gb, or raise the model's `gpus`."
        return Diagnosis("warning", check, f"{sizes} and {setup.cache_gb:g} GB of cache. {remedy}")
    return Diagnosis("ok", check, sizes)


def _triton(failure: str | None, backend: str) -> Diagnosis:
    check = f"{backend} Triton"
    if not failure:
        return Diagnosis("ok", check, "compiles and runs a kernel")
    if backend != "vLLM":
        return Diagnosis("ok", check, f"does not work ({failure}), and these jobs do without it")
    return Diagnosis(
        "FAILED",
        check,
        f"It cannot run a kernel ({failure}). The node needs a C compiler and Python.h: load the "
        "site's modules for them before you start the run, or name one as CC in vllm.environment.",
    )
