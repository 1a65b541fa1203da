"""The drawing of q under the holonomy and under each other rotation, for any study of forks."""

import textwrap

import pandas as pd
import seaborn as sns

from tokengeo.report.style import DOTS, Drawing, nothing_to_draw, panels


def draw_ablations(table: pd.DataFrame, why_empty: str) -> Drawing:
    """A panel for each charge mode and rotation."""
    if table.empty:
        return nothing_to_draw(why_empty)
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(2 * modes.ngroups, 4, (2.8, 2.4))
    figure.subtitle = (
        "Each panel has the first two principal components, and their share of the variance."
    )
    for (mode, part), row in zip(modes, axes.reshape(modes.ngroups, -1), strict=True):
        rotations = part.groupby("rotation", sort=False)
        for (name, spread), ax in zip(rotations, row, strict=True):
            sns.scatterplot(spread, x="pc1", y="pc2", ax=ax, **DOTS)
            ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
            share = f"{mode} charge: {spread['share'].iloc[0]:.1%}"
            ax.set_title(f"{textwrap.fill(str(name), 30)}\n{share}", size=10)
    return figure
