"""Automatic rules for the paper's "ears" and "lines", which are rays from q = 0.

Finding none is a result.
"""

from collections.abc import Sequence

import numpy as np

from tokengeo.forks.claims.spread import Array, Spread
from tokengeo.geometry.ablations import unit
from tokengeo.verdicts.leads import Lead, over_draws

LONGEST_SHARE = 0.3  # of the vectors; the others are the bulk
EAR_DEGREES, EARS_APART_DEGREES, EAR_LEAST_SHARE = 15, 45, 0.18
LINE_DEGREES, LINE_LEAST_SHARE = 10, 0.15
LEAST_VECTORS = 5  # of a ray
MOST_AXES = 500
RANDOM_PLOTS = 40
Region = Sequence[float]  # low and high for each component in turn


def find_ears(spread: Spread, regions: Sequence[Region] | None = None) -> Array:
    """[point, residual]: "left", "right" or "" from the first two components."""
    ears = np.full(spread.scores.shape[:-1], "", object)
    if regions:
        found = [_inside(spread.scores, region) for region in regions]
    else:
        found, share = _two_heaviest_cones(spread.from_zero[..., :2])
        if share < EAR_LEAST_SHARE or min(ear.sum() for ear in found) < LEAST_VECTORS:
            return ears
        found.sort(key=lambda ear: spread.scores[ear, 0].mean())
    ears[found[0]], ears[found[1]] = "left", "right"
    return ears


def ears_over_chance(spread: Spread, rng: np.random.Generator) -> Lead:
    """The lighter ear's weight, against that among vectors as long in random directions."""
    vectors = spread.from_zero[..., :2]
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    by_chance = [
        _two_heaviest_cones(lengths * unit(rng.standard_normal(vectors.shape)))[1]
        for _ in range(RANDOM_PLOTS)
    ]
    return over_draws(_two_heaviest_cones(vectors)[1], by_chance)


def _two_heaviest_cones(vectors: Array) -> tuple[list[Array], float]:
    """Which vectors each holds, and the lighter one's share of the long vectors' summed length."""
    directions, lengths = unit(vectors), _length_if_long(vectors)
    first, axis = _heaviest_cone(directions, lengths, EAR_DEGREES)
    is_apart = directions @ axis < np.cos(np.radians(EARS_APART_DEGREES))
    second, _ = _heaviest_cone(directions, lengths * is_apart, EAR_DEGREES)
    return [first, second], float(lengths[second].sum() / (lengths.sum() or 1))


def find_lines(spread: Spread, ears: Array, regions: Sequence[Region] | None = None) -> Array:
    """[point, residual]: whether it lies on the greedy or the branch line, in three components."""
    if regions:
        inside = [_inside(spread.scores[:, i], region) for i, region in enumerate(regions)]
        return np.stack(inside, axis=1)
    directions, lengths = unit(spread.from_zero), _length_if_long(spread.from_zero) * (ears == "")
    lines = np.zeros(lengths.shape, bool)
    for i, own in enumerate(lengths.T):
        line, _ = _heaviest_cone(directions[:, i], own, LINE_DEGREES)
        if line.sum() < LEAST_VECTORS or own[line].sum() < LINE_LEAST_SHARE * own.sum():
            return np.zeros_like(lines)
        lines[:, i] = line
    return lines


def _inside(scores: Array, region: Region) -> Array:
    low, high = np.reshape(region, (-1, 2)).T
    leading = scores[..., : len(low)]
    found: Array = ((leading >= low) & (leading <= high)).all(axis=-1)
    return found


def _length_if_long(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1)
    return np.where(lengths > np.quantile(lengths, 1 - LONGEST_SHARE), lengths, 0)


def _heaviest_cone(directions: Array, weights: Array, degrees: float) -> tuple[Array, Array]:
    """Its members, which are among the directions that have a weight, and its axis."""
    is_candidate, least_cosine = weights > 0, np.cos(np.radians(degrees))
    candidates = directions[is_candidate]
    axes = candidates[:: max(1, len(candidates) // MOST_AXES)]
    held = weights[is_candidate] @ (candidates @ axes.T >= least_cosine)
    axis = axes[held.argmax()] if len(axes) else np.zeros(directions.shape[-1])
    return is_candidate & (directions @ axis >= least_cosine), axis
