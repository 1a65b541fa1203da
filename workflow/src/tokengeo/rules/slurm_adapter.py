"""Snakemake's SLURM plugin, made to outlast a cluster's bad days.

Left to itself, the plugin forgets every job when a poll fails, takes a job that is preempted or no
longer listed to be running, and spends a job's retries on a controller that is down. It has no
setting for any of these. It still submits each job, and reports those that end in the usual ways.
"""

import re
import shlex
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from snakemake_executor_plugin_slurm import Executor

from tokengeo.rules.slurm_queue import ENDED, RECORD, Listed, NoAnswerError, Queue

CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")
FAILED_TO_START = "launch failed requeued held"
NEEDS_A_PERSON = re.compile("Held|PerJob|BadConstraints|Partition(Config|NodeLimit|TimeLimit)")


class SlurmAdapter(Executor):  # type: ignore[misc]
    """`submitted` is the plugin's `SubmittedJobInfo`, in whose `aux` we keep notes on the job."""

    runs: ClassVar[set[Path]] = set()  # a workflow may import ours more than once

    def __post_init__(self) -> None:
        super().__post_init__()
        self._queue = Queue(self.run_uuid)
        self._marks = Path(self.tmpdir)
        self._stopping = threading.Event()
        self._is_answering = True
        self._pause = self.workflow.executor_settings.init_seconds_before_status_checks

    def run_jobs(self, jobs: Sequence[Any]) -> None:
        if any(job.resources.get(name) for job in jobs for name in CLUSTER_RESOURCES):
            self._queue = Queue(self.run_uuid, on_other_clusters=True)
        for run in self.runs:
            self._queue.note_in(run)
        super().run_jobs(jobs)

    def run_job(self, job: Any) -> None:
        while not self._stopping.is_set() and self._listing() is None:
            self._stopping.wait(self._pause)
        if not self._stopping.is_set():
            super().run_job(job)

    def get_job_exec_suffix(self, job: Any) -> str:
        """A job that succeeds leaves a mark, which tells of it once SLURM has forgotten."""
        return f"printenv SLURM_JOB_ID > {shlex.quote(str(self._mark(job)))}"

    async def check_active_jobs(self, active_jobs: Sequence[Any]) -> AsyncIterator[Any]:
        """A job stays active until its end has been reported."""
        if active_jobs and (listing := self._listing()) is not None:
            ended = []
            for submitted in active_jobs:
                if not (listed := listing.get(submitted.external_jobid)):
                    self._settle_unlisted(submitted)
                    continue
                submitted.aux.pop("unlisted_since", None)
                if listed.state == "PREEMPTED":
                    self._submit_again(submitted)
                elif listed.state in ENDED:
                    ended.append(submitted)
                elif listed.state == "PENDING":
                    self._check_reason(submitted, listed.reason)
            async for _ in super().check_active_jobs(ended):
                pass
            self.next_seconds_between_status_checks = self._pause
        for submitted in active_jobs:
            if not _notes(submitted).get("is_settled"):
                yield submitted

    def report_job_success(self, job_info: Any) -> None:
        _notes(job_info)["is_settled"] = True
        super().report_job_success(job_info)

    def report_job_error(self, job_info: Any, msg: str | None = None, **details: Any) -> None:
        _notes(job_info)["is_settled"] = True
        super().report_job_error(job_info, msg, **details)

    def cancel_jobs(self, active_jobs: Sequence[Any]) -> None:
        """By name, since `active_jobs` lacks those that are being polled or submitted."""
        self._stopping.set()
        self._job_submission_executor.shutdown()
        try:
            self._queue.cancel()
        except NoAnswerError as error:
            command = shlex.join(self._queue.command("scancel"))
            self.logger.warning(f"The jobs are not cancelled ({error}). Later, run: {command}")

    def shutdown(self) -> None:
        self._stopping.set()
        super().shutdown()
        with suppress(NoAnswerError):
            if not self._queue.unfinished():
                for run in self.runs:
                    (run / RECORD).unlink(missing_ok=True)

    def _listing(self) -> dict[str, Listed] | None:
        try:
            listing = self._queue.listing()
        except NoAnswerError as error:
            if self._is_answering:
                self.logger.warning(f"SLURM does not answer ({error}). Waiting until it does.")
            self._is_answering = False
            return None
        if not self._is_answering:
            self.logger.warning("SLURM answers again.")
        self._is_answering = True
        return listing

    def _mark(self, job: Any) -> Path:
        return self._marks / f"{job.jobid}.succeeded"

    def _settle_unlisted(self, submitted: Any) -> None:
        """A mark, and a new job's line in the listing, may each take a while to show."""
        mark, now = self._mark(submitted.job), time.monotonic()
        since = submitted.aux.setdefault("unlisted_since", now)
        if mark.is_file() and mark.read_text().strip() == submitted.external_jobid:
            self.report_job_success(submitted)
        elif now - since > self.workflow.execution_settings.latency_wait:
            self._give_up(submitted, "has left the queue unfinished")

    def _submit_again(self, submitted: Any) -> None:
        """As when SLURM requeues it: no retry is spent, and it asks for no more than before."""
        self.logger.warning(f"SLURM job {submitted.external_jobid} was preempted. Resubmitting it.")
        submitted.aux["is_settled"] = True
        self.run_job(submitted.job)

    def _check_reason(self, submitted: Any, reason: str) -> None:
        if reason == FAILED_TO_START:
            self._give_up(submitted, "could not start on its node")
        elif NEEDS_A_PERSON.search(reason) and submitted.aux.get("reason") != reason:
            submitted.aux["reason"] = reason
            self.logger.warning(
                f"SLURM job {submitted.external_jobid} ({submitted.job.name}) cannot start as it "
                f"is: {reason}. Change it with scontrol, or stop this run and ask for less."
            )

    def _give_up(self, submitted: Any, why: str) -> None:
        with suppress(NoAnswerError):  # so that the retry is the only copy
            self._queue.cancel(submitted.external_jobid)
        message = f"SLURM job {submitted.external_jobid} {why}. "
        self.report_job_error(submitted, message, aux_logs=[str(submitted.aux["slurm_logfile"])])


def _notes(submitted: Any) -> dict[str, Any]:
    """A job that could not be submitted has no `aux`."""
    return submitted.aux or {}
