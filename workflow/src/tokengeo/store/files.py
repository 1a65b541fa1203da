"""What every stored file shares: a format version, and a write that is whole or absent."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError

FORMAT_VERSION = 1
VERSION_KEY = "tokengeo_format"


class DamagedStoreError(UserError):
    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} is damaged ({reason}). Delete it and rerun to rebuild it.")


def check_version(path: Path, version: object) -> None:
    if version is None:
        raise DamagedStoreError(path, "it has no format version")
    if version != FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this tokengeo reads {FORMAT_VERSION}. "
            "Upgrade tokengeo."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial.{path.name}")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_record(path: Path, record: dict[str, Any]) -> None:
    text = json.dumps({VERSION_KEY: FORMAT_VERSION, **record}, indent=2, allow_nan=False)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise DamagedStoreError(path, error) from error
    check_version(path, record.pop(VERSION_KEY, None))
    return record
