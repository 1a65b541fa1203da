"""The columns with which a table of prompts makes each prompt part of a conversation."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from tokengeo.models.chat import Conversation, Turn
from tokengeo.store.outputs import TEXT, Column

TURNS = Column(
    "turns",
    pa.list_(pa.struct({"role": TEXT, "content": TEXT})),
    "The chat turns before the prompt",
    optional=True,
)
PREFILL = Column("prefill", TEXT, "The text with which the model's reply starts", optional=True)
COMPLETION = Column("completion", TEXT, "The user's own text for that reply", optional=True)


def conversations(table: pd.DataFrame) -> Iterator[Conversation]:
    """One for each row. It is empty if the table has neither turns nor a prefill."""
    for row in table.to_dict("records"):
        turns = tuple(Turn(**turn) for turn in row.get(TURNS.name, ()))
        yield Conversation(turns, row.get(PREFILL.name, ""))
