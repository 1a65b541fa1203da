"""What a search will cost and find, by a guess or from a pilot."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.config.forks import Search
from tokengeo.errors import UserError
from tokengeo.forks import workload
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.estimates import Pilot, PlannedModel
from tokengeo.pipeline.stage import Config
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table, read_tables


@dataclass(frozen=True)
class SearchEstimate:
    """Totals over all of one model's problems."""

    swaps: float
    tokens: float
    significant: float  # without a pilot, an upper bound
    seconds: float | None = None  # of work, without loading; only from a pilot


def estimate_search(
    study: ForkStudy[Config], config: Config, model: PlannedModel
) -> SearchEstimate:
    """From the model's pilot, if it has one."""
    search, top_k = study.search(config), study.branches(config).top_k
    if not model.pilot:
        swaps = search.positions * workload.swaps_per_problem(search, top_k)
        tokens = search.positions * workload.tokens_per_problem(search, top_k)
        return SearchEstimate(swaps, tokens, significant=swaps)
    pilot = model.pilot
    answers = read_table(pilot.path(study.outputs.answers, model.name), ["significant"])
    source = pilot.config["models"][model.name]["source"]
    if source != config.models[model.name].source:
        raise UserError(f"In {pilot.folder}, {model.name} is {source}: another model.")
    past = study.search(pilot.parsed(type(config)))
    costs, runners_up = _read_shards(pilot, study.outputs, model.name, past.shard_count)

    work = [_replay(p2, past.max_new_tokens, search) for p2 in runners_up]
    # A pilot stores no probability below the runner-up's, so the lower ranks are guessed.
    widening = workload.tokens_per_problem(search, top_k) / workload.tokens_per_problem(search)
    swaps, tokens = search.positions * widening * np.mean(work, axis=0)
    seconds_per_token = costs["search_seconds"].sum() / costs["generated_tokens"].sum()
    significant_share = answers["significant"].sum() / max(1, len(answers))
    return SearchEstimate(swaps, tokens, swaps * significant_share, tokens * seconds_per_token)


def piloted_search(study: ForkStudy[Config]) -> Callable[[Config, PlannedModel], float | None]:
    """The `piloted_seconds` of a study's search."""
    return lambda config, model: estimate_search(study, config, model).seconds


def _read_shards(
    pilot: Pilot, outputs: ForkOutputs, model: str, count: int
) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    shards = range(count)
    costs = pd.DataFrame([read_record(pilot.path(outputs.cost, model, shard)) for shard in shards])
    greedy = read_tables([pilot.path(outputs.greedy, model, shard) for shard in shards], ["p2"])
    return costs, greedy["p2"]


def _replay(p2: NDArray[np.float64], past_limit: int, search: Search) -> tuple[float, float]:
    """The swaps and tokens that `search` would spend on a completion with these runners-up."""
    # A completion that was cut off is taken to go on in the same way up to the new limit.
    was_cut_off = len(p2) == past_limit
    stretch = max(1, search.max_new_tokens / past_limit) if was_cut_off else 1
    p2 = p2[: search.max_new_tokens]
    branch_lengths = (len(p2) - np.flatnonzero(p2 >= search.min_p2)) * stretch
    swaps = min(len(branch_lengths) * stretch, search.max_swaps_per_position or math.inf)
    branches = swaps * (1 + search.noise_floor_share)
    branch_tokens = branches * branch_lengths.mean() if swaps else 0
    return swaps, len(p2) * stretch + branch_tokens
