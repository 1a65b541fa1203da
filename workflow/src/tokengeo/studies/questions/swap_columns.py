"""What the questions study adds to the table of swaps."""

from functools import partial

import pandas as pd

from tokengeo.forks.curves.swap_columns import distance_columns
from tokengeo.forks.swap_table import Files, SwapColumns
from tokengeo.store.tables import read_tables
from tokengeo.studies.questions.config import STUDY
from tokengeo.studies.questions.outputs import CURVES, FORKS, GRADED_SWAPS, QUESTIONS


def _questions(files: Files) -> pd.DataFrame:
    return read_tables(files(QUESTIONS), ["question", "prompt", "truth"])


def _transitions(files: Files) -> pd.DataFrame:
    return read_tables(files(GRADED_SWAPS))


SWAP_COLUMNS = SwapColumns(
    STUDY, FORKS, (_questions, _transitions, partial(distance_columns, CURVES))
)
