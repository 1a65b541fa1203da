"""What every claim about changed answers takes for granted."""

import pandas as pd

from tokengeo.forks.comparison import noise_checks


def noise_premise(answers: pd.DataFrame) -> str:
    """Why the swaps that change the answer cannot be told from rounding; empty if they can."""
    noise_floor = noise_checks(answers)["noise_changed"].mean()
    changed = answers["significant"].astype(float).mean()
    if 0 < noise_floor >= changed - noise_floor:
        return (
            "rounding changes as many answers as the swaps do. The answer changes at "
            f"{noise_floor:.1%} of the steps checked with no swap, against {changed:.1%} with one"
        )
    return ""
