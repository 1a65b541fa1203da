"""Everything about each swap in one table, for analysis outside the workflow."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tokengeo.forks.comparison import NOT_COMPARABLE
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.arrays import Arrays
from tokengeo.store.outputs import Output
from tokengeo.store.tables import read_tables

# Gives the checked files of one model's output, or raises `NotMadeError`.
Files = Callable[[Output], Sequence[Path]]
# Gives further columns beside the study's key column, with `step` if they are per swap.
Columns = Callable[[Files], pd.DataFrame]


@dataclass(frozen=True)
class SwapColumns:
    """Where a study keeps its swaps, and the columns of its own."""

    study: str  # as in a model's `studies`
    outputs: ForkOutputs
    own: Sequence[Columns] = ()


def swap_table(
    declared: SwapColumns, files: Files, geometry: Columns | None = None
) -> pd.DataFrame:
    """It needs the completions. Later stages add their columns if they are finished.

    `geometry` gives `entropy` and `blurriness` where no stage has stored them.
    """
    outputs = declared.outputs
    key = outputs.problem
    stored_geometry: list[Columns] = [
        lambda files: _entropies(outputs, files),
        lambda files: read_tables(files(outputs.holonomy), [*outputs.swap_keys, "blurriness"]),
    ]
    shared: list[Columns] = [
        partial(_answers, outputs),
        *([geometry] if geometry else stored_geometry),
    ]
    table = _completions(outputs, files)
    for read in (*shared, *declared.own):
        with suppress(NotMadeError):
            columns = read(files)
            keys = [name for name in outputs.swap_keys if name in columns]
            table = table.merge(columns, how="left", on=keys, validate="many_to_one")
    return table.rename(columns={key: "problem"})


def _completions(outputs: ForkOutputs, files: Files) -> pd.DataFrame:
    key, piece = outputs.problem, ["piece"] if outputs.ranked else []
    of_both = "text", "finish"
    swaps = read_tables(files(outputs.swaps), [*outputs.swap_keys, *of_both, "p1", "p2", *piece])
    greedy = read_tables(files(outputs.greedy), [key, *of_both, "pieces", "runner_up_pieces"])
    greedy = greedy.set_index(key).loc[swaps[key]]

    def at_swapped_step(column: str) -> "pd.Series[str]":
        pieces = [row[step] for row, step in zip(greedy[column], swaps["step"], strict=True)]
        return pd.Series(pieces, dtype=str)

    return swaps[outputs.swap_keys].assign(
        greedy_token=at_swapped_step("pieces"),
        branch_token=swaps["piece"] if outputs.ranked else at_swapped_step("runner_up_pieces"),
        greedy_text=greedy["text"].reset_index(drop=True),
        branch_text=swaps["text"],
        greedy_finish=greedy["finish"].reset_index(drop=True),
        branch_finish=swaps["finish"],
        p1=swaps["p1"],
        p2=swaps["p2"],
    )


def _answers(outputs: ForkOutputs, files: Files) -> pd.DataFrame:
    names = {f"{side}_{outputs.answer}": f"{side}_answer" for side in ("greedy", "branch")}
    columns = [*outputs.swap_keys, *names, "basis", "significant"]
    answers = read_tables(files(outputs.answers), columns).rename(columns=names)
    # Earlier releases stored False for a swap that could not be compared.
    significant = answers["significant"].astype("boolean").mask(answers["basis"] == NOT_COMPARABLE)
    return answers.assign(significant=significant)


def _entropies(outputs: ForkOutputs, files: Files) -> pd.DataFrame:
    shards = [Arrays(path) for path in files(outputs.activations)]
    names = (*outputs.swap_keys, "entropy")
    return pd.DataFrame({name: np.concatenate([shard[name] for shard in shards]) for name in names})
