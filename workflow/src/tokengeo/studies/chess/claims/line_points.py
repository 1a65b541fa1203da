"""The paper analyses its line points alone. The same test on all points goes beside that."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.claim import GAMES
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts.claim import Finding

ALL_POINTS = "with_all_points"


def on_line_points(evidence: ChessEvidence, test: Callable[[Array], Finding]) -> Finding:
    """`test` takes a mask of the points."""
    on_line = evidence.on_line
    on_all = test(np.ones_like(on_line))
    if on_line.any():
        finding = test(on_line)
    else:
        games = {GAMES: len(np.unique(evidence.points.games))}
        finding = Finding.unmeasured(games, "no greedy and branch lines were found in q")
        finding = replace(finding, remark=f"on all points instead: {on_all.remark}")
    return replace(
        finding,
        details={**finding.details, "line_points": int(np.count_nonzero(on_line))},
        variants={ALL_POINTS: on_all},
    )
