"""Classifiers without the model's activations, tried on the probes' own examples."""

from collections.abc import Mapping

import pandas as pd

from tokengeo.probes.examples import BufferedReader, rows_and_truth
from tokengeo.probes.linear import Features, Probe, Targets, fit_probe
from tokengeo.progress import track
from tokengeo.store.rows import RowReader


def compare_on_test_games(
    pairs: pd.DataFrame,
    probes: Mapping[tuple[str, str], Probe],
    read: RowReader,
    rivals: Mapping[str, RowReader],
    inverse_penalty: float,
) -> pd.DataFrame:
    """A line per test example: whether the probe and each rival, trained on that kind, gets it."""
    parts = []
    buffered = {name: BufferedReader(features) for name, features in rivals.items()}
    groups = list(pairs.groupby(["label", "negatives"], observed=True))
    for (label, kind), examples in track(groups, "probes compared"):
        train_rows, train_truth = rows_and_truth(examples, "train")
        rows, truth = rows_and_truth(examples, "test")
        right = {"probe": probes[str(label), str(kind)].predict(read(rows)) == truth}
        for name, features in rivals.items():
            train = buffered[name](train_rows)
            predicted = _predict(train, train_truth, features(rows), inverse_penalty)
            right[name] = predicted == truth
        parts.append(
            pd.DataFrame(right, dtype=float).assign(label=str(label), negatives=str(kind), row=rows)
        )
    return pd.concat(parts, ignore_index=True)


def _predict(train: Features, targets: Targets, test: Features, inverse_penalty: float) -> Targets:
    # Most of a bag's columns are zero in every training row, and would get no weight.
    seen = train.any(axis=0)
    if not seen.all():
        train, test = train[:, seen], test[:, seen]
    return fit_probe(train, targets, inverse_penalty, overwrite=True).predict(test)
