"""The least that takes a model through the swap search: two questions, in two shards."""

import json
import sys

from in_process import MODEL_RULES, graph_for, run

from tokengeo.config.loading import merged, parse_config
from tokengeo.studies.registry import Config

SMALL = {
    "run": "tiny",
    "models": {"m": {"source": "tiny:llama", "studies": ["questions"], "device": "cpu"}},
    "questions": {
        "file": "generated:arithmetic",
        "count": 2,
        "per_shard": 1,
        "answer": r"(\w)\w*",
        "max_new_tokens": 6,
        "cue_tokens": 2,
        "min_p2": 0,
        "max_steps": 4,
        "sampling": {"budget": 0},
    },
    "resources": {"job_hours": None, "threads": 1},
}
SEARCH = "questions_shard_completions"


def small_graph(changes=None):
    return graph_for(parse_config(merged(SMALL, changes or {}), Config))


def run_small(workspace, *rules, changes=None, **options):
    """With its jobs in this process. Returns those that were computed."""
    with workspace.entered():
        graph = small_graph(changes)
        return run(graph, workspace.results.with_name(graph.config.run), *rules, **options)


def small_command(workspace, *arguments, changes=None, file="small.json"):
    (workspace.folder / file).write_text(json.dumps(merged(SMALL, changes or {})))
    return [sys.executable, "-m", "snakemake", *arguments, "--configfile", file]


def model_jobs(jobs):
    return {job for job in jobs if job.partition("/")[0] in MODEL_RULES}
