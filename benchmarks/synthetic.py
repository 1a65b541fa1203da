"""Stand-ins for what the model stages store, at any size. The numbers in them mean nothing."""

import random
from pathlib import Path

import chess
import numpy as np

from tokengeo.branching.tables import GREEDY_SCHEMA, SWAP_SCHEMA
from tokengeo.store.arrays import write_arrays
from tokengeo.store.tables import read_table, write_rows

PROSE = (
    "- **Piece activity:** the knight on b7 is active, and if Black plays Nf5 or Ra8 the pawn on "
    "a4 falls. King safety matters too, so let us compare the candidate moves.\n"
) * 14
TOKENS = list(range(512))
SIGNIFICANT_EVERY = 4


def write_completions(games: Path, greedy: Path, swaps: Path, per_position: int) -> None:
    """Every fourth swap recommends another move, in an answer of about 500 tokens."""
    greedy_rows, swap_rows = [], []
    for game, fen in read_table(games, ["game", "fen"]).to_numpy():
        board = chess.Board(fen)
        first, *others = board.legal_moves
        rng = random.Random(int(game))
        greedy_rows.append({"game": game, **_answer(board, first)})
        for step in range(per_position):
            move = first if step % SIGNIFICANT_EVERY else rng.choice(others)
            swap_rows.append({"game": game, "step": step, **_answer(board, move)})
    write_rows(greedy, greedy_rows, GREEDY_SCHEMA)
    write_rows(swaps, swap_rows, SWAP_SCHEMA)


def _answer(board: chess.Board, move: chess.Move) -> dict[str, object]:
    text = f"{PROSE}The best move is **{board.san(move)}**."
    return {"tokens": TOKENS, "text": text, "finish": "stop", "forced_move": move.uci()}


def _noise(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)


def write_probe_activations(path: Path, rows: np.ndarray, layers: list[int], width: int) -> None:
    rng = np.random.default_rng(len(rows))
    with write_arrays(path) as store:
        store.put("row", ["row"], rows)
        store.put("layer", ["layer"], layers)
        store.put("y", ["row", "layer", "dim"], _noise(rng, len(rows), len(layers), width))


def write_branch_activations(path: Path, swaps: Path, width: int) -> None:
    table = read_table(swaps, ["game", "step"])
    count, tokens = len(table), 200
    rng = np.random.default_rng(int(table["game"].iloc[0]))
    first = rng.integers(tokens, size=count)
    per_swap = {
        "game": table["game"],
        "step": table["step"],
        "token1": first,
        "token2": (first + rng.integers(1, tokens, size=count)) % tokens,
        "p1": rng.uniform(0.3, 0.6, count),
        "p2": rng.uniform(0.01, 0.3, count),
        "top_pair_agrees": np.ones(count, bool),
    }
    with write_arrays(path) as store:
        for name, values in per_swap.items():
            store.put(name, ["swap"], values)
        for name in ("z", "g", "y_greedy", "y_branch"):
            store.put(name, ["swap", "dim"], _noise(rng, count, width))
        store.put("token", ["token"], np.arange(tokens))
        for name in ("embedding", "unembedding"):
            store.put(name, ["token", "dim"], 0.02 * _noise(rng, tokens, width))
