"""Every check of one model on this machine, cheapest first."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tokengeo.doctor.machine import judge_machine, look_at_machine
from tokengeo.doctor.records import Diagnosis, Setup
from tokengeo.doctor.trial import Trial
from tokengeo.errors import UserError
from tokengeo.models.adapters import adapted_in
from tokengeo.models.backends.vllm_process import worker_variables
from tokengeo.models.description import describe, find_support, read_config
from tokengeo.models.quantisation import packed_bytes
from tokengeo.models.tiny import build_miniature

REBUILD = {
    "transformers": "Keep the environment on a file system that this machine shares.",
    "vLLM": "Where there is a network, run the workflow with `--until build_vllm`, on a file "
    "system that this machine shares; or set vllm.python.",
}


def examine(folder: Path, setup: Setup) -> Iterator[Diagnosis]:
    """`folder` needs only the model's config and tokenizer. A faulty machine gets no trial."""
    parameters = describe(folder).parameters

    def weights_gb(backend: str) -> float:
        packed = not adapted_in(folder) and packed_bytes(read_config(folder), backend == "vLLM")
        return parameters * (packed or (4 if setup.dtype == "float32" else 2)) / 1e9

    # vLLM goes first, while this process holds none of the GPUs' memory.
    backends = ["vLLM", "transformers"] if setup.vllm_python else ["transformers"]
    diagnoses = [
        found for name in backends for found in _check_machine(name, setup, weights_gb(name))
    ]
    if setup.vllm_python and setup.gpus > 1:
        diagnoses.append(_check_heads(folder, setup.gpus))
    yield from diagnoses
    if any(diagnosis.failed for diagnosis in diagnoses):
        return
    if not find_support(read_config(folder)).has_miniature:
        text = "No small copy of this architecture can be made. It is checked when a job loads it."
        yield Diagnosis("warning", "trial", text)
        return
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(build_miniature(folder, Path(scratch)), setup)
        for backend in backends:
            yield from trial.diagnoses(backend)


def _check_machine(backend: str, setup: Setup, weights_gb: float) -> list[Diagnosis]:
    python, variables = sys.executable, None
    if backend == "vLLM" and setup.vllm_python:
        python = setup.vllm_python
        variables = worker_variables(python, setup.vllm.environment)
    try:
        machine = look_at_machine(python, variables)
    except UserError as error:
        return [Diagnosis("FAILED", f"{backend} environment", f"{error} {REBUILD[backend]}")]
    return list(judge_machine(machine, backend, setup, weights_gb))


def _check_heads(folder: Path, gpus: int) -> Diagnosis:
    """Tensor parallelism shares out whole attention heads, and a miniature has fewer."""
    config = read_config(folder).get_text_config()
    if not (heads := getattr(config, "num_attention_heads", None)):
        return Diagnosis("ok", "vLLM parallelism", "It has no attention heads to share out.")
    key_heads = getattr(config, "num_key_value_heads", None) or heads

    def can_share(count: int) -> bool:
        return heads % count == 0 and max(key_heads, count) % min(key_heads, count) == 0

    text = f"{heads} attention heads and {key_heads} key heads over {gpus} GPUs"
    if can_share(gpus):
        return Diagnosis("ok", "vLLM parallelism", text)
    possible = ", ".join(str(count) for count in range(1, 9) if can_share(count))
    remedy = f"Set the model's `gpus` to one of {possible}."
    return Diagnosis("FAILED", "vLLM parallelism", f"It cannot share out {text}. {remedy}")
