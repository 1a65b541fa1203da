"""Read the samples' answers, estimate each curve, and confirm its forks."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from tokengeo.forks.comparison import Grader
from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyTask
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.progress import track
from tokengeo.store.outputs import Table
from tokengeo.store.tables import arrow_table, read_rows, write_table


@dataclass(frozen=True)
class Params:
    """How answers are read, and what a step is."""

    task: AnyTask
    use_forced: bool
    by_sentence: bool

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        by_sentence = study.branches(config).steps == "sentences"
        return cls(study.task(config), study.search(config).uses_forced_answers, by_sentence)


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.curves.rows import curve_rows
    from tokengeo.forks.curves.sampled import SampledBase

    search, outputs, key = study.outputs, CurveOutputs(study.outputs), study.outputs.problem
    problems = params.task.problems(job.table(study.problems))
    # Only the first shards of the search may have been sampled.
    inputs = search.greedy, outputs.steps, outputs.samples
    shards = list(zip(*map(job.paths, inputs), strict=False))

    parts: dict[Table, list[pa.Table]] = defaultdict(list)
    for paths in track(shards, "shards estimated"):
        bases, steps, samples = map(read_rows, paths)
        for base in bases:
            grader = Grader(params.task, problems[base[key]], params.use_forced)
            own_steps = [step for step in steps if step[key] == base[key]]
            sampled = SampledBase(grader, search, base, own_steps, params.by_sentence)
            for sample in samples:
                if sample[key] == base[key]:
                    sampled.add(sample)
            for declared, rows in curve_rows(sampled, outputs).items():
                parts[declared].append(arrow_table(declared, rows))
    for declared, tables in parts.items():
        write_table(job.outputs[declared], declared, pa.concat_tables(tables))
    forked = [table.num_rows > 0 for table in parts[outputs.forks]]
    print(f"Sampling confirms a fork in {sum(forked)} of {len(forked)} completions.")


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}estimate_curves",
        jobs=study.sampled_models,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        also_runs=(study.task_module,),
    )
