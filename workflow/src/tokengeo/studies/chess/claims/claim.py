"""What a chess claim declares beyond any other claim."""

from dataclasses import dataclass

from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.verdicts.claim import Claim, Finding, Unit

GAMES = Unit("games", needed=20)
PAIRS_DO_NOT_RECUR = "too few games have a point whose token pair recurs"


@dataclass(frozen=True, kw_only=True)
class ChessClaim(Claim[ChessEvidence]):
    """Says which parts of the evidence its test uses, and so how often it is judged.

    To use couplings is to use points, and to use points is to use q.
    """

    uses_q: bool = False  # it is judged under both charge modes
    uses_points: bool = False  # it has too little data if there are none
    uses_couplings: bool = False  # it is judged with both kinds of probe, if they read the board
    uses_edits: bool = False  # along the probes, so it too needs them to read the board
    vouches_for_probes: bool = False  # they read the board if this claim passes its tests
    vouches_for_moves: bool = False  # the model is flagged unless this claim passes its tests

    def __post_init__(self) -> None:
        if self.uses_couplings:
            object.__setattr__(self, "uses_points", True)
        if self.uses_points:
            object.__setattr__(self, "uses_q", True)
        if not self.samples:  # most claims count the games of the swap search
            kept = (SAMPLES.at_points(GAMES),) if self.uses_points else ()
            object.__setattr__(self, "samples", (SAMPLES.searched(GAMES), *kept))

    def can_be_tested(self, evidence: ChessEvidence) -> bool:
        """Whether the evidence has the parts that the test uses."""
        return not self.uses_points or evidence.has_points

    def find(self, evidence: ChessEvidence) -> Finding:
        if self.why_meaningless or self.can_be_tested(evidence):
            return super().find(evidence)
        why = "too few swaps change the move, or no probe was trained"
        return Finding.unmeasured({GAMES: 0}, why)
