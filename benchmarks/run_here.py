"""The real Snakemake, in this process, with a function in place of each job's shell.

A job's own process would import torch anew, and could not be given a stand-in for its stage.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, closing, contextmanager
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


@contextmanager
def jobs_here(carry_out: Callable[[Path], None]) -> Iterator[None]:
    """For one call of Snakemake, on one core. `carry_out` gets each job's order."""
    errors, run_wrapper = [], local.run_wrapper

    def run_job(rule, inputs, outputs, params, *rest):
        if "job" not in params.keys():  # noqa: SIM118
            return run_wrapper(rule, inputs, outputs, params, *rest)
        try:
            carry_out(Path(shlex.split(params.job)[-1]))
        except BaseException as error:
            errors.append(error)
            raise RuntimeError from error
        Path(rest[BENCHMARK]).touch()

    try:
        with (
            mock.patch.dict(
                STAGES, {name: replace(STAGES[name], run=_pass) for name in SLOW_GATES}
            ),
            mock.patch.dict(pipeline.PIPELINES, clear=True),
            mock.patch.object(launch, "OFFLINE", {}),
            mock.patch.object(local, "run_wrapper", run_job),
            closing(invocation.ENDING),
        ):
            yield
    except Exception:
        if not errors:
            raise
    if errors:
        raise errors[0]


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

    `flags` are those of `DAGSettings`, such as `forcerun`.
    """
    start = pipeline.Pipeline.__init__

    def start_in_folder(self, *arguments):
        start(self, *arguments)
        self.run_folder = str(folder)

    with ExitStack() as stack:
        if Path.cwd() == PROJECT:  # Snakemake keeps its own files where it works
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(chdir(folder.parent))
        for patch in (
            mock.patch.dict(STAGES, {rule.stage.name: rule.stage for rule in graph.rules}),
            mock.patch.object(pipeline, "_checked_config", return_value=graph.config),
            mock.patch.object(pipeline.Pipeline, "__init__", start_in_folder),
            mock.patch.object(invocation.Invocation, "check"),
            jobs_here(carry_out),
        ):
            stack.enter_context(patch)
        quiet = settings.OutputSettings(quiet={settings.Quietness.ALL})
        api = stack.enter_context(SnakemakeApi(quiet))
        triggers = {settings.RerunTrigger.MTIME}
        workflow = api.workflow(settings.ResourceSettings(cores=1), snakefile=snakefile)
        dag = settings.DAGSettings(set(targets), rerun_triggers=triggers, **flags)
        workflow.dag(dag).execute_workflow(
            scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
            scheduler_settings=greedy.SchedulerSettings(),
        )
