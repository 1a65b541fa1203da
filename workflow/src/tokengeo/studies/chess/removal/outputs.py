"""What the causal check stores."""

from tokengeo.store.outputs import FLOAT, TEXT, TOKEN_IDS, ArrayStore, Column, Table
from tokengeo.studies.chess.outputs import GAME

DIRECTIONS = ("own_probe", "other_probe", "random")
NO_EDIT = "zero"

REMOVAL_PLAN = ArrayStore(
    "models/{model}/removal/{shard}.zarr",
    "Per position: the piece's `label`, the control's `other_label`, and the edits of size 1 as "
    "`vector[position, direction, dim]`. Each `move_token` writes the move of its "
    "`move_token_game`, and its output direction is taken out of that game's edits",
)
REMOVALS = Table(
    "models/{model}/removal/{shard}.parquet",
    "The completion under each edit that removes a piece, and under its controls",
    (
        GAME,
        Column("square", TEXT, "Where the piece stands that the model was about to move"),
        Column("direction", TEXT, "`own_probe`, `other_probe`, `random`, or `zero` for no edit"),
        Column("size", FLOAT, "Length of the edit, in gaps between the probe's two classes"),
        Column("tokens", TOKEN_IDS, "Ids of the completion"),
        Column("text", TEXT, "Its text, without the stop token"),
        Column("finish", TEXT, "`stop`, or `length` if it was cut off"),
    ),
)
