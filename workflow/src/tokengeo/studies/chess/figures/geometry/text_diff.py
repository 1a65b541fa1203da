"""One swapped token, and the text that follows.

The paper's figure 1: the greedy completion and the branch, merged word by word, for the significant
swap with the likeliest runner-up. The two moves that were compared are in parentheses at the end.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, nothing_to_draw, panels
from tokengeo.studies.chess.analysis.outputs import TEXT_DIFF

LINE_LETTERS = 88


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw("No significant swap.")
    runs = table.groupby((table["side"] != table["side"].shift()).cumsum())
    marks = {"both": ("{}", "0.15"), "greedy": ("[-{}-]", ORANGE), "branch": ("{{+{}+}}", BLUE)}
    placed, line, column = [], 0, 0
    for _, run in runs:
        pattern, colour = marks[run["side"].iloc[0]]
        for word in pattern.format(" ".join(run["word"])).split():
            word = word.encode("ascii", "replace").decode()[:LINE_LETTERS]
            if column + len(word) > LINE_LETTERS:
                line, column = line + 1, 0
            placed.append((column, line, word, colour))
            column += len(word) + 1
    figure, axes = panels(1, 1, (8, 0.24 * (line + 2)))
    figure.subtitle = "[-greedy completion only-] and {+branch only+}"
    for x, y, word, colour in placed:
        axes[0, 0].text(
            x, y, word, color=colour, family="monospace", size=10, parse_math=False, va="top"
        )
    axes[0, 0].set(xlim=(0, LINE_LETTERS), ylim=(line + 1, 0))
    axes[0, 0].set_axis_off()
    return figure


FIGURE: Figure[None] = Figure(place=70, table=TEXT_DIFF, draw=draw)
