"""Chess: games, board labels, the balanced probe set, answers and Stockfish."""

from tokengeo.games.answers import recommended_move
from tokengeo.games.pgn import read_pgn

__all__ = ["read_pgn", "recommended_move"]
