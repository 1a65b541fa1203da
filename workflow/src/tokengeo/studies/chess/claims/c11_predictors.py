"""C11: whether blurriness and |q| tell, on held-out games, which swaps change the move."""

from tokengeo.forks.claims.predictors import BASELINES, predicts_significance
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts.claim import Finding


def _test(evidence: ChessEvidence) -> Finding:
    swaps = evidence.forks.comparable_swaps(evidence.charge_mode)
    return predicts_significance(swaps, GAMES, evidence.forks.seed)


CLAIM = ChessClaim(
    id="C11",
    wording="The holonomy's geometry predicts which swaps change the move",
    denial="The holonomy's geometry does not predict which swaps change the move",
    measure="the held-out AUROC of blurriness and q's length",
    bar="The AUROC must be above 0.5, and the geometry must add more than 0.01 to each control's.",
    controls=tuple(BASELINES),
    test=_test,
    figures=("fork_predictors",),
    uses_q=True,
)
