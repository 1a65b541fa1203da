"""One model's swaps of the runner-up, with their geometry and what they do to the answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.ranks import is_runner_up
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import Arrays
from tokengeo.store.outputs import Table


@dataclass(frozen=True, kw_only=True)
class SwapEvidence:
    """In its tables, the study's own key column is called `problem`."""

    job: Job
    study: ForkStudy[Any]

    def table(self, declared: Table, columns: list[str] | None = None) -> pd.DataFrame:
        """One of the job's inputs: `problem` and these columns, or else all of them."""
        key = self.study.outputs.problem
        table = self.job.table(declared, [key, *columns] if columns else None)
        return table.rename(columns={key: "problem"})

    @property
    def swap_keys(self) -> list[str]:
        """The columns that say which swap a row belongs to."""
        return ["problem", *self.study.outputs.swap_keys[1:]]

    @cached_property
    def shards(self) -> list[Arrays]:
        """Of the activations."""
        return self.job.array_shards(self.study.outputs.activations)

    @cached_property
    def _transport_settings(self) -> dict[str, Any]:
        return dict(self.job.arrays(self.study.outputs.q).attrs)

    def _of_runners_up(self, declared: Table) -> pd.DataFrame:
        table = self.table(declared)
        return table[is_runner_up(self.study.outputs, table)].reset_index(drop=True)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """What each swap does to the answer."""
        return self._of_runners_up(self.study.outputs.answers)

    @cached_property
    def swaps(self) -> pd.DataFrame:
        """Each swap's geometry, `basis` and `entropy`, and its activations' `shard` and `row`."""
        located = pd.concat(
            pd.DataFrame(
                {
                    **{name: shard[name] for name in self.study.outputs.swap_keys},
                    "entropy": shard["entropy"],
                    "shard": number,
                    "row": np.arange(shard.shape("z")[0]),
                }
            )
            for number, shard in enumerate(self.shards)
        ).rename(columns={self.study.outputs.problem: "problem"})
        swaps = self._of_runners_up(self.study.outputs.holonomy)
        for columns in (located, self.answers[[*self.swap_keys, "basis"]]):
            swaps = swaps.merge(columns, on=self.swap_keys, how="left", validate="one_to_one")
        return swaps

    @property
    def trusted_swaps(self) -> pd.DataFrame:
        """Those with two answers to compare, and a q to trust."""
        swaps = self.swaps.dropna(subset="significant").astype({"significant": bool})
        agrees = swaps["top_pair_agrees"] | self._transport_settings["keep_disagreements"]
        trusted: pd.DataFrame = swaps[agrees & ~swaps["degenerate"]]
        return trusted

    def comparable_swaps(self, charge_mode: str) -> pd.DataFrame:
        """The `trusted_swaps`, with that mode's greedy `q_norm`."""
        trusted = self.trusted_swaps
        return trusted.assign(q_norm=trusted[f"q_norm_{charge_mode}_greedy"])
