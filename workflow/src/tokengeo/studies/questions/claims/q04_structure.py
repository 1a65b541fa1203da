"""Q4: the variance of q in two components, against that of other rotations, as in C4."""

from tokengeo.forks.claims.concentration import ROTATIONS, TOKEN_PAIRS, concentration
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import SAMPLES
from tokengeo.verdicts.claim import Claim, Finding


def _test(evidence: QuestionEvidence) -> Finding:
    if not evidence.has_points:
        pairs = evidence.forks.sample["pair"].nunique()
        return Finding.unmeasured({TOKEN_PAIRS: pairs}, "too few swaps flip the answer")
    return concentration(evidence.points)


CLAIM = Claim(
    id="Q4",
    wording="The holonomy's directions are more concentrated than those of other rotations",
    denial="The holonomy's directions are no more concentrated than a random rotation's",
    measure="the share of q's variance in two principal components",
    bar=(
        "The share must be greater than under a random rotation per point, and than under each "
        "control."
    ),
    controls=ROTATIONS,
    source_value=0.539,
    source_says="53.9% on chess",
    test=_test,
    samples=SAMPLES.swapped(TOKEN_PAIRS),
    figures=("ablations",),
)
