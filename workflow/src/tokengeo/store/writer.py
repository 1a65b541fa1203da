"""A run has one writer at a time, wherever that was started."""

from pathlib import Path

from filelock import BaseFileLock

from tokengeo.errors import UserError
from tokengeo.store.locks import marker_of, try_lock

LOCK = ".lock"
WRITER = ".writer"  # names the latest call of Snakemake


def lock_run(folder: Path) -> BaseFileLock:
    """Held until it is released, or the process ends in any way."""
    file = folder.resolve() / LOCK
    try:
        if lock := try_lock(file):
            return lock
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from error
    marker = marker_of(file)
    raise UserError(
        f"Another call is at work on {folder}, and a run has one writer at a time. Wait for it, or "
        "choose another `run`."
        + (f" If it was killed on another machine, delete {marker}." if marker.exists() else "")
    )


def check_writer(folder: Path, invocation: str) -> None:
    """A job on a cluster can outlive a Snakemake that is killed, and must not write in the next."""
    if (folder / WRITER).read_text() != invocation:
        raise UserError(f"{folder} has been started again since this job was submitted.")
