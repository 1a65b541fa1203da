"""One config under one call of Snakemake: it answers what the rules' functions are asked."""

import os
import shlex
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local

from tokengeo.config.snakemake_config import workflow_config
from tokengeo.errors import UserError, exit_on_user_error
from tokengeo.migration.configs import upgraded_config
from tokengeo.paths import PACKAGE, PROJECT
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.pipeline.rule import Rule
from tokengeo.rules.closing import closing_lines
from tokengeo.rules.invocation import LAUNCHER, WORKING_FILES, Invocation
from tokengeo.rules.schedule import REASONS, Schedule
from tokengeo.rules.snakemake_internals import Internals
from tokengeo.store.manifest import RUN_MANIFEST
from tokengeo.studies.registry import STAGES, Config

WAITS_FOR = "waits_for"
# By the Snakefile's `rules`. A module's is read again for each `use rule`, and keeps that object.
PIPELINES: dict[object, "Pipeline"] = {}


def pipeline_of(workflow: Any, config: Mapping[str, Any], rules: Any) -> "Pipeline":
    """Give it the Snakefile's own three objects."""
    if rules not in PIPELINES:
        with exit_on_user_error():
            PIPELINES[rules] = Pipeline(Internals(workflow), config, rules)
    return PIPELINES[rules]


class Pipeline:
    """The rules of one config."""

    def __init__(self, snakemake: Internals, config: Mapping[str, Any], proxies: Any) -> None:
        self.snakemake, self._proxies = snakemake, proxies
        self.invocation = Invocation(snakemake, len(PIPELINES))
        self.config = self.invocation.planned_config() or _checked_config(snakemake, config)
        self.rules = {name: Rule(stage) for name, stage in STAGES.items()}
        self.run_folder = f"results/{self.config.run}"  # before a module's prefix
        self._schedule: Schedule | None = None
        self._is_planned = not snakemake.is_main_process
        os.environ["TOKENGEO_ENVS"] = str(PROJECT / "envs")  # read by envs/conda.yaml

    def say_how_it_stands(self) -> None:
        """The outcomes so far, and where the report is."""
        if self._schedule and self.snakemake.runs_jobs:
            print("", *closing_lines(self.folder), sep="\n", file=sys.stderr)

    @cached_property
    def graph(self) -> Graph:
        """Ask once every rule is read."""
        return Graph(self.rules.values(), self.config)

    @cached_property
    def folder(self) -> Path:
        """The run's, with a module's prefix."""
        return Path(self._proxies.report_page.output.page).parent

    def job(self, rule: Rule, wildcards: Any) -> PlannedJob:
        """The job that Snakemake means."""
        name = rule.job_pattern.format(**dict(wildcards.items()))
        if name not in self.graph:
            sys.exit(f"tokengeo: this config has no job {name}.")
        return self.graph[name]

    def schedule(self) -> Schedule | None:
        """None on a compute node, and while it is being made."""
        if not self._is_planned:
            self._is_planned = True
            self.snakemake.adapt_slurm(self.folder)
            self.snakemake.lift_default_rate_limit()
            self.snakemake.keep_config_from_nodes(Config.model_fields)
            names = self._follow_written_rules()
            forced = self.snakemake.forced()
            self._schedule = Schedule(
                self.graph,
                self.folder,
                self.snakemake,
                self.invocation,
                forced=set(self.graph) if forced is None else self._named(forced, names),
                until=self._named(self.snakemake.until(), names),
            )
        return self._schedule

    def input_files(self, job: PlannedJob, key: str) -> list[str]:
        """The files of one named input."""
        with exit_on_user_error():
            if schedule := self.schedule():
                schedule.reach([job])
        if key != WAITS_FOR:
            files = self.graph.files(job.rule.inputs[key], job)
            return [f"{self.run_folder}/{file.path}" for file in files]
        if not schedule:
            return []
        # A reason is no part of the run, so `local` keeps a module's prefix from it.
        waits = [
            ancient(local(path)) if path.startswith(str(REASONS)) else f"{self.run_folder}/{path}"
            for path in schedule.waits_for(job)
        ]
        return [*waits, *map(local, schedule.reason_files(job))]

    def command(self, job: PlannedJob, resources: Any) -> str:
        """Without the number of threads, which a compute node may lower."""
        if (schedule := self.schedule()) and self.snakemake.runs_jobs:
            schedule.reach([job])
            schedule.write_orders(job, links_only=resources.get("loads_model") == 0)
        order = shlex.quote(str(self.invocation.order_file(job)))
        return f"{self._python()} -u -m {LAUNCHER} run {order}"

    def _follow_written_rules(self) -> dict[str, Rule]:
        """Give the graph the inputs that the user has replaced. Returns our rules by name."""
        ours = [
            (name, job.rule, inputs)
            for name, job, inputs in self.snakemake.rules()
            if isinstance(job, JobParameter) and job.pipeline is self
        ]
        for name, rule, inputs in ours:
            written = {key: InputFunction(self, rule, key) for key in (*rule.inputs, WAITS_FOR)}
            if lacking := [key for key in written if key not in inputs]:
                raise UserError(
                    f"The rule {name} lacks the inputs {', '.join(lacking)}. Keep those that you "
                    'do not replace, as in `input: **{**rules.NAME.input, "answers": "my/file"}`.'
                )
            if any(inputs[key] != written[key] for key in rule.inputs):
                for job in (job for job in self.graph if job.rule is rule):
                    self.graph.replace_inputs(job, self._own_files(name, job))
        return {name: rule for name, rule, _ in ours}

    def _own_files(self, name: str, job: PlannedJob) -> dict[str, list[str]]:
        wildcards = {"model": job.wildcards.model, "shard": f"{job.wildcards.shard:04d}"}
        given = self.snakemake.input_paths(name, wildcards)
        return {
            key: given[key]
            for key, named in job.rule.inputs.items()
            if given[key] != [str(self.folder / file.path) for file in self.graph.files(named, job)]
        }

    def _named(self, names: Collection[str], rules: Mapping[str, Rule]) -> set[PlannedJob]:
        """The jobs that a flag names by their rule or by an output."""
        named_rules = {rules[name] for name in names if name in rules}
        return {
            job
            for job in (self.graph if names else ())
            if job.rule in named_rules or any(str(self.folder / p) in names for p in job.outputs)
        }

    def _python(self) -> str:
        if not self.snakemake.uses_conda:
            return shlex.quote(sys.executable)
        # An installed package's parent is the host's site-packages, which would shadow conda's.
        link = WORKING_FILES / "import" / PACKAGE.name
        if link.resolve() != PACKAGE:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)
        return f"PYTHONPATH={shlex.quote(str(link.parent.absolute()))} python"


@dataclass(frozen=True)
class InputFunction:
    """An input function that can be told from one of the user's."""

    pipeline: Pipeline
    rule: Rule
    key: str

    def __call__(self, wildcards: Any) -> list[str]:
        return self.pipeline.input_files(self.pipeline.job(self.rule, wildcards), self.key)


@dataclass(frozen=True)
class JobParameter:
    """It marks a rule as ours. Snakemake never compares a parameter that takes `resources`."""

    pipeline: Pipeline
    rule: Rule

    def __call__(self, wildcards: Any, resources: Any) -> str:
        with exit_on_user_error():
            return self.pipeline.command(self.pipeline.job(self.rule, wildcards), resources)


def _checked_config(snakemake: Internals, config: Mapping[str, Any]) -> Config:
    files, over_default = snakemake.config_files(), not snakemake.has_own_config(config)
    if any(file.with_name(RUN_MANIFEST).is_file() for file in files):
        config = upgraded_config(config)
    return workflow_config(config, files, Config, over_default=over_default)
