"""One call of Snakemake: its lock on the run, its records there, and its files for the jobs."""

import atexit
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from tokengeo.config.schema import CoreConfig
from tokengeo.disk import check_room
from tokengeo.errors import UserError
from tokengeo.migration import format_2
from tokengeo.migration.inventories import check_can_continue
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.order import load, save
from tokengeo.pipeline.provenance import log_invocation
from tokengeo.pipeline.survey import Status
from tokengeo.rules.slurm_queue import wait_for_survivors
from tokengeo.rules.snakemake_internals import Internals
from tokengeo.store.files import remove, replacing
from tokengeo.store.manifest import Manifest, WantedJob, write_manifest
from tokengeo.store.results import SCRATCH, STORE, Store
from tokengeo.store.writer import WRITER, lock_run

VARIABLE = "TOKENGEO_INVOCATION"  # by which a compute node finds the files of its invocation
WORKING_FILES = Path(".snakemake/tokengeo")
LAUNCHER = "tokengeo.launch"
ENDING = ExitStack()  # of this process's invocations
atexit.register(ENDING.close)


class Invocation:
    """`number` tells apart the configs of a workflow that imports ours more than once."""

    def __init__(self, snakemake: Internals, number: int) -> None:
        if snakemake.is_main_process and not number:
            os.environ[VARIABLE] = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        self.name, self._snakemake = os.environ.setdefault(VARIABLE, "unknown"), snakemake
        # The config may hold secrets, so these files are private, and are no part of the run.
        self._files = WORKING_FILES / f"{self.name}-{number}"
        self._is_recorded = False

    def planned_config(self) -> CoreConfig | None:
        """On a compute node, the config as the login node read it. Its file may be edited since."""
        file = self._files / "config"
        return load(file) if not self._snakemake.is_main_process and file.is_file() else None

    def order_file(self, job: PlannedJob) -> Path:
        """Where the job finds its order."""
        return self._files / "orders" / f"{job.name}.order"

    def take_over(self, store: Store, config: CoreConfig) -> None:
        """Become the run's one writer, if jobs will run. Call it before the run is surveyed."""
        folder = store.run
        check_can_continue(folder)
        if self._snakemake.runs_jobs:
            check_room(folder)
            ENDING.callback(lock_run(folder).release)
            if self._snakemake.has_lock_in(folder):
                raise UserError(
                    f"Snakemake's own lock is on {folder}. If the call that set it was killed, run "
                    "this command once with --unlock, and then again without."
                )
            wait_for_survivors(folder)
            self._files.mkdir(mode=0o700, parents=True)
            ENDING.callback(remove, self._files.absolute())
            save(self._files / "config", config)
        elif not self._snakemake.is_dry_run and format_2.older_results(folder):
            with suppress(UserError):  # the flag may be `--delete-all-output`
                ENDING.callback(lock_run(folder).release)
                format_2.fill_store(store)

    def check(self, config: CoreConfig, jobs: Sequence[PlannedJob]) -> None:
        """Run the stages' checks in a process of their own, since they may import torch."""
        checked = [(job.stage.name, job.wildcards) for job in jobs if job.stage.check]
        loads = {
            (job.wildcards.model, needs.uses_backend)
            for job in jobs
            if (needs := job.rule.with_model) and not needs.miniature
        }
        if checked or loads:
            save(self._files / "checks", (config, checked, loads))
            command = [sys.executable, "-m", LAUNCHER, "check", str(self._files / "checks")]
            if subprocess.run(command, check=False).returncode:
                sys.exit(1)

    def record(self, graph: Graph, store: Store, statuses: Mapping[PlannedJob, Status]) -> None:
        """Make this config the run's own, even if it leaves nothing to do."""
        if self._is_recorded:
            return
        self._is_recorded, folder = True, store.run
        format_2.upgrade(store)
        for scratch in (*folder.glob(f"{SCRATCH}*"), *folder.glob(f"{STORE}/{SCRATCH}*")):
            remove(scratch)
        wanted = {
            job.name: WantedJob(
                settings=status.recipe.settings,
                inputs=[file.path for file in graph.inputs(job)],
                outputs=job.outputs,
                reason=status.reason.text if status.reason else "",
            )
            for job, status in statuses.items()
        }
        write_manifest(folder, Manifest(graph.config.stored(), wanted))
        log_invocation(folder, self.name, {"run": graph.config.run, **graph.config.stored()})
        with replacing(folder / WRITER) as scratch:
            scratch.write_text(self.name)
