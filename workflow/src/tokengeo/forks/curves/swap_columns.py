"""What the curves add to the table of swaps."""

import pandas as pd

from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.swap_table import Files
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.tables import read_tables

NAMES = {"size": "distance", "low": "distance_low", "high": "distance_high", "fork": "confirmed"}


def distance_columns(outputs: CurveOutputs, files: Files) -> pd.DataFrame:
    """For `SwapColumns.own`, once it is given the `outputs`."""
    search = outputs.search
    if not (paths := files(outputs.alternatives)):
        raise NotMadeError("The run's config samples no continuations.")
    contrasts = read_tables(paths, [search.problem, "step", "token", *NAMES]).dropna(subset="token")
    swaps = read_tables(files(search.swaps), [*search.swap_keys, "token2"])
    found = swaps.rename(columns={"token2": "token"}).merge(contrasts.astype({"token": int}))
    # Not every swap is an alternative of a curve, so the flag must allow for missing values.
    return found.drop(columns="token").rename(columns=NAMES).astype({"confirmed": "boolean"})
