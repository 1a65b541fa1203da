"""All that is asked of Snakemake's `workflow` object.

Its manual gives a Snakefile no way to learn these things, so `pyproject.toml` pins its version:

- Whether jobs will run. Only then is the run locked, checked and given a manifest. `onstart` cannot
  do that, since a module's is ignored, and that of an including workflow replaces ours.
- Which jobs the user forces. Those must compute, while any other that Snakemake repeats only links.
- Where jobs run, since only local ones share out this machine's cores and GPUs.
- Which inputs `use rule ... with` has replaced, since they are part of a fingerprint.
- Whether a killed call has left its lock, which Snakemake would say only after we had waited.
- Which config files were read, and the profile's partitions.

The last three methods change a setting, each for a fault of Snakemake's that no flag avoids.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's: jobs, in so many seconds
_FRAGILE = re.compile(r"""['"`$\\\n]""")


class Internals:
    """Snakemake settles its flags after the Snakefile is read, so ask from an input function."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def is_main_process(self) -> bool:
        """False on a compute node, where Snakemake reads the Snakefile again to run one job."""
        return bool(self._workflow.is_main_process)

    def config_files(self) -> list[Path]:
        """Those of the command line and of `configfile:`."""
        return [Path(file) for file in self._workflow.configfiles]

    def has_own_config(self, config: Mapping[str, Any]) -> bool:
        """Whether `config` is whole, and not a few keys to lay over the default."""
        is_given = self._workflow.configfiles or config is not self._workflow.config
        return bool(self._workflow.overwrite_configfiles or (is_given and "models" in config))

    @property
    def is_dry_run(self) -> bool:
        """Whether `--dry-run` is given."""
        return bool(self._workflow.output_settings.dryrun or self._workflow.dryrun)

    @property
    def schedules_jobs(self) -> bool:
        """True in a dry run too, but not for `--summary`, `--rulegraph` and the like."""
        return self._workflow.executor_plugin is not None

    @property
    def runs_jobs(self) -> bool:
        """Whether jobs will really run."""
        return self.schedules_jobs and not (self.is_dry_run or self._workflow.touch)

    @property
    def runs_jobs_here(self) -> bool:
        """Whether jobs run on this machine. In a dry run, whether they would."""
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

    def default_resource(self, name: str) -> Any:
        """What `default-resources` gives for `name`, as a rule's resource can return it."""
        resource = (self._workflow.resource_settings.default_resources or {}).get(name)
        return getattr(resource, "raw", resource)

    def forced(self) -> Collection[str] | None:
        """The rules and files that the user forces; None for all of them."""
        flags = self._workflow.dag_settings
        named = [*flags.forcerun, *(flags.targets if flags.forcetargets else ())]
        return None if flags.forceall else _as_in_rules(named)

    def until(self) -> Collection[str]:
        """The rules and files of `--until`."""
        return _as_in_rules(self._workflow.dag_settings.until)

    @property
    def is_cut_short(self) -> bool:
        """Whether `--until` or `--omit-from` will drop jobs that the targets need."""
        return bool(self.until() or self._workflow.dag_settings.omit_from)

    def rules(self) -> Iterator[tuple[str, Any, Mapping[str, Any]]]:
        """Each rule's name, its parameter `job` and its named inputs, in the order written."""
        for rule in self._workflow.rules:
            yield rule.name, rule.params.get("job"), dict(rule.input.items())

    def input_paths(self, rule: str, wildcards: Mapping[str, str]) -> dict[str, list[str]]:
        """The files of one job's named inputs."""
        files = self._workflow.get_rule(rule).expand_input(wildcards)[0]
        listed = {name: [v] if isinstance(v, str) else v for name, v in files.items()}
        return {name: list(map(str, paths)) for name, paths in listed.items()}

    def has_lock_in(self, run: Path) -> bool:
        """Whether Snakemake's own lock is on any output in this folder."""
        locks = self._workflow.persistence._read_locks()
        outputs = (Path(path) for kind, path in locks if kind == "output")
        is_heeded = self._workflow.execution_settings.lock
        return is_heeded and any(path.is_relative_to(run) for path in outputs)

    def adapt_slurm(self, run: Path) -> None:
        """Put our adapter in the place of the SLURM plugin's executor, if that runs the jobs."""
        if self.runs_jobs and self._workflow.executor_plugin.name == "slurm":
            from tokengeo.rules.slurm_adapter import SlurmAdapter

            SlurmAdapter.runs.add(run)
            self._workflow.executor_plugin.executor = SlurmAdapter

    def lift_default_rate_limit(self) -> None:
        """Let the scheduler sleep until a job ends. A limit of the user's own stays.

        Under a limit, each finished job adds a timer that reconsiders all waiting jobs every
        second. A hundred of them take a fifth of a core.
        """
        settings = self._workflow.scheduling_settings
        limit = settings and settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
            settings.max_jobs_per_timespan = None

    def keep_config_from_nodes(self, keys: Collection[str]) -> None:
        """Leave these keys of `--config` out of a job's command line, if they hold a quote or `$`.

        The shells on the way would break it, and a node has our config from the login node.
        """
        settings = self._workflow.config_settings
        settings.config_args = [
            argument
            for argument in settings.config_args or ()
            if argument.partition("=")[0] not in keys or not _FRAGILE.search(argument)
        ]


def _as_in_rules(names: Collection[str]) -> set[str]:
    return {os.path.relpath(name) for name in names}
