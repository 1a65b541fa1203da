"""What every stored file shares: a format version, and a write that is whole or absent."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.store.checksums import forget

FORMAT_VERSION = 3
READABLE_VERSIONS = (1, 2, 3)
VERSION_KEY = "tokengeo_format"
RUN_CONFIG = "config.json"


class DamagedStoreError(UserError):
    """A stored file is not as its job left it. The message says how to rebuild it."""

    def __init__(self, path: Path, reason: object) -> None:
        forget(path)  # so that the next run reads it, and finds the damage for itself
        super().__init__(f"{path} is damaged ({reason}). {how_to_rebuild(path)}")


def how_to_rebuild(path: Path) -> str:
    """A sentence with the command that brings the run holding `path` up to date."""
    folders = [path.absolute(), *path.absolute().parents]
    run = next(
        (f for f in folders if f.parent.name == "results" and (f / RUN_CONFIG).is_file()), None
    )
    if run is None:
        return "To rebuild it, delete it and run the workflow again with the same config."
    command = ["tokengeo", "run", "--configfile", os.path.relpath(run / RUN_CONFIG)]
    if run.parent.parent != Path.cwd():
        command += ["--directory", str(run.parent.parent)]
    return f"This command rebuilds it: `{shlex.join([*command, '--config', f'run={run.name}'])}`"


def check_version(path: Path, version: object) -> None:
    """Refuse a file that has no format version, or one that only a later release can read."""
    if version is None:
        raise DamagedStoreError(path, "it has no format version")
    if version not in READABLE_VERSIONS:
        raise UserError(
            f"{path} has format version {version}, and this tokengeo reads up to "
            f"{FORMAT_VERSION}. Upgrade tokengeo."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that becomes `path` if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial.{path.name}")
    remove(scratch)  # a killed job may have left one
    try:
        yield scratch
        if scratch.is_dir():  # a link to one too
            remove(path)
        os.replace(scratch, path)
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    """Delete a file, a folder or a link, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a JSON object, with the format version."""
    text = json.dumps({VERSION_KEY: FORMAT_VERSION, **record}, indent=2, allow_nan=False)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise DamagedStoreError(path, error) from error
    if not isinstance(record, dict):
        raise DamagedStoreError(path, "it is not a record")
    check_version(path, record.pop(VERSION_KEY, None))
    return record
