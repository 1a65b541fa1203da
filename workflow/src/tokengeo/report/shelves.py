"""The explorer's data, in entries that the page can each take or leave."""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# Of one shelf, as JSON. They compress to about half of a page, and more would seldom be shown.
STORED_CHARACTERS = 40_000_000
Item = tuple[int | str, Any]  # a key, such as a game's number, and what the page's script gets


@dataclass(frozen=True)
class Shelf:
    """One model's entries of one kind, with the most wanted first."""

    what: str  # for the list of what is left out, as in "the texts of {} games"
    total: int  # in the run, which may have more than are stored
    entries: Sequence[Item]

    @classmethod
    def of(cls, what: str, total: int, entries: Iterable[Item]) -> "Shelf":
        """Stops asking for entries once it has as many as a page could use."""
        kept, room = [], STORED_CHARACTERS
        for entry in entries:
            if (room := room - len(_as_json(entry))) < 0:
                break
            kept.append(entry)
        return cls(what, total, kept)

    def packed(self) -> Iterator[tuple[str, str]]:
        """In base64 no text of a model's can end the element that holds it."""
        for key, data in self.entries:
            compressed = gzip.compress(_as_json(data).encode(), compresslevel=6, mtime=0)
            yield str(key), base64.b64encode(compressed).decode()


def _as_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))
