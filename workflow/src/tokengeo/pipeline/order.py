"""What a rule hands to one of its jobs. It is fixed by the call of Snakemake that planned it."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.job import InputFile
from tokengeo.pipeline.stage import Wildcards
from tokengeo.store.files import replacing
from tokengeo.store.outputs import Output


@dataclass(frozen=True, kw_only=True)
class Order:
    """It travels as a file, since the paths of thousands of shards fit in no command line."""

    name: str  # as in `steer/qwen/0003`
    wildcards: Wildcards
    folder: Path  # the run's
    invocation: str
    config: CoreConfig
    settings: Mapping[str, Any]  # as they were when the run was planned
    reads: Sequence[Output]  # even those of which this config has no file
    inputs: Sequence[InputFile]
    gates: Sequence[InputFile]
    waited_for: tuple[str, ...]
    outputs: Mapping[Output, str]
    logs: Mapping[Output, str]
    forced_in: str | None  # the invocation, if the user has forced the job
    loads_model: bool
    links_only: bool  # it has been given nothing to compute with
    claims_gpus: bool  # no scheduler hands them out
    followers: Sequence[Path]  # the orders of the rest of the bundle that it leads


def save(path: Path, value: object) -> None:
    """Write an order or a config, for a job to `load`."""
    with replacing(path) as scratch:
        scratch.write_bytes(pickle.dumps(value))


def load(path: Path) -> Any:
    """Read what `save` wrote."""
    return pickle.loads(path.read_bytes())
