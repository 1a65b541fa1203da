"""Arrange the tokens that attend to stored sequences, for few products and little padding."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# A CPU pays for padding, and a GPU for each further product.
TOKENS_PER_BAND = {"cpu": 48}
MOST_CELLS = 1024  # of a band with several lines: beyond this, padding costs a GPU more too


@dataclass(frozen=True)
class Band:
    """A grid with a line for each of some neighbouring sequences, and a cell for each token."""

    sequences: slice
    length: int  # the most stored tokens that any of its tokens sees
    grid: list[list[int]]  # a cell that is left over repeats some token, and is not read
    cells: list[tuple[int, int, int]]  # each of its tokens, in order, with its line and column


def arrange(sequence: Sequence[int], seen: Sequence[int], device_type: str) -> Iterator[Band]:
    """Token `i` attends to the first `seen[i]` stored tokens of `sequence[i]`."""
    tokens_of: dict[int, list[int]] = defaultdict(list)
    for token, line in enumerate(sequence):
        tokens_of[line].append(token)
    for run in _runs_of_lines(tokens_of, TOKENS_PER_BAND.get(device_type, math.inf)):
        lines = [tokens_of[line] for line in run]
        columns = max(map(len, lines))
        cells = sorted(
            (token, line, column)
            for line, tokens in enumerate(lines)
            for column, token in enumerate(tokens)
        )
        yield Band(
            sequences=slice(run.start, run.stop),
            length=max(1, *(seen[token] for token, _, _ in cells)),
            grid=[tokens + [0] * (columns - len(tokens)) for tokens in lines],
            cells=cells,
        )


def _runs_of_lines(tokens_of: dict[int, list[int]], tokens_per_band: float) -> list[range]:
    runs: list[range] = []
    count, columns = math.inf, 0
    for line in sorted(tokens_of):
        size = len(tokens_of[line])
        columns = max(columns, size)
        if count >= tokens_per_band or (line + 1 - runs[-1].start) * columns > MOST_CELLS:
            runs.append(range(line, line))
            count, columns = 0, size
        runs[-1] = range(runs[-1].start, line + 1)
        count += size
    return runs
