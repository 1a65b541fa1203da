"""What the report's explorer shows of any study's swaps, problem by problem."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from tokengeo.forks.diffs import Run, word_diff
from tokengeo.forks.outputs import RUNNER_UP, ForkOutputs
from tokengeo.pipeline.job import Job
from tokengeo.store.tables import read_table

Entry = dict[Any, Any]


class ShownSwaps:
    """Some of a model's swaps. Texts are read a shard at a time, as a large run has too many."""

    def __init__(self, job: Job, outputs: ForkOutputs, answers: pd.DataFrame) -> None:
        """`answers` has a row for each swap to show. Its further columns are passed on."""
        self._job, self._outputs = job, outputs
        self._problem, self._keys = outputs.problem, outputs.swap_keys
        self._answers = answers.sort_values(self._keys)

    @property
    def problem_count(self) -> int:
        """How many problems have one of the swaps."""
        return self._answers[self._problem].nunique()

    def listings(self, vectors: pd.DataFrame) -> Iterator[tuple[int, list[Entry]]]:
        """Each problem's swaps, as the table and the plot need them. Those in the plot come first.

        `vectors` has the components of each q. Its further columns are passed on.
        """
        if self._outputs.ranked:
            vectors = vectors.assign(rank=RUNNER_UP)
        dots: dict[str, list[Entry]] = {}
        for dot in _entries(vectors):
            key = self._key(dot)
            dots.setdefault(key, []).append({k: v for k, v in dot.items() if k not in self._keys})
        blurriness = self._job.table(self._outputs.holonomy, [*self._keys, "blurriness"])
        swaps = self._answers.merge(self._tokens(), on=self._keys).merge(blurriness, how="left")
        is_plotted = swaps[self._problem].isin(vectors[self._problem])
        for part in (swaps[is_plotted], swaps[~is_plotted]):
            for _, own in part.groupby(self._problem):
                entries = [self._listed(swap, dots) for swap in _entries(own)]
                yield entries[0]["problem"], entries

    def texts(self, rows: str) -> Iterator[tuple[int, Entry]]:
        """Each problem's greedy tokens, and its swaps' diffs. `rows` is `holonomy.rows`."""
        stores = self._job.array_shards(self._outputs.activations)
        for (completions, branches), store in zip(self._shards("text"), stores, strict=True):
            problem_of_step, volumes = store[f"step_{self._problem}"], store[f"{rows}_volume"]
            for problem, greedy in completions.items():
                own = branches[branches[self._problem] == problem].to_dict("records")
                charges = 4 * greedy["p1"] * greedy["p2"]
                entry = {
                    "pieces": list(greedy["pieces"]),
                    "others": list(greedy["runner_up_pieces"]),
                    "blurriness": rounded(charges * volumes[problem_of_step == problem]),
                    "diffs": {self._key(b): word_diff(greedy["text"], b["text"]) for b in own},
                }
                yield problem, entry

    def likeliest(self) -> tuple[Entry, list[Run]]:
        """The answers and the diff of the swap with the greatest p2. There must be a swap."""
        swap, greedy = max(
            (
                (branch, completions[branch[self._problem]])
                for completions, branches in self._shards("text", "p2")
                for branch in branches.merge(self._answers).to_dict("records")
            ),
            key=lambda pair: pair[0]["p2"],
        )
        return swap, word_diff(greedy["text"], swap["text"])

    def _shards(self, *columns: str) -> Iterator[tuple[dict[int, Entry], pd.DataFrame]]:
        """The greedy completions by problem, and these columns of the swaps."""
        job, outputs = self._job, self._outputs
        greedy_columns = [self._problem, "text", "pieces", "runner_up_pieces", "p1", "p2"]
        for greedy, swaps in zip(job.paths(outputs.greedy), job.paths(outputs.swaps), strict=True):
            branches = read_table(swaps, [*self._keys, *columns]).merge(self._answers[self._keys])
            completions = read_table(greedy, greedy_columns)
            wanted = completions[completions[self._problem].isin(branches[self._problem])]
            yield {row[self._problem]: row for row in wanted.to_dict("records")}, branches

    def _tokens(self) -> pd.DataFrame:
        """The two tokens of each swap, with their probabilities."""
        ranked, tables = self._outputs.ranked, []
        for completions, branches in self._shards("p1", "p2", *["piece"] * ranked):
            places = list(zip(branches[self._problem], branches["step"], strict=True))
            taken, runners_up = (
                [completions[problem][column][step] for problem, step in places]
                for column in ("pieces", "runner_up_pieces")
            )
            others = branches.pop("piece") if ranked else runners_up
            tables.append(branches.assign(greedy_token=taken, token=others))
        return pd.concat(tables)

    def _key(self, swap: Mapping[Any, Any]) -> str:
        """As the page's address names the swap."""
        return "-".join(str(swap[key]) for key in self._keys)

    def _listed(self, swap: Entry, dots: Mapping[str, list[Entry]]) -> Entry:
        key = self._key(swap)
        answers = [swap.pop(f"{side}_{self._outputs.answer}") for side in ("greedy", "branch")]
        problem = swap.pop(self._problem)
        return swap | {
            "key": key,
            "problem": problem,
            "answers": answers,
            "dots": dots.get(key, []),
        }


def _entries(table: pd.DataFrame) -> list[Entry]:
    """With None for a missing value, which JSON can hold."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [
        {name: rounded([x])[0] if isinstance(x, float) else x for name, x in row.items()}
        for row in rows
    ]


def rounded(values: Iterable[float]) -> list[float]:
    """To four digits, which is all that the page shows."""
    return [float(f"{value:.4g}") for value in values]
