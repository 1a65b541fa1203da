"""An answer curve as a notebook shows it."""

import pandas as pd

from tokengeo.report.curves.view import curve_view, draw_curve


def curve_html(
    text: str,
    steps: pd.DataFrame,
    curve: pd.DataFrame,
    forks: pd.DataFrame,
    sentences: pd.DataFrame,
    settled: pd.DataFrame,
) -> str:
    """The curve above the shaded text, and the forks. It needs no script and no network.

    `text` is the completion, and the tables have its rows alone.
    """
    return draw_curve(curve_view(text, steps, curve, forks, sentences, settled), on_page=False)
