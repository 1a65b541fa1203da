"""The paper's picture of q, with its ears and lines, and whether token pairs are what draws it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.forks.claims import rays
from tokengeo.forks.claims.points import Draws, Points
from tokengeo.forks.claims.spread import Array
from tokengeo.forks.outputs import RESIDUALS
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding, Unit
from tokengeo.verdicts.reasons import number, sentences
from tokengeo.verdicts.statistics import Estimate, bootstrap
from tokengeo.verdicts.verdict import LEVEL

FEW_PAIRS = 3
MARGIN = 0.1  # of the plot's variance; a redrawn plot that loses less matches it
LEAST_PROBLEMS = 10  # with a redrawn vector
NO_EARS = "no two ears were found in q"
PAIRS_ALONE = "a plot drawn by token pairs alone"


@dataclass(frozen=True)
class Picture:
    """The leading principal components of q. Without regions, rays are found by rule."""

    points: Points
    ear_regions: Sequence[rays.Region] | None = None
    line_regions: Sequence[rays.Region] | None = None

    @cached_property
    def ears(self) -> Array:
        """[point, greedy or branch]: `left`, `right` or empty."""
        ears = rays.find_ears(self.points.spread, self.ear_regions)
        if self.ear_regions or self.ears_over_chance.p_value <= LEVEL:
            return ears
        return np.full_like(ears, "")

    @cached_property
    def ears_over_chance(self) -> leads.Lead:
        """In a small run, a few long vectors can fill two cones by chance."""
        return rays.ears_over_chance(self.points.spread, self.points.rng(Draws.RANDOM_PLOTS))

    @property
    def has_ears(self) -> bool:
        """Whether there are both."""
        return bool((self.ears == "left").any() and (self.ears == "right").any())

    @cached_property
    def lines(self) -> Array:
        """[point, greedy or branch]: whether that q lies on its line."""
        return rays.find_lines(self.points.spread, self.ears, self.line_regions)

    @cached_property
    def ray(self) -> Array:
        """[point, greedy or branch]: such as `left ear` or `greedy line`, or empty."""
        line = np.where(self.lines, [f"{residual} line" for residual in RESIDUALS], "")
        return np.where(self.ears != "", self.ears + " ear", line)

    @cached_property
    def redrawn(self) -> Array:
        """As `Spread.from_zero`, with the context of another problem that has the point's tokens.

        NaN where no other problem has them.
        """
        problems, rng = self.points.table["problem"].to_numpy(), self.points.rng(Draws.CONTEXTS)
        own = np.arange(len(problems))
        donors = own.copy()
        for rows in self.points.rows_by_pair:
            for row in rows:
                if len(others := rows[problems[rows] != problems[row]]):
                    donors[row] = rng.choice(others)
        redrawn = self.points.spread.project(self.points.q_in_context_of(donors))
        redrawn[donors == own] = np.nan
        return redrawn

    @cached_property
    def lost_by_redrawing(self) -> Estimate:
        """1 - R² of the redrawn plot for the real one, in two components."""
        is_redrawn = np.isfinite(self.redrawn[:, 0, 0])
        if not is_redrawn.any():
            return Estimate(np.nan)
        real, redrawn = (x[is_redrawn, :, :2] for x in (self.points.spread.from_zero, self.redrawn))
        errors = ((real - redrawn) ** 2).sum(axis=(1, 2))
        variances = ((real - real.mean(axis=(0, 1))) ** 2).sum(axis=(1, 2))
        return bootstrap(
            lambda weights: float(weights @ errors / (weights @ variances)),
            self.points.table["problem"][is_redrawn],
            self.points.rng(Draws.REDRAWING_RESAMPLES),
        )

    @property
    def matches(self) -> bool:
        """Whether the redrawn plot is much like the real one."""
        return self.lost_by_redrawing.value < MARGIN

    def commonest_pairs(self, ray: str) -> "pd.Series[float]":
        """The few token pairs with most of that ray's vectors, by their text, and their shares."""
        points, _ = np.nonzero(self.ray == ray)
        shares = self.points.table["pair"].iloc[points].value_counts(normalize=True)
        texts = self.points.table.groupby("pair")["tokens"].first()
        return shares.head(FEW_PAIRS).rename(texts.to_dict())

    @cached_property
    def least_share_of_few_pairs(self) -> float:
        """Of the vectors of an ear."""
        return float(min(self.commonest_pairs(f"{side} ear").sum() for side in ("left", "right")))

    @property
    def is_drawn_by_few_pairs(self) -> bool:
        """Whether a few token pairs make up most of each ear, and the redrawn plot matches."""
        return self.least_share_of_few_pairs > 0.5 and self.matches

    def pairs_in_words(self) -> str:
        """Which token pairs make up each ear and line."""
        rays_found = ["left ear", "right ear", *(f"{residual} line" for residual in RESIDUALS)]
        by_ray = {ray: self.commonest_pairs(ray) for ray in rays_found}
        return sentences(
            *(
                f"in the {ray}, {shares.sum():.0%} of the vectors are {_listed(shares.index)}"
                for ray, shares in by_ray.items()
                if len(shares)
            )
        )

    def match_in_words(self) -> str:
        """How well the redrawn plot matches."""
        if np.isnan(self.lost_by_redrawing.value):
            return "no token pair recurs in another problem, so the plot cannot be redrawn"
        r_squared = number(1 - self.lost_by_redrawing.value)
        return f"redrawn with other problems' contexts, the plot matches at R² = {r_squared}"

    @property
    def details(self) -> dict[str, float | bool]:
        """The numbers that any claim about the ears stores."""
        return {
            "ears_found": self.has_ears,
            "lines_found": bool(self.lines.any()),
            "least_share_of_three_pairs_in_an_ear": self.least_share_of_few_pairs
            if self.has_ears
            else np.nan,
            "r_squared_of_the_redrawn_plot": 1 - self.lost_by_redrawing.value,
        }

    def rows(self) -> pd.DataFrame:
        """Those of `outputs.picture_of` for one charge mode, without that column."""
        spread = self.points.spread
        keys = self.points.table[["problem", "step", "tokens"]]
        table = keys.merge(pd.DataFrame({"residual": RESIDUALS}), how="cross")
        table[["pc1", "pc2", "pc3"]] = spread.from_zero.reshape(-1, 3)
        table[["redrawn_pc1", "redrawn_pc2", "redrawn_pc3"]] = self.redrawn.reshape(-1, 3)
        r_squared = 1 - self.lost_by_redrawing.value
        return table.assign(ray=self.ray.ravel(), share=spread.share(), r_squared=r_squared)


def _listed(pairs: Iterable[str]) -> str:
    return " or ".join(f"({pair})" for pair in pairs)


def ears_beyond_token_pairs(picture: Picture, problems: str) -> Finding:
    """Whether there are ears, and whether they need more than their tokens to be drawn.

    `problems` is the study's word for them.
    """
    lost = picture.lost_by_redrawing
    counts = {Unit(f"{problems} with a token pair that recurs", LEAST_PROBLEMS): lost.groups}
    if not picture.has_ears:
        return replace(
            Finding.unmeasured({}, NO_EARS, **picture.details), remark=picture.pairs_in_words()
        )
    beyond_pairs = leads.above(lost, MARGIN).in_another_unit()  # C5's is the total variation
    over_chance = replace(picture.ears_over_chance, absent_p=None).in_another_unit()
    control = Control(
        f"{PAIRS_ALONE}, at most",
        Estimate(MARGIN),
        beyond_pairs.of("the share of the plot of q that is lost when it is redrawn"),
        denial=f"token pairs draw the ears, whatever the {problems} are",
    )
    return Finding(
        estimate=lost,
        pattern=over_chance.of("the lighter ear's share of the long vectors' length"),
        against="vectors of the same lengths in random directions",
        controls=[control],
        counts=counts,
        details=picture.details,
        remark=sentences(picture.match_in_words(), picture.pairs_in_words()),
    )
