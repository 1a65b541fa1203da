"""Print how often the tables of predictors show an effect where only dull explanations are true.

./run python benchmarks/fork_predictors.py [--seeds 100] [swaps] [steps] [curves] [sampler]
"""

import argparse

import numpy as np
import pandas as pd
from calibration import predictor_worlds, step_worlds
from threadpoolctl import threadpool_limits

from tokengeo.forks.claims.predictor_table import predictor_rows
from tokengeo.forks.claims.ranking import BUDGET
from tokengeo.forks.state.curve_probe import probe_curves

# Each table's maker, its worlds, and what chance gives for each of its measures.
TABLES = {
    "swaps": (
        lambda world, seed: predictor_rows(*world, {}, seed),
        (predictor_worlds.noise, predictor_worlds.y_names_the_problem),
        {"auroc": 0.5, "share_of_forks": BUDGET},
    ),
    "steps": (
        lambda world, seed: world.predictor_rows(),
        (step_worlds.the_sampler_only,),
        {"auroc": 0.5, "matched_auroc": 0.5},
    ),
    "sampler": (
        lambda world, seed: world.predictor_rows(),
        (step_worlds.the_real_sampler_only,),
        {"auroc": 0.5, "matched_auroc": 0.5},
    ),
    "curves": (
        lambda world, seed: probe_curves(*world, seed)[0].dropna(subset="layer"),
        (
            step_worlds.state_is_noise,
            step_worlds.state_holds_the_position,
            step_worlds.state_names_the_question,
        ),
        {"r2": 0, "gain": 0},
    ),
}


def summary(rows: pd.DataFrame, by_chance: dict[str, float]) -> pd.DataFrame:
    """Each measure's mean, and the shares of its intervals that lie above and below chance."""
    rows, columns = rows[rows["predictor"] != "random order"], {}
    for measure, chance in by_chance.items():
        columns[measure, "mean"] = rows[measure]
        columns[measure, "above"] = rows[f"{measure}_low"] > chance
        columns[measure, "below"] = rows[f"{measure}_high"] < chance
    return pd.DataFrame(columns).groupby(rows["predictor"], sort=False).mean().round(3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["swaps", "steps", "curves"])
    parser.add_argument("--seeds", type=int, default=100, help="per world")
    arguments = parser.parse_args()
    for name in arguments.tables:
        make, worlds, by_chance = TABLES[name]
        for world in worlds:
            with threadpool_limits(1):
                seeds = range(arguments.seeds)
                tables = [make(world(np.random.default_rng(seed)), seed) for seed in seeds]
            rows = pd.concat(tables, ignore_index=True)
            print(world.__name__, summary(rows, by_chance).to_string(), sep="\n", flush=True)
