"""Linear probes for the chance of the base's own answer, against position and entropy."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.preprocessing import SplineTransformer

from tokengeo.forks.claims.fork_probe import gathered, projected
from tokengeo.forks.claims.predictor_table import (
    PROBE_ERROR_FACTOR,
    STEADY_PROBLEMS,
    Draws,
    draws,
    interval_cells,
)
from tokengeo.forks.claims.predictors import FOLDS
from tokengeo.forks.state.outputs import layer_array
from tokengeo.probes.linear import Features, standardise
from tokengeo.progress import track
from tokengeo.store.arrays import Arrays
from tokengeo.verdicts.statistics import Estimate, Floats, bootstrap

MAX_TRAINING_STATES = 4000  # 0.08 GB at width 5,120
LEAST_PROBLEMS, LEAST_FOLDS = 10, 3  # a fold to test on, one to tune on and one to train on
PENALTIES = np.logspace(-2, 3, 6)  # for each training state
_POSITION, _ENTROPY = ["share_written", "log_step"], ["entropy", "mean_entropy"]
BOTH = "position and entropy"
BASELINES = {"position": _POSITION, "entropy": _ENTROPY, BOTH: _POSITION + _ENTROPY}


def probe_curves(
    states: pd.DataFrame, shards: Sequence[Arrays], layers: Sequence[int], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the tables `curve_probe` and `probed_curve`.

    `states` is as `CurveEvidence.states`, with each step's `entropy`.
    """
    states = _with_features(states)
    # At its end the curve is 1 by definition, so that state is predicted and never scored.
    is_scored = (states["own"].notna() & (states["share_written"] < 1)).to_numpy()
    scored = states[is_scored]
    if why := _why_unmeasured(scored):
        return unmeasured(why, scored["problem"].nunique()), pd.DataFrame()
    sample = _training_sample(scored, draws(seed, Draws.TRAINING_STATES))
    score, own_fold = _Scorer(scored, seed), (np.arange(len(scored)), scored["fold"].to_numpy())

    baselines = {name: _baseline(scored, sample, columns) for name, columns in BASELINES.items()}
    rows = [score.row(name, by_fold[own_fold]) for name, by_fold in baselines.items()]
    plain = baselines[BOTH][own_fold]
    # One probe reads the curve, and another what that baseline leaves of it.
    own = scored["own"].to_numpy()[sample]
    targets = [np.column_stack([own, own - fit]) for fit in baselines[BOTH][sample].T]
    probed = []
    for layer in track(layers, "layers probed"):
        alone, added = _probe(states, scored.iloc[sample], targets, shards, layer_array(layer)).T
        row = score.row(f"layer {layer}", alone[is_scored], (plain, plain + added[is_scored]))
        rows.append(row | {"layer": layer})
        probed.append(states[["problem", "step"]].assign(layer=layer, probability=alone.clip(0, 1)))

    problems = scored["problem"].nunique()
    rough = f"Below {STEADY_PROBLEMS} questions, the intervals may be too narrow."
    note = rough if problems < STEADY_PROBLEMS else ""
    table = pd.DataFrame(rows).assign(problems=problems, note=note)
    return table, pd.concat(probed) if probed else pd.DataFrame()


def unmeasured(why: str, problems: int = 0) -> pd.DataFrame:
    """The rows of `curve_probe` where there is nothing to score."""
    rows = [_cells(name, Estimate(np.nan), Estimate(np.nan)) for name in BASELINES]
    return pd.DataFrame(rows).assign(problems=problems, note=why)


def _why_unmeasured(scored: pd.DataFrame) -> str:
    problems = scored["problem"].nunique()
    if problems < LEAST_PROBLEMS or scored["fold"].nunique() < LEAST_FOLDS:
        return (
            f"Too few curves end in an answer: {problems}, where {LEAST_PROBLEMS} are needed, in "
            f"at least {LEAST_FOLDS} of the {FOLDS} folds."
        )
    return "" if np.ptp(scored["own"]) > 1e-6 else "No curve moves, so there is nothing to predict."


def _with_features(states: pd.DataFrame) -> pd.DataFrame:
    by_problem = states.groupby("problem")
    return states.assign(
        share_written=states["step"] / by_problem["step"].transform("max"),
        log_step=np.log1p(states["step"]),
        mean_entropy=by_problem["entropy"].cumsum() / (by_problem.cumcount() + 1),
    )


def _training_sample(scored: pd.DataFrame, rng: np.random.Generator) -> NDArray[np.intp]:
    """Places in `scored`, and no more of a long completion than of one that has enough."""
    order = rng.permutation(len(scored))
    each = math.ceil(MAX_TRAINING_STATES / scored["problem"].nunique())
    kept = scored.iloc[order].groupby("problem").cumcount().to_numpy() < each
    return np.sort(order[kept][:MAX_TRAINING_STATES])


def _baseline(scored: pd.DataFrame, sample: NDArray[np.intp], columns: list[str]) -> Floats:
    """[state, fold]: as splines predict it that are fitted without that fold."""
    terms = SplineTransformer(n_knots=5).fit_transform(scored[columns])
    own, folds = scored["own"].to_numpy()[sample, None], scored["fold"].to_numpy()[sample]
    x, predicted = terms[sample], np.empty((len(scored), FOLDS))
    for fold in range(FOLDS):
        train = folds != fold
        # Splines vary far less than standardised states, so their penalties are lower.
        weights, bias = _tuned_ridge(x[train], own[train], folds[train], PENALTIES / 1000)
        predicted[:, fold] = terms @ weights[0] + bias[0]
    return predicted


def _probe(
    states: pd.DataFrame,
    sample: pd.DataFrame,
    targets: Sequence[Floats],
    shards: Sequence[Arrays],
    array: str,
) -> Floats:
    """[state, target], by probes that saw no target of the state's fold. `targets` is by fold."""
    x, mean, scale = standardise(gathered(sample, shards, array), in_place=True)
    folds, fits = sample["fold"].to_numpy(), []
    for fold, y in enumerate(targets):
        train = folds != fold
        fits.append(_tuned_ridge(x[train], y[train], folds[train], PENALTIES))
    weights, biases = (np.array(part) for part in zip(*fits, strict=True))
    weights /= scale
    offsets: Floats = biases - weights @ mean.astype(float)
    return projected(states, shards, array, weights) + offsets[states["fold"].to_numpy()]


def _tuned_ridge(
    x: Features, y: Floats, folds: NDArray[np.intp], penalties: NDArray[np.floating]
) -> tuple[Floats, Floats]:
    """Weights and a bias for each column of y, with the penalty that is best on a left-out fold.

    The steps of one problem are far from independent, so no fixed penalty would do.
    """

    def fitted(rows: NDArray[np.bool_], targets: Floats, penalty: NDArray[np.floating]) -> Ridge:
        return Ridge(penalty * rows.sum(), solver="cholesky").fit(x[rows], targets[rows])

    each_repeated = y.repeat(len(penalties), axis=1)
    errors = np.zeros(each_repeated.shape[1])
    for fold in np.unique(folds):
        test = folds == fold
        model = fitted(~test, each_repeated, np.tile(penalties, y.shape[1]))
        errors += ((model.predict(x[test]) - each_repeated[test]) ** 2).sum(axis=0)
    best = penalties[errors.reshape(y.shape[1], -1).argmin(axis=1)]
    model = fitted(np.ones(len(y), bool), y, best)
    return np.atleast_2d(model.coef_).astype(float), np.atleast_1d(model.intercept_)


class _Scorer:
    """Every problem counts alike, however long its completion."""

    def __init__(self, scored: pd.DataFrame, seed: int) -> None:
        self._scored, self._seed = scored, seed
        problems = scored.groupby("problem").agg(own=("own", "mean"), fold=("fold", "first"))
        others = {f: problems["own"][problems["fold"] != f].mean() for f in range(FOLDS)}
        self._of_constant = self._errors(scored["fold"].map(others).to_numpy())

    def _errors(self, predicted: Floats) -> Floats:
        squares = (self._scored["own"] - predicted.clip(0, 1)) ** 2
        return np.asarray(squares.groupby(self._scored["problem"]).mean())

    def _removed(self, before: Floats, after: Floats) -> Estimate:
        def share(weights: Floats) -> float:
            whole = weights @ self._of_constant
            return float(weights @ (before - after) / whole) if whole else np.nan

        return bootstrap(share, np.arange(len(before)), draws(self._seed, Draws.RESAMPLES))

    def row(
        self, name: str, predicted: Floats, without_and_with: tuple[Floats, Floats] | None = None
    ) -> dict[str, object]:
        """A layer also has the predictions of the baseline, without it and with it."""
        gain = Estimate(np.nan)
        if without_and_with:
            gain = self._removed(*map(self._errors, without_and_with))
        return _cells(name, self._removed(self._of_constant, self._errors(predicted)), gain)


def _cells(name: str, r2: Estimate, gain: Estimate) -> dict[str, object]:
    return {
        "predictor": name,
        "layer": None,
        **interval_cells("r2", r2, PROBE_ERROR_FACTOR),
        **interval_cells("gain", gain, PROBE_ERROR_FACTOR),
    }
