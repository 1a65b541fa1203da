"""The tables behind the paper's figures 6 to 10."""

import chess
import numpy as np
import pandas as pd
from scipy.stats import beta

from tokengeo.forks.claims.concentration import ablation_rows
from tokengeo.forks.outputs import RESIDUALS
from tokengeo.store.outputs import Table
from tokengeo.store.tables import empty_table
from tokengeo.studies.chess.claims import outputs
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.piece_values import over_games_and_probes
from tokengeo.verdicts.statistics import Estimate

SHOWN_PROBES = 3


class FigureTables:
    """Collects the rows of each charge mode."""

    def __init__(self) -> None:
        self._modes: list[dict[Table, pd.DataFrame]] = []

    def add(self, evidence: ChessEvidence) -> None:
        """Add one mode's rows. Without points it has none."""
        if not evidence.has_points:
            return
        vectors = _vector_table(evidence)
        tables = {
            outputs.Q_PCA3: vectors,
            outputs.PICTURE: evidence.picture.rows().rename(columns={"problem": "game"}),
            outputs.DELTA_COUPLINGS: vectors,
            outputs.GREEDY_BRANCH: vectors,
            outputs.EAR_FILES: _ear_files(vectors),
            outputs.PIECE_COUPLINGS: _piece_table(evidence),
            outputs.ABLATIONS: ablation_rows(evidence.points),
        }
        mode = evidence.charge_mode
        self._modes.append({key: rows.assign(charge_mode=mode) for key, rows in tables.items()})

    def rows(self, declared: Table) -> pd.DataFrame:
        """One table, for all modes."""
        parts = [tables[declared] for tables in self._modes if len(tables[declared])]
        rows: pd.DataFrame = pd.concat(parts) if parts else empty_table(declared).to_pandas()
        return rows


def _vector_table(evidence: ChessEvidence) -> pd.DataFrame:
    """A row per q vector. The columns about Δ are the same on a point's two rows."""
    points = evidence.points
    coupling = np.abs(points.q_cosines).reshape(-1, len(points.labels))
    active = points.active.repeat(len(RESIDUALS), axis=0)
    strongest = np.argsort(-coupling, axis=1, kind="stable")[:, :SHOWN_PROBES]
    labels = points.labels["label"].to_numpy(object)
    squares = points.labels["square"].to_numpy(object)
    per_point = points.table[["step", "pair"]].assign(
        game=points.games,
        delta_q=points.delta_coupling(points.q),
        delta_y=points.delta_coupling(points.y),
    )
    table = per_point.loc[per_point.index.repeat(len(RESIDUALS))].reset_index(drop=True)
    table[["pc1", "pc2", "pc3"]] = points.spread.scores.reshape(-1, 3)
    return table.assign(
        residual=list(RESIDUALS) * len(per_point),
        ear=evidence.picture.ears.ravel().astype(str),
        line=evidence.picture.lines.ravel(),
        mean_coupling=coupling.mean(axis=1),
        max_active=np.where(active, coupling, 0).max(axis=1),
        max_bulk=np.where(active, 0, coupling).max(axis=1),
        best_labels=labels[strongest].tolist(),
        best_couplings=np.take_along_axis(coupling, strongest, axis=1).tolist(),
        file=[square[0] for square in squares[strongest[:, 0]]],
    )


def _ear_files(vectors: pd.DataFrame) -> pd.DataFrame:
    """Each file's share of an ear, with the paper's flat-prior interval (95%)."""
    parts = []
    for (residual, ear), members in vectors[vectors["ear"] != ""].groupby(["residual", "ear"]):
        counts = members["file"].value_counts().reindex(chess.FILE_NAMES, fill_value=0).to_numpy()
        low, high = beta.interval(0.95, counts + 1, len(members) - counts + 1)
        shares = {
            "file": chess.FILE_NAMES,
            "count": counts,
            "share": counts / len(members),
            "low": low,
            "high": high,
        }
        parts.append(pd.DataFrame(shares).assign(residual=str(residual), ear=str(ear)))
    return pd.concat(parts) if parts else pd.DataFrame()


def _piece_table(evidence: ChessEvidence) -> pd.DataFrame:
    points, on_line = evidence.points, evidence.on_line
    rows = []
    for name in points.probes_of:
        owner, piece = name.split("_")
        row: dict[str, str | float] = {"owner": owner, "piece": piece}
        for prefix, chosen in {"": np.ones_like(on_line), "line_": on_line}.items():
            estimate = Estimate(np.nan)
            if chosen.any():
                estimate = over_games_and_probes(np.mean, [name], points, chosen)
            row[f"{prefix}coupling"] = estimate.value
            row[f"{prefix}low"], row[f"{prefix}high"] = estimate.interval or (np.nan, np.nan)
        rows.append(row)
    return pd.DataFrame(rows)
