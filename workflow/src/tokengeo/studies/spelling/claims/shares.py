"""Leads between shares of tokens, which a small sample with no spread must not settle."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tokengeo.verdicts.leads import Lead, above, paired
from tokengeo.verdicts.statistics import mean

MARGIN = 0.05  # of a lead over a control, in a share, a score or a similarity
LEAST_VARIANCE = MARGIN * (1 - MARGIN)  # of whole hits, when they lead by the margin
PREFERENCE = "a preference for some letters, at any place"


def share_above(hits: ArrayLike, bar: float, words: ArrayLike) -> Lead:
    """The claim is that the share of hits is above a fixed bar, by the test behind its interval."""
    share = mean(hits, words)
    if share.groups > 1:
        share = replace(share, error=float(np.sqrt(bar * (1 - bar) * share.inverse_size)))
    return above(share.no_surer_than(bar * (1 - bar), np.size(hits)), bar)


def share_leads(hits: ArrayLike, theirs: ArrayLike, words: ArrayLike) -> Lead:
    """The claim is that there are more hits than a control has on the same tokens."""
    return paired(hits, theirs, words, margin=MARGIN, least_variance=LEAST_VARIANCE)


def share_beats_chance(hits: ArrayLike, chances: ArrayLike, words: ArrayLike) -> Lead:
    """The claim is that there are more hits than each token's own chance of one would give."""
    chance = np.asarray(chances, float)
    variance = max(float(np.mean(chance * (1 - chance))), LEAST_VARIANCE)
    return paired(hits, chance, words, margin=MARGIN, least_variance=variance)
