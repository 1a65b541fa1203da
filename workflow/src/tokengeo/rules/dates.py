"""Dates that agree with the fingerprints. Snakemake judges by them, and a copy scrambles them.

Marking inputs `ancient` will not do: Snakemake then overlooks a stale job that comes after them.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def date_after(outputs: Iterable[Path], inputs: Iterable[Path]) -> bool:
    """Make sure that no output is older than an input. Returns whether that took a change."""
    with suppress(OSError):  # in a run that is not ours to write, jobs then only link again
        dates = (status.st_mtime_ns for file in inputs for status in (file.lstat(), file.stat()))
        newest = max(dates, default=0)
        older = [f for f in filter(os.path.lexists, outputs) if f.lstat().st_mtime_ns < newest]
        for file in older:
            os.utime(file, ns=(newest, newest), follow_symlinks=False)
        return bool(older)
    return False


def date_before(outputs: Iterable[Path], moment: float) -> None:
    """Make sure that no output is newer than this, as one from another machine's clock may be."""
    for file in filter(os.path.lexists, outputs):
        if file.lstat().st_mtime > moment:
            os.utime(file, (moment, moment), follow_symlinks=False)
