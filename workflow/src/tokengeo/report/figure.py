"""The declaration of a figure.

A figure is one module in a gallery's folder. The module's name is that of the figure's files. Its
docstring's first line is the title, the rest of it is the caption, and `FIGURE` says all else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import pandas as pd

from tokengeo.store.outputs import Column, Table

if TYPE_CHECKING:
    from tokengeo.report.style import Drawing

Results = TypeVar("Results")


@dataclass(frozen=True)
class Computed(Generic[Results]):
    """A table that a figure computes from its study's results."""

    rows: Callable[[Results], pd.DataFrame]
    columns: tuple[Column, ...]


@dataclass(frozen=True, kw_only=True)
class Figure(Generic[Results]):
    """A table and its drawing, which are stored side by side under the figure's name."""

    place: int  # orders a study's figures on the page; a plain number, as it is read unimported
    table: Computed[Results] | Table  # or one that another stage stores, under the figure's name
    draw: Callable[[pd.DataFrame], "Drawing"]
