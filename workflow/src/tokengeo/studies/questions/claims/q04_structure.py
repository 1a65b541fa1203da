"""Q4: the variance of q in two components, against that of other rotations, as in C4."""

from tokengeo.forks.claims.concentration import TOKEN_PAIRS, concentration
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
    wording="q has more structure than other rotations give",
    denial="q has no more structure than a random rotation gives",
    measure="share of variance in two components",
    bar=(
        "Two components must hold more of q's variance than under every other rotation that is "
        "tested."
    ),
    source_value=0.539,
    source_says="53.9% on chess",
    test=_test,
    samples=SAMPLES.swapped(TOKEN_PAIRS),
    figures=("ablations",),
)
