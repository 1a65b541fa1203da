"""Q11: whether blurriness and |q| tell which swaps change a held-out answer, as in C11."""

from tokengeo.forks.claims.predictors import predicts_significance
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, SAMPLES
from tokengeo.verdicts.claim import Claim, Finding


def _test(evidence: QuestionEvidence) -> Finding:
    swaps = evidence.forks.comparable_swaps(evidence.charge_mode)
    return predicts_significance(swaps, QUESTIONS, evidence.forks.seed)


CLAIM = Claim(
    id="Q11",
    wording="The geometry predicts which swaps matter",
    denial="The geometry does not predict which swaps matter",
    measure="held-out AUROC",
    bar=(
        "The AUROC must be above 0.5, and the geometry must add more than 0.01 to each plainer "
        "predictor."
    ),
    test=_test,
    samples=(SAMPLES.searched(QUESTIONS),),
    figures=("fork_predictors",),
)
