"""The paper's picture of q, as one model draws it on one task."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.cli.findings.studied import Studied
from tokengeo.forks.claims.picture import FEW_PAIRS, MARGIN
from tokengeo.forks.claims.points import PER_POINT


@dataclass(frozen=True)
class Picture:
    """Under the run's charge mode."""

    studied: Studied
    swaps: int
    share: float  # of the variance, in two components
    share_by_chance: float
    rays: dict[str, dict[str, float]]  # by ear or line, the shares of its commonest token pairs
    r_squared: float | None  # of the redrawn plot; None if no token pair recurs

    @classmethod
    def of(cls, studied: Studied) -> "Picture | None":
        """None if there is nothing to plot."""
        charge = studied.run.config["holonomy"]["charge"]
        tables = studied.table("ears_and_lines"), studied.table("ablations")
        vectors, ablations = (table[table["charge_mode"] == charge] for table in tables)
        if vectors.empty:
            return None
        share, r_squared = vectors[["share", "r_squared"]].iloc[0]
        rays = vectors[vectors["ray"] != ""].groupby("ray")["tokens"]
        return cls(
            studied,
            swaps=len(vectors) // 2,
            share=share,
            share_by_chance=ablations.loc[ablations["rotation"] == PER_POINT, "share"].iloc[0],
            rays={str(name): _commonest(pairs) for name, pairs in rays},
            r_squared=None if pd.isna(r_squared) else r_squared,
        )

    def has(self, kind: str) -> bool:
        """Whether there is an `ear`, or a `line`."""
        return any(name.endswith(kind) for name in self.rays)

    @property
    def matches(self) -> bool:
        """Whether the redrawn plot is like the real one. The claims C5 and Q5 also test that."""
        return self.r_squared is not None and self.r_squared > 1 - MARGIN


def _commonest(pairs: "pd.Series[str]") -> dict[str, float]:
    shares = pairs.value_counts(normalize=True).head(FEW_PAIRS)
    return {str(pair): share for pair, share in shares.items()}
