"""C11: whether blurriness and |q| tell, on held-out games, which swaps change the move."""

from tokengeo.forks.claims.predictors import predicts_significance
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts.claim import Finding


def _test(evidence: ChessEvidence) -> Finding:
    swaps = evidence.forks.comparable_swaps(evidence.charge_mode)
    return predicts_significance(swaps, GAMES, evidence.forks.seed)


CLAIM = ChessClaim(
    id="C11",
    wording="The geometry predicts which swaps matter",
    denial="The geometry does not predict which swaps matter",
    measure="held-out AUROC",
    bar=(
        "The AUROC must be above 0.5, and the geometry must add more than 0.01 to each plainer "
        "predictor."
    ),
    test=_test,
    figures=("fork_predictors",),
    uses_q=True,
)
