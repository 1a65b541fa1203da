"""The drawing of q's ears and lines by token pair, beside the same plot redrawn."""

import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from tokengeo.report.style import DOTS, Drawing, legend_beside, nothing_to_draw, panels

COLOURS = [colour for n, colour in enumerate(sns.color_palette("colorblind")) if n != 7]  # no grey
OTHER_PAIRS = "other pairs"
MARKERS = {"greedy": "o", "branch": "^"}
# A legend names them, since rays that lie close would have their names collide.
RAYS = {"left ear": "--", "right ear": "-.", "greedy line": ":", "branch line": "-"}


def draw_ears_and_lines(table: pd.DataFrame, problem: str, why_empty: str) -> Drawing:
    """A row for each charge mode. `problem` is the study's word for one."""
    if table.empty:
        return nothing_to_draw(why_empty)
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(2 * modes.ngroups, 2, (5.2, 2.9))
    figure.subtitle = "Dots are greedy q and triangles branch q. PC: principal component."
    for (mode, part), grid in zip(modes, axes.reshape(modes.ngroups, 2, 2), strict=True):
        colours = _colours(part)
        for (real, redrawn), upright in zip(grid, ("pc2", "pc3"), strict=True):
            redrawn.sharex(real)
            redrawn.sharey(real)
            _scatter(real, part, "pc1", upright, colours)
            _scatter(redrawn, part, "redrawn_pc1", f"redrawn_{upright}", colours)
            for ax in (real, redrawn):
                _mark_rays(ax, part, upright)
                ax.set(xlabel="PC 1", ylabel=f"PC {upright[-1]}", xticks=[], yticks=[])
        share, r_squared = part[["share", "r_squared"]].iloc[0]
        found = "" if part["ray"].str.endswith("ear").any() else ", no ears"
        found += "" if part["ray"].str.endswith("line").any() else ", no lines"
        grid[0, 0].set_title(
            f"q, {mode} charge{found}\n{share:.1%} of the variance in PC 1 and 2", size=11
        )
        match = "no token pair recurs"
        if np.isfinite(r_squared):
            covered = part["redrawn_pc1"].notna().mean()
            match = f"match: R² = {r_squared:.3f}, on {covered:.0%} of the points"
        grid[0, 1].set_title(f"redrawn with another {problem}'s hidden states\n{match}", size=11)
        for name, colour in colours.items():
            grid[0, 1].plot([], [], "s", color=colour, label=_plain(name))
        legend_beside(grid[0], "greedy token → runner-up")
        for ray, dashes in RAYS.items():
            if (part["ray"] == ray).any():
                grid[1, 1].plot([], [], dashes, color="0.2", linewidth=1, label=ray)
        legend_beside(grid[1])
    return figure


def _colours(vectors: pd.DataFrame) -> dict[str, ColorType]:
    """Each ray's commonest pair gets one, then each one's next, and then the longest others."""
    counts = vectors[vectors["ray"] != ""].value_counts(["ray", "tokens"]).reset_index()
    in_rays = counts.assign(place=counts.groupby("ray").cumcount()).sort_values(
        "place", kind="stable"
    )
    lengths = vectors.assign(length=np.hypot(vectors["pc1"], vectors["pc2"])).groupby("tokens")[
        "length"
    ]
    pairs = dict.fromkeys([*in_rays["tokens"], *lengths.sum().sort_values(ascending=False).index])
    return {**dict(zip(pairs, COLOURS, strict=False)), OTHER_PAIRS: "0.75"}


def _scatter(
    ax: Axes, vectors: pd.DataFrame, x: str, y: str, colours: dict[str, ColorType]
) -> None:
    names = vectors["tokens"].where(vectors["tokens"].isin(colours), OTHER_PAIRS)
    dots = DOTS | {"s": 28} if len(vectors) < 1000 else DOTS
    for name, colour in reversed(colours.items()):
        for residual, marker in MARKERS.items():
            members = vectors[(names == name) & (vectors["residual"] == residual)]
            ax.scatter(members[x], members[y], color=colour, marker=marker, **dots)


def _mark_rays(ax: Axes, vectors: pd.DataFrame, upright: str) -> None:
    """From q = 0 to the far end of each ray of the real plot. Ears are defined against PC 2."""
    kinds = ("ear", "line") if upright == "pc2" else ("line",)
    for ray, members in vectors[vectors["ray"].str.endswith(kinds)].groupby("ray"):
        places = members[["pc1", upright]].to_numpy()
        middle = places.mean(axis=0)
        x, y = middle * (places @ middle).max() / (middle @ middle)
        ax.plot([0, x], [0, y], RAYS[str(ray)], color="0.2", linewidth=1)


def _plain(pair: str) -> str:
    """Matplotlib must read no formula in a token, and its font lacks most scripts."""
    parts = (part.encode("ascii", "backslashreplace").decode() for part in pair.split(" → "))
    # Some tokens are whole rules of dashes.
    return textwrap.fill(" → ".join(parts), 30, drop_whitespace=False).replace("$", r"\$")
