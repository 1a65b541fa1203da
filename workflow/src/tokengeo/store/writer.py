"""A run has one writer at a time, wherever that was started."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from tokengeo.errors import UserError

LOCK = ".lock"
WRITER = ".writer"  # names the latest call of Snakemake


def lock_run(folder: Path) -> BaseFileLock:
    """Held until it is released, or the process ends in any way."""
    lock = FileLock(folder.resolve() / LOCK, blocking=False, thread_local=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another call is at work on {folder}, and a run has one writer at a time. Wait for "
            "it, or choose another `run`."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from error
    return lock


def check_writer(folder: Path, invocation: str) -> None:
    """A job on a cluster can outlive a Snakemake that is killed, and must not write in the next."""
    if (folder / WRITER).read_text() != invocation:
        raise UserError(f"{folder} has been started again since this job was submitted.")
