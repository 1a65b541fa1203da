"""C14: whether the model's moves depend on the position enough to beat random legal ones.

A model that merely likes captures, checks or certain squares can beat random moves too.
"""

from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.shifts import BASES
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.leads import above, paired
from tokengeo.verdicts.statistics import mean, share

MARGIN = 0.05
TASTE, TASTE_MARGIN = "a fixed taste in moves", 0.02


def _test(evidence: ChessEvidence) -> Finding:
    moves = evidence.greedy_moves
    if moves.empty:
        return Finding.unmeasured({GAMES: 0}, "no greedy completion gives a legal move")
    games = moves["game"]
    estimate = share(moves["beats"], games)
    by_taste = moves["beats"] - moves["beyond_taste"]
    taste = Control(
        TASTE,
        mean(by_taste, games),
        paired(moves["beats"], by_taste, games, margin=TASTE_MARGIN),
    )
    by_basis = [
        Control(f"{basis} moves alone", share(moves["beats"].where(moves["basis"] == basis), games))
        for basis in BASES
    ]
    return Finding(
        estimate=estimate,
        pattern=above(estimate, 0.5, margin=MARGIN),
        against="a random legal move",
        controls=[taste, *by_basis],
        counts={GAMES: estimate.groups},
        details={f"{basis}_moves": (moves["basis"] == basis).sum() for basis in BASES},
    )


CLAIM = ChessClaim(
    id="C14",
    wording="The model's moves are better than random legal ones",
    denial="The model's moves are no better than random legal ones",
    measure="the share of other legal moves that Stockfish scores below the model's",
    bar="The share must be above one half, and above the control's.",
    controls=(TASTE,),
    test=_test,
    vouches_for_moves=True,
)
