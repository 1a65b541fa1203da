"""Parquet."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.parquet as pq

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import Record, check_size


def read_parquet(data: bytes) -> Iterable[Record]:
    """A record for each row."""
    try:
        stored = pq.ParquetFile(pa.BufferReader(data))
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups))
        table = stored.read()
        for place, field in enumerate(table.schema):
            if pa.types.is_float32(field.type):  # or its 0.1 would become 0.10000000149
                shortest = table[place].cast(pa.string()).cast(pa.float64())
                table = table.set_column(place, field.name, shortest)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"it is not Parquet ({error}).") from error
    return (Record(f"row {n}", values) for n, values in enumerate(table.to_pylist(), start=1))
