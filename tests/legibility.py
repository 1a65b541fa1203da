"""Whether all the words of a Matplotlib figure can be read."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.legend import Legend
from matplotlib.text import Text

from tokengeo.report.style import add_heading, use_style

LONG_TITLE = "A title that is longer than any of the real ones, and than a small figure is wide"
LONG_NAME = "Meta-Llama-3.1-70B-Instruct_" * 5 + r"$\no_formula$"


def legibly(draw, table):
    """The drawing of a table, as its stage would make it. Fails unless it can all be read."""
    use_style()
    figure = draw(table)
    add_heading(figure, LONG_TITLE, LONG_NAME)
    assert faults(figure) == []
    return figure


def drawn_texts(figure):
    """Each with its box. A figure also holds texts that it never draws, such as distant ticks."""
    drawn, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[text] = text.get_window_extent(renderer)

    with patch.object(Text, "draw", record):
        figure.draw_without_rendering()
    return drawn


def faults(figure):
    """What leaves the canvas, which texts collide, and which legends lie on a panel."""
    texts = drawn_texts(figure)
    legends = {legend: legend.get_window_extent() for legend in figure.findobj(Legend)}
    canvas = figure.bbox.padded(0.5)
    found = [
        f"clipped: {artist}"
        for artist, box in (texts | legends).items()
        if not (canvas.contains(*box.min) and canvas.contains(*box.max))
    ]
    # A slanted text fills little of its box, and any text's box has some air in it.
    upright = {text: box.padded(-1) for text, box in texts.items() if text.get_rotation() % 90 == 0}
    found += [
        f"collide: {one} and {other}"
        for one, other in combinations(upright, 2)
        if upright[one].overlaps(upright[other])
    ]
    return found + [
        f"on a panel: the legend of {legend.texts[0]}"
        for legend, box in legends.items()
        if any(box.padded(-1).overlaps(ax.bbox) for ax in figure.axes)
    ]
