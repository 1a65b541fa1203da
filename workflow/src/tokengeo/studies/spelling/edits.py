"""Edits of one token's embedding. Each returns a new vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokengeo.studies.spelling.tokens import LETTERS

Vectors = NDArray[np.float32]
PUSHBACKS = ("pushback", "random_pushback", "other_pushback")
TO_BOUNDARY = ("to_boundary", "random_to_boundary")
ADDITIONS = ("add_raw", "add_equal", "add_random")


def random_direction(seed: int, token: int, letter: str, width: int) -> Vectors:
    """A unit vector, which is the same for a token and a letter in any shard."""
    vector = np.random.default_rng([seed, token, ord(letter)]).standard_normal(width, np.float32)
    unit: Vectors = vector / np.linalg.norm(vector)
    return unit


def other_letters(seed: int, token: int, own: str, count: int) -> list[str]:
    """Letters other than `own`, which are the same for a token in any shard."""
    others = [letter for letter in LETTERS if letter != own]
    return [str(c) for c in np.random.default_rng([seed, token]).permutation(others)[:count]]


@dataclass(frozen=True)
class Editor:
    """Moves an embedding along the first-letter probes, or along a control's direction."""

    weights: Vectors  # [letter, n]: the first-letter probes
    biases: Vectors
    mean_distance: float  # of the tokens to their centroid
    seed: int
    erase: Callable[[Vectors], Vectors] | None = None

    def unit(self, letter: str) -> Vectors:
        """The direction of a letter's probe."""
        weight: Vectors = self.weights[LETTERS.index(letter)]
        return weight / np.linalg.norm(weight)

    def apply(self, vector: Vectors, token: int, edit: str, amount: float, letter: str) -> Vectors:
        """`letter` is the token's own for a pushback, and the one to install for an addition.

        A control moves the vector exactly as far as the edit that it stands beside.
        """
        if edit == "none":
            return vector.copy()
        if edit == "leace" and self.erase:
            return self.erase(vector)
        if edit in ("random_pushback", "random_to_boundary", "add_random"):
            direction = random_direction(self.seed, token, letter, len(vector))
        elif edit == "other_pushback":
            direction = self.unit(other_letters(self.seed, token, letter, 1)[0])
        elif edit == "add_raw":
            mean_length = np.linalg.norm(self.weights, axis=1).mean()
            direction = self.weights[LETTERS.index(letter)] / mean_length
        elif edit in ("pushback", "to_boundary", "add_equal"):
            direction = self.unit(letter)
        else:
            raise ValueError(f"There is no edit {edit}.")
        edited: Vectors = vector + np.float32(amount * self._step(vector, edit, letter)) * direction
        return edited

    def _step(self, vector: Vectors, edit: str, letter: str) -> float:
        """How far an amount of 1 goes."""
        if edit in PUSHBACKS:
            return -float(vector @ self.unit(letter))
        if edit in TO_BOUNDARY:  # a token that the probe rejects already stays where it is
            index = LETTERS.index(letter)
            logit = float(vector @ self.weights[index] + self.biases[index])
            return -max(logit, 0) / float(np.linalg.norm(self.weights[index]))
        return self.mean_distance
