"""The jobs that the rules make of a config, and which of them reads what."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

from tokengeo.config.schema import CoreConfig
from tokengeo.errors import UserError
from tokengeo.pipeline.job import InputFile
from tokengeo.pipeline.rule import Input, Rule
from tokengeo.pipeline.stage import AnyStage, Wildcards
from tokengeo.store.outputs import Output


def fill(pattern: str, wildcards: Wildcards) -> str:
    """A path or a job's name, with the wildcards put in."""
    return pattern.format(model=wildcards.model, shard=f"{wildcards.shard:04d}")


@dataclass(frozen=True, eq=False)
class PlannedJob:
    """One job of a rule."""

    rule: Rule
    wildcards: Wildcards

    @property
    def stage(self) -> AnyStage:
        """What it runs."""
        return self.rule.stage

    @cached_property
    def name(self) -> str:
        """As in `steer/qwen/0003`."""
        return fill(self.rule.job_pattern, self.wildcards)

    @cached_property
    def outputs(self) -> list[str]:
        """Their paths within the run's folder."""
        return [fill(output.path, self.wildcards) for output in self.rule.outputs]


class Graph:
    """Iterating yields each job after those that it reads or waits for."""

    def __init__(self, rules: Iterable[Rule], config: CoreConfig) -> None:
        self.config = config
        self._maker = {output.path: rule for rule in rules for output in rule.outputs}
        earlier = {
            rule: [self._maker[output.path] for output in (*rule.reads, *rule.gates)]
            for rule in dict.fromkeys(self._maker.values())
        }
        self.rules = list(TopologicalSorter(earlier).static_order())
        self._jobs: dict[str, PlannedJob] = {}
        self._inputs: dict[PlannedJob, list[InputFile]] = {}
        # By rule, model and shard, where None stands for any.
        self._index: dict[tuple[Rule, str | None, int | None], list[PlannedJob]] = defaultdict(list)
        for rule in self.rules:
            for wildcards in rule.stage.jobs(config):
                job = PlannedJob(rule, wildcards)
                self._jobs[job.name] = job
                for model in (wildcards.model, None):
                    for shard in (wildcards.shard, None):
                        self._index[rule, model, shard].append(job)

    def __iter__(self) -> Iterator[PlannedJob]:
        return iter(self._jobs.values())

    def __getitem__(self, name: str) -> PlannedJob:
        return self._jobs[name]

    def __contains__(self, name: str) -> bool:
        return name in self._jobs

    def inputs(self, job: PlannedJob) -> list[InputFile]:
        """The files that the job reads."""
        if job not in self._inputs:
            named = job.rule.inputs.values()
            self._inputs[job] = [file for each in named for file in self.files(each, job)]
        return self._inputs[job]

    def gates(self, job: PlannedJob) -> list[InputFile]:
        """The checks that must be passed before the job computes."""
        gates = job.rule.gates
        if self.uses_server(job):
            gates = tuple(g for g in gates if not self._maker[g.path].stage.prepares_loading)
        return self.files(Input(gates), job)

    def uses_server(self, job: PlannedJob) -> bool:
        """Such a job needs no GPU and no weights."""
        return job.rule.uses_server(self.config, job.wildcards.model)

    def files(self, wanted: Input, reader: PlannedJob | None = None) -> list[InputFile]:
        """Every file of an input, or those of the `reader`'s own model and shard."""
        if wanted.study and not self.config.studying(wanted.study):
            return []
        files, own = [], reader.rule.job_pattern if reader else ""
        for output in wanted.outputs:
            model = shard = None
            if reader and "{model}" in output.path and "{model}" in own:
                model = reader.wildcards.model
            if reader and "{shard}" in output.path and "{shard}" in own and not wanted.every_shard:
                shard = reader.wildcards.shard
            maker = self._maker[wanted.only_beside.get(output, output).path]
            for job in self._index.get((maker, model, shard), []):
                name = fill(self._maker[output.path].job_pattern, job.wildcards)
                path = fill(output.path, job.wildcards)
                files.append(InputFile(output, path, job.wildcards.model, name))
        return files

    def makers(self, files: Iterable[InputFile]) -> list[PlannedJob]:
        """The jobs that make these files, apart from the user's own."""
        return [self._jobs[name] for name in dict.fromkeys(file.maker for file in files) if name]

    def behind(self, jobs: Iterable[PlannedJob]) -> set[PlannedJob]:
        """These jobs, and all that they read."""
        needed, waiting = set(), list(jobs)
        while waiting:
            if (job := waiting.pop()) not in needed:
                needed.add(job)
                waiting += self.makers(self.inputs(job))
        return needed

    def behind_outputs(self, outputs: Iterable[Output]) -> set[PlannedJob]:
        """The jobs that make these outputs, and all that they read."""
        return self.behind(self.makers(self.files(Input(tuple(outputs)))))

    def replace_inputs(self, job: PlannedJob, paths: Mapping[str, Sequence[str]]) -> None:
        """Have the job read the user's own files in place of some named inputs."""
        self._inputs[job] = []
        for name, named in job.rule.inputs.items():
            files = self.files(named, job)
            if name in paths:
                if len(named.outputs) > 1 or len(paths[name]) != len(files):
                    raise UserError(
                        f"The input {name} of {job.name} has {len(files)} files. An input of one "
                        "kind can be replaced, by as many files in the same order."
                    )
                pairs = zip(files, paths[name], strict=True)
                files = [InputFile(file.declared, path, file.model) for file, path in pairs]
            self._inputs[job] += files
