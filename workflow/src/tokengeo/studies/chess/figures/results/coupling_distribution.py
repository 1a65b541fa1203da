"""Does q couple more to the pieces that are on the board?

The paper's figure 5a: the couplings between each q and every trained probe. A probe is active if
its piece really stands on its square, and the others are the bulk. If q pointed at the board, the
active curve would lie to the right. The right panel shows the strongest couplings more clearly.
"""

import numpy as np
import pandas as pd
import seaborn as sns
from jaxtyping import Float

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, legend_below, nothing_to_draw, panels
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column
from tokengeo.studies.chess.analysis.results import CHARGE_MODE, ChessResults
from tokengeo.studies.chess.figures.panels import NO_POINTS

LOG_EDGES = np.linspace(-7, 0, 71)
COLUMNS = (
    Column("probes", TEXT, "`active` or `bulk`"),
    Column(
        "log10_from", FLOAT, "Lower edge of the bin; the first also takes all smaller couplings"
    ),
    Column("log10_to", FLOAT, "Its upper edge"),
    Column("count", INTEGER, "Couplings in the bin"),
    Column("density", FLOAT, "Their share, per decade"),
    Column("survival", FLOAT, "Share of couplings in this bin or above"),
    CHARGE_MODE,
)


def rows(results: ChessResults) -> pd.DataFrame:
    return pd.concat(
        histogram(vectors.coupling[members]).assign(probes=name, charge_mode=vectors.charge_mode)
        for vectors in results.vectors
        for name, members in (("active", vectors.active), ("bulk", ~vectors.active))
    )


def histogram(couplings: Float[np.ndarray, " coupling"]) -> pd.DataFrame:
    """Of log10 coupling, without the untrained probes."""
    inside_first_bin = 2 * 10 ** LOG_EDGES[0]
    values = np.clip(couplings[~np.isnan(couplings)], inside_first_bin, 1)
    counts, _ = np.histogram(np.log10(values), LOG_EDGES)
    shares = counts / max(1, len(values))
    return pd.DataFrame(
        {
            "log10_from": LOG_EDGES[:-1],
            "log10_to": LOG_EDGES[1:],
            "count": counts,
            "density": shares / np.diff(LOG_EDGES),
            "survival": shares[::-1].cumsum()[::-1],
        }
    )


def draw(table: pd.DataFrame) -> Drawing:
    table = table[table["count"] > 0]
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    table = table.assign(
        centre=10 ** ((table["log10_from"] + table["log10_to"]) / 2), edge=10 ** table["log10_from"]
    )
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(modes.ngroups, 2, (4.6, 3))
    for (mode, part), row in zip(modes, axes, strict=True):
        for ax, x, y in zip(row, ("centre", "edge"), ("density", "survival"), strict=True):
            palette = {"active": BLUE, "bulk": ORANGE}
            sns.lineplot(part, x=x, y=y, hue="probes", style="probes", palette=palette, ax=ax)
            ax.set(xscale="log", xlabel="coupling of q to a probe", title=f"{mode} charge")
        row[0].set(ylabel="density")
        row[1].set(yscale="log", ylabel="share at least this large")
    legend_below(figure)
    return figure


FIGURE = Figure(place=40, table=Computed(rows, COLUMNS), draw=draw)
