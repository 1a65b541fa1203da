"""A linear probe that scores the swaps or steps of problems that it was not trained on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.probes.linear import Features, fit_probe
from tokengeo.store.arrays import Arrays
from tokengeo.verdicts.statistics import Floats

MAX_TRAINING_SWAPS = 10_000  # 0.2 GB at width 5,120
RESIDUAL = "y_greedy"  # the branch's y would need a pass of its own for each swap


def probe_scores(
    swaps: pd.DataFrame,
    shards: Sequence[Arrays],
    rng: np.random.Generator,
    array: str = RESIDUAL,
    forks_are_rare: bool = False,
) -> Floats:
    """Each swap's score, from a probe that has seen no label of its fold.

    `swaps` has `fold` and `significant`, and each swap's `shard` and `row` of `array`. If
    `forks_are_rare`, they may fill half of the training sample.
    """
    order = rng.permutation(len(swaps))
    if forks_are_rare:
        forks = order[swaps["significant"].to_numpy(bool)[order]][: MAX_TRAINING_SWAPS // 2]
        order = pd.unique(np.append(forks, order))
    sample = swaps.iloc[np.sort(order[:MAX_TRAINING_SWAPS])]
    y = gathered(sample, shards, array)
    width = y.shape[1]

    folds, is_fork = swaps["fold"].to_numpy(), sample["significant"].to_numpy(bool)
    weights = np.zeros((folds.max() + 1, width), np.float32)
    for fold in np.unique(folds):
        train = sample["fold"].to_numpy() != fold
        if is_fork[train].any() and not is_fork[train].all():
            # This penalty is a prior under which the log odds vary by about 1, at any width.
            weights[fold] = fit_probe(y[train], is_fork[train], 1 / width).weight

    return projected(swaps, shards, array, weights)


def gathered(swaps: pd.DataFrame, shards: Sequence[Arrays], array: str) -> Features:
    """The rows of an array that `swaps` names."""
    y = np.empty((len(swaps), shards[0].shape(array)[1]), np.float32)
    for places, block in _residuals(swaps, shards, array):
        y[places] = block
    return y


def projected(
    swaps: pd.DataFrame, shards: Sequence[Arrays], array: str, weights: Features
) -> Floats:
    """Each of those rows times the weights of its fold, which are [fold, ..., dim]."""
    folds, scores = swaps["fold"].to_numpy(), np.empty((len(swaps), *weights.shape[1:-1]))
    for places, block in _residuals(swaps, shards, array):
        scores[places] = np.einsum("ij,i...j->i...", block, weights[folds[places]], dtype=float)
    return scores


def _residuals(
    swaps: pd.DataFrame, shards: Sequence[Arrays], array: str
) -> Iterator[tuple[NDArray[np.intp], Features]]:
    """Places in `swaps` and their y, one stored chunk at a time."""
    shard_of, row_of = swaps["shard"].to_numpy(), swaps["row"].to_numpy()
    for number in np.unique(shard_of):
        for rows, block in shards[number].blocks(array):
            (places,) = np.nonzero(
                (shard_of == number) & (rows.start <= row_of) & (row_of < rows.stop)
            )
            yield places, block[row_of[places] - rows.start]
