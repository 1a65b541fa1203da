"""Find a chess move in text, and resolve it on a board."""

import re
import unicodedata

import chess

from tokengeo.games.notation import FIGURINES

_MARKUP = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|\\[()\[\]]|[*`${}]|(?<!\w)_+|_+(?!\w)")
_NAME = "king|queen|rook|bishop|knight|pawn"
_SQUARE = "[a-h][1-8]"

MOVE = re.compile(
    rf"""(?<![A-Za-z])(?:
        (?P<castle>[O0o]-[O0o](?P<long>-[O0o])?)
      | (?i:castl(?:e|es|ing)\ (?:on\ the\ )?(?P<wing>king|queen|short|long)(?:[- ]?side)?)
      | (?i:(?P<wing_first>king|queen|short|long)(?:[- ]?side)?\ castl(?:e|ing))
      | (?i:(?:(?P<name_origin>[a-h][1-8]?)[- ])?(?P<name>{_NAME})
            (?:\ (?:on|from|at)\ (?P<name_from>{_SQUARE}))?
            \ (?:to|takes|captures)(?:\ (?:the\ )?(?:{_NAME}))?(?:\ on)?\ (?P<name_to>{_SQUARE})
            (?:,?\ (?:and\ )?promot\w+\ (?:it\ )?to\ (?:an?\ )?(?P<name_promotion>{_NAME}))?)
      | (?P<piece>[KQRBNP])?(?P<file>[a-h])?(?P<rank>[1-8])?(?:[-x:]|(?<=[a-h][1-8])\ to\ )?
        (?P<to>{_SQUARE})(?:[=/]?(?P<promotion>[QRBNqrbn])(?![a-z]))?
    )(?![A-Za-z0-9]|-(?:pawn|square|file))[+\#!?]*""",
    re.VERBOSE,
)


def plain_text(text: str) -> str:
    """Drop Markdown and LaTeX marks, and spell figurines as letters."""
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text).translate(FIGURINES))
    return re.sub(r"[^\S\n]+", " ", text)


def matching_moves(written: re.Match[str], board: chess.Board) -> list[chess.Move]:
    """The legal moves that a match of `MOVE` can mean. Capture and check marks are ignored."""
    wing = written["wing"] or written["wing_first"]
    if written["castle"] or wing:
        long = wing.lower() in ("queen", "long") if wing else bool(written["long"])
        moves = board.generate_castling_moves()
        return [move for move in moves if board.is_queenside_castling(move) == long]

    piece: int | None
    if written["name"]:
        piece = chess.PIECE_NAMES.index(written["name"].lower())
        origin = (written["name_from"] or written["name_origin"] or "").lower()
        target = written["name_to"].lower()
        named = written["name_promotion"]
        promotion = chess.PIECE_NAMES.index(named.lower()) if named else None
    else:
        origin, target = (written["file"] or "") + (written["rank"] or ""), written["to"]
        # With a whole origin square and no letter this is UCI, which any piece may be.
        unlettered = None if len(origin) == 2 else chess.PAWN
        piece = _piece_type(written["piece"]) or unlettered
        promotion = _piece_type(written["promotion"])
        if piece == chess.PAWN and not origin:
            origin = "" if "x" in written[0] else target[0]
    return [
        move
        for move in board.legal_moves
        if chess.square_name(move.to_square) == target
        and origin in chess.square_name(move.from_square)
        and piece in (None, board.piece_type_at(move.from_square))
        and promotion in (None, move.promotion)
    ]


def _piece_type(letter: str | None) -> int | None:
    return chess.PIECE_SYMBOLS.index(letter.lower()) if letter else None
