"""The values of a rule's `input:`, `output:`, `log:`, `benchmark:` and `params:`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from snakemake.io import directory, report

from tokengeo.errors import UserError, exit_on_user_error
from tokengeo.pipeline.rule import Input
from tokengeo.report.gallery import Png
from tokengeo.rules.pipeline import WAITS_FOR, InputFunction, JobParameter, Pipeline
from tokengeo.store.outputs import Output, is_folder

Outputs = Output | Sequence[Output]


def every_shard(output: Output) -> Input:
    """An input that each shard of a rule reads whole."""
    return Input((output,), every_shard=True)


class Directives:
    """Each takes the name of a stage, and also tells the pipeline what that stage's rule says."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._rules, self._run = pipeline, pipeline.rules, pipeline.run_folder

    def reads(self, name: str, waits_for: Outputs = (), **inputs: Outputs | Input) -> Any:
        """`waits_for` names the gates that a job must pass if it computes."""
        rule = self._rules[name]
        rule.gates = _listed(waits_for)
        for key, each in inputs.items():
            rule.inputs[key] = each if isinstance(each, Input) else Input(_listed(each))
        return {key: InputFunction(self._pipeline, rule, key) for key in (*inputs, WAITS_FOR)}

    def writes(self, name: str, **outputs: Outputs) -> dict[str, Any]:
        """Pictures also go in Snakemake's own report."""
        self._rules[name].outputs = _listed(*outputs.values())
        return {
            key: self._output(each) if isinstance(each, Output) else list(map(self._output, each))
            for key, each in outputs.items()
        }

    def log_of(self, name: str, *records: Output) -> list[str]:
        """The `records` of how a job went are stored with its result."""
        self._rules[name].logs = records
        paths = [f"logs/{self._rules[name].job_pattern}.log", *(each.path for each in records)]
        return [f"{self._run}/{path}" for path in paths]

    def benchmark_of(self, name: str) -> str:
        """Where Snakemake writes what a job took."""
        return f"{self._run}/benchmarks/{self._rules[name].job_pattern}.tsv"

    def job_of(self, name: str) -> JobParameter:
        """The command that runs a job with its settings and its files."""
        return JobParameter(self._pipeline, self._rules[name])

    def target(self, *outputs: Outputs, needs: Sequence[str] = ()) -> Callable[[Any], list[str]]:
        """The input of a named target, which `needs` a model in one of these studies."""
        pipeline = self._pipeline

        @exit_on_user_error()
        def paths(wildcards: Any) -> list[str]:
            if needs and not any(map(pipeline.config.studying, needs)):
                raise UserError(f"no model has {' or '.join(needs)} among its `studies`.")
            files = pipeline.graph.files(Input(_listed(*outputs)))
            if schedule := pipeline.schedule():
                jobs = pipeline.graph.makers(files)
                schedule.reach(jobs, bundled=True)
                if jobs and all(map(schedule.is_idle, pipeline.graph.behind(jobs))):
                    pipeline.say_how_it_stands()  # Snakemake calls no handler if it has no job
            return [f"{self._run}/{file.path}" for file in files]

        return paths

    def _output(self, output: Output) -> Any:
        path = f"{self._run}/{output.path}"
        if isinstance(output, Png):
            placement = {"category": output.category, "subcategory": output.subcategory}
            labels = {"Figure": output.title}
            return report(path, caption=output.caption_file(), labels=labels, **placement)
        return directory(path) if is_folder(Path(path)) else path


def _listed(*groups: Outputs) -> tuple[Output, ...]:
    return tuple(o for group in groups for o in ([group] if isinstance(group, Output) else group))
