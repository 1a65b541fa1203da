"""The real Snakemake, in this process, with a function in place of each job's shell.

A job's own process would import torch anew, and could not be given a stand-in for its stage.
"""

import shlex
from collections.abc import Callable, Iterable
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from unittest import mock

from snakemake.api import SnakemakeApi
from snakemake.executors import local
from snakemake.scheduling import greedy
from snakemake.settings import types as settings

from tokengeo import launch
from tokengeo.paths import PROJECT
from tokengeo.pipeline.graph import Graph
from tokengeo.rules import invocation, pipeline
from tokengeo.store.files import write_record
from tokengeo.studies.registry import STAGES

SLOW_GATES = ("build_vllm", "check_hardware")
BENCHMARK = 4  # the place of that path among the further arguments of `run_wrapper`


def _pass(job, params) -> None:
    write_record(*job.outputs.values(), {"pinned": False})


def run_here(
    graph: Graph,
    folder: Path,
    targets: Iterable[str],
    carry_out: Callable[[Path], None],
    *,
    snakefile: Path = PROJECT / "workflow/Snakefile",
    **flags,
) -> None:
    """Make the `targets` with the graph's config and stages, with no check before the first job.

    `carry_out` gets each job's order. `flags` are those of `DAGSettings`, such as `forcerun`.
    """
    errors, run_wrapper, start = [], local.run_wrapper, pipeline.Pipeline.__init__
    stages = {rule.stage.name: rule.stage for rule in graph.rules}
    stages |= {name: replace(stages[name], run=_pass) for name in SLOW_GATES}

    def start_in_folder(self, *arguments):
        start(self, *arguments)
        self.run_folder = str(folder)

    def run_job(rule, inputs, outputs, params, *rest):
        if "job" not in params.keys():  # noqa: SIM118
            return run_wrapper(rule, inputs, outputs, params, *rest)
        try:
            carry_out(Path(shlex.split(params.job)[-1]))
        except BaseException as error:
            errors.append(error)
            raise RuntimeError from error
        Path(rest[BENCHMARK]).touch()

    with ExitStack() as stack:
        if Path.cwd() == PROJECT:  # Snakemake keeps its own files where it works
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(chdir(folder.parent))
        for patch in (
            mock.patch.dict(STAGES, stages),
            mock.patch.dict(pipeline.PIPELINES, clear=True),
            mock.patch.object(pipeline, "_checked_config", return_value=graph.config),
            mock.patch.object(pipeline.Pipeline, "__init__", start_in_folder),
            mock.patch.object(invocation.Invocation, "check"),
            mock.patch.object(launch, "OFFLINE", {}),
            mock.patch.object(local, "run_wrapper", run_job),
        ):
            stack.enter_context(patch)
        stack.callback(invocation.ENDING.close)
        quiet = settings.OutputSettings(quiet={settings.Quietness.ALL})
        api = stack.enter_context(SnakemakeApi(quiet))
        triggers = {settings.RerunTrigger.MTIME}
        try:
            workflow = api.workflow(settings.ResourceSettings(cores=1), snakefile=snakefile)
            dag = settings.DAGSettings(set(targets), rerun_triggers=triggers, **flags)
            workflow.dag(dag).execute_workflow(
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=greedy.SchedulerSettings(),
            )
        except Exception:
            if not errors:
                raise
    if errors:
        raise errors[0]
