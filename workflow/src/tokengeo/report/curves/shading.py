"""A completion's text, cut where its shade changes or a fork lies."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tokengeo.report.curves.grid import Answer, Grid, optional
from tokengeo.report.curves.lines import OTHER_COLOUR

LEAST_SHIFT = 0.02
MAX_SHADED = 60  # sentences, and as many tokens: those that move the curve most


class Move(NamedTuple):
    """What the characters from `start` to `end` do to the curve."""

    start: int
    end: int
    shift: float
    towards: Answer


class Run(NamedTuple):
    """A stretch of text with one look."""

    text: str
    shade: str  # a CSS colour; empty for none
    note: str  # the same in words
    opens: list[int]  # the steps of the forks that start here
    fork: int | None  # the step of the one that it lies in


def shaded_runs(
    text: str,
    steps: pd.DataFrame,
    sentences: pd.DataFrame,
    grid: Grid,
    colours: Mapping[Answer, str],
    forks: Mapping[int, int],
) -> list[Run]:
    """Joined, they give the text. `forks` has the character at which each forking step starts."""
    # The tokens of one character share their start.
    starts = steps.sort_values("step").drop_duplicates("character")
    bounds = [*starts["character"].tolist(), len(text)]
    by_sentence = _largest(_sentence_moves(sentences))
    by_step = _largest(_step_moves(bounds, starts["step"].tolist(), grid))
    ends = dict(pairwise(bounds))
    forked = {step: range(start, ends.get(start, start)) for step, start in forks.items()}

    cuts = {0, len(text)}
    cuts.update(cut for move in (*by_sentence, *by_step) for cut in (move.start, move.end))
    cuts.update(cut for span in forked.values() for cut in (span.start, span.stop))
    runs = []
    # The last run is empty, and holds a fork at the stop token.
    for start, end in pairwise([*sorted(cuts), len(text)]):
        shade, note = _look(_at(by_sentence, start), _at(by_step, start), colours)
        opens = [step for step, span in forked.items() if span.start == start]
        within = next((step for step, span in forked.items() if start in span), None)
        runs.append(Run(text[start:end], shade, note, opens, within))
    return runs


def _sentence_moves(sentences: pd.DataFrame) -> list[Move]:
    moves, start = [], 0
    for row in sentences.sort_values("sentence").to_dict("records"):
        moves.append(Move(start, start + len(row["text"]), row["shift"], optional(row["towards"])))
        start = moves[-1].end
    return moves


def _step_moves(bounds: Sequence[int], steps: Sequence[int], grid: Grid) -> list[Move]:
    rows = np.searchsorted(grid.steps, [*steps, grid.steps[-1]])
    gains = np.diff(grid.probability[rows], axis=0)
    shifts, gainers = np.abs(gains).sum(axis=1) / 2, gains.argmax(axis=1)
    return [
        Move(bounds[place], bounds[place + 1], shifts[place], grid.answers[gainers[place]])
        for place in np.flatnonzero(shifts >= LEAST_SHIFT).tolist()
    ]


def _largest(moves: Sequence[Move]) -> list[Move]:
    large = [move for move in moves if move.shift >= LEAST_SHIFT]
    return sorted(large, key=lambda move: -move.shift)[:MAX_SHADED]


def _at(moves: Sequence[Move], character: int) -> Move | None:
    return next((move for move in moves if move.start <= character < move.end), None)


def _look(
    sentence: Move | None, step: Move | None, colours: Mapping[Answer, str]
) -> tuple[str, str]:
    """A token's shade is added to its sentence's. A step that is a whole sentence counts once."""
    moves = {"sentence": sentence} if sentence else {}
    if step and not (sentence and sentence[:2] == step[:2]):
        moves["token"] = step
    if not moves:
        return "", ""
    opacity = sum(0.3 * move.shift**0.5 for move in moves.values())
    colour = colours.get([*moves.values()][-1].towards, OTHER_COLOUR)
    note = " ".join(
        f"This {unit} moves the curve by {move.shift:.2f}, towards {move.towards or 'no answer'}."
        for unit, move in moves.items()
    )
    return f"{colour}{round(255 * opacity):02x}", note
