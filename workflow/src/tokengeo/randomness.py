"""Named streams of random numbers, so that no two uses of one seed draw the same ones."""

from enum import IntEnum, unique

import numpy as np


@unique
class Stream(IntEnum):
    """Changing a stream's number changes stored results. A new use takes a new number."""

    PROBE_POOL = 0
    PROBE_EXAMPLES = 1
    SWEEP_GAMES = 2
    RANDOM_BULK_PROBES = 3
    TOKEN_SAMPLE = 4
    WORDS_TO_DEFINE = 5
    RANDOM_EMBEDDINGS = 6
    GEOMETRY_CONTROLS = 7
    STEERING = 8
    POINT_SAMPLE = 9
    FORK_PREDICTORS = 10
    SPELLING_CLAIMS = 11
    DEPARTED_PAIRS = 20
    COMPLETION_TOKENS = 21
    ACCURACY_BY_DISTANCE = 22
    PIECE_REMOVAL = 30
    CURVE_SAMPLES = 42
    SAMPLED_BASES = 43
    SHUFFLED_EMBEDDINGS = 60
    CHECKPOINT_RESAMPLES = 61


def generator(seed: int, stream: Stream, *parts: int) -> np.random.Generator:
    """The stream's generator. `parts`, such as a shard's number, split it further."""
    return np.random.default_rng([seed, stream, *parts])
