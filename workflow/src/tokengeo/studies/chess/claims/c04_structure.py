"""C4: the variance of q in two components, against that of other rotations."""

from tokengeo.forks.claims.concentration import ROTATIONS, TOKEN_PAIRS, concentration
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.verdicts.claim import Finding


def _test(evidence: ChessEvidence) -> Finding:
    return concentration(evidence.points)


CLAIM = ChessClaim(
    id="C4",
    wording="The holonomy's directions are more concentrated than those of other rotations",
    denial="The holonomy's directions are no more concentrated than a random rotation's",
    measure="the share of q's variance in two principal components",
    bar=(
        "The share must be greater than under a random rotation per point, and than under each "
        "control."
    ),
    controls=ROTATIONS,
    source_value=0.539,
    source_says="53.9%; 34.8% for a random rotation",
    test=_test,
    samples=SAMPLES.swapped(TOKEN_PAIRS),
    figures=("q_pca", "ablations"),
    uses_points=True,
)
