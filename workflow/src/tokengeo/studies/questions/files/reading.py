"""Read a file of questions in the format that its name gives."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.store.checksums import checksum
from tokengeo.studies.questions.files.delimited import read_delimited
from tokengeo.studies.questions.files.json_text import read_json
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.parquet import read_parquet
from tokengeo.studies.questions.files.plain_text import read_plain_text
from tokengeo.studies.questions.files.records import MAX_BYTES, Record, check_size, is_blank
from tokengeo.studies.questions.files.workbook import read_workbook
from tokengeo.text_files import decoded, decompressed


def file_checksum(file: str) -> str:
    """Raises if the file cannot be read."""
    path = Path(file).expanduser()
    if not os.access(path, os.R_OK) or not path.is_file():
        raise UserError(f"The questions file {file} does not exist or cannot be read.")
    return checksum(path)


@lru_cache(maxsize=2)
def read_records(file: str, layout: Layout, contents: str) -> Sequence[Record]:
    """The rows that are not empty. They are kept until `contents`, the file's checksum, changes."""
    with decompressed(Path(file)) as stream:
        records = _parsed(stream.read(MAX_BYTES + 1), file, layout)
        rows = [row for row in records if not all(map(is_blank, row.values.values()))]
    if not rows:
        raise UserError(f"{file} has no questions.")
    return rows


def _parsed(data: bytes, file: str, layout: Layout) -> Iterable[Record]:
    check_size(len(data))
    match Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", file.lower())).suffix:
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(decoded(data), layout)
        case ".csv" | ".tsv" | ".tab":
            return read_delimited(decoded(data), layout)
        case ".xlsx" | ".xls" | ".ods":
            return read_workbook(data, layout)
        case ".parquet" | ".pq":
            return read_parquet(data)
        case ".txt" | "":
            return read_plain_text(decoded(data), layout)
    raise UserError("it should be .json, .jsonl, .csv, .tsv, .xlsx, .parquet or .txt.")
