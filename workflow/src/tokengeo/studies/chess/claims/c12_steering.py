"""C12: how often adding q changes the move, against random vectors of its length."""

from tokengeo.forks.claims.steering import RANDOM_DIRECTIONS, steering_changes_answers
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.verdicts.claim import Finding


def _test(evidence: ChessEvidence) -> Finding:
    if not evidence.forks.was_steered:
        return Finding.not_applicable("steering is switched off (claims.steering_shards is 0)")
    return steering_changes_answers(evidence.forks.steering, evidence.charge_mode, GAMES)


CLAIM = ChessClaim(
    id="C12",
    wording="Steering along the holonomy changes the move",
    denial="Steering along the holonomy leaves the move as it was",
    measure="the share of answers changed",
    bar=(
        "Adding q to the hidden state must change more answers than adding nothing, and than each "
        "control."
    ),
    controls=tuple(RANDOM_DIRECTIONS.values()),
    test=_test,
    samples=SAMPLES.in_shards(GAMES, "claims.steering_shards"),
    uses_q=True,
)
