"""Keep a vLLM engine as full as its cache allows, and no fuller.

Forcing an answer takes further requests, which are cheap only while the completion is in the
prefix cache. So a row keeps its room there until its last request is answered, and the next row
starts as soon as one has ended.
"""

import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple

from tokengeo.errors import UserError
from tokengeo.models.finite import NOT_FINITE

_REQUEST_IDS = map(str, itertools.count())  # never repeated, since an engine may outlive a queue


class Request(NamedTuple):
    """Token ids, and arguments of `vllm.SamplingParams`."""

    prompt: list[int]
    options: dict[str, Any]
    scored_from: int | None = None  # report on the prompt from this place on, not on new tokens


class Result(NamedTuple):
    """The answer to a `Request`."""

    tokens: list[int]
    log_probabilities: list[list[tuple[int, float]]]  # for each step, of some tokens
    cached: int  # tokens of the prompt


class Capacity(NamedTuple):
    """What an engine can hold at once."""

    cache_tokens: int
    block_tokens: int
    rows: int


Script = Generator[list[Request], list[Result], None]


class Row(NamedTuple):
    """A script, and the room in the cache that it needs."""

    script: Script
    problem: int
    shared: int  # tokens, the same for all rows of that problem
    own: int


class RequestQueue:
    """Runs scripts on the engine behind `ask`."""

    def __init__(self, ask: Callable[[Any], Any], capacity: Capacity) -> None:
        self._ask, self._capacity = ask, capacity
        self.prompt_tokens = self.cached_prompt_tokens = 0

    def run(self, rows: Iterable[Row], ended: Callable[[], object] = lambda: None) -> None:
        """Run the rows, and call `ended` after each. One runs even if it does not fit."""
        # A problem's rows go together, while its prefix is cached, and the longest first.
        waiting = deque(sorted(rows, key=lambda row: (row.problem, -row.own)))
        room = _Room(self._capacity)
        ready: deque[tuple[Row, Any]] = deque()  # each with what its script is sent next
        asked: dict[str, tuple[Row, dict[str, Result | None]]] = {}
        unsent: dict[str, Request] = {}
        while waiting or ready or asked:
            if ready:
                row, results = ready.popleft()
                try:
                    requests = {next(_REQUEST_IDS): each for each in row.script.send(results)}
                except StopIteration:
                    room.release(row)
                    ended()
                else:
                    unsent |= requests
                    asked |= dict.fromkeys(requests, (row, dict.fromkeys(requests)))
            elif waiting and room.take(waiting[0]):
                ready.append((waiting.popleft(), None))
            else:
                for name, result in self._exchange(unsent).items():
                    if name in asked:  # or else it is left over from a call that failed
                        row, answers = asked.pop(name)
                        answers[name] = result
                        if all(answers.values()):
                            ready.append((row, list(answers.values())))
                unsent = {}

    def _exchange(self, requests: dict[str, Request]) -> dict[str, Result]:
        """Add these to the engine's requests, and wait until at least one of all has ended."""
        results = {name: Result(*fields) for name, fields in self._ask(requests).items()}
        self.prompt_tokens += sum(len(request.prompt) for request in requests.values())
        for result in results.values():
            self.cached_prompt_tokens += result.cached
            if any(math.isnan(score) for step in result.log_probabilities for _, score in step):
                raise UserError(NOT_FINITE)
        return results


class _Room:
    """How much of the engine is promised to the rows that are running."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._rows: Counter[int] = Counter()  # by problem
        self._row_count = self._tokens = 0

    def _need(self, row: Row) -> int:
        # A row copies the block in which it leaves its prefix, and half fills its last one.
        own = row.own + 2 * self._capacity.block_tokens
        return own if self._rows[row.problem] else own + row.shared

    def take(self, row: Row) -> bool:
        tokens = self._tokens + self._need(row)
        is_full = tokens > self._capacity.cache_tokens or self._row_count >= self._capacity.rows
        if is_full and self._row_count:
            return False
        self._tokens = tokens
        self._row_count += 1
        self._rows[row.problem] += 1
        return True

    def release(self, row: Row) -> None:
        self._row_count -= 1
        self._rows[row.problem] -= 1
        self._tokens -= self._need(row)
