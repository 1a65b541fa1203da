"""Couplings: the absolute cosine between q and a probe's weight vector."""

import numpy as np
from jaxtyping import Float


def couplings(
    q: Float[np.ndarray, "point n"], weights: Float[np.ndarray, "probe n"]
) -> Float[np.ndarray, "point probe"]:
    """NaN where either vector is zero or NaN, as it has no direction."""
    cosines: np.ndarray = np.abs(_unit(q) @ _unit(weights).T)
    return cosines


def _unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        unit: np.ndarray = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit.astype(np.float32)
