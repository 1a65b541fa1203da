"""Read the answers, and decide which swaps are significant."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tokengeo.forks.comparison import CUT_OFF, Answer, Grader
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyTask
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards, per_model
from tokengeo.progress import track
from tokengeo.store.files import write_record
from tokengeo.store.tables import read_table

Row = dict[Any, Any]


@dataclass(frozen=True)
class Params:
    """How answers are read."""

    task: AnyTask
    use_forced: bool

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        return cls(study.task(config), study.search(config).uses_forced_answers)


@dataclass(frozen=True)
class Graded:
    """The answers of a search."""

    rows: list[Row]  # of the table of answers
    greedy: dict[int, Answer]  # by problem
    agreements: list[bool]  # whether forcing gives a completion's own answer, where it has one


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    outputs = study.outputs
    greedy = job.table(outputs.greedy, [outputs.problem, *outputs.answer_columns()])
    columns = [*outputs.swap_keys, *outputs.answer_columns(), *outputs.answer_columns("noise_")]
    swaps = (
        swap
        for shard in track(job.paths(outputs.swaps), "shards parsed")
        for swap in read_table(shard, columns).to_dict("records")
    )
    graded = grade(outputs, params, job.table(study.problems), greedy.to_dict("records"), swaps)

    job.write(outputs.answers, graded.rows)
    agreement = {"readable": len(graded.agreements), "agree": graded.agreements.count(True)}
    write_record(job.outputs[outputs.agreement], agreement)
    significant = [row for row in graded.rows if row["significant"]]
    print(f"{len(significant) or 'No'} significant swaps among {len(graded.rows)}.")


def grade(
    outputs: ForkOutputs,
    params: Params,
    problems: pd.DataFrame,
    greedy_rows: Iterable[Row],
    swap_rows: Iterable[Row],
) -> Graded:
    """Read every completion's answer, and compare each branch's with the greedy one."""
    key = outputs.problem
    graders = {
        number: Grader(params.task, problem, params.use_forced)
        for number, problem in params.task.problems(problems).items()
    }
    agreements: list[bool | None] = []

    def answer(row: Row, prefix: str = "") -> Answer:
        text, finish, forced = (row[column] for column in outputs.answer_columns(prefix))
        return graders[row[key]].answer(text, finish, forced)

    greedy_answers = {}
    for row in greedy_rows:
        greedy_answers[row[key]] = answer(row)
        agreements.append(graders[row[key]].agrees_when_forced(greedy_answers[row[key]]))

    rows = []
    for swap in swap_rows:
        grader, greedy, branch = graders[swap[key]], greedy_answers[swap[key]], answer(swap)
        noise = answer(swap, "noise_") if isinstance(swap["noise_finish"], str) else None
        outcome = _outcome(grader, greedy, branch, noise, outputs.answer)
        rows.append({name: swap[name] for name in outputs.swap_keys} | outcome)
        agreements.append(grader.agrees_when_forced(branch))
    return Graded(rows, greedy_answers, [agrees for agrees in agreements if agrees is not None])


def _outcome(
    grader: Grader[Any], greedy: Answer, branch: Answer, noise: Answer | None, noun: str
) -> Row:
    comparison = grader.compare(greedy, branch)
    return {
        "greedy_status": greedy.status,
        "branch_status": branch.status,
        "cut_off": CUT_OFF in (greedy.status, branch.status),
        "basis": comparison.basis,
        f"greedy_{noun}": comparison.first,
        f"branch_{noun}": comparison.second,
        "significant": comparison.differs,
        "noise_checked": noise is not None,
        "noise_changed": noise is not None and grader.compare(greedy, noise).differs,
    }


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}parse_answers",
        jobs=per_model(study.name),
        params=partial(Params.from_config, study),
        run=partial(run, study),
        also_runs=(study.task_module,),
    )
