"""Whether `open_run` reaches all that a run's folder holds."""

from contextlib import suppress

import pandas as pd

from tokengeo.errors import UserError


def assert_all_opens(run, stored):
    """Every name opens, and together they give each row and store in the folder `stored` once."""
    rows = stores = 0
    for model in (None, *run.models):
        base = stored / "models" / model if model else stored
        for name in run.names(model):
            opened = []  # a name may stand for a table and for a store
            with suppress(UserError):
                opened.append(run.table(name, model))
                rows += len(opened[0])
            with suppress(UserError):
                opened.append(run.arrays(name, model).load())
                stores += (base / f"{name}.zarr").is_dir()
            assert opened, name
    assert stores == len(outputs(stored, "*.zarr")) > 0
    assert rows == sum(len(pd.read_parquet(path)) for path in outputs(stored, "*.parquet"))


def outputs(run, pattern):
    kept = ("store", "superseded")
    return [path for path in run.rglob(pattern) if path.relative_to(run).parts[0] not in kept]
