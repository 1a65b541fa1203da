"""A lock on a file, also on a mount that has no `flock`."""

from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout


def try_lock(file: Path) -> BaseFileLock | None:
    """None if another process has it. It is held until it is released, or the process ends.

    Without `flock`, only a process on the same machine can tell that the holder was killed.
    """
    options: dict[str, Any] = {"blocking": False, "thread_local": False, "is_singleton": True}
    try:
        return _acquired(FileLock(file, fallback_to_soft=False, **options))
    except PermissionError:
        raise
    except OSError:  # each file system says so with an error of its own
        # The file that is left from above would count as this lock, held by a stranger.
        return _acquired(SoftFileLock(marker_of(file), **options))


def marker_of(file: Path) -> Path:
    """The file that stands for the lock where there is no `flock`."""
    return file.with_name(f"{file.name}.holder")


def _acquired(lock: BaseFileLock) -> BaseFileLock | None:
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock
