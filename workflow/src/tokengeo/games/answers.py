"""Read an answer's final recommendation.

A misread is a false data point, so this never falls back on some other move in the text: the
last recommendation decides, even when it is illegal, ambiguous or names no move.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import chess

from tokengeo.games.move_text import MOVE, matching_moves, plain_text


class Reading(NamedTuple):
    status: Literal["parsed", "illegal", "ambiguous", "missing"]
    move: chess.Move | None = None


_TAGGED = re.compile(
    r"<answer>((?:(?!<answer>).)*?)</answer>|\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}", re.I | re.S
)
_BEST = r"(?:best|strongest|optimal|correct|right|winning|recommended|chosen|preferred|final)"
_THING = r"(?:move|choice|option|answer|continuation|play|recommendation|decision|reply|response)"
_IS = r"(?:is|(?:would|will|must|should) be|(?:appears|seems) to be|remains)"
_BEFORE_MOVE = re.compile(
    rf"""\b(?:
        (?:{_BEST}(?:\ next)?\ {_THING}|my\ {_THING}|the\ answer)\b
            (?P<qualifier>(?:,?\ [A-Za-z']+){{0,8}}?),?(?:\ {_IS}\b|\ ?:|\ -\ |\ ?(?=\n))
      | (?:answer|recommendation)\ ?:
      | (?:I|we)(?:'d|'ll|\ would|\ will)?(?:\ therefore|\ still)?
            \ (?:recommend|suggest|choose|pick|play|go\ with)\b
      | (?:white|black|you|I|we)\ (?:should|must|ought\ to)\ (?:play|choose|go\ with)\b
    )""",
    re.I | re.X,
)
_AFTER_MOVE = re.compile(
    rf"(?: ?\([^()\n]*\))? {_IS} (?:(?:clearly|probably|likely|indeed|therefore|still) )?"
    rf"(?:(?:the|my|our|your|white's|black's) )?(?:{_BEST} {_THING}|best\b(?! [a-z]+ed\b))"
    r"(?: for (?:white|black))?",
    re.I,
)
# Words that may stand between "the best move is" and the move itself.
_FILLER = re.compile(
    r"(?:[\s:,>\"'(\[-]|\d{1,3} ?\.+|\.\.\.|\b(?:to|the|a|my|your|our|play|playing|move|moving"
    r"|push|pushing|advance|advancing|develop|developing|bring|clearly|probably|likely|simply"
    r"|definitely|actually|indeed|therefore|thus|still|now|here|is|for|white|black)\b)*",
    re.I,
)
# "... is to capture the pawn with Nxe5": a description, then the move that carries it out.
_DESCRIBED = re.compile(r" ?to [^.\n]{0,80}?(?:\bwith|\bby playing|\bby moving|:)", re.I)
_ALTERNATIVE = re.compile(r" ?(?:,? ?\(?or\b|/)(?: (?:perhaps|maybe|possibly))?", re.I)
_HYPOTHETICAL = re.compile(
    r"\b(?:if|unless|whether|after(?= [^a-z]| [a-h]x?[a-h]?[1-8])|second|next(?=[- ]*$)"
    r"|not|never|don't|opponent's|their)\b",
    re.I,
)


def recommended_move(text: str, board: chess.Board) -> chess.Move | None:
    """The answer's final recommendation, or None if it is illegal, ambiguous or missing."""
    return read_answer(text, board).move


def read_answer(text: str, board: chess.Board) -> Reading:
    if tags := list(_TAGGED.finditer(text)):
        inside = plain_text(tags[-1][1] or tags[-1][2] or "")
        return _read_prose(inside, board) or _read_at(inside, 0, board)
    text = plain_text(text.rpartition("</think>")[2]).strip()
    bare = _move_at(text, 0)
    if bare and not text[bare.end() :].strip(" .\"')"):
        return _resolve(bare, board)
    return _read_prose(text, board) or Reading("missing")


def _read_prose(text: str, board: chess.Board) -> Reading | None:
    last = max(_recommendations(text, board), default=None)
    return None if last is None else _read_at(text, last, board)


def _recommendations(text: str, board: chess.Board) -> Iterator[int]:
    """The offsets at which the text recommends something to the side to move."""
    opponent = "black" if board.turn == chess.WHITE else "white"
    to_opponent = re.compile(rf"\bfor {opponent}\b|\b{opponent}(?:'s $| should| must| ought)", re.I)

    def is_ours(start: int, cue: str) -> bool:
        clause = re.split(r"[a-z0-9][a-z)]\. |[a-h][1-8]\. |[\n;]", text[:start][-200:])[-1]
        clause = re.split(r"\b(?:but|so|therefore|however)\b", clause, flags=re.I)[-1]
        return not (
            _HYPOTHETICAL.search(clause)
            or to_opponent.search(clause)
            or to_opponent.search(cue)
            or f"{opponent}'s best" in cue.lower()
        )

    for cue in _BEFORE_MOVE.finditer(text):
        heading = text[cue.end() : cue.end() + 1] == "\n" and not cue[0].endswith(":")
        explains = re.search(r"\b(?:because|since|as|that|which)\b", cue["qualifier"] or "")
        if explains or (heading and not _move_at(text, cue.end())):
            continue
        if is_ours(cue.start(), cue[0]):
            yield cue.end()
    for move in MOVE.finditer(text):
        praise = _AFTER_MOVE.match(text, move.end())
        if praise and is_ours(move.start(), praise[0]):
            rival = re.search(r"\S+ or (?:\d+\.+ ?)?$", text[: move.start()][-30:])
            yield move.start() - (len(rival[0]) if rival else 0)


def _move_at(text: str, offset: int) -> re.Match[str] | None:
    filler = _FILLER.match(text, offset)
    assert filler is not None
    return MOVE.match(text, filler.end())


def _read_at(text: str, offset: int, board: chess.Board) -> Reading:
    move = _move_at(text, offset)
    if not move and (described := _DESCRIBED.match(text, offset)):
        move = _move_at(text, described.end())
    if not move:
        return Reading("missing")
    reading = _resolve(move, board)
    alternative = _ALTERNATIVE.match(text, move.end())
    other = alternative and _move_at(text, alternative.end())
    if other and _resolve(other, board) != reading:
        return Reading("ambiguous")
    return reading


def _resolve(written: re.Match[str], board: chess.Board) -> Reading:
    moves = matching_moves(written, board)
    if len(moves) == 1:
        return Reading("parsed", moves[0])
    return Reading("ambiguous" if moves else "illegal")
