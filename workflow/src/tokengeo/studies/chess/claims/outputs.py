"""What `judge_chess` stores: the verdicts, and the tables of the paper's figures 6 to 10."""

import pyarrow as pa

from tokengeo.forks.claims.outputs import CHARGE_MODE, COMPONENTS, ablations_of, picture_of
from tokengeo.forks.outputs import STEP
from tokengeo.store.outputs import FLAG, FLOAT, INTEGER, TEXT, Column, Record, Table
from tokengeo.studies.chess.outputs import FORKS, GAME

VERDICTS = Record("models/{model}/claims.json", "The verdict on each chess claim")

_FLOAT32 = pa.float32()
_RESIDUAL = Column("residual", TEXT, "`greedy` or `branch`")
_INTERVAL = (
    Column("low", FLOAT, "Lower end of its 95% interval"),
    Column("high", FLOAT, "Upper end"),
)
_VECTOR_COLUMNS = (
    GAME,
    STEP,
    Column("pair", INTEGER, "Number of the token pair"),
    Column("delta_q", _FLOAT32, "Mean coupling of the point's Δq to the pieces"),
    Column("delta_y", _FLOAT32, "The same for its Δy"),
    *COMPONENTS,
    Column("pc3", FLOAT, "On the third"),
    _RESIDUAL,
    Column("ear", TEXT, "`left`, `right`, or empty"),
    Column("line", FLAG, "Whether it lies on its residual's line"),
    Column("mean_coupling", _FLOAT32, "Over all trained probes"),
    Column("max_active", _FLOAT32, "Greatest coupling to a piece that is on the board"),
    Column("max_bulk", _FLOAT32, "Greatest coupling to one that is not"),
    Column("best_labels", pa.list_(TEXT), "The three most coupled probes"),
    Column("best_couplings", pa.list_(FLOAT), "Their couplings"),
    Column("file", TEXT, "Board file of the most coupled probe"),
    CHARGE_MODE,
)


def _table(name: str, meaning: str, columns: tuple[Column, ...]) -> Table:
    return Table(f"models/{{model}}/figures/{name}.parquet", meaning, columns)


# Each figure has a table of its own name, so three of them hold the same rows.
Q_PCA3 = _table("q_pca3", "Each `q`, with its ear or line", _VECTOR_COLUMNS)
DELTA_COUPLINGS = _table("delta_couplings", "The rows of `q_pca3`", _VECTOR_COLUMNS)
GREEDY_BRANCH = _table("greedy_branch", "The rows of `q_pca3`", _VECTOR_COLUMNS)
EAR_FILES = _table(
    "ear_files",
    "The board files that each ear couples to most",
    (
        Column("file", TEXT, "`a` to `h`"),
        Column("count", INTEGER, "Vectors of the ear whose most coupled probe is on that file"),
        Column("share", FLOAT, "Their share of the ear"),
        *_INTERVAL,
        _RESIDUAL,
        Column("ear", TEXT, "`left` or `right`"),
        CHARGE_MODE,
    ),
)
PIECE_COUPLINGS = _table(
    "piece_couplings",
    "How much Δq couples to each piece",
    (
        Column("owner", TEXT, "`mine` or `yours`"),
        Column("piece", TEXT, "Such as `knight`"),
        Column("coupling", FLOAT, "Mean over points and the piece's trained probes"),
        *_INTERVAL,
        CHARGE_MODE,
        Column("line_coupling", FLOAT, "The same over the line points; null if there are none"),
        Column("line_low", FLOAT, "Lower end of its 95% interval"),
        Column("line_high", FLOAT, "Upper end"),
    ),
)
ABLATIONS = ablations_of(FORKS)
PICTURE = picture_of(FORKS)
FIGURE_TABLES = (
    PICTURE,
    Q_PCA3,
    EAR_FILES,
    DELTA_COUPLINGS,
    GREEDY_BRANCH,
    PIECE_COUPLINGS,
    ABLATIONS,
)
