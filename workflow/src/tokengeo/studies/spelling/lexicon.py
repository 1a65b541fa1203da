"""A model's tokens, embeddings and first-letter probes, as earlier stages stored them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import Arrays
from tokengeo.studies.spelling.edits import Editor, Vectors
from tokengeo.studies.spelling.outputs import EMBEDDINGS, LETTER_PROBES, TOKENS
from tokengeo.studies.spelling.tokens import LETTERS

# The inputs of a stage that calls `Lexicon.of`.
LEXICON = (TOKENS, EMBEDDINGS, LETTER_PROBES)
RIDGE = 1e-9  # of the mean squared coordinate, so that dependent coordinates have a solution


class Lexicon:
    """The index of `tokens` is each token's row in `vectors`, the embedding matrix."""

    def __init__(self, tokens: pd.DataFrame, embeddings: Arrays, probes: Arrays) -> None:
        self.vectors: Vectors = embeddings["embedding"]
        self.centroid: Vectors = embeddings["centroid"]
        self.weights: Vectors = probes["weight"]
        self.biases: Vectors = probes["bias"]
        self._rows = {token: row for row, token in enumerate(embeddings["token"].tolist())}
        held_out = probes["token"][probes["held_out"]]
        self.tokens = tokens.assign(held_out=tokens["token"].isin(held_out))
        self.tokens.index = pd.Index([self._rows[token] for token in tokens["token"]])

    @classmethod
    def of(cls, job: Job) -> "Lexicon":
        """From the inputs of a job."""
        return cls(job.table(TOKENS), job.arrays(EMBEDDINGS), job.arrays(LETTER_PROBES))

    @cached_property
    def folded_weights(self) -> Vectors:
        """[letter, n]: what the cosine rule compares an embedding with."""
        is_training = self.tokens["roman"] & ~self.tokens["held_out"]
        return fold_biases(self.weights, self.biases, self.vectors[self.tokens.index[is_training]])

    @cached_property
    def class_gaps(self) -> "pd.Series[float]":
        """By letter: along its probe, from the other all-Roman tokens' mean to its own tokens'."""
        roman = self.tokens[self.tokens["roman"]]
        along = (self.vectors @ self.weights.T)[roman.index] / np.linalg.norm(self.weights, axis=1)
        is_own = roman["first_letter"].to_numpy()[:, None] == np.array(LETTERS)
        by_letter = pd.DataFrame(along, columns=list(LETTERS))
        return by_letter.where(is_own).mean() - by_letter.mask(is_own).mean()

    def gap_shares(self, trials: pd.DataFrame, vectors: Vectors) -> Vectors:
        """How far each trial's vector is from its token's, in class gaps of the trial's letter."""
        rows = [self._rows[token] for token in trials["token"]]
        moved = np.linalg.norm(vectors - self.vectors[rows], axis=1)
        gaps = self.class_gaps.reindex(trials["letter"]).to_numpy()
        return np.where(moved > 0, moved / gaps, 0).astype(np.float32)

    def vector(self, token: int) -> Vectors:
        """The token's own embedding."""
        vector: Vectors = self.vectors[self._rows[token]]
        return vector

    def editor(self, seed: int, erase: Callable[[Vectors], Vectors] | None = None) -> Editor:
        """Edits along these probes. Only the edit `leace` needs `erase`."""
        return Editor(self.weights, self.biases, float(self.tokens["distance"].mean()), seed, erase)

    def edited(self, trials: pd.DataFrame, editor: Editor) -> Vectors:
        """[trial, dim]: the embedding of each trial's token, after its edit."""
        edits = trials[["token", "edit", "amount", "letter"]].to_numpy()
        vectors = [
            editor.apply(self.vector(token), token, edit, amount, letter)
            for token, edit, amount, letter in edits
        ]
        return np.array(vectors, np.float32).reshape(len(trials), self.vectors.shape[1])

    def roman_tokens(self) -> pd.DataFrame:
        """The all-Roman tokens, with what the probes make of them as they are."""
        roman = self.tokens[self.tokens["roman"]]
        return self.annotate(roman[["token"]].assign(letter=""), self.vectors[roman.index])

    def annotate(self, trials: pd.DataFrame, vectors: Vectors) -> pd.DataFrame:
        """Add each trial's token, and what the probes make of its edited vector."""
        about = self.tokens[["token", "text", "word", "first_letter", "held_out"]]
        logits = vectors @ self.weights.T + self.biases
        return trials.merge(about, on="token", how="left").assign(
            by_cosine=np.array(LETTERS)[cosines(vectors, self.folded_weights).argmax(axis=1)],
            by_logit=np.array(LETTERS)[logits.argmax(axis=1)],
            distance=np.linalg.norm(vectors - self.centroid, axis=1),
            gap_share=self.gap_shares(trials, vectors),
        )


def fold_biases(weights: Vectors, biases: Vectors, embeddings: Vectors) -> Vectors:
    """[letter, n]: weights that give these embeddings nearly the same logits with no bias.

    A cosine ignores the bias, so without this it would depend on how a fit splits its threshold
    between the bias and the centroid.
    """
    rows = embeddings.astype(np.float64)
    products = rows.T @ rows
    products[np.diag_indices_from(products)] += RIDGE * products.diagonal().mean()
    gives_one = np.linalg.solve(products, rows.sum(axis=0))  # by least squares, for every row
    return np.asarray(weights + np.outer(biases, gives_one), np.float32)


def cosines(vectors: Vectors, weights: Vectors) -> Vectors:
    """[vector, letter]: the cosine of each vector with each probe; 0 for a zero vector."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) * np.linalg.norm(weights, axis=1)
    found: Vectors = vectors @ weights.T / np.maximum(lengths, np.finfo(np.float32).tiny)
    return found
