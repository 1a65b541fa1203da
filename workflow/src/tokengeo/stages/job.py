"""What a rule hands to its stage besides the settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    inputs: dict[str, list[Path]]
    outputs: dict[str, list[Path]]
    threads: int
    # How to run, as against what to compute: a change here reruns nothing.
    runtime: dict[str, Any]

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def output(self, name: str) -> Path:
        (path,) = self.outputs[name]
        return path
