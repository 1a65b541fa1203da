"""The lines of the chart: a few main answers, all others together, and no answer."""

from collections.abc import Collection
from typing import Literal, TypedDict

import numpy as np

from tokengeo.report.curves.grid import Answer, Floats, Grid, Integers

WIDTH, HEIGHT = 2000, 200  # of the paths' coordinates, which are whole numbers
COLOURS = ("#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00")
OTHER_COLOUR, NO_ANSWER_COLOUR = "#999999", "#222222"
LEAST_PEAK = 0.02  # an answer that never gets more is not worth a line
STRETCHES = 100  # a longer line keeps its lowest and highest point in each


class Line(TypedDict):
    """`path` and `band` are SVG path data."""

    kind: Literal["answer", "other", "none"]
    answers: int  # how many it stands for
    answer: Answer
    colour: str
    path: str
    band: str  # empty for `other`: the interval of a sum does not follow from those of its terms


def main_answers(grid: Grid, own: Answer) -> dict[Answer, str]:
    """The colour of each answer that gets a line. `own` is the completion's, and comes first."""
    peaks = dict(zip(grid.answers, grid.probability.max(axis=0), strict=True))
    given = [each for each in grid.answers if each is not None and peaks[each] >= LEAST_PEAK]
    given.sort(key=lambda answer: (answer != own, -peaks[answer]))
    colours: dict[Answer, str] = dict(zip(given, COLOURS, strict=False))
    return colours | ({None: NO_ANSWER_COLOUR} if peaks.get(None) else {})


def lines(grid: Grid, colours: dict[Answer, str], forks: Collection[int]) -> list[Line]:
    """However long the curve is, its jumps at the steps `forks` stay in their places."""
    x = np.rint(WIDTH * grid.steps / max(grid.steps[-1], 1)).astype(np.int64)
    at_fork = np.isin(grid.steps, list(forks))
    exact = at_fork | np.roll(at_fork, 1)

    def points(values: Floats) -> Integers:
        return _thinned(x, np.rint(HEIGHT * (1 - values)).astype(np.int64), exact)

    found = []
    for answer, colour in colours.items():
        column = grid.answers.index(answer)
        outline = np.concatenate([points(grid.high[:, column]), points(grid.low[:, column])[::-1]])
        found.append(
            Line(
                kind="none" if answer is None else "answer",
                answers=1,
                answer=answer,
                colour=colour,
                path=_path(points(grid.probability[:, column])),
                band=_path(outline),
            )
        )
    rest = grid.probability[:, [answer not in colours for answer in grid.answers]]
    if count := int(rest.any(axis=0).sum()):
        path = _path(points(rest.sum(axis=1)))
        found.append(
            Line(kind="other", answers=count, answer=None, colour=OTHER_COLOUR, path=path, band="")
        )
    return found


def _thinned(x: Integers, y: Integers, exact: np.ndarray) -> Integers:
    """`[point, 2]`. A level stretch needs only its ends."""
    corner = np.ones(len(y), dtype=bool)
    corner[1:-1] = (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:])
    kept = np.flatnonzero(corner)
    if len(kept) > 2 * STRETCHES:
        stretches = np.array_split(np.arange(len(y)), STRETCHES)
        extremes = [each[pick(y[each])] for each in stretches for pick in (np.argmin, np.argmax)]
        kept = np.unique([0, *extremes, *np.flatnonzero(exact), len(y) - 1])
    return np.column_stack([x[kept], y[kept]])


def _path(points: Integers) -> str:
    """In relative moves, which are shorter."""
    moves = np.diff(points, axis=0, prepend=0)
    return "m" + " ".join(map(str, moves.ravel().tolist()))
