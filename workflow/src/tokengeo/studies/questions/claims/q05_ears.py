"""Q5: whether q has the paper's two ears, and whether it takes the questions to draw them."""

from tokengeo.forks.claims.picture import LEAST_PROBLEMS, PAIRS_ALONE, ears_beyond_token_pairs
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, SAMPLES
from tokengeo.verdicts.claim import Claim, Finding, Unit


def _test(evidence: QuestionEvidence) -> Finding:
    if not evidence.has_points:
        return Finding.unmeasured({}, "too few swaps flip the answer")
    return ears_beyond_token_pairs(evidence.picture, QUESTIONS.name)


CLAIM = Claim(
    id="Q5",
    wording="The holonomy's two clusters depend on the question and not just on the swapped tokens",
    denial="The holonomy's directions form no two clusters",
    measure="the share of the plot of q that is lost when it is redrawn",
    bar=(
        "There must be two ears, and the plot must lose over a tenth of its variance when each "
        "point takes the hidden states of another question with the same token pair."
    ),
    controls=(PAIRS_ALONE,),
    test=_test,
    samples=(SAMPLES.searched(Unit(QUESTIONS.name, LEAST_PROBLEMS)),),
    figures=("ears_and_lines",),
)
