"""Each q's most coupled probe.

The paper's figure 5b: for each q, its coupling to a random bulk probe, to the best active probe and
to the best bulk probe. There are more bulk probes than active ones, which alone raises their
maximum, so C3 sets each point's own board against other games' boards instead.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import seaborn as sns

from tokengeo.randomness import Stream, generator
from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import (
    BLUE,
    GREY,
    ORANGE,
    Drawing,
    legend_below,
    nothing_to_draw,
    panel_per,
)
from tokengeo.store.outputs import INTEGER, TEXT, Column
from tokengeo.studies.chess.analysis.results import VECTOR_KEYS, ChessResults, Vectors
from tokengeo.studies.chess.figures.panels import NO_POINTS

MAXIMA = {"random_bulk": "random bulk", "max_active": "best active", "max_bulk": "best bulk"}
COLUMNS = (
    *VECTOR_KEYS,
    Column(
        "max_active", pa.float32(), "Greatest coupling to an active probe; null if none is trained"
    ),
    Column("max_active_label", TEXT, "That probe, or empty"),
    Column("max_bulk", pa.float32(), "Greatest coupling to a bulk probe"),
    Column("max_bulk_label", TEXT, "That probe"),
    Column("random_bulk", pa.float32(), "Coupling to a random bulk probe"),
    Column("active_probes", INTEGER, "Trained probes whose label is true on the board"),
    Column("bulk_probes", INTEGER, "The other trained probes"),
)


def rows(results: ChessResults) -> pd.DataFrame:
    # Each charge mode starts the stream anew, so both get the same random probes.
    return pd.concat(
        maxima(vectors, generator(results.seed, Stream.RANDOM_BULK_PROBES))
        for vectors in results.vectors
    )


def maxima(vectors: Vectors, rng: np.random.Generator) -> pd.DataFrame:
    """Per vector, its strongest active and bulk probe and one random bulk probe."""
    coupling, labels = vectors.coupling, np.array(vectors.labels, object)
    trained = ~np.isnan(coupling)
    active, bulk = trained & vectors.active, trained & ~vectors.active

    def best(members: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen = np.where(members, by, -1).argmax(axis=1)
        found = members.any(axis=1)
        values = coupling[np.arange(len(coupling)), chosen]
        return np.where(found, values, np.nan), np.where(found, labels[chosen], "")

    table = vectors.keys.copy()
    table["max_active"], table["max_active_label"] = best(active, coupling)
    table["max_bulk"], table["max_bulk_label"] = best(bulk, coupling)
    table["random_bulk"], _ = best(bulk, rng.random(coupling.shape, np.float32))
    return table.assign(active_probes=active.sum(axis=1), bulk_probes=bulk.sum(axis=1))


def draw(table: pd.DataFrame) -> Drawing:
    long = table.rename(columns=MAXIMA).melt("charge_mode", list(MAXIMA.values()), "probe").dropna()
    if long.empty:
        return nothing_to_draw(NO_POINTS)
    figure, parts = panel_per(long, "charge_mode")
    palette = dict(zip(MAXIMA.values(), (GREY, BLUE, ORANGE), strict=True))
    for mode, part, ax in parts:
        sns.histplot(part, x="value", hue="probe", palette=palette, bins=40, element="step", ax=ax)
        ax.set(xlabel="coupling of q to the probe", ylabel="q vectors", title=f"{mode} charge")
    legend_below(figure)
    return figure


FIGURE = Figure(place=50, table=Computed(rows, COLUMNS), draw=draw)
