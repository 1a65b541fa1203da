"""One model's chess run in numbers. A figure that nothing supports is None."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.counts import SwapCounts
from tokengeo.report.summaries import number
from tokengeo.studies.chess.analysis.results import VECTOR_KEYS, ChessResults
from tokengeo.studies.chess.outputs import FORKS, PROBE_SCORES

SHOWN_PROBES = 8


@dataclass(frozen=True)
class Swaps(SwapCounts):
    """With the number of games that have a significant swap."""

    significant_games: int

    @staticmethod
    def of(answers: pd.DataFrame, holonomy: pd.DataFrame, agreement: Mapping[str, int]) -> "Swaps":
        games = int(answers.loc[answers["significant"], "game"].nunique())
        return Swaps(**vars(SwapCounts.of(answers, holonomy, agreement)), significant_games=games)


def summarise(results: ChessResults, tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """What `summary.json` holds. `tables` has the figures' tables, by name."""
    job, shifts = results.job, tables["evaluation_shift"]
    swaps = Swaps.of(results.answers, job.table(FORKS.holonomy), job.record(FORKS.agreement))
    keys = [column.name for column in VECTOR_KEYS]
    vectors = tables["coupling_maxima"].merge(tables["q_pca"], on=keys, validate="one_to_one")
    by_negatives = job.table(PROBE_SCORES).groupby("negatives", sort=False)
    by_mode = vectors.groupby("charge_mode", sort=False)  # empty with no point
    by_moves = tables["shift_beside_random"].groupby("moves")["log_centipawns"]
    return {
        "layer": results.store.attrs["layer"],
        "swaps": asdict(swaps),
        "evaluation_shift": {
            "with_mates": _moments(shifts["log_centipawns"]),
            "without_mates": _moments(shifts.loc[~shifts["mate"], "log_centipawns"]),
            "zeros": int((shifts["centipawns"] == 0).sum()),
        },
        "shift_by_moves": {moves: _moments(logs) for moves, logs in by_moves},
        "probes": {negatives: _probes(scores) for negatives, scores in by_negatives},
        "couplings": {mode: _couplings(rows) for mode, rows in by_mode},
    }


def _moments(values: "pd.Series[float]") -> dict[str, Any]:
    known = values.dropna()
    return {"count": len(known), "mean": number(known.mean()), "sd": number(known.std())}


def _probes(scores: pd.DataFrame) -> dict[str, Any]:
    trained = scores[scores["trained"]].sort_values("rank")
    places = np.linspace(0, len(trained) - 1, min(SHOWN_PROBES, len(trained))).astype(int)
    shown = trained.iloc[np.unique(places)][["rank", "label", "accuracy", "f1", "test_games"]]
    return {
        "trained": len(trained),
        "untrained": len(scores) - len(trained),
        "median_accuracy": _median(trained["accuracy"]),
        "least_accuracy": number(trained["accuracy"].min()),
        "median_accuracy_other": _median(trained["accuracy_other"]),
        "representative": shown.to_dict("records"),
    }


def _couplings(vectors: pd.DataFrame) -> dict[str, Any]:
    return {
        "median_max_active": _median(vectors["max_active"]),
        "median_max_bulk": _median(vectors["max_bulk"]),
        "median_random_bulk": _median(vectors["random_bulk"]),
        "two_component_share": number((vectors["pc1_share"] + vectors["pc2_share"]).iloc[0]),
    }


def _median(values: "pd.Series[float]") -> float | None:
    return number(values.dropna().median())
