"""How much work a search implies, before anything has run.

Completions are taken to run to their length limit, so token counts lean high.
"""

import math

from tokengeo.config.forks import Sampling, Search, Steering
from tokengeo.forks.outputs import RUNNER_UP

DIRECTIONS_STEERED = 4


def swaps_per_problem(search: Search, top_k: int = RUNNER_UP) -> float:
    """The swaps tried in one greedy completion."""
    shares = [_share_likely_enough(search, rank) for rank in range(RUNNER_UP, top_k + 1)]
    steps = min(search.max_new_tokens * shares[0], search.max_swaps_per_position or math.inf)
    return steps * (sum(shares) / shares[0]) if steps else 0


def _share_likely_enough(search: Search, rank: int) -> float:
    """A rough curve for the steps where that rank is tried. Its probability is 1 / rank at most."""
    return max(0, 1 - math.sqrt(rank * search.min_p2))


def tokens_per_problem(search: Search, top_k: int = RUNNER_UP) -> float:
    """The tokens of one greedy completion and of all its branches."""
    noise_checks = swaps_per_problem(search) * search.noise_floor_share
    branches = swaps_per_problem(search, top_k) + noise_checks
    return search.max_new_tokens + branches * (search.max_new_tokens + 1) / 2


def completion_tokens(search: Search, top_k: int = RUNNER_UP) -> float:
    """The tokens that one shard of the search generates."""
    return _problems_per_shard(search) * tokens_per_problem(search, top_k)


def activation_tokens(search: Search, prompt_tokens: float, top_k: int = RUNNER_UP) -> float:
    """The tokens that are read for one shard's activations."""
    per_problem = prompt_tokens + search.max_new_tokens + swaps_per_problem(search, top_k)
    return _problems_per_shard(search) * per_problem


def steering_tokens(search: Search, steering: Steering, prompt_tokens: float) -> float:
    """The tokens that are read and generated to steer one shard."""
    trials = steering.steered_per_position * (1 + DIRECTIONS_STEERED * len(steering.steering_sizes))
    generated = _problems_per_shard(search) * trials * search.max_new_tokens / 2
    return activation_tokens(search, prompt_tokens) + generated


def sampling_tokens(search: Search, sampling: Sampling) -> float:
    """The tokens that are sampled in one shard."""
    return _problems_per_shard(search) * sampling.budget * search.max_new_tokens


def _problems_per_shard(search: Search) -> int:
    return min(search.positions, search.positions_per_shard)
