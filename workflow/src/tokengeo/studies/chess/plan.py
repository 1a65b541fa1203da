"""What the chess study will cost on one model."""

from functools import cache

from tokengeo.config.runtime import Runtime
from tokengeo.forks import workload as search_workload
from tokengeo.forks.estimates import estimate_search
from tokengeo.pipeline.estimates import ENGINE_OVERHEAD, PlannedModel
from tokengeo.pipeline.resources import weights_gb
from tokengeo.studies.chess import workload
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.games.pgn import skip_counts
from tokengeo.studies.chess.games.supply import PgnFile, Supply, probe_games
from tokengeo.studies.chess.own_games import pgn_files
from tokengeo.studies.chess.search import CHESS

CACHED_SEQUENCES = 64  # that vLLM should have room for
SWEPT_LAYERS = 8  # unless the config lists them
FLOAT32_BYTES = 4
COUNTED_GAMES = 5000  # only playing a game shows whether it is usable, and a dump has millions


def plan(config: ChessConfig, model: PlannedModel) -> dict[str, str]:
    """The study's lines of `tokengeo plan`, by heading."""
    games = {"games": _games_line(config)} if config.games.pgn else {}
    config = _with_real_games(config)
    search = config.branching
    estimate = estimate_search(CHESS, config, model)
    swaps, tokens, points = estimate.swaps, estimate.tokens, estimate.significant
    steered_shards = min(search.shard_count, config.claims.steering_shards)
    steering_tokens = steered_shards * search_workload.steering_tokens(
        search, config.claims, workload.prompt_tokens(config)
    )
    results, weights = _results_gb(config, model, swaps, points), _weights_gb(config, model)
    lines = {
        **games,
        "model jobs": f"{model.model_jobs} ({search.shard_count} of them generate)",
        "swaps to try": f"{swaps:,.0f}",
        "tokens to generate": f"{tokens:,.0f}",
        "tokens for steering": f"{steering_tokens:,.0f}",
        "GPU memory": _gpu_memory(config, model),
        "disk": f"{results:.2f} GB of results, {weights:.2f} GB of weights",
    }
    if edited_shards := min(search.shard_count, config.claims.removal_shards):
        removal_tokens = edited_shards * workload.removal_shard_tokens(config)
        lines["tokens for removals"] = f"{removal_tokens:,.0f}"
    if config.models[model.name].source in ("reference:board", "reference:twin"):
        lines["tokens of training"] = f"{workload.training_tokens(config):,.0f}"
    if model.pilot:
        lines["significant points"] = f"{points:,.0f}"
        if points < search.target_points:
            lines["significant points"] += f", short of the target of {search.target_points:,}"
    return lines


def unjudged_claims(config: ChessConfig) -> list[str]:
    """A line for each chess claim that the config is too small for."""
    # The claims import slow libraries, which other commands do without.
    from tokengeo.studies.chess import claims
    from tokengeo.verdicts.claim import Claim, claims_in
    from tokengeo.verdicts.shortfalls import shortfalls

    return shortfalls(claims_in(claims, Claim), _with_real_games(config))


@cache
def _read_games(files: tuple[PgnFile, ...], count: int) -> Supply:
    return probe_games(seed=0, count=count, plies=0, pgn=files)


def _own_games(config: ChessConfig) -> Supply:
    files = pgn_files(config.games.pgn, config.branching.pgn)
    return _read_games(tuple(files), min(config.games.count, COUNTED_GAMES))


def _games_line(config: ChessConfig) -> str:
    games, skipped = _own_games(config)
    line = f"{len(games):,} usable in games.pgn"
    if len(games) in (config.games.count, COUNTED_GAMES):
        line = f"at least {line}"
    else:
        line += f", short of games.count ({config.games.count:,})"
    return line + (f"; skipped: {skip_counts(skipped)}" if skipped else "")


def _with_real_games(config: ChessConfig) -> ChessConfig:
    """With `games.count` lowered to what the user's files hold."""
    if not config.games.pgn or (found := len(_own_games(config).moves)) == COUNTED_GAMES:
        return config
    return config.model_copy(update={"games": config.games.model_copy(update={"count": found})})


def _weights_gb(config: ChessConfig, model: PlannedModel) -> float:
    return weights_gb(config, model.name, model.size)


def _gpu_memory(config: ChessConfig, model: PlannedModel) -> str:
    gpus = Runtime.from_config(config, model.name).gpus
    if not gpus:
        return "none"
    size, weights, cache = model.size, _weights_gb(config, model), config.resources.planned_cache_gb
    if config.models[model.name].backend == "vllm":
        length = workload.prompt_tokens(config) + config.branching.max_new_tokens
        numbers_per_token = 2 * size.layers * size.key_width  # keys and values
        cache = CACHED_SEQUENCES * length * numbers_per_token * weights / size.parameters
    memory = ENGINE_OVERHEAD * weights + cache
    return f"{memory:.1f} GB, or {memory / gpus:.1f} GB on each of {gpus}"


def _results_gb(config: ChessConfig, model: PlannedModel, swaps: float, points: float) -> float:
    """Nearly all of a run's size is in vectors as wide as the residual stream."""
    pool_copies = 2 if config.claims.untrained_model else 1
    # A swap has four residuals and about two token rows; a significant one also has four q.
    vectors = pool_copies * workload.pool_rows(config) + 6 * swaps + 4 * points
    if not config.models[model.name].layer:
        swept_share = min(1, config.sweep.games / workload.pool_games(config))
        layers = len(config.sweep.layers) if config.sweep.layers else SWEPT_LAYERS
        vectors += workload.pool_rows(config) * swept_share * layers / 2
    return vectors * model.size.width * FLOAT32_BYTES / 1e9
