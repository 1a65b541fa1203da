"""Zarr stores with named dimensions, one writer each.

The root `zarr.json` is the manifest: it lists every other file with its size and checksum, and
appears only when the store is whole.
"""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import ArrayLike, NDArray
from zarr.codecs import Crc32cCodec

from tokengeo.store.files import (
    FORMAT_VERSION,
    VERSION_KEY,
    DamagedStoreError,
    check_version,
    replacing,
)
from tokengeo.store.outputs import MANIFEST

CHUNK_BYTES = 16 * 2**20


class ArrayWriter:
    """Adds arrays to a store that is being written."""

    def __init__(self, group: zarr.Group) -> None:
        self._group = group
        self._arrays: dict[str, zarr.Array[Any]] = {}

    def create(self, name: str, dims: Sequence[str], shape: Sequence[int], dtype: Any) -> None:
        """Declare an array to be filled piece by piece along its first dimension."""
        kind = np.dtype(dtype).kind
        row_shape = [max(1, size) for size in shape[1:]]
        rows = CHUNK_BYTES // (np.dtype(dtype).itemsize * math.prod(row_shape))
        self._arrays[name] = self._group.create_array(
            name,
            shape=tuple(shape),
            dtype=str if kind in "UO" else dtype,
            chunks=(max(1, min(rows, shape[0])), *row_shape),
            compressors=Crc32cCodec(),
            fill_value=np.nan if kind == "f" else None,
            dimension_names=dims,
            config={"write_empty_chunks": True},
        )

    def fill(self, name: str, start: int, values: NDArray[Any]) -> None:
        """Write rows of an array that `create` made, from row `start` on."""
        if values.size:
            self._arrays[name][start : start + len(values)] = values

    def put(self, name: str, dims: Sequence[str], values: ArrayLike) -> None:
        """Create and write a whole array."""
        array = np.asarray(values)
        self.create(name, dims, array.shape, array.dtype)
        self.fill(name, 0, array)


@contextmanager
def write_arrays(folder: Path, attrs: Mapping[str, Any] | None = None) -> Iterator[ArrayWriter]:
    """Write a store, which appears with its manifest when the block finishes."""
    with replacing(folder) as scratch:
        group = zarr.open_group(scratch, mode="w")
        yield ArrayWriter(group)
        files = {
            file.relative_to(scratch).as_posix(): [file.stat().st_size, _crc32(file)]
            for file in sorted(scratch.rglob("*"))
            if file.is_file() and file != scratch / MANIFEST
        }
        group.attrs.update({**(attrs or {}), VERSION_KEY: FORMAT_VERSION, "files": files})


def _crc32(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


class Arrays:
    """A store opened for reading. Zarr alone would read a missing chunk as its fill value."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._group = zarr.open_group(folder, mode="r")
        except (OSError, ValueError, TypeError) as error:
            raise DamagedStoreError(folder, "its manifest cannot be read") from error
        self.attrs: dict[str, Any] = dict(self._group.attrs)
        check_version(folder, self.attrs.get(VERSION_KEY))
        if "files" not in self.attrs:
            raise DamagedStoreError(folder, "its manifest lists no files")
        for name, recorded in self.attrs["files"].items():
            size, crc32 = recorded
            file = folder / name
            if not file.is_file():
                raise DamagedStoreError(folder, f"{name} is missing")
            if file.stat().st_size != size:
                raise DamagedStoreError(folder, f"{name} is truncated or overwritten")
            # A chunk carries a checksum of its own, which Zarr checks on reading.
            if file.name == MANIFEST and _crc32(file) != crc32:
                raise DamagedStoreError(folder, f"{name} fails its checksum")

    def shape(self, name: str) -> tuple[int, ...]:
        """An array's shape, without reading it."""
        return self._array(name).shape

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.read(name, ...)

    def read(self, name: str, selection: Any) -> NDArray[Any]:
        """Part of an array, indexed as in NumPy."""
        try:
            return np.asarray(self._array(name)[selection])
        except ValueError as error:
            raise DamagedStoreError(self.folder, f"{name} fails its checksum") from error

    def blocks(self, name: str) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Each chunk of rows in turn, for arrays that may not fit in memory."""
        array = self._array(name)
        for start in range(0, array.shape[0], array.chunks[0]):
            rows = slice(start, min(start + array.chunks[0], array.shape[0]))
            yield rows, self.read(name, rows)

    def _array(self, name: str) -> "zarr.Array[Any]":
        array = self._group[name]
        assert isinstance(array, zarr.Array)
        return array
