"""The swap search on vLLM. Branches find the greedy run in its prefix cache."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import safe_open

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models.backends.forcing import start_forcing
from tokengeo.models.backends.protocol import (
    Candidate,
    Completion,
    Decoding,
    Draw,
    Explored,
    Fork,
    ForkChoice,
    Limits,
    Problem,
    Scored,
    TopTwo,
)
from tokengeo.models.backends.vllm_process import start_worker
from tokengeo.models.backends.vllm_queue import Capacity, Request, RequestQueue, Row, Script
from tokengeo.models.backends.vllm_worker import FORGET
from tokengeo.models.description import context_length, read_config
from tokengeo.models.devices import settle_for_cpu
from tokengeo.models.merged_copy import with_whole_weights
from tokengeo.models.slot import SLOT
from tokengeo.progress import progress_bar

# How many log-probabilities to ask for. vLLM always adds the chosen token's, which shows a NaN.
CHOSEN_ONLY = 0
MOST_ALLOWED = 1024  # tokens in one request, which is fewer than some vocabularies have numbers
PROMPT_ROOM = 2048  # tokens
# To score a prompt, vLLM's older model runner holds the logits of all that one step computes.
TOKENS_PER_STEP = 2048
# A thinking model's limit lies far beyond most completions, and room for it would leave few rows.
ROOM_TIMES_BASE, LEAST_ROOM = 2, 1024
SEEDS = 2**63  # vLLM keeps a seed as a signed 64-bit number, and takes -1 for none


class VllmBackend:
    """A `Backend` that sends its requests to a vLLM engine in another process."""

    def __init__(
        self, ask: Callable[[Any], Any], limits: Limits, facts: dict[str, Any], capacity: Capacity
    ) -> None:
        self._ask, self._limits = ask, limits
        self._facts = {**facts, "cache_tokens": capacity.cache_tokens}
        self._queue = RequestQueue(ask, capacity)
        self._problems: Sequence[Problem] = []
        self._bases: Sequence[list[int]] = []

    def facts(self) -> dict[str, Any]:
        """The engine's version and device, and how many prompt tokens its cache served."""
        return self._facts | {
            "prompt_tokens": self._queue.prompt_tokens,
            "cached_prompt_tokens": self._queue.cached_prompt_tokens,
        }

    def forget(self) -> None:
        """Empty the engine's prefix cache."""
        self._ask(FORGET)

    def group_size(self, problems: Sequence[Problem]) -> int:
        """All of them, since a prefix that has left the cache is computed again when needed."""
        return len(problems)

    def greedy(self, problems: Sequence[Problem], top_k: int = 2) -> list[Completion]:
        """Complete each problem, with the `top_k` likeliest tokens of every step."""
        self.adopt(problems, [[] for _ in problems])
        runs = [Completion([]) for _ in problems]
        rows = [self._row(index, run, {"logprobs": top_k}) for index, run in enumerate(runs)]
        self._run(rows, "completions")
        self.adopt(problems, [run.tokens for run in runs])
        return runs

    def explore(self, problems: Sequence[Problem], top_k: int, choose: ForkChoice) -> Explored:
        """One after the other, since the engine reports a completion only when it has ended."""
        greedy = self.greedy(problems, top_k)
        forks = [fork for index, run in enumerate(greedy) for fork in choose(index, run, 0)]
        return greedy, dict(zip(forks, self.resume(forks), strict=True))

    def adopt(self, problems: Sequence[Problem], greedy: Sequence[list[int]]) -> None:
        """In place of `greedy`, take completions that were generated earlier."""
        self._problems, self._bases = problems, greedy

    def resume(self, forks: Sequence[Fork]) -> list[Completion]:
        """Greedily finish forks of the problems in the latest call of `greedy`."""
        runs = [self._start(*fork) for fork in forks]
        rows = [self._row(fork.problem, run, {}) for fork, run in zip(forks, runs, strict=True)]
        self._run(rows, "branches")
        return runs

    def score(self, listed: int) -> list[list[Scored]]:
        """Each step of each adopted completion, with its `listed` likeliest tokens."""
        scores: list[list[Scored]] = [[] for _ in self._bases]

        def script(index: int) -> Script:
            prompt, tokens = self._problems[index].prompt, self._bases[index]
            # Such a request reads nothing from the prefix cache, but leaves its tokens there.
            options = {"max_tokens": 1, "prompt_logprobs": listed}
            (result,) = yield [Request(prompt + tokens, options, scored_from=len(prompt))]
            for token, step in zip(tokens, result.log_probabilities, strict=True):
                found = {each: math.exp(score) for each, score in step}
                likeliest = sorted(found, key=found.__getitem__, reverse=True)[:listed]
                candidates = [Candidate(each, found[each]) for each in likeliest]
                scores[index].append(Scored(found[token], candidates))

        written = [index for index, tokens in enumerate(self._bases) if tokens]
        self._run([Row(script(i), i, self._prefix_length(i), 0) for i in written], "scores")
        return scores

    def sample(
        self, draws: Sequence[Draw], decoding: Decoding, advance: Callable[[int], object]
    ) -> list[Completion]:
        """Continue the adopted completions. `advance` hears of each sample when it has ended."""
        options = decoding._asdict() | {"top_k": decoding.top_k or 0}
        runs = [self._start(draw.problem, draw.step, draw.token) for draw in draws]
        rows = [
            self._row(draw.problem, run, options | {"seed": draw.seed % SEEDS}, advance)
            for draw, run in zip(draws, runs, strict=True)
        ]
        self._queue.run(rows)
        return runs

    def _run(self, rows: list[Row], what: str) -> None:
        with progress_bar(what, len(rows)) as progress:
            self._queue.run(rows, progress.update)

    def _start(self, index: int, step: int, token: int | None) -> Completion:
        return Completion(self._bases[index][:step] + ([] if token is None else [token]))

    def _prefix_length(self, index: int) -> int:
        return len(self._problems[index].prompt) + len(self._bases[index])

    def _row(
        self,
        index: int,
        run: Completion,
        options: dict[str, Any],
        advance: Callable[[int], object] = lambda tokens: None,
    ) -> Row:
        problem, base, longest = (
            self._problems[index],
            self._bases[index],
            self._limits.max_new_tokens,
        )
        if base:
            longest = min(longest, max(LEAST_ROOM, ROOM_TIMES_BASE * len(base)))
        own = max(0, longest - len(run.tokens)) + problem.longest_answer
        script = self._finish(problem, run, options, advance)
        return Row(script, index, self._prefix_length(index), own)

    def _finish(
        self,
        problem: Problem,
        run: Completion,
        options: dict[str, Any],
        advance: Callable[[int], object],
    ) -> Script:
        """Finish a completion, greedily unless `options` say otherwise, and force its answer."""
        limits, given = self._limits, len(run.tokens)
        if not limits.finish(run.tokens):
            ending = {
                "stop_token_ids": sorted(limits.stop_tokens),
                "max_tokens": limits.max_new_tokens - given,
            }
            arguments = {"logprobs": CHOSEN_ONLY, **ending, **options}
            (result,) = yield [Request(problem.prompt + run.tokens, arguments)]
            run.tokens += result.tokens
            advance(len(result.tokens))
            if top_k := options.get("logprobs"):
                steps = list(map(_ranked, result.tokens, result.log_probabilities))
                run.top_two = [_top_two(*step[:2]) for step in steps]
                run.below_top_two = [step[2:top_k] for step in steps] if top_k > 2 else []
        limits.end_if_over(problem, run, given)
        if not run.finish:
            raise RuntimeError("vLLM ended a completion before its stop token or length limit.")
        yield from self._force(problem, run)

    def _force(self, problem: Problem, run: Completion) -> Script:
        forcing = start_forcing(problem)
        context = problem.prompt + self._limits.without_stop(run.tokens)
        while forcing.answer is None:
            shared, allowed = forcing.question()
            results = yield _for_one_token(context + shared, allowed)
            best = max(
                results, key=lambda result: dict(result.log_probabilities[0])[result.tokens[0]]
            )
            forcing.choose(shared, best.tokens[0])
            context += shared + best.tokens
        run.forced = forcing.answer


def _for_one_token(context: list[int], allowed: list[int] | None) -> list[Request]:
    """Requests for the likeliest token in each part of those allowed. None allows all."""
    options = {"max_tokens": 1, "logprobs": CHOSEN_ONLY}
    if not allowed:
        return [Request(context, options)]
    return [
        Request(context, options | {"allowed_token_ids": allowed[start : start + MOST_ALLOWED]})
        for start in range(0, len(allowed), MOST_ALLOWED)
    ]


def _ranked(chosen: int, candidates: list[tuple[int, float]]) -> list[Candidate]:
    # In a tie, the token that vLLM generated need not be the one that it ranks first.
    scores = dict(candidates)
    order = sorted(scores, key=lambda token: (token != chosen, -scores[token]))
    return [Candidate(token, math.exp(scores[token])) for token in order]


def _top_two(first: Candidate, second: Candidate) -> TopTwo:
    return TopTwo(first.token, second.token, first.probability, second.probability)


def _stores_a_head(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    names = list(json.loads(index.read_bytes())["weight_map"]) if index.is_file() else []
    if (single := folder / "model.safetensors").is_file():
        with safe_open(single, "np") as file:
            names = file.keys()
    return any(name.endswith("lm_head.weight") for name in names)


@contextmanager
def _without_consolidated(folder: Path) -> Iterator[Path]:
    """With no index to go by, vLLM loads every weight file, Mistral's second copy included."""
    copies = set(folder.glob("consolidated*"))
    if not copies or (folder / "model.safetensors.index.json").is_file():
        yield folder
        return
    with tempfile.TemporaryDirectory() as links:
        for file in set(folder.iterdir()) - copies:
            Path(links, file.name).symlink_to(file.absolute())
        yield Path(links)


@contextmanager
def open_backend(
    folder: Path,
    dtype: str,
    limits: Limits,
    context: int,
    runtime: Runtime,
) -> Iterator[VllmBackend]:
    """Start an engine. `runtime.vllm` overrides its arguments and variables."""
    config = read_config(folder)
    arguments = {
        "dtype": dtype,
        "max_model_len": engine_length(context, limits.max_new_tokens, context_length(config)),
        "tensor_parallel_size": max(1, runtime.gpus),
        "enable_prefix_caching": True,
        "max_num_batched_tokens": TOKENS_PER_STEP,
        "skip_tokenizer_init": True,
        "config_format": "hf",
        "load_format": "hf",  # `auto` prefers Mistral's consolidated weights, named otherwise
        "generation_config": "vllm",  # not the model's own, which may hold a repetition penalty
        "logprobs_mode": "raw_logprobs",
    }
    if config.get_text_config() is not config:
        arguments["language_model_only"] = True
        if _stores_a_head(folder):
            # A wrapper's config may claim tied embeddings, and vLLM would then drop the head.
            untied = {"tie_word_embeddings": False}
            arguments["hf_overrides"] = {**untied, "text_config": untied}
    settings = folder, runtime, arguments
    with SLOT.using(repr(settings), partial(_start_engine, *settings)) as (ask, facts, capacity):
        backend = VllmBackend(ask, limits, facts, capacity)
        backend.forget()  # so that a shard's rounding does not depend on the shards before it
        yield backend


def engine_length(needed: int, max_new_tokens: int, model_context: int | None) -> int:
    """vLLM compiles anew for each `max_model_len`, so shards with usual prompts all get one."""
    room = PROMPT_ROOM
    while room + max_new_tokens < needed:
        room *= 2
    return min(room + max_new_tokens, model_context or room + max_new_tokens)


@contextmanager
def _start_engine(
    folder: Path,
    runtime: Runtime,
    arguments: dict[str, Any],
) -> Iterator[tuple[Callable[[Any], Any], dict[str, Any], Capacity]]:
    worker = start_worker(runtime.vllm_python, runtime.vllm.environment)
    whole = with_whole_weights(folder, arguments["dtype"])
    with whole as own, _without_consolidated(own) as weights, worker as ask:
        facts = ask({"batch_invariant": runtime.vllm.batch_invariant})
        if not facts["device"]:
            raise UserError(
                "vLLM finds no GPU that it can use. Run `tokengeo doctor` on this machine for the "
                "reason, or set the model's `backend` to transformers."
            )
        if facts["device"] == "cpu":
            settle_for_cpu(runtime.device, "vLLM")
            arguments = {**arguments, "tensor_parallel_size": 1}
        capacity = ask({"model": str(weights), **arguments, **runtime.vllm.engine})
        yield ask, facts, Capacity(**capacity)
