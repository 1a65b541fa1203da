"""Chess: random games, board labels, the balanced probe set, answers and Stockfish."""

from tokengeo.games.answers import recommended_move

__all__ = ["recommended_move"]
