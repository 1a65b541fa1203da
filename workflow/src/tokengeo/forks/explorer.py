"""What the report's explorer shows of any study's swaps. A study adds fields of its own."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.diffs import word_diff
from tokengeo.forks.outputs import RUNNER_UP, ForkOutputs
from tokengeo.pipeline.job import Job
from tokengeo.store.outputs import Table
from tokengeo.store.tables import read_table

MAX_LISTED = 5000  # swaps, which keeps the page small; those in the plot are listed in any case
TOKEN_CHARACTERS = 40  # about what a token takes, with its runner-up and its blurriness
Entry = dict[Any, Any]


@dataclass(frozen=True)
class Explorer:
    """The page's script reads these fields."""

    problems: dict[int, Entry]  # the greedy completion of each that has a swap, token by token
    swaps: list[Entry]
    modes: dict[str, dict[str, list[Any]]]  # by charge mode and property, an entry for each q
    left_out: int

    @classmethod
    def of(
        cls,
        job: Job,
        outputs: ForkOutputs,
        swaps: pd.DataFrame,
        vectors: pd.DataFrame,
        rows: str,
        max_characters: float = math.inf,
    ) -> "Explorer":
        """`swaps` has rows of the answers, and `vectors` the components of their q.

        Further columns of either are passed on. `rows` is `holonomy.rows`. Once the texts have
        taken `max_characters`, further swaps have no `diff` and further problems no `pieces`.
        """
        keys = outputs.swap_keys
        if outputs.ranked:
            vectors = vectors.assign(rank=RUNNER_UP)
        listed = _listed(swaps, vectors[keys].drop_duplicates())
        piece = ["piece"] if outputs.ranked else []
        branches = _rows_of(job, outputs.swaps, [*keys, "text", "p1", "p2", *piece], listed[keys])
        blurriness = job.table(outputs.holonomy, [*keys, "blurriness"])
        listed = listed.merge(branches, on=keys).merge(blurriness, on=keys, how="left")
        greedy = _greedy_completions(job, outputs, listed[[outputs.problem]].drop_duplicates())

        places = listed[keys].assign(swap=range(len(listed)))
        by_mode = vectors.merge(places, on=keys).drop(columns=keys).groupby("charge_mode")
        has_text = _characters(listed, greedy, outputs.problem).cumsum() <= max_characters
        volumes = _volumes(job, outputs, set(listed.loc[has_text, outputs.problem]), rows)
        listed["text"] = listed["text"].where(has_text)
        return cls(
            problems={
                number: _tokens(greedy[number], volumes[number]) if number in volumes else {}
                for number in greedy
            },
            swaps=[_swap(outputs, row, greedy[row[outputs.problem]]) for row in _entries(listed)],
            modes={
                mode: _plotted(by_mode.get_group(mode))
                for mode in vectors["charge_mode"].unique()  # the config's comes first
            },
            left_out=len(swaps) - len(listed),
        )


def _listed(swaps: pd.DataFrame, plotted: pd.DataFrame) -> pd.DataFrame:
    keys = list(plotted.columns)
    is_plotted = pd.MultiIndex.from_frame(swaps[keys]).isin(pd.MultiIndex.from_frame(plotted))
    room = max(0, MAX_LISTED - len(plotted))
    return pd.concat([swaps[is_plotted], swaps[~is_plotted].head(room)]).sort_values(keys)


def _rows_of(job: Job, table: Table, columns: list[str], wanted: pd.DataFrame) -> pd.DataFrame:
    """Shard by shard, since a large run's texts are too many to hold."""
    return pd.concat(read_table(shard, columns).merge(wanted) for shard in job.paths(table))


def _greedy_completions(job: Job, outputs: ForkOutputs, wanted: pd.DataFrame) -> dict[int, Entry]:
    columns = [outputs.problem, "text", "pieces", "runner_up_pieces", "p1", "p2"]
    found = _rows_of(job, outputs.greedy, columns, wanted)
    return {row[outputs.problem]: row for row in found.to_dict("records")}


def _characters(swaps: pd.DataFrame, greedy: dict[int, Entry], problem: str) -> np.ndarray:
    """The most that each swap's texts take. A problem's first swap brings its tokens along."""
    own = [greedy[number] for number in swaps[problem]]
    diffs = [len(row["text"]) + len(text) for row, text in zip(own, swaps["text"], strict=True)]
    tokens = [TOKEN_CHARACTERS * len(row["pieces"]) for row in own]
    return np.asarray(np.where(swaps[problem].duplicated(), 0, tokens) + diffs)


def _volumes(
    job: Job, outputs: ForkOutputs, problems: Collection[int], rows: str
) -> dict[int, np.ndarray]:
    volumes = {}
    for store in job.array_shards(outputs.activations):
        problem_of_step, volume = store[f"step_{outputs.problem}"], store[f"{rows}_volume"]
        for problem in set(problems) & set(problem_of_step.tolist()):
            volumes[problem] = volume[problem_of_step == problem]
    return volumes


def _tokens(greedy: Entry, volumes: np.ndarray) -> Entry:
    return {
        "pieces": list(greedy["pieces"]),
        "others": list(greedy["runner_up_pieces"]),
        "blurriness": rounded(4 * greedy["p1"] * greedy["p2"] * volumes),
    }


def _entries(table: pd.DataFrame) -> list[Entry]:
    """With None for a missing value, which JSON can hold."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _swap(outputs: ForkOutputs, row: Entry, greedy: Entry) -> Entry:
    text = row.pop("text")
    entry = {
        "problem": row.pop(outputs.problem),
        "greedy_token": greedy["pieces"][row["step"]],
        "token": row.pop("piece") if outputs.ranked else greedy["runner_up_pieces"][row["step"]],
        "answers": [row.pop(f"{side}_{outputs.answer}") for side in ("greedy", "branch")],
        "diff": None if text is None else word_diff(greedy["text"], text),
    }
    for name, value in row.items():
        entry[name] = rounded([value])[0] if isinstance(value, float) else value
    return entry


def _plotted(vectors: pd.DataFrame) -> dict[str, list[Any]]:
    columns = {name: vectors[name].tolist() for name in vectors.columns.drop("charge_mode")}
    return columns | {name: rounded(vectors[name]) for name in ("pc1", "pc2", "pc3")}


def rounded(values: Iterable[float]) -> list[float]:
    """To four digits, which is all that the page shows."""
    return [float(f"{value:.4g}") for value in values]
