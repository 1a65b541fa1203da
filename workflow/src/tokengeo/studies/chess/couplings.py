"""The couplings of q to the board probes, which `transport` stores beside q."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.forks.outputs import CHARGE_MODES, RESIDUALS
from tokengeo.forks.stages.transport import OnPoints
from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import ArrayWriter
from tokengeo.studies.chess.games.labels import PIECE_LABELS, game_labels
from tokengeo.studies.chess.outputs import POSITIONS, PROBES


def declare_couplings(job: Job, store: ArrayWriter, points: pd.DataFrame) -> OnPoints:
    from tokengeo.geometry.coupling import couplings

    probes, label_count = job.arrays(PROBES), len(PIECE_LABELS)
    negatives = probes["negatives"].tolist()
    weights = probes["weight"][:, :label_count].reshape(len(negatives) * label_count, -1)
    games = job.table(POSITIONS, ["game", "moves"]).itertuples(index=False)
    boards = {game: game_labels(moves)[-1, :label_count] for game, moves in games}
    active = np.array([boards[game] for game in points["game"]], bool).reshape(-1, label_count)

    store.put("negatives", ["negatives"], negatives)
    store.put("label", ["label"], [label.label for label in PIECE_LABELS])
    store.put("active", ["point", "label"], active)
    dims = ["point", "charge_mode", "residual", "negatives", "label"]
    per_point = len(CHARGE_MODES), len(RESIDUALS), len(negatives), label_count
    store.create("coupling", dims, (len(points), *per_point), "f4")

    def fill(start: int, q: NDArray[Any]) -> None:
        cosines = couplings(q.reshape(-1, q.shape[-1]), weights)
        store.fill("coupling", start, cosines.reshape(len(q), *per_point))

    return fill
