"""The verdicts on the claims about the user's questions, and the tables of q."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from tokengeo.forks.outputs import CHARGE_MODES, RESIDUALS
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.progress import track
from tokengeo.studies.questions import claims
from tokengeo.studies.questions.claims.outputs import ABLATIONS, PICTURE, Q_COMPONENTS, VERDICTS
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS
from tokengeo.studies.questions.search import SEARCH
from tokengeo.studies.questions.task import QuestionTask

if TYPE_CHECKING:
    from tokengeo.forks.claims.points import Points

ABOUT_Q = {"Q4", "Q5", "Q11", "Q12"}


@dataclass(frozen=True)
class Params:
    """Which points are judged, and under which charge mode first."""

    seed: int
    task: QuestionTask
    use_forced: bool
    max_points: int
    charge_mode: str

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        return cls(
            seed=config.seed_of("controls"),
            task=QuestionTask.from_config(config),
            use_forced=config.questions.search.uses_forced_answers,
            max_points=config.questions.max_points,
            charge_mode=config.holonomy.charge,
        )


def run(job: Job, params: Params) -> None:
    from tokengeo.forks.claims.charge_modes import with_both_modes
    from tokengeo.forks.claims.concentration import ablation_rows
    from tokengeo.forks.claims.evidence import ForkEvidence
    from tokengeo.forks.claims.premises import noise_premise
    from tokengeo.forks.spaces import NO_Q, has_q
    from tokengeo.forks.state.evidence import CurveEvidence
    from tokengeo.studies.questions.claims.evidence import QuestionEvidence
    from tokengeo.studies.questions.claims.flags import flags_of
    from tokengeo.verdicts.claim import Claim, claims_in
    from tokengeo.verdicts.verdict import judge, write_verdicts

    forks = ForkEvidence(
        job=job,
        study=SEARCH,
        task=params.task,
        use_forced=params.use_forced,
        max_points=params.max_points,
        seed=params.seed,
    )
    curves = CurveEvidence(job, FORKS, params.seed)
    (other_mode,) = set(CHARGE_MODES) - {params.charge_mode}
    premise = noise_premise(forks.answers)
    every_claim = claims_in(claims, Claim)
    if not has_q(forks.shards[0]):
        every_claim = [each.ruled_out(NO_Q) if each.id in ABOUT_Q else each for each in every_claim]
    by_mode, ablations, pictures, components = {}, [], [], []
    for mode in (params.charge_mode, other_mode):
        evidence = QuestionEvidence(forks, curves, mode)
        family = track(every_claim, f"claims, {mode} charge")
        by_mode[mode] = judge({claim: claim.find(evidence).given(premise) for claim in family})
        if evidence.has_points:
            ablations.append(ablation_rows(evidence.points).assign(charge_mode=mode))
            picture = evidence.picture.rows().rename(columns={"problem": FORKS.problem})
            pictures.append(picture.assign(charge_mode=mode))
            components.append(_components(evidence.points).assign(charge_mode=mode))

    flags = flags_of(forks.answers)
    verdicts = [
        # A claim that needs no premise about flips needs no warning of them.
        with_both_modes(replace(verdict, flags=flags * verdict.finding.needs_premises), by_mode)
        for verdict in by_mode[params.charge_mode].values()
    ]
    job.write(ABLATIONS, pd.concat(ablations) if ablations else [])
    job.write(PICTURE, pd.concat(pictures) if pictures else [])
    job.write(Q_COMPONENTS, pd.concat(components) if components else [])
    write_verdicts(job.outputs[VERDICTS], verdicts)


def _components(points: "Points") -> pd.DataFrame:
    keys = points.table[["problem", "step"]].rename(columns={"problem": FORKS.problem})
    table = keys.merge(pd.DataFrame({"residual": RESIDUALS}), how="cross")
    table[["pc1", "pc2", "pc3"]] = points.spread.scores.reshape(-1, 3)
    return table


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="judge_questions",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=(f"{claims.__name__}.*",),
)
