"""The drawing of q under the holonomy and under each other rotation, for any study of forks."""

import pandas as pd
import seaborn as sns

from tokengeo.report.style import DOTS, Drawing, nothing_to_draw, panels


def draw_ablations(table: pd.DataFrame, why_empty: str) -> Drawing:
    """A panel for each charge mode and rotation."""
    if table.empty:
        return nothing_to_draw(why_empty)
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(2 * modes.ngroups, 4, (3.4, 2.7))
    for (mode, part), row in zip(modes, axes.reshape(modes.ngroups, -1), strict=True):
        rotations = part.groupby("rotation", sort=False)
        for (name, spread), ax in zip(rotations, row, strict=True):
            sns.scatterplot(spread, x="pc1", y="pc2", ax=ax, **DOTS)
            ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
            ax.set_title(f"{name}\n{mode} charge: {spread['share'].iloc[0]:.1%}", size=9)
    return figure
