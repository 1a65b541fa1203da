"""The subsample of the pool on which layers are compared. It holds no test game."""

import numpy as np

from tokengeo.errors import UserError
from tokengeo.games.labels import SIDE_LABEL
from tokengeo.stages.job import Job
from tokengeo.store.tables import read_table, write_table

LEAST_PAIRS = 2


def run(job: Job, *, seed: int, games: int, labels: int, negatives: str) -> None:
    rows, pairs = read_table(job.input("rows")), read_table(job.input("pairs"))
    rows = rows[rows["split"] != "test"]
    chosen = np.random.default_rng([seed, 2]).permutation(rows["game"].unique())[:games]
    inside = rows.loc[rows["game"].isin(chosen), "row"]
    pairs = pairs[
        (pairs["negatives"] == negatives)
        & (pairs["label"] != SIDE_LABEL)
        & pairs["positive_row"].isin(inside)
        & pairs["negative_row"].isin(inside)
    ]
    counts = pairs.groupby(["label", "split"], observed=False).size().unstack("split")
    counts = counts[(counts[["train", "validation"]] >= LEAST_PAIRS).all(axis=1)]
    if counts.empty:
        raise UserError(
            f"No label has training and validation examples among the sweep's {len(chosen)} "
            "games. Raise sweep.games, or set each model's `layer`."
        )
    pairs = pairs[pairs["label"].isin(counts.sum(axis=1).nlargest(labels).index)]
    used = np.union1d(pairs["positive_row"], pairs["negative_row"])
    write_table(job.output("rows"), rows[rows["row"].isin(used)])
    write_table(job.output("pairs"), pairs)
