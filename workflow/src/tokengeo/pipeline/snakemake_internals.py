"""The few things that the rules need from Snakemake and that it has no public interface for."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError

DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's: jobs, in so many seconds


class Internals:
    """One Snakefile's view of the `workflow` object. Make it while the Snakefile is read."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._modifier = workflow.modifier
        self._is_module = not workflow.modifier.is_main_snakefile()

    @property
    def is_main_process(self) -> bool:
        """False on a compute node, where Snakemake reads the Snakefile again to run one job."""
        return bool(self._workflow.is_main_process)

    @property
    def runs_jobs_here(self) -> bool:
        """Whether jobs run on this machine. In a dry run, whether they would.

        Ask once the Snakefile is read: until then Snakemake has chosen no executor.
        """
        workflow = self._workflow
        # A dry run takes the executor's place. All that is left of a remote one is this setting.
        stands_in_for_remote = workflow.dryrun and workflow.execution_settings.use_threads
        return bool(self.is_main_process and workflow.local_exec and not stands_in_for_remote)

    @property
    def local_cores(self) -> int | None:
        """The cores that all jobs share, if they run on this machine."""
        return self._workflow.resource_settings.cores if self.runs_jobs_here else None

    @property
    def uses_conda(self) -> bool:
        """Whether jobs run under `--sdm conda`."""
        methods = self._workflow.deployment_settings.deployment_method
        return any(method.name == "CONDA" for method in methods)

    def actual_path(self, path: Path) -> Path:
        """Where a rule's path really is, given a module's `prefix`."""
        return Path(self._modifier.path_modifier.modify(str(path), "output"))

    def actual_name(self, rule: str) -> str:
        """What a rule is called, given a module's `use rule * as`."""
        return str(self._modifier.modify_rulename(rule))

    def rule(self, name: str) -> Any:
        """The rule, or None if an importer has left it out."""
        actual = self.actual_name(name)
        return self._workflow.get_rule(actual) if self._workflow.is_rule(actual) else None

    def resource_overrides(self, rule: str) -> dict[str, Any]:
        """What `set-resources` gives the rule."""
        overrides = self._workflow.resource_settings.overwrite_resources
        return dict(overrides.get(self.actual_name(rule), {}).items())

    def is_forced(self, rule: str, files: Iterable[str]) -> bool:
        """Whether the user has asked for this rule, or one of these files, to be made again."""
        dag = self._workflow.dag
        return self.rule(rule) in dag.forcerules or not dag.forcefiles.isdisjoint(files)

    @property
    def is_cut_short(self) -> bool:
        """Whether `--until` or `--omit-from` will drop jobs that the targets need."""
        dag = self._workflow.dag
        return bool(dag.untilrules or dag.untilfiles or dag.omitrules or dag.omitfiles)

    def force(self, file: str) -> None:
        """Have the job that makes this file run."""
        self._workflow.dag.forcefiles.add(file)

    def scheduled_files(self) -> set[str]:
        """The outputs of the jobs that are about to run."""
        return {str(file) for job in self._workflow.dag.needrun_jobs() for file in job.output}

    def lift_default_rate_limit(self) -> None:
        """Let the scheduler sleep until a job ends. A limit of the user's own stays.

        Under a limit, each finished job adds a timer that reconsiders all waiting jobs every
        second. A hundred of them take a fifth of a core.
        """
        scheduler = self._workflow.scheduler
        limit = scheduler.job_rate_limiter
        if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
            scheduler.job_rate_limiter = None

    def ensure_onstart(self, handler: Callable[[], None]) -> None:
        """Call once every Snakefile is read. Snakemake ignores a module's own `onstart`."""
        execution = self._workflow.execution_settings
        if execution and execution.no_hooks and not self._workflow.dryrun:
            raise UserError(
                "--no-hooks would skip the step that saves finished outputs before jobs replace "
                "them. Run without it."
            )
        if self._is_module:
            importers_handler = self._workflow._onstart

            def both(log: Any) -> None:
                handler()
                importers_handler(log)

            self._workflow._onstart = both
