"""Decode many continuations of a few prefixes with a model's own cache.

A batch sweeps along the positions, and a row joins it at the position where it leaves its prefix.
So all rows of a batch have one length, and none is padded. A row starts from a copy of the line
that holds its prefix: the greedy run, or else a line that replays the prefix for all of its rows.
"""

import sys
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import torch
from torch import Tensor

from tokengeo.errors import UserError
from tokengeo.models.backends.protocol import Decoding
from tokengeo.models.causal_model import CausalModel
from tokengeo.models.decoder import OUT_OF_MEMORY, Decoder, Row, replies_to
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.plain_model import MOST_STEPS_REPLAYED, PlainModel
from tokengeo.models.plain_state import State, regrouped
from tokengeo.models.shared_cache import Entry
from tokengeo.progress import progress_bar

SHARE_FOR_PREFIXES = 0.25  # of the cache, at most. A prefix that finds no room is read again.
_SHARED = attrgetter("shared")


@dataclass
class _Line:
    """One sequence of the batch. Without a row, it replays its prefix."""

    prefix: int
    row: Row | None
    source: int  # the line that it continues, among the last step's and those that join them
    is_over: bool = False

    @property
    def holds_prefix(self) -> bool:
        return self.row is None or self.row.extends_prefix


class PlainDecoder:
    """As `Decoder`, but each row holds a copy of its prefix, and there are no drafts."""

    def __init__(
        self,
        model: PlainModel,
        prefixes: Sequence[list[int]],
        batch_size: int,
        cache_tokens: int,
        room: int,
    ) -> None:
        """The batch and the stored prefixes keep within `cache_tokens`, but for one row."""
        self._model, self._prefixes = model, [list(tokens) for tokens in prefixes]
        self.batch_size, self._room_for_prefixes, self.ran_out_of_memory = 1, 0, False
        if model.copies_states:
            needed = sum(model.tokens_held(len(tokens)) for tokens in prefixes)
            self._room_for_prefixes = min(needed, int(SHARE_FOR_PREFIXES * cache_tokens))
            # A row that leaves a grown prefix has that much less to feed.
            longest = model.tokens_held(max(map(len, prefixes)) + room)
            fitting = (cache_tokens - self._room_for_prefixes) // longest
            self.batch_size = max(1, min(batch_size, fitting))
        self._stored: dict[int, State] = {}  # by prefix, up to where it was first needed
        self._waiting: dict[int, list[Row]] = {}  # by prefix, in the order in which they leave it
        self._lines: list[_Line] = []
        self._unfinished = 0

    def prefill(self, prefix: int, tokens: list[int], start: int) -> Iterator[Tensor]:
        """Yield the z of a prefix's tokens from `start` on."""
        try:
            if start < len(tokens):
                yield self._model.run([tokens])[start:]
        except torch.OutOfMemoryError as error:
            raise UserError(OUT_OF_MEMORY) from error

    def add(self, row: Row) -> None:
        """Have `run` decode this row too. A script may call it."""
        if row.advance(None):
            self._unfinished += 1
            self._enqueue(row)

    @torch.inference_mode()
    def run(self, rows: Sequence[Row], what: str | None, decoding: Decoding | None = None) -> None:
        """As `Decoder.run`."""
        for row in rows:
            self.add(row)
        progress = progress_bar(what, self._unfinished) if what else None
        while self._unfinished:
            try:
                for finished in self._sweep(decoding):
                    if progress is not None:
                        progress.total = progress.n + finished + self._unfinished
                        progress.update(finished)
            except torch.OutOfMemoryError:
                self._shrink()

    def _enqueue(self, row: Row) -> None:
        insort(self._waiting.setdefault(row.prefix, []), row, key=_SHARED)

    def _ahead(self, prefix: int, position: int) -> list[Row]:
        """The waiting rows that leave the prefix at this position or later."""
        rows = self._waiting.get(prefix, [])
        return rows[bisect_left(rows, position, key=_SHARED) :]

    def _entrance(self, prefix: int, position: int) -> int | None:
        """Where the prefix can next join a sweep that has come this far."""
        if not (ahead := self._ahead(prefix, position)):
            return None
        needed, stored = ahead[0].shared, self._stored.get(prefix)
        if stored and max(position, needed - MOST_STEPS_REPLAYED) <= stored.length <= needed:
            return stored.length
        return needed

    def _sweep(self, decoding: Decoding | None) -> Iterator[int]:
        """Yield how many rows each step finishes. Rows that find no room wait for another sweep."""
        entrances = (self._entrance(prefix, 0) for prefix in self._waiting)
        position = min(each for each in entrances if each is not None)
        self._lines = []
        states: list[State] = []
        while True:
            joining = self._choose_lines(position)
            if not any(self._is_of_use_soon(line, position) for line in self._lines):
                return
            states += [self._state_of(prefix, position) for prefix in joining]
            states = [regrouped(states, [line.source for line in self._lines])]
            yield self._step(states[0], decoding)
            position += 1

    def _is_of_use_soon(self, line: _Line, position: int) -> bool:
        if line.row:
            return True
        return self._ahead(line.prefix, position + 1)[0].shared - position <= MOST_STEPS_REPLAYED

    def _choose_lines(self, position: int) -> list[int]:
        """Set the next step's lines, and return the prefixes that join the batch for them."""
        before = self._lines
        holders = {line.prefix: at for at, line in enumerate(before) if line.holds_prefix}
        self._lines = [
            _Line(line.prefix, line.row, at)
            for at, line in enumerate(before)
            if line.row and not line.is_over
        ]
        promised = sum(self._branch_off(*holder, position) for holder in holders.items())
        joining: list[int] = []
        for prefix in self._waiting:
            room = self.batch_size - len(self._lines) - promised
            # Finished lines keep their memory until the joining ones have been read.
            if room <= 0 or len(before) + len(joining) >= self.batch_size:
                break
            if prefix in holders or self._entrance(prefix, position) != position:
                continue
            # Reading a prefix is not worth it for a few of its many rows.
            if room >= min(len(self._ahead(prefix, position)), self.batch_size // 2):
                promised += self._branch_off(prefix, len(before) + len(joining), position)
                joining.append(prefix)
        return joining

    def _branch_off(self, prefix: int, source: int, position: int) -> int:
        """Start the rows that leave the prefix here, and count those that it is kept on for."""
        rows = self._waiting.get(prefix, [])
        first, last = (find(rows, position, key=_SHARED) for find in (bisect_left, bisect_right))
        later = len(rows) - last
        due = slice(first, min(last, first + self.batch_size - len(self._lines)))
        self._lines += [_Line(prefix, row, source) for row in rows[due]]
        del rows[due]
        if later and not any(line.holds_prefix for line in self._lines if line.prefix == prefix):
            if len(self._lines) == self.batch_size:
                return 0
            self._lines.append(_Line(prefix, None, source))
        return later

    def _state_of(self, prefix: int, length: int) -> State:
        stored = self._stored.get(prefix)
        if stored and stored.length == length:
            return stored.copy()
        state = self._model.state_after(self._prefixes[prefix][:length])
        if not stored and length and self._model.tokens_held(length) <= self._room_for_prefixes:
            self._room_for_prefixes -= self._model.tokens_held(length)
            self._stored[prefix] = state.copy()
        return state

    def _step(self, state: State, decoding: Decoding | None) -> int:
        """Feed each line one token, and count the rows that finish."""
        position, fed, nudges = state.length, [], {}
        asking: dict[int, Row] = {}
        for place, line in enumerate(self._lines):
            prefix, row = self._prefixes[line.prefix], line.row
            item = row.feed[row.own] if row else prefix[position]
            fed.append([item])
            if row and row.extends_prefix and isinstance(item, int):
                prefix[position : position + 1] = [item]
            if row and row.nudge and (row.nudges_every_token or not row.own):
                nudges[place] = row.nudge
            if row and row.own == len(row.feed) - 1:
                asking[place] = row
        with self._model.nudged(nudges):
            z = self._model.run(fed, state)

        rows = list(asking.values())
        asked = [Entry(i, r.prefix, r.shared, r.own, r.extends_prefix) for i, r in enumerate(rows)]
        logits = self._model.logits(z[list(asking)]) if asking else None
        replies = [] if logits is None else replies_to(logits, decoding, rows, asked)
        for line in self._lines:
            if line.row:
                line.row.own += 1
        for (place, row), reply in zip(asking.items(), replies, strict=True):
            self._lines[place].is_over = not row.advance(reply)
        finished = sum(line.is_over for line in self._lines)
        self._unfinished -= finished
        return finished

    def _shrink(self) -> None:
        """Halve the batch. Rows in progress feed their tokens again; no script is asked twice."""
        if self.batch_size == 1 and self.ran_out_of_memory:
            raise UserError(OUT_OF_MEMORY) from None
        self.batch_size, self.ran_out_of_memory = max(1, len(self._lines) // 2), True
        print(f"Out of GPU memory: going on with batches of {self.batch_size}.", file=sys.stderr)
        self._stored, self._room_for_prefixes = {}, 0
        for line in self._lines:
            if line.row and not line.is_over:
                line.row.own = 0
                self._enqueue(line.row)


AnyDecoder = Decoder | PlainDecoder


def open_decoder(
    model: CausalModel,
    prefixes: Sequence[list[int]],
    batch_size: int,
    cache_tokens: int,
    room: int,
    prefixes_grow: bool = False,
) -> AnyDecoder:
    """The decoder of the model's path. The arguments are those of `Decoder`."""
    if isinstance(model, PlainModel):
        return PlainDecoder(model, prefixes, batch_size, cache_tokens, room)
    assert isinstance(model, LanguageModel)
    return Decoder(model, prefixes, batch_size, cache_tokens, room, prefixes_grow)
