"""Warnings that a run's forks may not be what the claims take them for."""

import pandas as pd

from tokengeo.forks.comparison import noise_checks

MOST_NOISE = 0.25  # of the share of swaps that are forks
MOST_FORCED = 0.5  # of the forks
NOISE_UNKNOWN = (
    "No swap was also resumed from its greedy token (questions.noise_floor_share) and compared, "
    "so it is not known how many forks are numerical noise."
)
NOISE_HIGH = (
    "The answer changes at {:.1%} of the steps checked with no swap at all, against {:.1%} with "
    "one, so many forks may be numerical noise."
)
MOSTLY_FORCED = (
    "At {:.0%} of the forks a completion marked no answer and both were forced, so a changed "
    "answer may not be a changed conclusion."
)


def flags_of(answers: pd.DataFrame) -> tuple[str, ...]:
    """The warnings that every claim gets, since all rest on changed answers."""
    forks = answers[answers["significant"]]
    if forks.empty:
        return ()
    flags = []
    checked = noise_checks(answers)
    noise_floor, fork_share = checked["noise_changed"].mean(), answers["significant"].mean()
    if checked.empty:
        flags.append(NOISE_UNKNOWN)
    elif noise_floor > MOST_NOISE * fork_share:
        flags.append(NOISE_HIGH.format(noise_floor, fork_share))
    if (forced_share := (forks["basis"] == "forced").mean()) > MOST_FORCED:
        flags.append(MOSTLY_FORCED.format(forced_share))
    return tuple(flags)
