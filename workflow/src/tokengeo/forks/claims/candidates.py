"""The swaps that predictors rank: what each costs, and what is known of it before branching."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.claims.swaps import SwapEvidence
from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.store.tables import read_table

TEXTS = ["text", "pieces", "runner_up_pieces"]


def candidates(evidence: SwapEvidence) -> pd.DataFrame:
    """`trusted_swaps`, each with its `branch_tokens`."""
    outputs, costs = evidence.study.outputs, []
    for path in evidence.job.paths(outputs.swaps):
        shard = read_table(path, [*outputs.swap_keys, "tokens"])
        lengths = np.array([len(tokens) for tokens in shard.pop("tokens")], int)
        costs.append(shard.assign(branch_tokens=lengths - shard["step"]))
    return evidence.trusted_swaps.merge(
        pd.concat(costs).rename(columns={outputs.problem: "problem"}),
        on=evidence.swap_keys,
        how="left",
        validate="one_to_one",
    )


def at_steps(lists: Iterable[Sequence[Any]], steps: Iterable[int]) -> list[Any]:
    """Each list's entry at its step."""
    return [entries[step] for entries, step in zip(lists, steps, strict=True)]


def before_branching(swaps: pd.DataFrame, greedy: pd.DataFrame) -> pd.DataFrame:
    """What the user's function is told of the `candidates`, under the names of `Run.swaps`.

    `greedy` has each `problem` with the columns `TEXTS`.
    """
    greedy = greedy.set_index("problem").loc[swaps["problem"]].set_index(swaps.index)
    numbers = ["problem", "step", "token1", "token2", "p1", "p2", "entropy", "blurriness"]
    return swaps[numbers].assign(
        **{f"q_norm_{mode}": swaps[f"q_norm_{mode}_greedy"] for mode in CHARGE_MODES},
        greedy_token=at_steps(greedy["pieces"], swaps["step"]),
        branch_token=at_steps(greedy["runner_up_pieces"], swaps["step"]),
        greedy_text=greedy["text"],
        greedy_length=greedy["pieces"].map(len),
    )
