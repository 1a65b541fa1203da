"""C1: how far a swap moves Stockfish's score, and whether moves change with no swap."""

from tokengeo.forks.comparison import noise_checks
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.shifts import BASES
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.statistics import mean, share


def _test(evidence: ChessEvidence) -> Finding:
    answers, shifts, random_shifts = evidence.forks.answers, evidence.shifts, evidence.random_shifts
    logs, games = shifts["log_centipawns"], shifts["game"]
    estimate = mean(logs, games)
    noise = noise_checks(answers).groupby("problem")["noise_changed"].mean()
    by_basis = [
        Control(f"{basis} moves alone", mean(logs.where(shifts["basis"] == basis), games))
        for basis in BASES
    ]
    return Finding(
        estimate=estimate,
        controls=[
            Control(
                "two random legal moves",
                mean(random_shifts["log_centipawns"], random_shifts["game"]),
            ),
            *by_basis,
            Control(
                "share of swaps that change the move",
                mean(answers["significant"].astype(float), answers["problem"]),
            ),
            Control("the noise floor: that share with no swap", share(noise, noise.index)),
        ],
        details={"standard_deviation": logs.std(), "games": estimate.groups},
    )


CLAIM = ChessClaim(
    id="C1",
    wording="Swapping one token changes how good the chosen move is",
    measure="the mean natural log of the change in Stockfish's centipawn score",
    source_value=4.5,
    source_says="4.5 ± 1.5",
    test=_test,
    figures=("evaluation_shift", "shift_beside_random"),
    descriptive=True,
)
