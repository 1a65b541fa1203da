"""What the rules tell Snakemake of each job, beyond the files that it reads.

A stale job gets one more input: a fresh file, whose name is the reason. Snakemake then runs it, and
all that follows it.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.migration.format_2 import receipts_of, store_of
from tokengeo.pipeline.bundles import Bundle, form_bundles
from tokengeo.pipeline.graph import Graph, PlannedJob, fill
from tokengeo.pipeline.order import Order, save
from tokengeo.pipeline.preflight import check_users_files
from tokengeo.pipeline.survey import Action, State, survey
from tokengeo.rules.dates import date_after, date_before
from tokengeo.rules.invocation import WORKING_FILES, Invocation
from tokengeo.rules.snakemake_internals import Internals
from tokengeo.setup.fetched import model_size
from tokengeo.store.receipts import read_receipt, receipt_path

REASONS = WORKING_FILES / "because"
COARSEST_CLOCK_SECONDS = 2  # of a file system


class Schedule:
    """It exists only in Snakemake's main process."""

    def __init__(
        self,
        graph: Graph,
        folder: Path,
        snakemake: Internals,
        invocation: Invocation,
        forced: Collection[PlannedJob],
        until: Collection[PlannedJob],
    ) -> None:
        self._graph, self._folder, self._snakemake = graph, folder, snakemake
        self._invocation, self._forced, self._store = invocation, forced, store_of(folder)
        invocation.take_over(self._store, graph.config)
        self.statuses = survey(graph, self._store, receipts_of(folder), forced)
        self._within_reach = graph.behind(until) if until else set(graph)
        self._makers = {path: job for job in graph for path in job.outputs}
        self._reached: set[PlannedJob] = set()
        self._bundles: dict[PlannedJob, Bundle] = {}  # by each of its jobs
        self._is_found: dict[PlannedJob, bool] = {}
        self._written_reasons: set[str] = set()
        # Only Snakemake knows whether a rule of the user's will run, and so what follows it.
        self._after_user: set[PlannedJob] = set()
        self._idle: set[PlannedJob] = set()
        for job in graph:
            makers = graph.makers(graph.inputs(job))
            reads_own_file = not all(file.maker for file in graph.inputs(job))
            if reads_own_file or self._after_user.intersection(makers):
                self._after_user.add(job)
            elif self.statuses[job].action is Action.NOTHING and self._idle.issuperset(makers):
                self._idle.add(job)
        self._mend_dates()

    def reach(self, jobs: Iterable[PlannedJob], *, bundled: bool = False) -> None:
        """Check, and perhaps bundle, all that these jobs need. Call it before they are expanded."""
        if not (jobs := [job for job in jobs if job not in self._reached]):
            return
        graph, needed = self._graph, self._graph.behind(jobs) - self._reached
        self._reached |= needed
        needed &= self._within_reach
        computing = [job for job in graph if job in needed and self._may_compute(job)]
        gates = {gate for job in computing for gate in graph.makers(graph.gates(job))}
        gates |= {earlier for gate in gates for earlier in graph.makers(graph.gates(gate))}
        self._warn_of_outdated(computing)
        if self._snakemake.runs_jobs:
            due_gates = filter(self._may_compute, gates - self._reached)
            self._invocation.check(graph.config, [*computing, *due_gates])
            self._invocation.record(graph, self._store, self.statuses)
        elif self._snakemake.is_dry_run:
            check_users_files(graph.config, computing)
        self._reached |= gates
        if bundled and self._snakemake.schedules_jobs and not self._snakemake.is_cut_short:
            with suppress(UserError):  # a dry run without a network lacks the model's size
                for bundle in form_bundles(graph, set(computing) - self._after_user, model_size):
                    self._bundles |= dict.fromkeys(bundle, bundle)

    def is_idle(self, job: PlannedJob) -> bool:
        """Whether the job is done, as is all that comes before it."""
        return job in self._idle

    def bundle_of(self, job: PlannedJob) -> Bundle:
        """Most jobs are alone in theirs."""
        return self._bundles.get(job, [job])

    def reason_files(self, job: PlannedJob) -> list[str]:
        """One, if the job has been run before and is due."""
        status = self.statuses[job]
        is_new = status.state is State.MISSING and not status.receipt
        if status.action is Action.NOTHING or is_new or not status.reason:
            return []
        file = REASONS / status.reason.label
        if file.name not in self._written_reasons:
            self._written_reasons.add(file.name)
            REASONS.mkdir(parents=True, exist_ok=True)
            file.write_text(self._invocation.name)  # Snakemake compares small inputs by checksum
        return [str(file)]

    def waits_for(self, job: PlannedJob) -> list[str]:
        """The files that must be there first, and that the job does not read.

        A bundle's first job waits for all that the bundle needs, and the others for the first.
        """
        graph, bundle = self._graph, self.bundle_of(job)
        if job is not bundle[0]:
            return bundle[0].outputs[:1]
        if not (self._may_compute(job) or job in self._after_user):
            forced = [
                gate.path for gate in graph.gates(job) if self._makers[gate.path] in self._forced
            ]
            return forced or self._waited_before(job)
        files = [file for member in bundle for file in graph.gates(member)]
        files += [file for member in bundle[1:] for file in graph.inputs(member)]
        names = {member.name for member in bundle}
        paths = [file.path for file in files if file.maker not in names]
        return list(dict.fromkeys([*paths, *self._waited_before(job)]))

    def links_only(self, job: PlannedJob) -> bool:
        """Whether the job will find all that it is to make in a store."""
        bundle = self.bundle_of(job)
        if job is not bundle[0]:
            return True
        return job not in self._after_user and all(map(self._will_be_found, bundle))

    def write_orders(self, job: PlannedJob, *, links_only: bool) -> None:
        """Write the job's order, and those of the rest of a bundle that it leads."""
        graph, bundle = self._graph, self.bundle_of(job)
        members = bundle if job is bundle[0] else [job]
        is_local, model = self._snakemake.runs_jobs_here, job.wildcards.model
        has_gpus = bool(job.rule.with_model and Runtime.from_config(graph.config, model).gpus)
        has_gpus = has_gpus and not graph.uses_server(job)
        for member in members:
            order = Order(
                name=member.name,
                wildcards=member.wildcards,
                folder=self._folder,
                invocation=self._invocation.name,
                config=graph.config,
                settings=self.statuses[member].recipe.settings,
                reads=[*member.rule.reads, *member.rule.gates],
                inputs=graph.inputs(member),
                gates=graph.gates(member),
                waited_for=(*self.waits_for(member), *self.reason_files(member)),
                outputs=dict(zip(member.rule.outputs, member.outputs, strict=True)),
                logs={log: fill(log.path, member.wildcards) for log in member.rule.logs},
                forced_in=self._forced_in(member),
                loads_model=member.rule.loads_model,
                links_only=links_only,
                claims_gpus=member is job and is_local and has_gpus and not links_only,
                followers=[self._invocation.order_file(m) for m in members[1:] if member is job],
            )
            save(self._invocation.order_file(member), order)

    def _mend_dates(self) -> None:
        folder, moment = self._folder, time.time() - COARSEST_CLOCK_SECONDS
        idle = []
        for job in self._graph:
            outputs = [folder / path for path in (*job.outputs, f"benchmarks/{job.name}.tsv")]
            if self.is_idle(job):
                waited_for = filter(self._makers.__contains__, self._waited_before(job))
                inputs = [*(file.path for file in self._graph.inputs(job)), *waited_for]
                idle.append((outputs, [folder / path for path in inputs]))
            elif self._snakemake.runs_jobs and self.statuses[job].action is not Action.NOTHING:
                date_before(outputs, moment)
        # A bundle's first job has waited for jobs that come later, so one pass may not be enough.
        for _ in self._graph.rules:
            if not sum(date_after(outputs, inputs) for outputs, inputs in idle):
                break

    def _waited_before(self, job: PlannedJob) -> list[str]:
        """Without our profile, Snakemake repeats a job whose list of files is not what it was."""
        receipt = self.statuses[job].receipt
        if not receipt or self.statuses[job].action is not Action.NOTHING:
            return []

        def sets_off_nothing(path: str) -> bool:
            if not (maker := self._makers.get(path)):
                return Path(path).is_file()  # a reason
            made = self.statuses[maker].receipt
            # One that was made since may have waited for this job in its turn.
            is_earlier = made and (maker.stage.is_gate or made.invocation <= receipt.invocation)
            are_idle = self.is_idle(job) and self.is_idle(maker)
            return bool(is_earlier and are_idle and (self._folder / path).exists())

        return list(filter(sets_off_nothing, receipt.waited_for))

    def _forced_in(self, job: PlannedJob) -> str | None:
        return self._invocation.name if job in self._forced else None

    def _may_compute(self, job: PlannedJob) -> bool:
        return self.statuses[job].action.may_compute

    def _will_be_found(self, job: PlannedJob) -> bool:
        """Inputs that are computed again may come out as before, which shows once they are made."""
        if not self._may_compute(job) or job in self._is_found:
            return self._is_found.get(job, True)
        inputs = self._graph.inputs(job)
        contents: dict[str, str] = {}
        for maker in self._graph.makers(inputs):
            receipt = read_receipt(receipt_path(self._folder, maker.name))
            if not (
                receipt and (self.is_idle(maker) or receipt.invocation == self._invocation.name)
            ):
                return False
            contents |= {output.path: output.contents for output in receipt.outputs}
        fingerprint = self.statuses[job].recipe.fingerprint(inputs, contents, job.outputs)
        self._is_found[job] = self._store.find(fingerprint, self._forced_in(job)) is not None
        return self._is_found[job]

    def _warn_of_outdated(self, computing: Iterable[PlannedJob]) -> None:
        """A line for each stage and model whose finished outputs may not serve this config."""
        reasons = defaultdict(list)
        for job in computing:
            status = self.statuses[job]
            if job.rule.loads_model and status.reason and status.state is not State.MISSING:
                verb = "is" if status.action is Action.COMPUTE else "may be"
                reasons[job.stage.name, job.wildcards.model, verb].append(status.reason.text)
        for (rule, model, verb), found in reasons.items():
            line = f"{rule} of {model} {verb} out of date in {len(found)} of its jobs: {found[0]}"
            print(f"tokengeo: {line}.", file=sys.stderr)
