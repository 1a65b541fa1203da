"""The table of predictors of the forks that sampling confirms."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from tokengeo.forks.claims.candidates import TEXTS, at_steps, before_branching
from tokengeo.forks.claims.fork_probe import probe_scores
from tokengeo.forks.claims.predictor_table import (
    PROBE_ERROR_FACTOR,
    SINGLE,
    Draws,
    Predictor,
    column,
    draws,
    ranked,
)
from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.forks.state.claim import TOO_FEW_FORKS
from tokengeo.forks.state.ease import strata, with_ease
from tokengeo.forks.state.evidence import KEYS, CurveEvidence
from tokengeo.forks.state.outputs import SAME_SAMPLES, layer_array
from tokengeo.store.arrays import Arrays
from tokengeo.verdicts.statistics import Floats

_OF_THE_SAMPLER = (
    Predictor("chance of an alternative", "the top probabilities", column("probability")),
    Predictor("tokens left", "the base's length", column("log_remaining")),
)
_OF_THE_CURVE = (
    Predictor("curve's entropy before the step", SAME_SAMPLES, column("curve_entropy")),
    Predictor("curve's entropy after the step", SAME_SAMPLES, column("curve_entropy_after")),
)


def candidate_steps(
    sampled: pd.DataFrame, states: pd.DataFrame, probed: pd.DataFrame
) -> pd.DataFrame:
    """`CurveEvidence.sampled_steps` with its `states`, and each layer's `jump_N` in `probed`."""
    states = states.assign(curve_entropy_after=states.groupby("problem")["curve_entropy"].shift(-1))
    for layer, curve in probed.groupby("layer"):
        jump = curve.groupby("problem")["probability"].diff(-1).abs()
        states = states.merge(curve[KEYS].assign(**{f"jump_{layer}": jump}), on=KEYS)
    steps = sampled.merge(states, on=KEYS, how="left", validate="one_to_one")
    return steps.rename(columns={f"q_norm_{m}": f"q_norm_{m}_greedy" for m in CHARGE_MODES})


def before_sampling(steps: pd.DataFrame, evidence: CurveEvidence) -> pd.DataFrame:
    """What the user's function is told. Its two tokens are the base's and the likeliest other."""
    sources = {"token1": "tokens", "token2": "runner_up", "p1": "p1", "p2": "p2"}
    bases = evidence.table(evidence.search.greedy, [*TEXTS, *sources.values()])
    of_step = bases.set_index("problem").loc[steps["problem"]]
    pair = {name: at_steps(of_step[source], steps["step"]) for name, source in sources.items()}
    return before_branching(steps.assign(**pair), bases)


def step_predictor_rows(
    steps: pd.DataFrame,
    shards: Sequence[Arrays],
    layers: Sequence[int],
    of_user: Mapping[str, Floats],
    seed: int,
) -> pd.DataFrame:
    """`steps` is from `candidate_steps`, and `of_user` has their scores by the function's name."""
    steps = with_ease(steps)
    trained = partial(Predictor, learns_sign=False, error_factor=PROBE_ERROR_FACTOR)
    jumps = [
        trained(
            f"curve probe's jump, layer {layer}",
            "the states around the step, and other problems' curves",
            column(f"jump_{layer}"),
        )
        for layer in layers
        if f"jump_{layer}" in steps
    ]
    probes = [
        trained(
            f"fork probe, layer {layer}",
            "the state before the step, and other problems' forks",
            partial(
                probe_scores,
                shards=shards,
                rng=draws(seed, Draws.TRAINING_SWAPS),
                array=layer_array(layer),
                forks_are_rare=True,
            ),
        )
        for layer in layers
    ]
    predictors = [*_OF_THE_SAMPLER, *SINGLE, *jumps, *probes, *_OF_THE_CURVE]
    rows = ranked(steps.assign(stratum=strata(steps)), predictors, of_user, seed, TOO_FEW_FORKS)
    return rows.assign(steps=len(steps), undecided=int(steps["undecided"].sum()))


def without_steps(why: str) -> pd.DataFrame:
    """The table of a run that sampled nothing."""
    nothing = pd.DataFrame(columns=["problem", "significant", "stratum"])
    rows = ranked(nothing, [*_OF_THE_SAMPLER, *SINGLE], {}, 0, why)
    return rows.assign(steps=0, undecided=0, note=why)
