"""Read a file of questions in the format that its name gives."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tokengeo.errors import UserError
from tokengeo.store.checksums import checksum
from tokengeo.studies.questions.files.delimited import read_delimited
from tokengeo.studies.questions.files.json_text import read_json
from tokengeo.studies.questions.files.records import LINE_FIELD, Record, is_blank
from tokengeo.text_files import decoded, decompressed

MAX_BYTES = 100 * 10**6  # every shard's job reads the whole file
_TOO_LARGE = "it holds over 100 MB. Keep only the rows and fields that you need."


def file_checksum(file: str) -> str:
    """Raises if the file cannot be read."""
    path = Path(file).expanduser()
    if not os.access(path, os.R_OK) or not path.is_file():
        raise UserError(f"The questions file {file} does not exist or cannot be read.")
    return checksum(path)


@lru_cache(maxsize=2)
def read_records(file: str, wanted: tuple[str, ...], contents: str) -> Sequence[Record]:
    """The header is known by the `wanted` fields. `contents` is the file's checksum."""
    with decompressed(Path(file)) as stream:
        records = _parsed(stream.read(MAX_BYTES + 1), file, wanted)
        rows = [row for row in records if not all(map(is_blank, row.values.values()))]
    if not rows:
        raise UserError(f"{file} has no questions.")
    return rows


def _parsed(data: bytes, file: str, wanted: Collection[str]) -> Iterable[Record]:
    if len(data) > MAX_BYTES:
        raise UserError(_TOO_LARGE)
    match Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", file.lower())).suffix:
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(decoded(data), wanted)
        case ".csv" | ".tsv" | ".tab":
            return read_delimited(decoded(data), wanted)
        case ".parquet" | ".pq":
            return _read_parquet(data)
        case ".txt" | "":
            return _read_lines(decoded(data), wanted)
    raise UserError("it should be .json, .jsonl, .csv, .tsv, .parquet or .txt.")


def _read_lines(text: str, wanted: Collection[str]) -> Iterable[Record]:
    lines = [line.strip() for line in text.split("\n")]
    if set(wanted) & {cell.strip(' "') for cell in next(filter(None, lines), "").split("\t")}:
        return read_delimited(text, wanted)  # a spreadsheet calls its TSV "text"
    return (Record(f"line {n}", {LINE_FIELD: line}) for n, line in enumerate(lines, start=1))


def _read_parquet(data: bytes) -> Iterator[Record]:
    try:
        stored = pq.ParquetFile(pa.BufferReader(data))
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        if sum(group.total_byte_size for group in groups) > MAX_BYTES:
            raise UserError(_TOO_LARGE)
        table = stored.read()
        for place, field in enumerate(table.schema):
            if pa.types.is_float32(field.type):  # or its 0.1 would become 0.10000000149
                shortest = table[place].cast(pa.string()).cast(pa.float64())
                table = table.set_column(place, field.name, shortest)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"it is not Parquet ({error}).") from error
    return (Record(f"row {n}", values) for n, values in enumerate(table.to_pylist(), start=1))
