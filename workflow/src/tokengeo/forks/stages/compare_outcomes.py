"""Read the sampled answers, confirm forks by them, and assess the greedy screen."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Any

import pandas as pd

from tokengeo.forks.comparison import Grader
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.sampling.distance import Distance, total_variation
from tokengeo.forks.sampling.draws import Shares
from tokengeo.forks.sampling.outcomes import Outcomes, count_outcomes
from tokengeo.forks.sampling.outputs import SIDES, SamplingOutputs
from tokengeo.forks.sampling.screen import assess
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyTask
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.progress import track
from tokengeo.randomness import Stream, generator
from tokengeo.store.files import write_record
from tokengeo.store.tables import read_table

Row = dict[Any, Any]
TOKEN_OF_SIDE = dict(zip(SIDES, ("token1", "token2"), strict=True))
_DISTANCES, _SCREEN = 0, 1  # the parts of the stream


@dataclass(frozen=True)
class Params:
    """How answers are read, and the chances with which swaps were sampled."""

    task: AnyTask
    use_forced: bool
    seed: int
    shares: Shares

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        return cls(
            task=study.task(config),
            use_forced=study.search(config).uses_forced_answers,
            seed=config.seed_of("controls"),
            shares=Shares.of(study.sampling(config)),
        )


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    forks, outputs, keys = study.outputs, SamplingOutputs(study.outputs), study.outputs.swap_keys
    problems = params.task.problems(job.table(study.problems))
    flags = job.table(forks.answers, [*keys, "significant"])
    # Only the first shards of the search may have been sampled.
    inputs = forks.greedy, forks.swaps, outputs.plan, outputs.samples
    shards = list(zip(*map(job.paths, inputs), strict=False))

    outcome_rows: list[Row] = []
    distance_rows: list[Row] = []
    screened, greedy_tokens = [], 0
    for greedy, swaps_path, plan, samples_path in track(shards, "shards compared"):
        greedy_tokens += sum(map(len, read_table(greedy, ["tokens"])["tokens"]))
        swaps = _counting_tokens(read_table(swaps_path, [*keys, "token1", "token2", "tokens"]))
        swaps = swaps.merge(flags).merge(read_table(plan).assign(sampled=True), how="left")
        swaps = swaps.assign(sampled=swaps["sampled"].notna(), confirmed=False)
        samples = _counting_tokens(read_table(samples_path))
        for number, own in swaps[swaps["sampled"]].groupby(forks.problem):
            grader = Grader(params.task, problems[own[forks.problem].iloc[0]], params.use_forced)
            own_samples = samples[samples[forks.problem] == number]
            counted = _outcomes(grader, own, own_samples, forks)
            for index, swap, found in zip(own.index, own.to_dict("records"), counted, strict=True):
                which = {name: swap[name] for name in keys}
                rng = generator(params.seed, Stream.OUTCOME_RESAMPLES, _DISTANCES, *which.values())
                distance = total_variation(found.greedy, found.branch, rng)
                swaps.loc[index, "confirmed"] = distance.confirmed
                outcome_rows += [which | row for row in _outcome_rows(found, forks.answer)]
                distance_rows.append(which | _distance_row(swap["significant"], found, distance))
        screened.append(_with_sampled_tokens(swaps, samples, forks.problem))

    every_swap = pd.concat(screened, ignore_index=True)
    screen = assess(
        every_swap.rename(columns={forks.problem: "problem", "significant": "flagged"}),
        params.shares,
        greedy_tokens=greedy_tokens,
        branch_tokens=int(every_swap["generated"].sum()),
        rng=generator(params.seed, Stream.OUTCOME_RESAMPLES, _SCREEN),
    )
    job.write(outputs.outcomes, outcome_rows)
    job.write(outputs.distances, distance_rows)
    write_record(job.outputs[outputs.screen], asdict(screen))
    print(f"{every_swap['confirmed'].sum()} of {len(distance_rows)} sampled swaps are confirmed.")


def _counting_tokens(completions: pd.DataFrame) -> pd.DataFrame:
    """In place of `tokens`, how many were `generated`: from the step on, as the search counts."""
    lengths = completions["tokens"].map(len).astype(int)
    return completions.drop(columns="tokens").assign(generated=lengths - completions["step"])


def _outcomes(
    grader: Grader[Any], swaps: pd.DataFrame, samples: pd.DataFrame, forks: ForkOutputs
) -> Iterator[Outcomes]:
    """Of each of one problem's sampled swaps."""
    # Continuations repeat their texts and answers, and a reader may be slow.
    read, same = cache(grader.answer), cache(partial(grader.task.same, grader.problem))
    answers = {
        start: [read(*row) for row in rows[forks.answer_columns()].itertuples(index=False)]
        for start, rows in samples.groupby(["step", "token"])
    }
    for step, greedy, branch in swaps[["step", "token1", "token2"]].itertuples(index=False):
        yield count_outcomes(answers[step, greedy], answers[step, branch], same, grader.use_forced)


def _outcome_rows(found: Outcomes, noun: str) -> list[Row]:
    return [
        {"side": side, noun: answer, "count": count}
        for side, counts in zip(SIDES, (found.greedy, found.branch), strict=True)
        for answer, count in zip(found.answers, counts, strict=True)
        if count
    ]


def _distance_row(significant: bool | None, found: Outcomes, distance: Distance) -> Row:
    return {
        "significant": significant,
        "basis": found.basis,
        "distance": distance.value,
        "distance_low": distance.low,
        "distance_high": distance.high,
        "chance_distance": distance.by_chance,
        "p_value": distance.p_value,
        "confirmed": distance.confirmed,
    }


def _with_sampled_tokens(swaps: pd.DataFrame, samples: pd.DataFrame, key: str) -> pd.DataFrame:
    totals = samples.groupby([key, "step", "token"])["generated"].sum().astype(float).reset_index()
    for side, token in TOKEN_OF_SIDE.items():
        of_side = totals.rename(columns={"token": token, "generated": f"{side}_tokens"})
        swaps = swaps.merge(of_side, how="left", on=[key, "step", token])
    return swaps


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}compare_outcomes",
        jobs=study.sampled_models,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        also_runs=(study.task_module,),
    )
