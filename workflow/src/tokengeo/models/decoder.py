"""Decode many continuations of a few prefixes, refilling the batch as rows finish."""

import heapq
import itertools
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from tokengeo.errors import UserError
from tokengeo.models.backends.protocol import Candidate, Decoding, TopTwo
from tokengeo.models.cache_budget import MOST_TOKENS_OF_A_PREFILL, rows_at_once
from tokengeo.models.causal_model import Nudge
from tokengeo.models.finite import require_finite
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.sampling import RandomNumbers, draw_tokens
from tokengeo.models.shared_cache import Entry, Prefill, SharedCache, Step
from tokengeo.progress import progress_bar


class Reply(NamedTuple):
    """The model's prediction of one row's next token."""

    token: int  # the likeliest, which is all that most steps need
    logits: Tensor  # a view into the whole batch: use it, do not keep it
    drawn: int  # the sampled token of a row that has random numbers, and else the likeliest
    top_two: TopTwo | None  # for a row that extends its prefix

    @property
    def log_probabilities(self) -> Tensor:
        """Of every token in the vocabulary."""
        return self.logits.log_softmax(-1)

    def below(self, top_two: TopTwo, top_k: int) -> list[Candidate]:
        """The tokens of rank 3 to `top_k`."""
        best = self.log_probabilities.topk(top_k)
        ranked = map(Candidate, best.indices.tolist(), best.values.exp().tolist())
        lower = [each for each in ranked if each.token not in (top_two.first, top_two.second)]
        return lower[: top_k - 2]


# A script yields tokens to feed and is sent the prediction that follows them. In place of a
# token it may yield the vector that the first block should be given.
Script = Generator[Sequence[int | Tensor], Reply, None]


OUT_OF_MEMORY = (
    "The GPU is out of memory even for one sequence. "
    "Set a lower resources.cache_gb, or raise the model's `gpus`."
)


MOST_TOKENS_OF_A_ROW = 4  # in one step
# A step with fewer tokens than this is bound by reading the weights, so drafts cost little.
CHEAP_TOKENS_ON_CPU, CHEAP_TOKENS_ON_GPU = 24, 192


@dataclass
class Row:
    """One sequence to decode: where it leaves a prefix, and the script that feeds it."""

    prefix: int
    shared: int  # how many tokens of that prefix the row continues
    script: Script
    extends_prefix: bool = False  # whether later rows may continue this one
    nudge: Nudge | None = None  # of the row's first token
    nudges_every_token: bool = False  # and not only the first
    # Guesses at most so many of the tokens that the script will yield next.
    draft: Callable[[int], list[int]] | None = None
    random_numbers: RandomNumbers | None = None
    urgency: int = 0  # of the rows that wait, the most urgent starts first
    feed: list[int | Tensor] = field(default_factory=list)  # all that the script has yielded
    own: int = 0  # how much of `feed` is in the cache

    def advance(self, reply: Reply | None) -> bool:
        """Take the script's next tokens; False once it has ended."""
        try:
            self.feed.extend(next(self.script) if reply is None else self.script.send(reply))
        except StopIteration:
            return False
        return True


class Decoder:
    """Holds some prefixes' keys and values, and decodes rows that continue them."""

    @torch.inference_mode()
    def __init__(
        self,
        model: LanguageModel,
        prefixes: Sequence[list[int]],
        batch_size: int,
        cache_tokens: int,
        room: int,
        prefixes_grow: bool = False,
    ) -> None:
        """`room` is the most tokens that one row feeds. With `prefixes_grow`, a row may extend one.

        Rows get what the prefixes leave of `cache_tokens`, but there is always at least one row.
        """
        prefix_room = max(1, *map(len, prefixes)) + (room if prefixes_grow else 0)
        self._model = model
        self.batch_size = rows_at_once(cache_tokens, len(prefixes) * prefix_room, room, batch_size)
        self.ran_out_of_memory = False
        self._cheap_tokens = CHEAP_TOKENS_ON_CPU if model.device == "cpu" else CHEAP_TOKENS_ON_GPU
        self._waiting: list[tuple[int, int, Row]] = []  # a heap
        self._arrivals = itertools.count()
        self._cache = SharedCache(len(prefixes), prefix_room, self.batch_size, room)
        for index, tokens in enumerate(prefixes):
            # Prompts from one template open alike.
            start = _common_length(tokens, prefixes[0]) if index else 0
            self._cache.copy_prefix(0, index, start)
            for _ in self.prefill(index, tokens, start):
                pass

    def prefill(self, prefix: int, tokens: list[int], start: int) -> Iterator[Tensor]:
        """Store a prefix's tokens from `start` on, and yield their z, a pass at a time."""
        for first in range(start, len(tokens), MOST_TOKENS_OF_A_PREFILL):
            part = tokens[first : first + MOST_TOKENS_OF_A_PREFILL]
            positions, plan = range(first, first + len(part)), Prefill(self._cache, prefix, first)
            try:
                yield self._model.run(self._model.embed(part), positions, plan)
            except torch.OutOfMemoryError as error:
                raise UserError(OUT_OF_MEMORY) from error

    def add(self, row: Row) -> None:
        """Have `run` decode this row too. A script may call it."""
        if row.advance(None):
            self._enqueue(row)

    @torch.inference_mode()
    def run(self, rows: Sequence[Row], what: str | None, decoding: Decoding | None = None) -> None:
        """Run every script to its end. `what` labels the progress, if that is to be shown.

        With `decoding`, rows that have random numbers are sent a drawn token too.
        """
        for row in rows:
            self.add(row)
        progress = progress_bar(what, len(self._waiting)) if what else None
        active: list[Row] = []
        while active or self._waiting:
            while self._waiting and len(active) < self.batch_size:
                active.append(self._dequeue())
            feeds = self._feeds(active)
            replies = self._try_step(active, feeds, decoding)
            if replies is None:
                self._shrink(active)
                continue
            going_on = list(map(_take_replies, active, feeds, replies))
            finished = [slot for slot, goes_on in enumerate(going_on) if not goes_on]
            for slot in reversed(finished):
                self._vacate(active, slot)
            if progress is not None:
                progress.total = progress.n + len(finished) + len(active) + len(self._waiting)
                progress.update(len(finished))

    def _enqueue(self, row: Row) -> None:
        heapq.heappush(self._waiting, (-row.urgency, next(self._arrivals), row))

    def _dequeue(self) -> Row:
        return heapq.heappop(self._waiting)[-1]

    def _vacate(self, active: list[Row], slot: int) -> None:
        """Give a finished row's slot to a waiting row, or else to the last active one."""
        if self._waiting:
            active[slot] = self._dequeue()
            return
        last = active.pop()
        if slot < len(active):
            self._cache.move_row(len(active), slot, last.own)
            active[slot] = last

    def _feeds(self, active: list[Row]) -> list[list[int | Tensor]]:
        """Each row's tokens for the next step: what its script has yielded, and then drafts."""
        most = 1 if self.ran_out_of_memory else MOST_TOKENS_OF_A_ROW
        feeds = [row.feed[row.own : row.own + most] for row in active]
        spare = self._cheap_tokens - sum(map(len, feeds))
        for row, feed in zip(active, feeds, strict=True):
            if row.draft and (wanted := min(spare, most - len(feed))) > 0:
                drafted = row.draft(wanted)
                feed += drafted
                spare -= len(drafted)
        return feeds

    def _try_step(
        self, active: list[Row], feeds: list[list[int | Tensor]], decoding: Decoding | None
    ) -> list[list[Reply]] | None:
        try:
            return self._step(active, feeds, decoding)
        except torch.OutOfMemoryError:
            return None  # leaving this block frees the failed step's tensors

    def _shrink(self, active: list[Row]) -> None:
        """Halve the batch. Rows in progress feed their tokens again; no script is asked twice."""
        if self.batch_size == 1 and self.ran_out_of_memory:
            raise UserError(OUT_OF_MEMORY)
        self.batch_size = max(1, self.batch_size // 2)
        self.ran_out_of_memory = True
        print(f"Out of GPU memory: going on with batches of {self.batch_size}.", file=sys.stderr)
        self._cache.restart_rows(self.batch_size)
        for row in active:
            row.own = 0
            self._enqueue(row)
        active.clear()

    def _step(
        self, active: list[Row], feeds: list[list[int | Tensor]], decoding: Decoding | None
    ) -> list[list[Reply]]:
        """For each row, the predictions after its script's last token and after each draft."""
        fed = [item for feed in feeds for item in feed]
        vectors = self._model.embed([item if isinstance(item, int) else 0 for item in fed])
        for place, item in enumerate(fed):
            if isinstance(item, Tensor):
                vectors[place] = item
        entries: list[Entry] = []
        nudges, asking = {}, []
        for slot, (row, feed) in enumerate(zip(active, feeds, strict=True)):
            for own in range(row.own, row.own + len(feed)):
                if row.nudge and (row.nudges_every_token or not own):
                    nudges[len(entries)] = row.nudge
                if own >= len(row.feed) - 1:
                    asking.append(len(entries))
                entries.append(Entry(slot, row.prefix, row.shared, own, row.extends_prefix))
        positions = [entry.shared + entry.own for entry in entries]
        with self._model.nudged(nudges):
            z = self._model.run(vectors, positions, Step(self._cache, entries))

        replies: list[list[Reply]] = [[] for _ in active]
        if asking:
            logits, asked = self._model.logits(z[asking]), [entries[place] for place in asking]
            for entry, reply in zip(
                asked, replies_to(logits, decoding, active, asked), strict=True
            ):
                replies[entry.row].append(reply)
        return replies


def replies_to(
    logits: Tensor, decoding: Decoding | None, active: list[Row], asked: list[Entry]
) -> list[Reply]:
    """One for each line of `logits`. Each of `asked` names its row among `active`."""
    require_finite(logits.amax(-1))
    likeliest = _likeliest(logits)
    drawn = _drawn(logits, decoding, active, asked) if decoding else {}
    extending = [line for line, entry in enumerate(asked) if entry.extends_prefix]
    tops = top_twos(logits, {line: likeliest[line] for line in extending})
    return [
        Reply(token, scores, drawn.get(line, token), tops.get(line))
        for line, (token, scores) in enumerate(zip(likeliest, logits, strict=True))
    ]


def _likeliest(logits: Tensor) -> list[int]:
    """Each row's first largest logit. On a CPU, NumPy finds it six times as fast as PyTorch."""
    tokens: list[int] = (logits.numpy() if logits.is_cpu else logits).argmax(-1).tolist()
    return tokens


def top_twos(logits: Tensor, chosen: dict[int, int]) -> dict[int, TopTwo]:
    """By line of `logits`: the chosen token and its runner-up, which differ even in a tie."""
    if not chosen:
        return {}
    wanted = logits[list(chosen)]
    pairs = [
        (token, second if first == token else first)
        for token, (first, second) in zip(
            chosen.values(), wanted.topk(2).indices.tolist(), strict=True
        )
    ]
    found = wanted.log_softmax(-1).gather(1, torch.tensor(pairs, device=logits.device)).exp()
    return {
        line: TopTwo(*pair, *p) for line, pair, p in zip(chosen, pairs, found.tolist(), strict=True)
    }


def _drawn(
    logits: Tensor, decoding: Decoding, active: list[Row], asked: list[Entry]
) -> dict[int, int]:
    """By line of `logits`, for the rows that have random numbers."""
    sources = {
        line: (numbers, entry.own)
        for line, entry in enumerate(asked)
        if (numbers := active[entry.row].random_numbers)
    }
    if not sources:
        return {}
    wanted = logits if len(sources) == len(asked) else logits[list(sources)]
    return dict(zip(sources, draw_tokens(wanted, decoding, list(sources.values())), strict=True))


def _take_replies(row: Row, fed: list[int | Tensor], replies: list[Reply]) -> bool:
    """Move a row on, as far as its script confirms the drafts. False once the script has ended."""
    unused = iter(replies)
    for item in fed:
        if isinstance(item, int) and item != row.feed[row.own]:
            break  # a wrong draft, whose place in the cache the next step overwrites
        row.own += 1
        if row.own == len(row.feed) and not row.advance(next(unused)):
            return False
    return True


def _common_length(first: list[int], second: list[int]) -> int:
    """How many tokens two sequences share at their start."""
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)
