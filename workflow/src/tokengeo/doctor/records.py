"""What the doctor is told, and what it answers."""

from dataclasses import dataclass
from typing import Literal

from tokengeo.config.schema import Vllm


@dataclass(frozen=True)
class Setup:
    """How one model's jobs are configured to run."""

    device: str
    gpus: int
    dtype: str
    cache_gb: float | None  # None for whatever is free
    vllm_python: str | None  # None if no job of this model uses vLLM
    vllm: Vllm


@dataclass(frozen=True)
class Diagnosis:
    """The outcome of one check. Unless all is well, `text` ends with what to do."""

    outcome: Literal["ok", "warning", "FAILED"]
    check: str
    text: str

    @property
    def failed(self) -> bool:
        """Whether it stops a run; a warning does not."""
        return self.outcome == "FAILED"

    def line(self, model: str) -> str:
        """The diagnosis as the doctor prints it."""
        return f"{self.outcome:<8}{model}: {self.check}: {' '.join(self.text.split())}"


def reason(error: BaseException) -> str:
    """An exception's first line, to quote in a diagnosis."""
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line.rstrip('.')}"
