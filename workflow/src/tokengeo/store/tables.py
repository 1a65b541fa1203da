"""Parquet tables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tokengeo.store.files import (
    FORMAT_VERSION,
    VERSION_KEY,
    DamagedStoreError,
    check_version,
    replacing,
)
from tokengeo.store.outputs import FLAG, Table

Rows: TypeAlias = pa.Table | pd.DataFrame | Sequence[Mapping[str, object]]


def write_table(path: Path, declared: Table, rows: Rows) -> None:
    """The rows must have exactly the declared columns."""
    table = arrow_table(declared, rows).replace_schema_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    with replacing(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)


def arrow_table(declared: Table, rows: Rows) -> pa.Table:
    """With the declared types, from another table, a data frame, or a mapping per row."""
    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    if isinstance(rows, pa.Table):
        schema = _schema(declared, rows.column_names)
        return rows.select(schema.names).cast(schema)
    if rows:
        return pa.Table.from_pylist(rows, _schema(declared, rows[0].keys()))
    return empty_table(declared)


def empty_table(declared: Table) -> pa.Table:
    """The declared columns, with no row."""
    required = [column.name for column in declared.columns if not column.optional]
    return _schema(declared, required).empty_table()


def _schema(declared: Table, given: Collection[str]) -> pa.Schema:
    columns = [c for c in declared.columns if c.name in given or not c.optional]
    expected = {column.name for column in columns}
    if expected != set(given):
        raise ValueError(
            f"{declared.path} was given the undeclared columns {sorted(set(given) - expected)}, "
            f"and lacks {sorted(expected - set(given))}."
        )
    return pa.schema({column.name: column.type for column in columns})


def read_table(path: Path, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """One file, checked for damage."""
    return as_frame(_read(path, columns))


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Likewise, as plain values with None for a null."""
    return list(_read(path, None).to_pylist())


def _read(path: Path, columns: Sequence[str] | None) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            version = (file.schema_arrow.metadata or {}).get(VERSION_KEY.encode())
            check_version(path, version and int(version))
            return file.read(columns)
    except (pa.ArrowException, OSError) as error:
        raise DamagedStoreError(path, error) from error


def as_frame(table: pa.Table) -> pd.DataFrame:
    """With nullable flags: left as Python objects, they could not select rows."""
    frame: pd.DataFrame = table.to_pandas()
    flags = [field.name for field in table.schema if field.type == FLAG]
    return frame.astype({name: "boolean" for name in flags if table[name].null_count})


def read_tables(paths: Iterable[Path], columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Several files as one table."""
    return pd.concat([read_table(path, columns) for path in paths], ignore_index=True)
