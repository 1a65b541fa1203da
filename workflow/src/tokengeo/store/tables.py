"""Parquet tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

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


def write_table(path: Path, frame: pd.DataFrame) -> None:
    _write(path, pa.Table.from_pandas(frame, preserve_index=False))


def write_rows(path: Path, rows: Sequence[dict[str, Any]], schema: pa.Schema) -> None:
    """Write with a stated schema, so that an empty table keeps its columns and types."""
    _write(path, pa.Table.from_pylist(rows, schema))


def _write(path: Path, table: pa.Table) -> None:
    table = table.replace_schema_metadata({VERSION_KEY: str(FORMAT_VERSION)})
    with replacing(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            version = (file.schema_arrow.metadata or {}).get(VERSION_KEY.encode())
            check_version(path, version and int(version))
            frame: pd.DataFrame = file.read(columns).to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DamagedStoreError(path, error) from error
    return frame


def read_tables(paths: Iterable[Path], columns: Sequence[str] | None = None) -> pd.DataFrame:
    return pd.concat([read_table(path, columns) for path in paths], ignore_index=True)
