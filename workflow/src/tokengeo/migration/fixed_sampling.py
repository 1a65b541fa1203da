"""What format 2 found of each swap, from a fixed number of continuations a side."""

from dataclasses import replace

import pandas as pd

from tokengeo.forks.swap_table import Files, SwapColumns
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.outputs import Output
from tokengeo.store.tables import read_tables

COLUMNS = "distance", "distance_low", "distance_high", "chance_distance", "confirmed"


def with_fixed_sampling(declared: SwapColumns) -> SwapColumns:
    """The study's columns, and those that such a run stored."""
    search = declared.outputs

    def distances(files: Files) -> pd.DataFrame:
        if not (paths := files(Output(f"{search.folder}/sampling/distances.parquet", ""))):
            raise NotMadeError("The run has no fixed samples.")
        return read_tables(paths, [*search.swap_keys, *COLUMNS]).astype({"confirmed": "boolean"})

    return replace(declared, own=(*declared.own, distances))
