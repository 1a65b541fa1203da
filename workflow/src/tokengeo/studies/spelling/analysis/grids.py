"""The letter that the prompt or the probes give each token at each k of a pushback."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.studies.spelling.edits import PUSHBACKS, Editor, Vectors
from tokengeo.studies.spelling.switches import Indices, first_switches
from tokengeo.studies.spelling.tokens import letter_indices

METHODS = ("prompt", "probe")
FINE_K = np.arange(101) / 10
SHOWN_K = (1, 2, 5)


@dataclass(frozen=True)
class Grid:
    """One method's predictions under one kind of pushback."""

    tokens: pd.DataFrame
    predicted: Indices  # [token, k], as letter indices
    ks: NDArray[np.float64]

    @property
    def wrong(self) -> NDArray[np.bool_]:
        """[token, k]: whether the prediction is not the token's first letter."""
        first_letters = letter_indices(self.tokens["first_letter"])
        wrong: NDArray[np.bool_] = self.predicted != first_letters[:, None]
        return wrong

    def first_switches(self) -> pd.DataFrame:
        """When and how each token that starts right goes wrong."""
        return first_switches(self.tokens, self.predicted, self.ks)


def fine_grid(
    roman: pd.DataFrame, vectors: Vectors, editor: Editor, folded_weights: Vectors
) -> dict[str, Indices]:
    """Per kind of pushback, the cosine rule's letter as [token, `FINE_K`].

    An edit is linear in k, and a vector's length does not change which cosine is greatest.
    """
    units = folded_weights / np.linalg.norm(folded_weights, axis=1, keepdims=True)
    start = vectors @ units.T
    tokens = list(zip(vectors, roman["token"], roman["first_letter"], strict=True))
    grids = {}
    for edit in PUSHBACKS:
        steps = (
            editor.apply(vector, token, edit, 1, own) - vector for vector, token, own in tokens
        )
        slope = np.array([units @ step for step in steps])
        letters = [(start + np.float32(k) * slope).argmax(axis=1) for k in FINE_K]
        grids[edit] = np.column_stack(letters)
    return grids
