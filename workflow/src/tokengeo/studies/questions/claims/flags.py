"""Warnings that a run's flips may not be what the claims take them for."""

import pandas as pd

from tokengeo.forks.comparison import noise_checks

MOST_NOISE = 0.25  # of the share of swaps that are flips
MOST_FORCED = 0.5  # of the flips
NOISE_UNKNOWN = (
    "No swap was also resumed from its greedy token (questions.noise_floor_share) and compared, "
    "so it is not known how many flips are numerical noise."
)
NOISE_HIGH = (
    "The answer changes at {:.1%} of the steps checked with no swap at all, against {:.1%} with "
    "one, so many flips may be numerical noise."
)
MOSTLY_FORCED = (
    "At {:.0%} of the flips a completion marked no answer and both were forced, so a changed "
    "answer may not be a changed conclusion."
)


def flags_of(answers: pd.DataFrame) -> tuple[str, ...]:
    """The warnings for every claim that rests on greedy answers."""
    flips = answers[answers["significant"]]
    if flips.empty:
        return ()
    flags = []
    checked = noise_checks(answers)
    noise_floor, flip_share = checked["noise_changed"].mean(), answers["significant"].mean()
    if checked.empty:
        flags.append(NOISE_UNKNOWN)
    elif noise_floor > MOST_NOISE * flip_share:
        flags.append(NOISE_HIGH.format(noise_floor, flip_share))
    if (forced_share := (flips["basis"] == "forced").mean()) > MOST_FORCED:
        flags.append(MOSTLY_FORCED.format(forced_share))
    return tuple(flags)
