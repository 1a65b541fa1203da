"""Split a PGN file into games as written, reading no further than the games taken.

python-chess's reader passes over words that it cannot read, which would cut a game short.
"""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.text_files import decompressed, encoding_of

MAX_GAME_CHARACTERS = 2_000_000
MAX_NESTING = 200

_TOKEN = re.compile(
    r"""\[\s*(?P<tag>\w[^"“”\[\]{}]{0,255}?)\s*["“”](?P<value>.{0,4096}?)["“”]\s*\]
      | (?P<comment>\{[^}]*\}?)
      | ;.* | \$\d+ | \[%[^\]\[]*\] | e\.p\.?
      | (?P<bracket>[()])
      | (?P<result>(?:1\ ?[-:]\ ?0 | 0\ ?[-:]\ ?1
          | (?:1/2|½|0[.,]5)\ ?[-:]\ ?(?:1/2|½|0[.,]5) | 1/2)(?![\w.-])|\*)
      | (?P<number>[1-9]\d{0,4})(?:\s*(?P<dots>[.…](?:\s*[.…])*)|(?=\s))
      | [.…]+
      | (?P<word>[^\s(){;$.…*\ufeff\x1a]+?(?=e\.p|[\s(){;$.…*\ufeff\x1a]|\Z))""",
    re.VERBOSE,
)
# A line of the header that lacks its quotes or its closing bracket.
_LOOSE_TAG = re.compile(r"\s*\[\s*(?P<name>[^\W\d][\w-]*)(?P<rest>.*)")
_PLAIN_SIGNS = str.maketrans("‐‑‒–—−×", "------x")
_DECISIVE_TAGS = ("variant", "fen")
_HAS_SQUARE = re.compile("[a-h][1-8]")


@dataclass
class WrittenGame:
    """A game's tags and the words of its main line, before any is read as a move."""

    tags: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)  # of the main line
    first_number: int | None = None
    depth: int = 0
    flaw: str = ""
    characters: int = 0
    has_result: bool = False
    after_number: bool = False
    last_word_numbered: bool = False

    @property
    def is_game(self) -> bool:
        """A title or a note between games is not one."""
        moves = self.words and (self.first_number or _HAS_SQUARE.search(self.words[0]))
        return bool(self.tags or moves or self.flaw)

    def ended_by(self, token: re.Match[str], after_blank: bool) -> bool:
        """Whether the token opens the next game, when this one has no result."""
        if token["tag"]:
            # Any tag may be repeated within a header. A new header repeats the first.
            restarts = after_blank and token["tag"].lower() == next(iter(self.tags), None)
            return bool(self.words or self.depth) or restarts
        opens = token["number"] == "1" and token["dots"] == "." and not self.depth
        return opens and (len(self.words) > 1 or not self.is_game)

    def take(self, token: re.Match[str]) -> None:
        if token["tag"]:
            name, value = token["tag"].lower(), token["value"].strip()
            if name in _DECISIVE_TAGS and self.tags.get(name, value) != value:
                self.flaw = f"two {token['tag']} tags differ"
            self.tags[name] = value
        elif token["bracket"] == "(":
            self.depth += 1
        elif token["bracket"] and self.depth:
            self.depth -= 1
        elif token["bracket"]:
            self.flaw = "a ) closes nothing" if self.words else self.flaw
        elif token["word"] and not self.depth:
            self.words.append(token["word"])
            self.last_word_numbered, self.after_number = self.after_number, False
        elif token["number"] and not self.depth:
            self.after_number = True
            if token["dots"] and not self.words:
                self.first_number = int(token["number"])
        elif token["result"] and not self.depth:
            self.has_result = True

    def drop_unusual_result(self) -> None:
        """A result such as a double forfeit's `0-0` reads as a move, and only the tag tells."""
        if self.has_result or self.last_word_numbered:
            return
        if self.words and self.words[-1] == self.tags.get("result"):
            self.words.pop()


def written_games(path: Path) -> Iterator[WrittenGame]:
    """Each game of a PGN file as it is written."""
    for game in _split(path):
        game.drop_unusual_result()
        if game.is_game:
            game.flaw = game.flaw or ("a variation is not closed" if game.depth else "")
            yield game


def _split(path: Path) -> Iterator[WrittenGame]:
    game, in_comment, blank = WrittenGame(), False, False
    for number, line in enumerate(_lines(path), 1):
        after_blank, blank = blank, line.isspace()
        game.characters += len(line)
        if game.characters > MAX_GAME_CHARACTERS:
            raise UserError(
                f"{path}, line {number}: a game or line is over "
                f"{MAX_GAME_CHARACTERS:,} characters long."
            )
        if in_comment and after_blank and line.startswith('[Event "'):
            game.flaw, in_comment = "a comment is not closed", False
            yield game
            game = WrittenGame()
        line = line if line.isascii() else line.translate(_PLAIN_SIGNS)
        if in_comment:
            line = "{" + line
        elif line.startswith("%"):
            continue
        elif not (game.words or game.depth):
            line = _mended_tag(line)
        for token in _TOKEN.finditer(line):
            if game.ended_by(token, after_blank):
                yield game
                game = WrittenGame()
            game.take(token)
            in_comment = bool(token["comment"]) and not token["comment"].endswith("}")
            if game.depth > MAX_NESTING:
                raise UserError(
                    f"{path}, line {number}: variations are nested over {MAX_NESTING} deep."
                )
            if game.has_result:
                yield game
                game = WrittenGame()
    game.flaw = "a comment is not closed" if in_comment else game.flaw
    yield game


def _mended_tag(line: str) -> str:
    loose = _LOOSE_TAG.match(line)
    if not loose:
        return line
    first = _TOKEN.search(line)
    if first and first["tag"]:
        return line
    value, _, after = loose["rest"].partition("]")
    bare = value.strip(" \t\"'")[:4096]
    return f'[{loose["name"]} "{bare}"] {after}'


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("tokengeo_windows_1252", _as_windows_1252)


def _lines(path: Path) -> Iterator[str]:
    with decompressed(path) as file:
        # The start of a stream does not show whether the rest is UTF-8, Windows-1252 or both.
        found = encoding_of(file.peek(1024)[:1024]) or ""
        encoding = found if found.startswith("utf_16") else "utf-8-sig"
        with io.TextIOWrapper(file, encoding, "tokengeo_windows_1252") as text:
            while line := text.readline(MAX_GAME_CHARACTERS + 1):
                yield line
