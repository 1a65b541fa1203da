"""What Python declares of a stage. Its rule says what it reads, writes and asks for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.job import Job

Config = TypeVar("Config", bound=CoreConfig)
Params = TypeVar("Params")


@dataclass(frozen=True)
class Wildcards:
    """Which of a stage's jobs. A job has those that the paths of its outputs name."""

    model: str = ""
    shard: int = 0


@dataclass(frozen=True, kw_only=True)
class Stage(Generic[Config, Params]):
    """One step of the workflow.

    A result may depend on nothing but `params` and the inputs' contents, since outputs with the
    same fingerprint stand in for each other. Every command imports the stages' modules, so they
    import slow libraries (torch, JAX, SciPy, Matplotlib) only within functions.
    """

    name: str  # of its rule and its log
    jobs: Callable[[Config], Iterable[Wildcards]]
    params: Callable[[Config, Wildcards], Params]  # a frozen dataclass of plain values
    run: Callable[[Job, Params], None]
    # Raise it whenever the same settings and inputs give another result. Stages that load a model,
    # and those that feed them, have one. For any other, a digest of its source stands in.
    version: int | None = None
    also_runs: tuple[str, ...] = ()  # modules or packages that `run` uses and does not import
    downloads: bool = False  # every other stage is kept from model hubs
    is_gate: bool = False  # checks or prepares this machine, so its output is no result
    prepares_loading: bool = False  # of a model, so a job that uses a server skips this gate
    # Given a gate's output, whether what it prepared is still on this machine.
    still_holds: Callable[[Path], bool] = lambda record: True
    reusable: bool = True  # False if the output describes this very run
    # Raises, before any job is queued, what would stop this stage. Called once per model.
    check: Callable[[Config, Wildcards], None] | None = None

    @property
    def is_stored(self) -> bool:
        """Whether its outputs are links into the store."""
        return self.reusable and not self.is_gate


AnyStage = Stage[Any, Any]


def no_params(config: CoreConfig, wildcards: Wildcards) -> None:
    """The `params` of a stage that has no settings."""


def once(study: str | None = None) -> Callable[[CoreConfig], list[Wildcards]]:
    """One job, provided that some model is in the study."""
    return lambda config: [Wildcards()] if study is None or config.studying(study) else []


def per_model(study: str | None = None) -> Callable[[CoreConfig], list[Wildcards]]:
    """A job for each model of the study, or for every model."""
    return lambda config: [
        Wildcards(m) for m in (config.studying(study) if study else config.models)
    ]


def per_shard(
    whole: Callable[[Config], Iterable[Wildcards]], count: Callable[[Config], int]
) -> Callable[[Config], list[Wildcards]]:
    """Each job of `whole`, split into `count` shards."""
    return lambda config: [
        Wildcards(job.model, shard) for job in whole(config) for shard in range(count(config))
    ]
