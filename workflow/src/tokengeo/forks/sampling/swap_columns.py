"""What sampling adds to the table of swaps."""

import pandas as pd

from tokengeo.forks.sampling.outputs import SamplingOutputs
from tokengeo.forks.swap_table import Files
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.tables import read_tables


def distance_columns(outputs: SamplingOutputs, files: Files) -> pd.DataFrame:
    """For `SwapColumns.own`, once it is given the `outputs`."""
    paths = files(outputs.distances)
    if not paths:
        raise NotMadeError("The run's config samples no continuations.")
    distances = "distance", "distance_low", "distance_high", "chance_distance"
    names = [*outputs.forks.swap_keys, *distances, "confirmed"]
    # Only some swaps are sampled, so the flag's type must allow for missing values.
    return read_tables(paths, names).astype({"confirmed": "boolean"})
