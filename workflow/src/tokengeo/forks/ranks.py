"""Which swaps have a geometry: the holonomy is defined for the two likeliest tokens alone."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.forks.outputs import RANK, RUNNER_UP, ForkOutputs
from tokengeo.store.arrays import Arrays


def is_runner_up(outputs: ForkOutputs, swaps: pd.DataFrame | Arrays) -> NDArray[np.bool_]:
    """For each swap. `top_pair_agrees` cannot tell, since it also holds for a tied third token."""
    if not outputs.ranked:
        return np.ones(len(swaps["step"]), bool)
    return np.asarray(swaps[RANK.name] == RUNNER_UP)
