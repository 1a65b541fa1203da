"""The verdicts on the spelling claims."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling import claims
from tokengeo.studies.spelling.claims.outputs import VERDICTS
from tokengeo.studies.spelling.config import STUDY, SpellingConfig

ABOUT_THE_MATRIX = {"S1", "S2", "S4", "S11"}  # the others put a vector in a token's place
NO_ONE_VECTOR = (
    "each of the model's layers has token embeddings of its own, so no one vector stands for a "
    "token in a prompt"
)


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
    family = claims_in(claims, Claim)
    if job.record(MODEL)["description"].get("has_layer_embeddings"):
        family = [c if c.id in ABOUT_THE_MATRIX else c.ruled_out(NO_ONE_VECTOR) for c in family]
    verdicts = judge({claim: claim.find(evidence) for claim in family})
    write_verdicts(job.outputs[VERDICTS], verdicts.values())


STAGE = Stage(
    name="judge_spelling",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=(f"{claims.__name__}.*",),
)
