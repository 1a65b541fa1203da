"""The findings' table of the paper's pictures: a column for each model on each task."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tokengeo.forks.claims.picture import FEW_PAIRS
from tokengeo.forks.claims.points import PER_POINT
from tokengeo.notebook.runs import Run
from tokengeo.report.gallery import Listing
from tokengeo.studies.chess import galleries as chess
from tokengeo.studies.questions import galleries as questions

FIGURE = "ears_and_lines"
# By study: its figures, their folder below the model's, and its claim about the ears.
TASKS = {
    "chess": (chess.GEOMETRY, "figures", "C5"),
    "questions": (questions.GEOMETRY, "questions/figures", "Q5"),
}
RAYS = ("left ear", "right ear", "greedy line", "branch line")


@dataclass(frozen=True)
class PictureFindings:
    """One model on one task, under the run's charge mode."""

    title: str
    cells: dict[str, str]  # by the name of the row
    figure: str  # its file in the docs' `figures` folder; only a study's first model has one

    @classmethod
    def in_run(cls, run: Run, docs: Path) -> Iterator["PictureFindings"]:
        """Those that have points to plot."""
        charge = run.config["holonomy"]["charge"]
        outcomes = run.claims.set_index(["model", "id"])["outcome"]
        for study, (gallery, folder, claim) in TASKS.items():
            models = [name for name in run.models if study in run.config["models"][name]["studies"]]
            for model in models:
                vectors, ablations = (
                    run.table(f"{folder}/{name}", model).query(f"charge_mode == '{charge}'")
                    for name in (FIGURE, "ablations")
                )
                if vectors.empty:
                    continue
                cells = _cells(vectors, ablations) | {"Outcome (C5, Q5)": outcomes[model, claim]}
                listing, is_first = gallery.listings[FIGURE], model == models[0]
                figure = copy_figure(listing, run, model, docs, study) if is_first else ""
                yield cls(f"{model} on {study}, {charge} charge", cells, figure)


def _cells(vectors: pd.DataFrame, ablations: pd.DataFrame) -> dict[str, str]:
    by_chance = ablations.loc[ablations["rotation"] == PER_POINT, "share"].iloc[0]
    share, r_squared = vectors[["share", "r_squared"]].iloc[0]
    return {
        "Points": f"{len(vectors) // 2:,}",
        "Variance in two components": f"{share:.1%}",
        "The same for a random rotation": f"{by_chance:.1%}",
        **{ray.capitalize(): _pairs(vectors.loc[vectors["ray"] == ray, "tokens"]) for ray in RAYS},
        "R² of the redrawn plot": "no pair recurs" if pd.isna(r_squared) else f"{r_squared:.3f}",
    }


def _pairs(tokens: "pd.Series[str]") -> str:
    if tokens.empty:
        return "none"
    shares = tokens.value_counts(normalize=True).head(FEW_PAIRS)
    return f"{len(tokens)} vectors: " + "; ".join(f"{x:.0%} {pair}" for pair, x in shares.items())


def copy_figure(listing: Listing, run: Run, model: str, docs: Path, study: str = "") -> str:
    """Into the docs' `figures` folder. Returns its name there."""
    source = run.folder / listing.png.path.format(model=model)
    name = "_".join(filter(None, [run.config["run"], study, source.name]))
    (docs / "figures").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, docs / "figures" / name)
    return name
