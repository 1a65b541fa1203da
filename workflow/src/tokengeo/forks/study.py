"""What a study declares in order to get the stages of `forks.stages`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import pandas as pd

from tokengeo.config.forks import Branches, Sampling, Search, Steering
from tokengeo.forks import workload
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.task import AnyAsking, AnyTask
from tokengeo.pipeline.stage import Config, Wildcards, per_model, per_shard
from tokengeo.store.outputs import Record, Table


@dataclass(frozen=True, kw_only=True)
class ForkStudy(Generic[Config]):
    """A task, where its problems are stored, and where its settings are in the config."""

    name: str  # as in a model's `studies`
    rule_prefix: str = ""  # keeps two studies' rules apart
    task: Callable[[Config], AnyTask]
    task_module: str  # its source is part of the fingerprint of the answers
    problems: Table  # in shards, which a stage of the study's own makes
    # What model jobs get of those two. Whatever these leave out can change at no cost in GPU time.
    asking: Callable[[Config], AnyAsking]
    prompts: Table
    # All shards as one, without a run: prompts are checked against the context before any job.
    preview_problems: Callable[[Config], pd.DataFrame]
    outputs: ForkOutputs
    search: Callable[[Config], Search]
    branches: Callable[[Config], Branches] = lambda config: Branches()
    sampling: Callable[[Config], Sampling] = lambda config: Sampling(budget=0)
    samples_base: Callable[[Config], bool] = lambda config: False  # in place of a greedy one
    steering: Callable[[Config], Steering]
    prompt_tokens: Callable[[Config], float]  # about how long a prompt is, for time limits
    how_to_shorten: str  # advice for prompts that do not fit the context
    layer: Record | None = None  # names the layer of a model that has none; else the middle one

    def shards(self, config: Config) -> list[Wildcards]:
        """A job for each model and shard of problems."""
        count = self.search(config).shard_count
        return per_shard(per_model(self.name), lambda _: count)(config)

    def steered_shards(self, config: Config) -> list[Wildcards]:
        """The first few of those."""
        count = self.steering(config).steering_shards
        return [job for job in self.shards(config) if job.shard < count]

    def sampled_shards(self, config: Config) -> list[Wildcards]:
        """Those in which continuations are sampled, which may be none."""
        sampling = self.sampling(config)
        if not sampling.budget:
            return []
        count = sampling.shards or self.search(config).shard_count
        return [job for job in self.shards(config) if job.shard < count]

    def sampled_models(self, config: Config) -> list[Wildcards]:
        """A job for each model, unless nothing is sampled."""
        return per_model(self.name)(config) if self.sampling(config).budget else []

    def completion_tokens(self, config: Config) -> float:
        """About how many one shard of the search computes."""
        return workload.completion_tokens(self.search(config), self.branches(config).top_k)

    def activation_tokens(self, config: Config) -> float:
        """The same for a shard of activations."""
        top_k = self.branches(config).top_k
        return workload.activation_tokens(self.search(config), self.prompt_tokens(config), top_k)

    def steering_tokens(self, config: Config) -> float:
        """The same for a shard of steering."""
        sections = self.search(config), self.steering(config)
        return workload.steering_tokens(*sections, self.prompt_tokens(config))

    def sampling_tokens(self, config: Config) -> float:
        """The same for a shard of sampling."""
        return workload.sampling_tokens(self.search(config), self.sampling(config))
