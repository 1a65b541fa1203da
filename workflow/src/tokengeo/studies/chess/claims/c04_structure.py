"""C4: the variance of q in two components, against that of other rotations."""

from tokengeo.forks.claims.concentration import TOKEN_PAIRS, concentration
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.verdicts.claim import Finding


def _test(evidence: ChessEvidence) -> Finding:
    return concentration(evidence.points)


CLAIM = ChessClaim(
    id="C4",
    wording="q has more structure than other rotations give",
    denial="q has no more structure than a random rotation gives",
    measure="share of variance in two components",
    bar=(
        "Two components must hold more of q's variance than under every other rotation that is "
        "tested."
    ),
    source_value=0.539,
    source_says="53.9%; 34.8% for a random rotation",
    test=_test,
    samples=SAMPLES.swapped(TOKEN_PAIRS),
    figures=("q_pca", "ablations"),
    uses_points=True,
)
