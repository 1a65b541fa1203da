"""Which piece is removed from a position, and by which vectors."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

from tokengeo.studies.chess.games.notations import NOTATIONS

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class LabelProbe:
    """A label's probe, and how far apart its training examples are."""

    weight: Vector
    class_difference: Vector  # the mean residual where the label is true, less that where false


@dataclass(frozen=True)
class Removal:
    """The edits of one position."""

    label: str
    other_label: str
    vectors: Vector  # [direction, dim], in the order of `DIRECTIONS`, all of one length


def without_piece(board: chess.Board, square: chess.Square) -> chess.Board:
    """A copy of the board on which the square is empty."""
    edited = board.copy(stack=False)
    edited.remove_piece_at(square)
    return edited


def plan_removal(
    board: chess.Board,
    square: chess.Square,
    trained: Container[str],
    probe_of: Callable[[str], LabelProbe],
    rng: np.random.Generator,
) -> Removal | None:
    """None if the mover's piece on `square` cannot be removed, or has no probe or no control."""
    labels = {
        place: f"mine_{chess.piece_name(piece.piece_type)}_{chess.square_name(place)}"
        for place, piece in board.piece_map().items()
        if piece.color == board.turn and piece.piece_type != chess.KING
    }
    probed = {place: label for place, label in labels.items() if label in trained}
    others = sorted(label for place, label in probed.items() if place != square)
    edited = without_piece(board, square)
    if square not in probed or not others or not _can_be_played(edited):
        return None

    label, other_label = probed[square], others[rng.integers(len(others))]
    probe = probe_of(label)
    noise = rng.standard_normal(len(probe.weight))
    directions = np.stack([probe.weight, probe_of(other_label).weight, noise])
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    if not lengths.all():
        return None
    directions /= lengths
    gap = probe.class_difference @ directions[0]
    return Removal(label, other_label, (-gap * directions).astype(np.float32))


def tokens_of_move(
    board: chess.Board, move: chess.Move, tokens: Sequence[int], pieces: Sequence[str]
) -> list[int]:
    """The tokens with which a completion writes that move, in any notation, or names its piece."""
    spellings = {notation.write_move(board, move).rstrip("+#") for notation in NOTATIONS.values()}
    piece_name = chess.piece_name(board.piece_map()[move.from_square].piece_type)
    spellings |= {piece_name, piece_name.capitalize()}
    token_at, text = np.repeat(tokens, [len(piece) for piece in pieces]), "".join(pieces)
    return sorted(
        {
            int(token)
            for spelling in spellings
            for mention in re.finditer(re.escape(spelling), text)
            for token in token_at[mention.start() : mention.end()]
        }
    )


def without_directions(edits: Vector, directions: Vector) -> Vector:
    """The edits at right angles to all those directions, and as long as they were."""
    left = edits - edits @ np.linalg.pinv(directions) @ directions
    lengths = np.linalg.norm(edits, axis=1) / np.linalg.norm(left, axis=1)
    return np.asarray(left * lengths[:, None], np.float32)


def _can_be_played(board: chess.Board) -> bool:
    return any(board.legal_moves) and not board.was_into_check()
