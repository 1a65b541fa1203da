"""The verdicts on the spelling claims."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.studies.spelling import claims
from tokengeo.studies.spelling.claims.outputs import VERDICTS
from tokengeo.studies.spelling.config import STUDY, SpellingConfig


@dataclass(frozen=True)
class Params:
    """The seed of the resamples and shuffles."""

    seed: int

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(config.seed_of("controls"))


def run(job: Job, params: Params) -> None:
    from tokengeo.studies.spelling.claims.evidence import SpellingEvidence
    from tokengeo.verdicts.claim import Claim, claims_in
    from tokengeo.verdicts.verdict import judge, write_verdicts

    evidence = SpellingEvidence(job, params.seed)
    verdicts = judge({claim: claim.find(evidence) for claim in claims_in(claims, Claim)})
    write_verdicts(job.outputs[VERDICTS], verdicts.values())


STAGE = Stage(
    name="judge_spelling",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=(f"{claims.__name__}.*",),
)
