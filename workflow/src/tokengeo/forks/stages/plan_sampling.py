"""Choose the swaps at which continuations are sampled."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from tokengeo.forks.sampling.draws import Shares
from tokengeo.forks.sampling.outputs import SamplingOutputs
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards


@dataclass(frozen=True)
class Params:
    """The chances of being sampled."""

    seed: int
    shares: Shares

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        return cls(config.seed, Shares.of(study.sampling(config)))


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    keys = study.outputs.swap_keys
    answers = job.table(study.outputs.answers, [*keys, "significant"])
    swaps = job.table(study.outputs.swaps, [*keys, "token1", "token2"])
    flags = swaps[keys].merge(answers, how="left", validate="one_to_one")
    flags = flags.fillna({"significant": False})  # what could not be compared was not flagged
    is_chosen = [
        params.shares.includes(params.seed, swap, is_flagged)
        for *swap, is_flagged in flags.itertuples(index=False)
    ]
    job.write(SamplingOutputs(study.outputs).plan, swaps.loc[is_chosen])
    print(f"{sum(is_chosen)} of {len(swaps)} swaps are to be sampled.")


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}plan_sampling",
        jobs=study.sampled_shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=1,
    )
