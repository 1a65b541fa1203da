"""The SLURM jobs of one call of Snakemake, which all have one name, and may outlive that call."""

import itertools
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from tokengeo.errors import UserError
from tokengeo.store.files import DamagedStoreError, read_record, write_record

RECORD = ".slurm"  # in a run's folder, while it may have jobs
ANSWER_SECONDS = 60
LONGEST_PAUSE_SECONDS = 60
ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}


class NoAnswerError(Exception):
    """Nothing is known of the jobs, which may well be running."""


@dataclass(frozen=True)
class Listed:
    """A job's line in `squeue`."""

    state: str
    reason: str
    comment: str  # its rule and wildcards


@dataclass(frozen=True)
class Queue:
    """The jobs with this name."""

    name: str
    on_other_clusters: bool = False

    def listing(self) -> dict[str, Listed]:
        """By job id. SLURM drops a job some minutes after its end."""
        everything = ["--all", "--array", "--states=all"]
        lines = self._ask("squeue", *everything, "--noheader", "--format=%i|%T|%r|%k").splitlines()
        rows = (line.strip().split("|", 3) for line in lines)
        return {row[0]: Listed(*row[1:]) for row in rows if len(row) == 4}

    def unfinished(self) -> dict[str, Listed]:
        """Those that wait or run."""
        return {job: listed for job, listed in self.listing().items() if listed.state not in ENDED}

    def cancel(self, *jobs: str) -> None:
        """These jobs, or else all."""
        self._ask("scancel", *jobs)

    def command(self, program: str, *arguments: str) -> list[str]:
        """A SLURM command that applies to these jobs only."""
        clusters = ["--clusters=all"] if self.on_other_clusters else []
        return [program, f"--name={self.name}", *clusters, *arguments]

    def note_in(self, run: Path) -> None:
        """Let the run's next start find these jobs."""
        write_record(run / RECORD, {"run": str(run.resolve()), "queue": asdict(self)})

    def _ask(self, program: str, *arguments: str) -> str:
        # A user's own defaults, such as SQUEUE_PARTITION, would hide jobs.
        plain = {k: v for k, v in os.environ.items() if not k.startswith(f"{program.upper()}_")}
        try:
            return subprocess.run(
                self.command(program, *arguments),
                env=plain,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=ANSWER_SECONDS,
                check=True,
            ).stdout
        except subprocess.CalledProcessError as error:
            raise NoAnswerError(error.stderr.strip().rpartition("\n")[2]) from error
        except (subprocess.TimeoutExpired, OSError) as error:
            raise NoAnswerError(str(error)) from error


def wait_for_survivors(run: Path) -> None:
    """Let the jobs of a killed call end, so that their results count and none runs twice."""
    if queue := _noted_in(run):
        try:
            survivors = queue.unfinished()
        except NoAnswerError as error:
            raise UserError(
                f"An earlier call may have left jobs of {run} on the cluster, and SLURM does not "
                f"answer ({error}). Try again, or delete {run / RECORD} if they have ended."
            ) from error
        if survivors:
            _wait_until_empty(queue, survivors)
    (run / RECORD).unlink(missing_ok=True)


def _wait_until_empty(queue: Queue, survivors: Mapping[str, Listed]) -> None:
    # Snakemake calls this within an event loop, whose own handler would put off a Ctrl-C.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print(
            "tokengeo: an earlier call left these jobs of the run on the cluster:",
            *(f"  {job} {each.state} {each.comment}" for job, each in survivors.items()),
            "Waiting for them, and keeping what they finish. To cancel them instead:",
            f"  {shlex.join(queue.command('scancel'))}",
            sep="\n",
            file=sys.stderr,
        )
        for seconds in itertools.count(1):
            time.sleep(min(seconds, LONGEST_PAUSE_SECONDS))
            with suppress(NoAnswerError):
                if not queue.unfinished():
                    return
    except KeyboardInterrupt:
        raise UserError("interrupted. The earlier call's jobs go on.") from None
    finally:
        signal.signal(signal.SIGINT, usual)


def _noted_in(run: Path) -> Queue | None:
    """The record in a copy of a run is about the jobs of the original."""
    with suppress(FileNotFoundError, DamagedStoreError):
        record = read_record(run / RECORD)
        if record["run"] == str(run.resolve()) and shutil.which("squeue"):
            return Queue(**record["queue"])
    return None
