"""Q5: whether q has the paper's two ears, and whether it takes the questions to draw them."""

from tokengeo.forks.claims.picture import LEAST_PROBLEMS, ears_beyond_token_pairs
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, SAMPLES
from tokengeo.verdicts.claim import Claim, Finding, Unit


def _test(evidence: QuestionEvidence) -> Finding:
    if not evidence.has_points:
        return Finding.unmeasured({}, "too few swaps flip the answer")
    return ears_beyond_token_pairs(evidence.picture, QUESTIONS.name)


CLAIM = Claim(
    id="Q5",
    wording="The two ears of q are more than token pairs",
    denial="q has no two ears",
    measure="the share of the plot that is lost in other questions' contexts",
    bar=(
        "There must be two ears, and the plot must lose over a tenth of its variance when each "
        "point takes the context of another question with the same two tokens."
    ),
    test=_test,
    samples=(SAMPLES.searched(Unit(QUESTIONS.name, LEAST_PROBLEMS)),),
    figures=("ears_and_lines",),
)
