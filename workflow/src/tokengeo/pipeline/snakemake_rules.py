"""The parts of a Snakemake rule, each derived from a stage's declaration."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient, report

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import CoreConfig, Size
from tokengeo.paths import PACKAGE, PROJECT
from tokengeo.pipeline import resources
from tokengeo.pipeline.bundles import SizeOf, may_join
from tokengeo.pipeline.gpus import visible_gpus
from tokengeo.pipeline.graph import Graph, Link, PlannedJob
from tokengeo.pipeline.preflight import LAUNCHER
from tokengeo.pipeline.schedule import START, Adopt, CurrentFiles, Schedule
from tokengeo.pipeline.snakemake_internals import Internals
from tokengeo.pipeline.stage import AnyStage, OnCpu, OnLoginNode, Picture, Target, WithModel
from tokengeo.store.files import read_record
from tokengeo.store.outputs import last_written

# Holds a link to the package and nothing else, for jobs whose Python lacks tokengeo.
IMPORT_FOLDER = Path(".snakemake/tokengeo-import")
FromWildcards = Callable[..., Any]


class Rules:
    """The rules of one config. `workflow/rules/` turns them into Snakemake's syntax."""

    def __init__(
        self,
        workflow: Any,
        config: CoreConfig,
        stages: Sequence[AnyStage],
        adopt: Adopt,
        size_of: SizeOf,
        closing: Callable[[CurrentFiles], Sequence[str]],
    ) -> None:
        self._snakemake, self._config = Internals(workflow), config
        self._stages, self._closing = stages, closing
        self.folder = Path("results", config.run)  # as rules name it
        self.start = str(self.folder / START)
        self._actual_folder = self._snakemake.actual_path(self.folder)
        self._graph = Graph(stages, config)
        self._schedule = Schedule(self._graph, self._actual_folder, self._snakemake, adopt, size_of)
        self.conda = str(PROJECT / "envs/conda.yaml")
        os.environ["TOKENGEO_ENVS"] = str(PROJECT / "envs")  # read by envs/conda.yaml

    def before_jobs(self) -> None:
        """Check the run, and save the outputs that its jobs will replace."""
        self._schedule.before_jobs()

    def after_jobs(self) -> None:
        """Say how the run stands."""
        print("", *self._closing(self._schedule.current_files()), sep="\n", file=sys.stderr)

    def target(self, target: Target, closes: bool = False) -> FromWildcards:
        """The input function of a named target. With `closes`, an idle run has an ending too."""

        def files(wildcards: Any) -> list[str]:
            self._schedule.settle()
            if target.needs_study and not self._config.studying(target.needs_study):
                sys.exit(f"tokengeo: no model has {target.needs_study} among its `studies`.")
            if target.idle_without and not self._config.studying(target.idle_without):
                print(
                    f"tokengeo: {target.name} has nothing to do, since no model has "
                    f"{target.idle_without} among its `studies`.",
                    file=sys.stderr,
                )
            if closes and self._schedule.is_done(target.outputs):
                self.after_jobs()  # Snakemake calls no handler if it has nothing to do
            self._schedule.bundle_behind(target.outputs)
            return self._files(self._graph.links(target.outputs))

        return files

    def inputs(self, stage: AnyStage) -> FromWildcards:
        """The input function of a stage's rule."""

        def files(wildcards: Any) -> list[str]:
            self._schedule.settle()
            job = self._job(stage, wildcards)
            inputs = [ancient(file) for file in self._needed_files(job)]
            return [*inputs, self.start] if self._schedule.is_due(job) else inputs

        return files

    def outputs(self, stage: AnyStage) -> list[str]:
        """The outputs of a stage's rule. Pictures also go in Snakemake's own report."""
        files = []
        for output in stage.outputs:
            file = str(last_written(self.folder / output.path))
            if isinstance(output, Picture):
                placement = {"category": output.category, "subcategory": output.subcategory}
                file = report(file, caption=output.caption_file(), **placement)
            files.append(file)
        return files

    def threads(self, stage: AnyStage) -> int | FromWildcards:
        """The cores of a stage's jobs."""
        place = stage.place
        can_share_work = isinstance(place, WithModel) or (
            isinstance(place, OnCpu) and place.multithreaded
        )
        return self._shared_threads if can_share_work else 1

    def _shared_threads(self, wildcards: Any) -> int:
        limits = self._config.resources
        if cores := self._snakemake.local_cores:
            return max(1, min(limits.threads, cores // limits.side_by_side))
        return limits.threads

    def is_local(self, stage: AnyStage) -> bool:
        """Whether a stage runs where Snakemake does."""
        return isinstance(stage.place, OnLoginNode)

    def resources(self, stage: AnyStage) -> dict[str, FromWildcards]:
        """What a stage's jobs ask of a scheduler."""
        place, config = stage.place, self._config
        if isinstance(place, OnLoginNode):
            return {}
        if isinstance(place, WithModel):
            return self._model_resources(stage, place)
        return {
            "mem_mb": lambda wildcards, attempt: resources.cpu_megabytes(place, attempt),
            "runtime": lambda wildcards, attempt: (
                f"{resources.cpu_minutes(place, config, attempt)}m"
            ),
        }

    def command(self, stage: AnyStage, action: str = "run") -> FromWildcards:
        """The command line of a stage's jobs.

        Snakemake reruns a job whose parameters change, but not those that depend on `threads`.
        """

        def line(wildcards: Any, threads: int) -> str:
            words = [LAUNCHER, action, str(self._actual_folder)]
            words += [self._job(stage, wildcards).name, "--threads", str(threads)]
            if self._snakemake.is_main_process:
                words.append("--share-gpus")
            return f"{self._python()} -u -m {shlex.join(words)}"

        return line

    def local_actions(self, stage: AnyStage) -> list[str]:
        """The local rules that may stand in for a stage's own: `collect`, `reuse` or both."""
        actions = []
        if self._config.resources.job_hours and may_join(stage) and self._snakemake.is_main_process:
            actions.append("collect")
        if any(self._schedule.is_reused(job) for job in self._graph if job.stage is stage):
            actions.append("reuse")
        return actions

    def local_inputs(self, stage: AnyStage, action: str) -> FromWildcards:
        """Like `inputs`, but where the action does not apply it names a file that no rule makes.

        Snakemake then turns to the next rule in `ruleorder`, and in the end to the stage's own.
        """
        own_inputs = self.inputs(stage)

        def files(wildcards: Any) -> list[str]:
            self._schedule.settle()
            job = self._job(stage, wildcards)
            is_follower = self._schedule.bundle_of(job)[0] is not job
            if is_follower if action == "collect" else self._schedule.is_reused(job):
                return list(own_inputs(wildcards))
            return [str(self.folder / f"nothing to {action}")]

        return files

    def describe(self, name: str, about: str) -> None:
        """Give a rule its text in `--list-rules`, since one made in a loop has no docstring."""
        if rule := self._snakemake.rule(name):
            rule.docstring = about

    def place_with_model_jobs(self, stage: AnyStage) -> None:
        """Send a stage that `follows_others` wherever `set-resources` sends the model jobs.

        A profile that names the stage itself has the last word.
        """
        rule = self._snakemake.rule(stage.name)
        if not (rule and isinstance(stage.place, WithModel) and stage.place.follows_others):
            return
        overrides = (
            self._snakemake.resource_overrides(s.name) for s in self._stages if s.loads_model
        )
        followed: dict[str, Any] = next(filter(None, overrides), {})
        own = self._snakemake.resource_overrides(stage.name)
        for name, value in followed.items():
            if name not in own and not name.startswith(("mem", "disk", "runtime")):
                rule.resources[name] = value

    @cached_property
    def _runs_here_without_gpu(self) -> bool:
        return self._snakemake.runs_jobs_here and not visible_gpus()

    def _model_resources(self, stage: AnyStage, place: WithModel[Any]) -> dict[str, FromWildcards]:
        config = self._config

        def only_copies(wildcards: Any, attempt: int) -> bool:
            return attempt == 1 and self._schedule.turns_out_reusable(self._job(stage, wildcards))

        def needs_without_weights(wildcards: Any, attempt: int) -> OnCpu[CoreConfig] | None:
            if place.miniature:
                return resources.miniature_needs(config, wildcards.model)
            return resources.COPYING if only_copies(wildcards, attempt) else None

        def size(wildcards: Any, inputs: Any) -> Size:
            if place.size:
                return place.size(config)
            # While the record is missing, Snakemake shows the resource as to be determined.
            stated = config.models[wildcards.model].size
            return stated or resources.size_in(read_record(Path(inputs[0]))["description"])

        def gpu(wildcards: Any, attempt: int) -> int:
            runtime = Runtime.from_config(config, wildcards.model)
            falls_to_cpu = runtime.device == "auto" and self._runs_here_without_gpu
            return 0 if falls_to_cpu or only_copies(wildcards, attempt) else runtime.gpus

        def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
            if needs := needs_without_weights(wildcards, attempt):
                return resources.cpu_megabytes(needs, attempt)
            return resources.model_megabytes(
                config, wildcards.model, size(wildcards, input), attempt
            )

        def runtime(wildcards: Any, input: Any, attempt: int) -> str:
            if needs := needs_without_weights(wildcards, attempt):
                return f"{resources.cpu_minutes(needs, config, attempt)}m"
            bundle = self._schedule.bundle_of(self._job(stage, wildcards))
            places = [job.stage.place for job in bundle if isinstance(job.stage.place, WithModel)]
            found = size(wildcards, input)
            return f"{resources.model_minutes(places, config, wildcards.model, found, attempt)}m"

        return {
            "gpu": gpu,
            "nodes": lambda wildcards: 1,  # or SLURM may spread the GPUs over several
            "tasks_per_gpu": lambda wildcards: 0,  # one task, however many GPUs
            "mem_mb": mem_mb,
            "runtime": runtime,
        }

    def _needed_files(self, job: PlannedJob) -> list[str]:
        """A bundle's first job needs all that the bundle does, and the others need the first."""
        bundle = self._schedule.bundle_of(job)
        if job is bundle[0]:
            links = [link for member in bundle for link in self._graph.inputs(member)]
            links = [link for link in links if link.producer not in bundle]
        else:
            links = [*self._graph.inputs(job), Link(bundle[0].stage.outputs[0], bundle[0])]
        waited_for = (path for member in bundle for path in self._schedule.waits_for(member))
        files = [*self._files(links), *(str(self.folder / path) for path in waited_for)]
        return list(dict.fromkeys(files))

    def _job(self, stage: AnyStage, wildcards: Any) -> PlannedJob:
        name = stage.job_pattern.format(**dict(wildcards.items()))
        if name not in self._graph:
            sys.exit(f"tokengeo: this config has no job {name}.")
        return self._graph[name]

    def _files(self, links: Iterable[Link]) -> list[str]:
        return [str(last_written(self.folder / link.path)) for link in links]

    def _python(self) -> str:
        if not self._snakemake.uses_conda:
            return shlex.quote(sys.executable)
        # An installed package's parent is the host's site-packages, which would shadow conda's.
        link = IMPORT_FOLDER / PACKAGE.name
        if link.resolve() != PACKAGE:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)
        return f"PYTHONPATH={shlex.quote(str(IMPORT_FOLDER.absolute()))} python"
