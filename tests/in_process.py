"""Run a config through Snakemake with its jobs in this process, where torch is imported once."""

from contextlib import contextmanager, suppress
from dataclasses import replace
from unittest import mock

from run_here import run_here

from tokengeo import launch
from tokengeo.config.loading import merged, parse_config, read_yaml
from tokengeo.migration.format_2 import receipts_of, store_of
from tokengeo.paths import PROJECT
from tokengeo.pipeline import execute
from tokengeo.pipeline.graph import Graph
from tokengeo.pipeline.order import load
from tokengeo.pipeline.preflight import run_checks
from tokengeo.pipeline.survey import Action, survey
from tokengeo.rules.written import written_rules
from tokengeo.store.outputs import is_folder
from tokengeo.studies.registry import Config

RULES = {rule.stage.name: rule for rule in written_rules()}
MODEL_RULES = {name for name, rule in RULES.items() if rule.loads_model}
SIZE = {"parameters": 1e6, "layers": 4, "width": 128, "key_width": 64}


class KilledError(Exception):
    pass


def graph_for(config, *stages):
    """The jobs of a config, with these stages in place of those of their names."""
    rules = RULES | {stage.name: replace(RULES[stage.name], stage=stage) for stage in stages}
    return Graph(rules.values(), config)


def tiny_graph(changes=None, config="tiny"):
    """The jobs of one of the project's configs, with these changes."""
    raw = merged(read_yaml(PROJECT / f"config/{config}.yaml", Config), changes or {})
    return graph_for(parse_config(raw, Config))


def needed_for(graph, *rules):
    """The jobs of these rules and all that they read."""
    needed = graph.behind(job for job in graph if job.stage.name in rules)
    return [job for job in graph if job in needed]


def check_jobs(graph, jobs):
    run_checks(graph.config, ((job.stage, job.wildcards) for job in jobs))


def statuses(graph, folder, forced=()):
    found = survey(graph, store_of(folder), receipts_of(folder), [graph[name] for name in forced])
    return {job.name: status for job, status in found.items()}


def pending(graph, folder, *rules):
    """What the rules would say of each job that is not done, by name. Gates are left out."""
    found = statuses(graph, folder)
    actions = {job.name: found[job.name].action for job in needed_for(graph, *rules)}
    return {name: action for name, action in actions.items() if action is not Action.NOTHING}


@contextmanager
def computed_jobs(on_computed=None):
    """A list of the jobs that this process computes, and does not just link, apart from gates."""
    computed, run_stage = [], execute._run

    def compute(order, stage, *arguments):
        seconds = run_stage(order, stage, *arguments)
        if not stage.is_gate:
            computed.append(order.name)
            if on_computed:
                on_computed(order, *arguments[:1])
        return seconds

    with mock.patch.object(execute, "_run", compute):
        yield computed


def run(graph, folder, *rules, targets=(), stop_at=None, on_computed=None, **flags):
    """Make the outputs of these rules, and return the jobs that were computed, apart from gates.

    The job with the name or number `stop_at` is killed as it starts, with its outputs deleted.
    """
    started = []

    def carry_out(order):
        started.append(load(order).name)
        if stop_at in (started[-1], len(started) - 1):
            raise KilledError
        launch.carry_out(order, threads=1)

    files = [str(folder / job.outputs[0]) for job in graph if job.stage.name in rules]
    with computed_jobs(on_computed) as computed, suppress(KilledError):
        run_here(graph, folder, [*files, *targets], carry_out, **flags)
    return computed


def scheduled(graph, folder, *targets):
    """The jobs that Snakemake starts for these targets. None is run: each leaves empty files."""
    started = []

    def pretend(file):
        order = load(file)
        started.append(order.name)
        for path in order.outputs.values():
            output = order.folder / path
            output.mkdir() if is_folder(output) else output.touch()

    with mock.patch("tokengeo.rules.requests.read_record", return_value={"description": SIZE}):
        run_here(graph, folder, targets, pretend)
    return started
