"""The first two principal components of q.

The paper's figure 5c: greedy and branch q together, coloured by each vector's strongest coupling to
any probe. Points that share a token pair tend to line up whatever the board.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import seaborn as sns
from jaxtyping import Float
from sklearn.decomposition import PCA

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_beside, nothing_to_draw, panel_per
from tokengeo.store.outputs import Column
from tokengeo.studies.chess.analysis.results import VECTOR_KEYS, ChessResults
from tokengeo.studies.chess.figures.panels import NO_POINTS

COMPONENTS = ["pc1", "pc2"]
COLUMNS = (
    *VECTOR_KEYS,
    Column(
        "pc1", pa.float32(), "Score on the first principal component; null with too few vectors"
    ),
    Column("pc2", pa.float32(), "On the second"),
    Column("pc1_share", pa.float32(), "The first component's share of the variance"),
    Column("pc2_share", pa.float32(), "The second's"),
    Column("max_coupling", pa.float32(), "Greatest coupling to any probe"),
)


def rows(results: ChessResults) -> pd.DataFrame:
    parts = []
    for vectors in results.vectors:
        components = principal_components(results.q(vectors.charge_mode), results.seed)
        strongest = np.fmax.reduce(vectors.coupling, axis=1)  # passes over untrained probes
        parts.append(vectors.keys.join(components).assign(max_coupling=strongest))
    return pd.concat(parts)


def principal_components(q: Float[np.ndarray, "vector n"], seed: int) -> pd.DataFrame:
    """The scores, and each component's share of the variance; NaN with too few vectors."""
    count = len(COMPONENTS)
    scores, shares = np.full((len(q), count), np.nan), np.full(count, np.nan)
    if len(q) > count:
        # q is of order epsilon squared, and its squares could underflow in float32.
        scale = max(q.max(), -q.min())
        state = seed % 2**32  # the most that scikit-learn takes
        pca = PCA(count, copy=False, svd_solver="randomized", iterated_power=10, random_state=state)
        scores, shares = pca.fit_transform(q / scale) * scale, pca.explained_variance_ratio_
    return pd.DataFrame(scores, columns=COMPONENTS).assign(pc1_share=shares[0], pc2_share=shares[1])


def draw(table: pd.DataFrame) -> Drawing:
    table = table.dropna(subset=["pc1", "max_coupling"])
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    figure, parts = panel_per(table, "charge_mode", (5.6, 3.8))
    for mode, part, ax in parts:
        sns.scatterplot(
            part.rename(columns={"max_coupling": "best coupling"}).astype({"best coupling": float}),
            x="pc1",
            y="pc2",
            hue="best coupling",
            style="residual",
            palette="viridis",
            s=22,
            linewidth=0,
            rasterized=True,
            legend="brief",
            ax=ax,
        )
        legend_beside([ax])
        shares = part.iloc[0]
        ax.set(
            xlabel=f"component 1 ({shares['pc1_share']:.1%} of variance)",
            ylabel=f"component 2 ({shares['pc2_share']:.1%})",
            title=f"{mode} charge",
            xticks=[],
            yticks=[],
        )
    return figure


FIGURE = Figure(place=60, table=Computed(rows, COLUMNS), draw=draw)
