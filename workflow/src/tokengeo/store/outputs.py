"""Declarations of what a run stores: where each output is, what it holds, and a table's columns."""

import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

MANIFEST = "zarr.json"
# The kinds of output that are folders, by suffix, each with the file that shows it to be whole.
_FOLDER_MARKS = {".zarr": MANIFEST, ".hf": "config.json"}
_MODEL, _SHARD = re.compile(r"^models/[^/]+/"), re.compile(r"(?<=/)\d{4,}(?=[./])")
INTEGER, FLOAT, TEXT, FLAG = pa.int64(), pa.float64(), pa.string(), pa.bool_()
CATEGORY = pa.dictionary(pa.int32(), pa.string())
TOKEN_IDS = pa.list_(pa.int32())


@dataclass(frozen=True)
class Output:
    """A file below the run's folder. Its path may hold `{model}` and `{shard}`."""

    path: str
    meaning: str

    def check_source(self, file: Path) -> None:
        """Raise if the output stands for files outside the run, and those have changed."""


@dataclass(frozen=True)
class Record(Output):
    """A JSON object."""


@dataclass(frozen=True)
class ArrayStore(Output):
    """A Zarr store, which is a folder."""


@dataclass(frozen=True)
class ModelFolder(Output):
    """A Hugging Face model, which is a folder whose name ends in `.hf`."""


@dataclass(frozen=True)
class Column:
    """One column of a `Table`."""

    name: str
    type: pa.DataType
    meaning: str
    optional: bool = False  # whether some configs leave it out


@dataclass(frozen=True)
class Table(Output):
    """A Parquet file. Writing checks the columns, and an empty table keeps them."""

    columns: tuple[Column, ...]


def is_folder(path: Path) -> bool:
    """Whether an output of this name is a folder."""
    return path.suffix in _FOLDER_MARKS


def is_there(path: Path) -> bool:
    """Whether an output exists. A folder does once the file that is written last does."""
    return (path / _FOLDER_MARKS[path.suffix] if is_folder(path) else path).is_file()


def pattern_of(path: str) -> str:
    """An output's path as it is declared, with its wildcards."""
    return _SHARD.sub("{shard}", _MODEL.sub("models/{model}/", path))
