"""One model's steps, with their states, their geometry, and what sampling found at them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import entr

from tokengeo.forks.claims.predictor_table import Draws, draws
from tokengeo.forks.claims.ranking import folds_of
from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.state.outputs import StateOutputs
from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import Arrays
from tokengeo.store.outputs import Table

KEYS = ["problem", "step"]
LARGE_FORK = 0.3  # in total variation distance
SAMPLING_IS_OFF = "no fork can be confirmed, since questions.sampling.budget is 0"


@dataclass(frozen=True)
class CurveEvidence:
    """In its tables, the study's own key column is called `problem`."""

    job: Job
    search: ForkOutputs
    seed: int

    def table(self, declared: Table, columns: list[str]) -> pd.DataFrame:
        """One of the job's inputs: `problem` and these columns."""
        key = self.search.problem
        return self.job.table(declared, [key, *columns]).rename(columns={key: "problem"})

    @property
    def was_sampled(self) -> bool:
        """Whether anything else can be asked for."""
        return bool(self.job.paths(StateOutputs(self.search).geometry))

    @cached_property
    def shards(self) -> list[Arrays]:
        """Of the states."""
        return self.job.array_shards(StateOutputs(self.search).states)

    @property
    def layers(self) -> list[int]:
        """Those whose states are stored."""
        return [int(layer) for layer in self.shards[0]["layer"]]

    @cached_property
    def geometry(self) -> pd.DataFrame:
        """Of every step."""
        declared = StateOutputs(self.search).geometry
        return self.table(declared, [column.name for column in declared.columns[1:]])

    @cached_property
    def states(self) -> pd.DataFrame:
        """Each step and each base's end, in order, with its `fold` and its `shard` and `row`.

        The curve there gives the base's own answer the probability `own`, which is NaN if it has
        none, and has the entropy `curve_entropy`.
        """
        located = pd.concat(
            pd.DataFrame({"problem": shard[self.search.problem], "step": shard["step"]})
            .assign(shard=number)
            .reset_index(names="row")
            for number, shard in enumerate(self.shards)
        )
        curve = self.table(CurveOutputs(self.search).curve, ["step", "answer", "probability"])
        states = located.merge(curve_summary(curve), on=KEYS, how="left", validate="one_to_one")
        if states["curve_entropy"].isna().any():
            raise ValueError("The curve lacks steps at which the state is stored.")
        return states.assign(fold=folds_of(states["problem"], draws(self.seed, Draws.FOLDS)))

    @cached_property
    def sampled_steps(self) -> pd.DataFrame:
        """As `sampled_steps`, with their geometry and their base's `length`, if q is not zero."""
        columns = ["step", "probability", "samples", "mean_tokens", "high", "fork"]
        steps = sampled_steps(self.table(CurveOutputs(self.search).alternatives, columns))
        bases = self.table(self.search.greedy, ["tokens"]).set_index("problem")["tokens"]
        steps = steps.merge(self.geometry, on=KEYS, how="left", validate="one_to_one")
        if steps["degenerate"].isna().any():
            raise ValueError("Steps were sampled at which no state is stored.")
        steps["length"] = steps["problem"].map(bases.map(len)).astype(int)
        return steps[~steps["degenerate"].astype(bool)].reset_index(drop=True)


def curve_summary(curve: pd.DataFrame) -> pd.DataFrame:
    """Per problem and step, `own` and `curve_entropy`. The curve ends at the base's own answer."""
    ends = curve[curve["step"] == curve.groupby("problem")["step"].transform("max")]
    answers = ends.loc[ends.groupby("problem")["probability"].idxmax()].set_index("problem")
    own_answer = curve["problem"].map(answers["answer"])
    terms = curve[KEYS].assign(
        own=(curve["probability"] * (curve["answer"] == own_answer)).where(own_answer.notna()),
        curve_entropy=entr(curve["probability"]),
    )
    return terms.groupby(KEYS, as_index=False).sum(min_count=1)


def sampled_steps(alternatives: pd.DataFrame) -> pd.DataFrame:
    """The steps that got a sample, since no other could have been confirmed.

    A step is `significant` if one of its alternatives is a fork, and else `undecided` if one may
    be a large one. `branch_tokens` is what its samples cost. Its alternatives have the chance
    `probability` together, and `likeliest` at most.
    """
    spent = alternatives["samples"] * alternatives["mean_tokens"]
    steps = (
        alternatives.assign(spent=spent)
        .groupby(KEYS, as_index=False)
        .agg(
            significant=("fork", "any"),
            high=("high", "max"),
            samples=("samples", "sum"),
            branch_tokens=("spent", "sum"),
            probability=("probability", "sum"),
            likeliest=("probability", "max"),
        )
    )
    steps["undecided"] = ~steps["significant"] & ~np.less(steps.pop("high"), LARGE_FORK)
    return steps[(steps.pop("samples") > 0) | steps["significant"]]
