"""Q12: how often adding q changes the answer, against random vectors of its length, as in C12."""

from tokengeo.forks.claims.steering import RANDOM_DIRECTIONS, steering_changes_answers
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, SAMPLES
from tokengeo.verdicts.claim import Claim, Finding


def _test(evidence: QuestionEvidence) -> Finding:
    if not evidence.forks.was_steered:
        return Finding.not_applicable("steering is switched off (questions.steering_shards is 0)")
    return steering_changes_answers(evidence.forks.steering, evidence.charge_mode, QUESTIONS)


CLAIM = Claim(
    id="Q12",
    wording="Steering along the holonomy changes the answer",
    denial="Steering along the holonomy leaves the answer as it was",
    measure="the share of answers changed",
    bar=(
        "Adding q to the hidden state must change more answers than adding nothing, and than each "
        "control."
    ),
    controls=tuple(RANDOM_DIRECTIONS.values()),
    test=_test,
    samples=SAMPLES.in_shards(QUESTIONS, "questions.steering_shards"),
)
