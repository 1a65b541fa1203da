"""Fit and score one probe per label from tables of positive and negative rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.probes.linear import Features, Probe, Targets, fit_probe, score
from tokengeo.progress import Progress
from tokengeo.store.rows import RowReader


def fit_probes(
    pairs: pd.DataFrame, read: RowReader, inverse_penalty: float, held_out: str
) -> Iterator[tuple[Probe, dict[str, Any]]]:
    """Yield a probe and its scores on the split `held_out`, per label and kind of negative."""

    def examples(subset: pd.DataFrame) -> tuple[Features, Targets]:
        rows = np.concatenate([subset["positive_row"], subset["negative_row"]])
        return read(rows), np.arange(len(rows)) < len(subset)

    labels = pairs.groupby("label", observed=True)
    progress = Progress("labels probed", labels.ngroups)
    for label, of_label in labels:
        tests = {
            kind: examples(subset[subset["split"] == held_out])
            for kind, subset in of_label.groupby("negatives", observed=True)
        }
        for kind, subset in of_label.groupby("negatives", observed=True):
            probe = fit_probe(*examples(subset[subset["split"] == "train"]), inverse_penalty)
            scores = {name: score(probe.predict(x), truth) for name, (x, truth) in tests.items()}
            own = scores.pop(kind)
            other = next((found.accuracy for found in scores.values()), np.nan)
            yield (
                probe,
                {"label": label, "negatives": kind, **own._asdict(), "accuracy_other": other},
            )
        progress.advance()
