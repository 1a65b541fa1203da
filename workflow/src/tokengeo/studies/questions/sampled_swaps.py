"""What sampling says of the swaps of the greedy search."""

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.studies.questions.outputs import CURVES, FORKS


def with_sampling(job: Job, swaps: pd.DataFrame) -> pd.DataFrame:
    """Adds `samples` after the swapped token, `confirmed`, and `size` with `low` and `high`.

    A swap that was not sampled has no size, since its estimate would be the prior's.
    """
    if not job.paths(CURVES.alternatives):
        return swaps.assign(samples=0, confirmed=False, size=None, low=None, high=None)
    columns = ["question", "step", "token", "samples", "fork", "size", "low", "high"]
    tried = job.table(CURVES.alternatives, columns).dropna(subset="token")
    tried = tried[(tried["samples"] > 0) | tried["fork"]].astype({"token": int})
    tokens = job.table(FORKS.swaps, [*FORKS.swap_keys, "token2"])
    found = tokens.rename(columns={"token2": "token"}).merge(tried).drop(columns="token")
    joined = swaps.merge(found.rename(columns={"fork": "confirmed"}), how="left")
    return joined.fillna({"samples": 0, "confirmed": False}).astype(
        {"samples": int, "confirmed": bool}
    )
