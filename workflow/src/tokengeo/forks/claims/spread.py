"""How a population of vectors spreads over its leading principal components."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

Array = NDArray[Any]
KEPT_COMPONENTS = 30


class Spread:
    """One PCA of [point, residual, n]. Resamples are then taken within its leading components."""

    def __init__(self, population: Array) -> None:
        vectors = population.reshape(-1, population.shape[-1])
        scale = np.abs(vectors).max() or 1
        vectors = vectors / scale
        centre = vectors.mean(axis=0)
        vectors -= centre
        self._squared_lengths = np.einsum("ij,ij->i", vectors, vectors).astype(float)
        components = min(KEPT_COMPONENTS, *vectors.shape)
        pca = PCA(components, copy=False, svd_solver="randomized", random_state=0)
        self._scores = pca.fit_transform(vectors).astype(float)
        self._axes = pca.components_[:3]
        # Both [point, residual, component], for the first three: from the mean, and from zero.
        self.scores = (self._scores[:, :3] * scale).reshape(*population.shape[:-1], 3)
        self.from_zero = self.scores + self.project(centre * scale)

    def project(self, vectors: Array) -> Array:
        """As `from_zero`, for any vectors."""
        return np.asarray(vectors @ self._axes.T, float)

    def share(self, weights: Array | None = None) -> float:
        """Of the variance, in two components. `weights` has one entry per point."""
        if weights is None:
            weights = np.ones(len(self.scores))
        weights = np.repeat(weights / weights.sum(), len(self._scores) // len(weights))
        weights = weights / weights.sum()
        centre = weights @ self._scores
        centred = self._scores - centre
        covariance = (centred.T * weights) @ centred
        leading_variance = np.linalg.eigvalsh(covariance)[-2:].sum()
        total_variance = weights @ self._squared_lengths - centre @ centre
        return float(leading_variance / max(total_variance, 1e-300))
