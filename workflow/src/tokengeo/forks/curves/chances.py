"""The chance that sampling draws a token, from the model's likeliest tokens at that step."""

import numpy as np

from tokengeo.models.backends.protocol import Decoding, Scored

LISTED = 20  # the most that vLLM gives by default


def least_chances(step: Scored, taken: int, decoding: Decoding, rows: int) -> dict[int, float]:
    """Lower bounds, by token. They are exact unless the tokens that are not listed matter.

    Those only matter to a temperature other than 1, and to a cut that falls among them. `rows` is
    the size of the vocabulary.
    """
    tokens = [candidate.token for candidate in step.likeliest]
    raw = np.array([candidate.probability for candidate in step.likeliest], np.float64)
    power, unlisted = 1 / decoding.temperature, max(0.0, 1 - raw.sum())
    # In units of the likeliest, so that a low temperature does not round all to 0.
    weights = (raw / raw[0]) ** power
    others = min(rows, decoding.top_k or rows) - len(tokens)
    if others <= 0:
        weights, most_unlisted = weights[: decoding.top_k], 0.0
    else:
        # The unlisted weigh most if they are few or, above a temperature of 1, if they are many.
        each = min(raw[-1], unlisted if power >= 1 else unlisted / others)
        most_unlisted = min(others, unlisted / each) * (each / raw[0]) ** power if each else 0.0
    most = weights.sum() + most_unlisted

    if decoding.top_p < 1:
        least, before = weights.sum(), weights.cumsum() - weights
        if power <= 1 and decoding.top_k is None and raw[-1]:
            least += unlisted / raw[-1] * weights[-1]
        may_be_kept = before < decoding.top_p * most
        is_kept = before < decoding.top_p * least
        if may_be_kept.all():
            most = min(most, decoding.top_p * most + weights[-1])
        else:
            most = weights[may_be_kept].sum()
        weights = weights[is_kept]
    chances = dict(zip(tokens, (weights / most).tolist(), strict=False))
    if taken not in tokens and decoding.top_p == 1 and decoding.top_k is None:
        chances[taken] = (step.taken / raw[0]) ** power / most
    return chances
