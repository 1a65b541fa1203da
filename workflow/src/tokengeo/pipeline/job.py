"""What a stage's `run` is given besides its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tokengeo.config.runtime import Runtime
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import read_record
from tokengeo.store.outputs import ArrayStore, Output, Record, Table
from tokengeo.store.tables import Rows, read_tables, write_table


@dataclass(frozen=True)
class InputFile:
    """One file of an input."""

    declared: Output
    path: str  # within the run's folder; the user's own file is as their rule names it
    model: str  # that it belongs to, if any
    maker: str | None = None  # the name of its job; None for the user's own file

    def location(self, folder: Path) -> Path:
        """Where it is, given the run's folder."""
        return folder / self.path if self.maker else Path(self.path)


@dataclass(frozen=True)
class Job:
    """The files of one job, found by their declarations. Asking for any other is an error."""

    folder: Path  # the run's
    inputs: Mapping[Output, Sequence[InputFile]]
    outputs: Mapping[Output, Path]
    threads: int
    runtime: Runtime

    def paths(self, declared: Output) -> list[Path]:
        """An input's files, in order of model and shard; none if the config leaves it out."""
        return [file.location(self.folder) for file in self.inputs[declared]]

    def path(self, declared: Output) -> Path:
        """The one file of an input."""
        (path,) = self.paths(declared)
        return path

    def by_model(self, declared: Output) -> dict[str, Path]:
        """The files of an input that has one for each model."""
        return {file.model: file.location(self.folder) for file in self.inputs[declared]}

    def table(self, declared: Table, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """An input table, with its shards joined."""
        return read_tables(self.paths(declared), columns)

    def record(self, declared: Record) -> dict[str, Any]:
        """An input record."""
        return read_record(self.path(declared))

    def arrays(self, declared: ArrayStore) -> Arrays:
        """An input store."""
        return Arrays(self.path(declared))

    def array_shards(self, declared: ArrayStore) -> list[Arrays]:
        """Each shard of an input store."""
        return [Arrays(path) for path in self.paths(declared)]

    def write(self, declared: Table, rows: Rows) -> None:
        """Write an output table."""
        write_table(self.outputs[declared], declared, rows)
