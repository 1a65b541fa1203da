"""What one model's swap search stored, read for the claims when they first ask."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.forks.claims.points import Points
from tokengeo.forks.claims.spread import Array
from tokengeo.forks.claims.steering import changed_answers
from tokengeo.forks.claims.swaps import SwapEvidence
from tokengeo.forks.comparison import Grader
from tokengeo.forks.outputs import RESIDUALS
from tokengeo.forks.task import AnyTask
from tokengeo.randomness import Stream, generator

LEAST_POINTS = 3  # for three principal components


@dataclass(frozen=True)
class PointVectors:
    """The activations at the sampled points."""

    z: Array
    gradient: Array
    v1: Array
    v2: Array
    y: Array  # [point, greedy or branch, n]


@dataclass(frozen=True, kw_only=True)
class ForkEvidence(SwapEvidence):
    """The swaps, with the points among them and the steered completions."""

    task: AnyTask
    use_forced: bool
    max_points: int
    seed: int

    def draw_sample(self) -> tuple[pd.DataFrame, np.random.Generator]:
        """At most `max_points` of the used swaps, and the rest of the stream that drew them."""
        rng = generator(self.seed, Stream.POINT_SAMPLE)
        shuffled = self.swaps[self.swaps["used"]].sample(frac=1, random_state=rng)
        return shuffled.head(self.max_points).sort_index().reset_index(drop=True), rng

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The swaps that are the points, with a number for each `pair` of `tokens`."""
        sample, _ = self.draw_sample()
        greedy = self.table(self.study.outputs.greedy, ["pieces", "runner_up_pieces"])
        pieces = greedy.set_index("problem").loc[sample["problem"]].to_numpy()
        tokens = [
            f"{first[step]!r} → {second[step]!r}"
            for (first, second), step in zip(pieces, sample["step"], strict=True)
        ]
        return sample.assign(pair=sample.groupby(["token1", "token2"]).ngroup(), tokens=tokens)

    @property
    def has_points(self) -> bool:
        """Whether `points` can be asked for."""
        return len(self.sample) >= LEAST_POINTS

    @cached_property
    def vectors(self) -> PointVectors:
        """In the order of `sample`."""
        shape = len(self.sample), self.shards[0].shape("z")[-1]
        z, gradient, v1, v2 = np.empty((4, *shape), np.float32)
        y = np.empty((shape[0], len(RESIDUALS), self.shards[0].shape("y_greedy")[-1]), np.float32)
        for number, shard in enumerate(self.shards):
            here = (self.sample["shard"] == number).to_numpy()
            swaps = self.sample[here]
            rows = swaps["row"].to_numpy()
            z[here], gradient[here] = shard["z"][rows], shard["g"][rows]
            for i, residual in enumerate(RESIDUALS):
                y[here, i] = shard[f"y_{residual}"][rows]
            tokens, matrix = shard["token"], shard[self._transport_settings["rows"]]
            v1[here] = matrix[np.searchsorted(tokens, swaps["token1"])]
            v2[here] = matrix[np.searchsorted(tokens, swaps["token2"])]
        return PointVectors(z, gradient, v1, v2, y)

    def points(self, charge_mode: str) -> Points:
        """The sample, with the holonomy under that mode."""
        vectors = self.vectors
        return Points(
            table=self.sample,
            span=(vectors.z, vectors.v1, vectors.v2),
            y=vectors.y,
            gradient=vectors.gradient if charge_mode == "varying" else None,
            epsilon=self._transport_settings["epsilon"],
            seed=self.seed,
        )

    @property
    def was_steered(self) -> bool:
        """Whether `steering` can be asked for."""
        return bool(self.job.paths(self.study.outputs.steered))

    @cached_property
    def steering(self) -> pd.DataFrame:
        """As `changed_answers`."""
        outputs, columns = self.study.outputs, self.study.outputs.answer_columns()
        problems = self.task.problems(self.job.table(self.study.problems))
        return changed_answers(
            self.table(outputs.steered, ["step", "direction", "size", *columns]),
            self.table(outputs.greedy, columns).set_index("problem")[columns],
            lambda number: Grader(self.task, problems[number], self.use_forced),
        )
