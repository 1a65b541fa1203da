"""Time every chess stage that needs no model, at multiples of the paper's size.

./run python benchmarks/scale.py 1 10
./run python benchmarks/scale.py 1 10 --until train_probes
"""

import argparse
import resource
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from run_here import run_here
from synthetic import STAND_INS

from tokengeo.config.loading import parse_config, read_yaml
from tokengeo.launch import carry_out
from tokengeo.paths import PROJECT
from tokengeo.pipeline.graph import Graph
from tokengeo.pipeline.order import load
from tokengeo.report.report_page import PAGE
from tokengeo.rules.written import written_rules
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.outputs import COVERAGE, FORKS, POOL_ROWS
from tokengeo.studies.registry import STAGES, Config

MODEL = "synthetic"
SCALED_KEYS = [
    ("games", "count"),
    ("probe_set", "games_per_label"),
    ("probe_set", "shards"),
    ("branching", "positions"),
]


@dataclass(frozen=True)
class Cost:
    """What one job took."""

    cpu_seconds: float
    peak_gigabytes: float


def scaled_config(factor: float, nodes: int) -> Config:
    """The paper's, with one model whose layer is swept. Only its tokenizer is ever used."""
    raw = read_yaml(PROJECT / "config/paper.yaml", Config)
    paper = parse_config(raw, Config).model_dump()
    for section, key in SCALED_KEYS:
        raw[section][key] = max(1, round(factor * paper[section][key]))
    raw["models"] = {MODEL: {"source": "tiny:llama", "studies": ["chess"]}}
    return parse_config({**raw, "stockfish": {"nodes": nodes}}, Config)


def synthetic_graph(config: Config) -> Graph:
    """The workflow, with a stand-in for each stage that loads a model."""
    rules = [
        replace(rule, stage=replace(rule.stage, run=STAND_INS.get(name, rule.stage.run)))
        for rule in written_rules()
        for name in [rule.stage.name]
    ]
    return Graph(rules, config)


def run_job(order: Path, threads: int) -> Cost:
    with redirect_stdout(sys.stderr):
        carry_out(order, threads)
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return Cost(
        cpu_seconds=sum(usage.ru_utime + usage.ru_stime for usage in usages),
        peak_gigabytes=max(usage.ru_maxrss for usage in usages) * 1024 / 1e9,
    )


def measure(
    factor: float, config: Config, folder: Path, threads: int, until: Collection[str] = ()
) -> None:
    """Run each job in a process of its own, as a rule does, and print what each stage cost."""
    graph, costs = synthetic_graph(config), defaultdict(list)

    def in_a_process(order: Path) -> None:
        with ProcessPoolExecutor(1) as pool:
            cost = pool.submit(run_job, order, threads).result()
        costs[load(order).name.partition("/")[0]].append(cost)

    last = (job for job in graph if job.stage.name in (until or ["report_page"]))
    run_here(graph, folder, [str(folder / job.outputs[0]) for job in last], in_a_process)
    for stage, of_jobs in costs.items():
        if stage not in STAND_INS and not STAGES[stage].is_gate:
            seconds = sum(cost.cpu_seconds for cost in of_jobs)
            gigabytes = max(cost.peak_gigabytes for cost in of_jobs)
            print(f"| {stage} | {factor:g}x | {seconds:.0f} CPU s | {gigabytes:.2f} GB |")


def describe(folder: Path) -> str:
    """The size that the run reached."""
    trained = read_table(folder / COVERAGE.path).groupby("negatives")["trained"].sum().to_dict()
    points = read_table(folder / FORKS.holonomy.path.format(model=MODEL))["used"].sum()
    rows = len(read_table(folder / POOL_ROWS.path))
    return f"{points} points, {rows} pool rows, trained labels {trained}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factors", type=float, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--nodes", type=int, default=1000, help="Stockfish's nodes per position")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--keep", type=Path, help="a folder for the reports")
    extent.add_argument(
        "--until",
        nargs="+",
        default=(),
        choices=list(STAGES),
        metavar="STAGE",
        help="run only these stages and what they read",
    )
    arguments = parser.parse_args()
    for factor in arguments.factors:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "results/scale")
            folder.mkdir(parents=True)
            config = scaled_config(factor, arguments.nodes)
            measure(factor, config, folder, arguments.threads, arguments.until)
            if arguments.until:
                continue
            with ProcessPoolExecutor(1) as pool:  # a child starts with its parent's peak memory
                print(f"{factor:g}x: {pool.submit(describe, folder).result()}", flush=True)
            if arguments.keep:
                shutil.copy(folder / PAGE.path, arguments.keep / f"report-{factor:g}x.html")
