"""Q12: how often adding q changes the answer, against random vectors of its length, as in C12."""

from tokengeo.forks.claims.steering import steering_changes_answers
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, SAMPLES
from tokengeo.verdicts.claim import Claim, Finding


def _test(evidence: QuestionEvidence) -> Finding:
    if not evidence.forks.was_steered:
        return Finding.not_applicable("steering is switched off (questions.steering_shards is 0)")
    return steering_changes_answers(evidence.forks.steering, evidence.charge_mode, QUESTIONS)


CLAIM = Claim(
    id="Q12",
    wording="Adding q changes the answer",
    denial="Adding q leaves the answer as it was",
    measure="share of answers changed",
    bar=(
        "Adding q must change more answers than adding nothing, and more than random vectors of "
        "equal length."
    ),
    test=_test,
    samples=SAMPLES.in_shards(QUESTIONS, "questions.steering_shards"),
)
