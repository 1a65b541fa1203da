"""How well probes read letters from one embedding matrix, beside what needs no knowledge."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tokengeo.probes.linear import Targets
from tokengeo.probes.multilabel import Network, fit_linear
from tokengeo.randomness import Stream, generator
from tokengeo.studies.spelling.checkpoints.outputs import BY_COSINE, BY_LOGIT, PRESENCE
from tokengeo.studies.spelling.edits import Vectors
from tokengeo.studies.spelling.lexicon import cosines, fold_biases
from tokengeo.studies.spelling.probing.first_letter import fit_first_letter
from tokengeo.studies.spelling.probing.properties import presence_classes
from tokengeo.studies.spelling.tokens import letter_indices
from tokengeo.verdicts.statistics import SHARE, Estimate, Floats, bootstrap, mean


@dataclass(frozen=True)
class Score:
    """One measure of one probe."""

    measure: str
    probe: str
    score: float
    low: float
    high: float
    score_on_all: float

    @classmethod
    def of(cls, measure: str, probe: str, held_out: Estimate, on_all: float) -> "Score":
        low, high = held_out.interval or (np.nan, np.nan)
        return cls(measure, probe, held_out.value, low, high, on_all)


def letter_knowledge(
    tokens: pd.DataFrame, vectors: Vectors, unseen: Targets, inverse_penalty: float, seed: int
) -> tuple[Network, list[Score]]:
    """The first-letter probes of these all-Roman tokens, and every score."""
    trained, words = ~unseen, tokens["word"].to_numpy()[unseen]
    first_letters = letter_indices(tokens["first_letter"])
    holds = presence_classes(tokens).to_numpy(bool)

    def accuracy(measure: str, probe: str, is_right: Targets) -> Score:
        return Score.of(measure, probe, mean(is_right[unseen], words), float(is_right.mean()))

    def fit_and_score(probe: str, features: Vectors) -> tuple[Network, list[Score]]:
        network = fit_first_letter(tokens, features, trained, inverse_penalty)
        by_logit = network.logits(features).argmax(axis=1)
        folded = fold_biases(network.weights[0].T, network.biases[0], features[trained])
        by_cosine = cosines(features, folded).argmax(axis=1)

        logits = fit_linear(features[trained], holds[trained], inverse_penalty).logits(features)
        # As for every balanced score, the threshold is the log odds in training.
        prevalence = holds[trained].mean(axis=0)
        with np.errstate(divide="ignore"):
            is_right = (logits > np.log(prevalence / (1 - prevalence))) == holds
        held_out = bootstrap(
            lambda weights: balanced_accuracy(is_right[unseen], holds[unseen], weights),
            words,
            generator(seed, Stream.CHECKPOINT_RESAMPLES),
        )
        on_all = balanced_accuracy(is_right, holds, np.ones(len(holds)))
        return network, [
            accuracy(BY_LOGIT, probe, by_logit == first_letters),
            accuracy(BY_COSINE, probe, by_cosine == first_letters),
            Score.of(PRESENCE, probe, replace(held_out, limits=SHARE), on_all),
        ]

    network, scores = fit_and_score("linear", vectors)
    # Unlike Gaussian ones, these keep the geometry, which changes over training.
    shuffled = generator(seed, Stream.SHUFFLED_EMBEDDINGS).permutation(vectors)
    _, controls = fit_and_score("shuffled", shuffled)
    is_commonest = first_letters == np.bincount(first_letters[trained]).argmax()
    guesses = [accuracy(rule, "commonest letter", is_commonest) for rule in (BY_LOGIT, BY_COSINE)]
    return network, [*scores, *controls, *guesses]


def balanced_accuracy(is_right: Targets, holds: Targets, weights: Floats) -> float:
    """The mean over the letters that some tokens hold and others lack. Both are [token, letter]."""
    with np.errstate(invalid="ignore"):
        on_holders = weights @ (is_right & holds) / (weights @ holds)
        on_others = weights @ (is_right & ~holds) / (weights @ ~holds)
    return float(pd.Series((on_holders + on_others) / 2).mean())
