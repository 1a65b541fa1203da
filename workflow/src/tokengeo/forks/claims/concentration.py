"""Whether q's variance is more concentrated than other rotations make it."""

from functools import cache

import numpy as np
import pandas as pd

from tokengeo.forks.claims.points import OTHER_ROTATIONS, PER_POINT, Draws, Points
from tokengeo.forks.claims.spread import Spread
from tokengeo.geometry.ablations import unit
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding, Unit
from tokengeo.verdicts.reasons import number
from tokengeo.verdicts.statistics import Estimate, resamples

TOKEN_PAIRS = Unit("token pairs", needed=12)
MARGIN = 0.02  # of the variance
WITHOUT_Z = "random token embeddings, with z projected out"
AT_UNIT_LENGTH = "rotations inside the span, at unit length"
ROTATIONS = (*OTHER_ROTATIONS, WITHOUT_Z, AT_UNIT_LENGTH)
RESCALINGS = {0.1: "a tenth as long", 10: "ten times as long"}


def concentration(points: Points) -> Finding:
    """The share of variance in two components, with whole token pairs resampled."""
    pairs, ablated = points.table["pair"], points.ablated_spreads

    @cache
    def resampled(spread: Spread) -> "pd.Series[float]":
        """Every spread gets the same resamples, so that two can be compared in each."""
        drawn = resamples(pairs, points.rng(Draws.SPREAD_RESAMPLES))
        return pd.Series([spread.share(weights) for weights in drawn])

    def share(spread: Spread) -> Estimate:
        return Estimate(spread.share(), float(resampled(spread).std()), pairs.nunique())

    def lead(ours: Spread, theirs: Spread) -> leads.Lead:
        error = float((resampled(ours) - resampled(theirs)).std())
        gap = Estimate(ours.share() - theirs.share(), error, pairs.nunique())
        return leads.by_gap(gap, theirs.share(), margin=MARGIN)

    # The rescaled rotation's first component is the holonomy's own angle, so it is only shown.
    controls = [
        Control(name, share(spread), lead(points.spread, spread) if name in ROTATIONS else None)
        for name, spread in ablated.by_rotation.items()
    ]
    # Even random weights pick their two tokens for z, which random embeddings do not imitate.
    # That shows in q's part along z, and a little in the rest.
    without_z = Spread(points.without_z(points.q))
    over_random_tokens = lead(without_z, ablated.random_tokens_without_z).only_beyond_its_margin()
    # A few long vectors can fill two components on their own.
    directions = Spread(unit(points.q))
    controls += [
        Control("q with z projected out", share(without_z)),
        Control(
            WITHOUT_Z,
            share(ablated.random_tokens_without_z),
            over_random_tokens.of("with z projected out, the share in two components"),
        ),
        Control("q at unit length", share(directions)),
        Control(
            AT_UNIT_LENGTH,
            share(ablated.in_span_at_unit_length),
            lead(directions, ablated.in_span_at_unit_length).of(
                "with q at unit length, the share in two components"
            ),
        ),
        *(
            Control(f"median degrees that q turns with embeddings {words}", _turn(points, scale))
            for scale, words in RESCALINGS.items()
        ),
    ]
    by_chance = ablated.by_rotation[PER_POINT]
    return Finding(
        estimate=share(points.spread),
        pattern=lead(points.spread, by_chance),
        against=PER_POINT,
        controls=controls,
        counts={TOKEN_PAIRS: pairs.nunique()},
        remark=(
            f"the paper's own test sets that against a random rotation, which has "
            f"{number(by_chance.share())} here and 0.348 there"
        ),
    )


def _turn(points: Points, scale: float) -> Estimate:
    cosines = np.vecdot(unit(points.q), unit(points.q_with_embeddings_times(scale)))
    return Estimate(float(np.degrees(np.arccos(np.clip(np.median(cosines), -1, 1)))))


def ablation_rows(points: Points) -> pd.DataFrame:
    """The rows of `outputs.ablations_of` for one charge mode, without that column."""
    spreads = {"the holonomy": points.spread, **points.ablated_spreads.by_rotation}
    return pd.concat(
        pd.DataFrame(spread.scores[..., :2].reshape(-1, 2), columns=["pc1", "pc2"]).assign(
            rotation=name, share=spread.share()
        )
        for name, spread in spreads.items()
    )
