"""Start a program whose descendants outlive neither it nor this process, however either ends."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil

SECONDS_TO_SHUT_DOWN = 60  # for a program whose work is done
SECONDS_TO_TIDY_UP = 3  # from SIGTERM, at which vLLM frees its shared memory, to SIGKILL
SECONDS_TO_DIE = 60  # a killed process may linger in the GPU's driver
# It leads the group, and acts when its input closes, as it does when this process dies. It is a
# shell so that it survives `pkill python`, as vLLM's renamed processes do.
GUARD = f"trap '' HUP INT TERM; read _; kill -s TERM 0; sleep {SECONDS_TO_TIDY_UP}; kill -s KILL 0"


@contextmanager
def started_as_group(command: Sequence[str], **options: Any) -> Iterator[None]:
    """`options` are `Popen`'s. After this block, the group's memory is free.

    The block must tell the program to end. If it raises, the program is not waited for.
    """
    silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    guard = subprocess.Popen(
        ["/bin/sh", "-c", GUARD], stdin=subprocess.PIPE, process_group=0, **silent
    )
    with guard:
        program = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=guard.pid, **options
        )
        watcher = threading.Thread(target=_end_group_after, args=(program, guard.pid), daemon=True)
        watcher.start()
        try:
            yield
            watcher.join(SECONDS_TO_SHUT_DOWN)
        finally:
            program.kill()
            watcher.join()


def _end_group_after(program: "subprocess.Popen[bytes]", group: int) -> None:
    program.wait()
    for number, seconds in ((signal.SIGTERM, SECONDS_TO_TIDY_UP), (signal.SIGKILL, SECONDS_TO_DIE)):
        with suppress(ProcessLookupError, PermissionError):  # for a dead group, on Linux and macOS
            os.killpg(group, number)
        deadline = time.monotonic() + seconds
        while any(_follows(group, pid) for pid in psutil.pids()) and time.monotonic() < deadline:
            time.sleep(0.05)


def _follows(leader: int, pid: int) -> bool:
    """Whether it is a live process in that leader's group."""
    with suppress(OSError, psutil.Error):
        if pid != leader and os.getpgid(pid) == leader:
            process = psutil.Process(pid)
            # The first thread shows as a zombie while the others still hold the memory.
            return bool(process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False
