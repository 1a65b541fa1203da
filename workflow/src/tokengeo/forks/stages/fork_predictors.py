"""How well the geometry, and cheaper predictors, find the forks of held-out problems."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokengeo.config.schema import CoreConfig
from tokengeo.config.user_code import UserFunction
from tokengeo.forks.claims.outputs import predictors_of
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards, per_model


@dataclass(frozen=True)
class Params:
    """The seed of the folds, and the user's own predictor."""

    seed: int
    predictor: UserFunction | None

    @classmethod
    def of(cls, config: CoreConfig, reference: str | None) -> "Params":
        """`reference` is the config's `FILE.py:FUNCTION`, if any."""
        function = None if reference is None else UserFunction.named(reference)
        return cls(config.seed_of("controls"), function)

    def check(self) -> None:
        """The user's function must load."""
        if self.predictor:
            self.predictor.load()


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.claims.candidates import TEXTS, before_branching, candidates
    from tokengeo.forks.claims.predictor_table import predictor_rows
    from tokengeo.forks.claims.swaps import SwapEvidence
    from tokengeo.forks.claims.user_predictor import user_scores

    evidence = SwapEvidence(job=job, study=study)
    swaps = candidates(evidence)
    of_user = {}
    # It is called even if there are too few forks to measure it, so that a pilot finds its faults.
    if (function := params.predictor) and len(swaps):
        greedy = evidence.table(study.outputs.greedy, TEXTS)
        scores = user_scores(function, before_branching(swaps, greedy))
        of_user[f"{function.file}:{function.name}"] = scores
    rows = predictor_rows(swaps, evidence.shards, of_user, params.seed)
    job.write(predictors_of(study.outputs), rows)


def stage(
    study: ForkStudy[Config], predictor: Callable[[Config], str | None]
) -> Stage[Config, Params]:
    """This stage for one study. `predictor` gives the config's `FILE.py:FUNCTION`, if any."""

    def params(config: Config, job: Wildcards) -> Params:
        return Params.of(config, predictor(config))

    return Stage(
        name=f"{study.rule_prefix}fork_predictors",
        jobs=per_model(study.name),
        params=params,
        run=partial(run, study),
        check=lambda config, job: params(config, job).check(),
    )
