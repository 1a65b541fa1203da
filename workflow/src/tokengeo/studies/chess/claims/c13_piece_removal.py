"""C13: whether the model moves another piece when the one that it chose is edited out.

An edit could change the move just by muting the tokens that write it, so their output directions
are projected out of every edit. An illegal, missing or cut-off move counts against the edit.
"""

import pandas as pd

from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.samples import SAMPLES
from tokengeo.studies.chess.removal.outputs import DIRECTIONS, NO_EDIT
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.leads import paired
from tokengeo.verdicts.statistics import share

MARGIN = 0.05
CONTROLS = {"random": "a random edit of equal length", "other_probe": "another piece's probe"}


def removal_makes_moves_legal(trials: pd.DataFrame) -> Finding:
    """`trials` is as `grade_removals` gives it. Each game counts once, with its sizes pooled."""
    rates = trials.groupby(["game", "direction"])["legal"].mean().unstack()
    rates = rates.reindex(columns=[NO_EDIT, *DIRECTIONS]).astype(float)
    games, removed = rates.index, rates["own_probe"]
    controls = [Control("no edit", share(rates[NO_EDIT], games))]
    for direction, name in CONTROLS.items():
        lead = paired(removed, rates[direction], games, margin=MARGIN)
        controls.append(Control(name, share(rates[direction], games), lead))
    by_size = trials[trials["direction"] != NO_EDIT].groupby(["direction", "size"])["legal"].mean()
    return Finding(
        estimate=share(removed, games),
        pattern=paired(removed, rates[NO_EDIT], games, margin=MARGIN),
        against="no edit",
        controls=controls,
        counts={GAMES: len(games)},
        details={
            f"{direction}_at_size_{size:g}": legal
            for direction, size, legal in by_size.reset_index().itertuples(index=False)
        },
    )


def _test(evidence: ChessEvidence) -> Finding:
    trials = evidence.removals
    if trials is None:
        return Finding.not_applicable("no piece was removed, since claims.removal_shards is 0")
    if trials.empty:
        why = "the model never gave a legal move, unforced, of a piece that can be removed"
        return Finding.unmeasured({GAMES: 0}, why)
    return removal_makes_moves_legal(trials)


CLAIM = ChessClaim(
    id="C13",
    wording="An edit along a piece's probe steers which piece moves",
    denial="An edit along a piece's probe does not steer which piece moves",
    measure="the share of moves that are legal without the piece",
    bar=(
        "With the piece that the model was about to move edited out, the share must be greater "
        "than with no edit, and than under each control."
    ),
    controls=tuple(CONTROLS.values()),
    source_says="ours, after Karvonen",
    test=_test,
    samples=SAMPLES.in_shards(GAMES, "claims.removal_shards"),
    uses_edits=True,
)
