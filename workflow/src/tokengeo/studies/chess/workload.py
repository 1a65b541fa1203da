"""How much work the probe set implies, before anything has run."""

from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.removal.outputs import DIRECTIONS

TOKENS_PER_PLY = 4.5
TEMPLATE_TOKENS = 100
REFERENCE_REPLY_TOKENS = 9
POOL_GAMES_PER_TARGET = 5.5
POOL_ROWS_PER_TARGET = 185


def prompt_tokens(config: ChessConfig) -> float:
    """The length of the swap search's longest prompt."""
    return TEMPLATE_TOKENS + TOKENS_PER_PLY * config.branching.max_ply


def pool_games(config: ChessConfig) -> float:
    """The games that the pool will select."""
    # Short games leave many labels rare, and then most candidates are wanted.
    wanted = POOL_GAMES_PER_TARGET * config.probe_set.games_per_label
    return min(config.games.count, wanted * max(1, 200 / config.games.plies))


def pool_rows(config: ChessConfig) -> float:
    """The positions that the pool will hold."""
    wanted = POOL_ROWS_PER_TARGET * config.probe_set.games_per_label
    return min(wanted, pool_games(config) * config.games.plies / 2)


def probe_shard_tokens(config: ChessConfig) -> float:
    """The tokens that one job reads for the pool's activations."""
    return pool_games(config) * _game_tokens(config) / config.probe_set.shards


def sweep_shard_tokens(config: ChessConfig) -> float:
    """The tokens that one job reads for the sweep's activations."""
    return config.sweep.games * _game_tokens(config) / config.sweep.shards


def removal_shard_tokens(config: ChessConfig) -> float:
    """The tokens that one job reads and generates to remove pieces."""
    search = config.branching
    completions = 1 + len(DIRECTIONS) * len(config.claims.removal_sizes)
    return len(search.shard(0)) * (prompt_tokens(config) + completions * search.max_new_tokens)


def training_tokens(config: ChessConfig) -> float:
    """The tokens that a reference model reads while it trains."""
    section = config.reference
    per_game = section.plies + REFERENCE_REPLY_TOKENS * section.replies_per_game
    return section.steps * section.games_per_step * per_game


def training_work(config: ChessConfig) -> float:
    """In tokens of a forward pass, since the backward pass costs twice as much."""
    return 3 * training_tokens(config)


def _game_tokens(config: ChessConfig) -> float:
    prompts = 2 * (TEMPLATE_TOKENS + TOKENS_PER_PLY * config.games.plies) + 3 * config.games.plies
    if not config.probes.completion_tokens:
        return prompts
    # Half of the tokens are written, on average, and then all is read again.
    rows_per_game = pool_rows(config) / pool_games(config)
    return 2 * prompts + rows_per_game * config.probes.completion_tokens
