"""Progress as plain lines, which read the same in a terminal and in a log file."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES = 20


class Progress:
    def __init__(self, what: str, total: int) -> None:
        self.what, self.total, self.done = what, total, 0
        self.started = self.last_line = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self.done += count
        now = time.monotonic()
        if now - self.last_line >= SECONDS_BETWEEN_LINES:
            self.last_line = now
            elapsed = now - self.started
            print(f"{self.what}: {self.done}/{self.total} in {elapsed:.0f} s", file=sys.stderr)


def track(items: Collection[Item], what: str) -> Iterator[Item]:
    progress = Progress(what, len(items))
    for item in items:
        yield item
        progress.advance()
