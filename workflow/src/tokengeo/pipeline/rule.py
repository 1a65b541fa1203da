"""What a rule in `workflow/rules/` says of its stage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tokengeo.config.schema import CoreConfig, Size
from tokengeo.pipeline.stage import AnyStage
from tokengeo.store.outputs import Output

if TYPE_CHECKING:
    from tokengeo.pipeline.estimates import PlannedModel


@dataclass(frozen=True)
class Input:
    """One named input. A job gets the files of its own model and shard, or all if it has none."""

    outputs: tuple[Output, ...]
    every_shard: bool = False  # even for a job that has a shard of its own
    study: str | None = None  # it is read only if some model is in this study
    # A key is read only for the models that have its value.
    only_beside: Mapping[Output, Output] = field(default_factory=dict)


@dataclass(frozen=True)
class WithModel:
    """A job that loads its model on GPUs. Memory and time follow from the model and `tokens`."""

    tokens: Callable[[Any], float]  # about how many one job computes, given the config
    uses_backend: bool = False  # the model's own backend, and not transformers
    only_reads: bool = False  # generates next to nothing, so its tokens go faster
    untrained: bool = False  # draws the weights afresh, so it shares no load with other stages
    # All of its jobs' work, from a pilot, where that can be told better than by `tokens`.
    piloted_seconds: Callable[[Any, "PlannedModel"], float | None] | None = None
    miniature: bool = False  # loads only a tiny copy of the model
    size: Callable[[Any], Size] | None = None  # of a model that the stage itself makes


@dataclass(eq=False)
class Rule:
    """Each directive fills in its part while the Snakefile is read."""

    stage: AnyStage
    inputs: dict[str, Input] = field(default_factory=dict)
    gates: tuple[Output, ...] = ()  # must be passed before it computes, but are no input
    outputs: tuple[Output, ...] = ()
    logs: tuple[Output, ...] = ()  # records of how a job went, which nothing rests on
    with_model: WithModel | None = None
    is_brief: bool = False  # quicker than loading a model again, so a bundle may wait for it

    @cached_property
    def job_pattern(self) -> str:
        """The name of a job, as in `steer/{model}/{shard}`."""
        wildcards = [name for name in ("{model}", "{shard}") if name in self.outputs[0].path]
        return "/".join([self.stage.name, *wildcards])

    @property
    def loads_model(self) -> bool:
        """Whether its jobs cost GPU time and give a result."""
        return self.with_model is not None and not self.with_model.miniature

    def uses_server(self, config: CoreConfig, model: str) -> bool:
        """Whether its jobs for that model leave all of the model's work to a running server."""
        return bool(self.with_model and self.with_model.uses_backend and config.models[model].url)

    @property
    def reads(self) -> list[Output]:
        """The outputs of other rules that it may read."""
        return [output for each in self.inputs.values() for output in each.outputs]
