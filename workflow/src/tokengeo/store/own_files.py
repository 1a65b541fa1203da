"""A file of the user's own that takes the place of an output."""

import json
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.store.arrays import write_arrays
from tokengeo.store.files import write_record
from tokengeo.store.outputs import ArrayStore, Output, Record, Table
from tokengeo.store.tables import write_table


def restated(file: Path, declared: Output, scratch: Path) -> Path:
    """The file as a stage would have written it, with its columns checked and a format version."""
    import pandas as pd
    import xarray as xr

    copy = scratch / file.name
    try:
        if isinstance(declared, Table):
            write_table(copy, declared, pd.read_parquet(file))
        elif isinstance(declared, Record):
            write_record(copy, json.loads(file.read_bytes()))
        elif isinstance(declared, ArrayStore):
            arrays = xr.open_zarr(file, consolidated=False)
            with write_arrays(copy, arrays.attrs) as store:
                for name, array in arrays.variables.items():
                    store.put(str(name), list(map(str, array.dims)), array.values)
        else:
            return file
    except (ValueError, TypeError, OSError) as error:
        raise UserError(f"{file} cannot stand in for {declared.path}: {error}") from error
    return copy
