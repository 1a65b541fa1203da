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
    Draw,
    Explored,
    Fork,
    ForkChoice,
    Limits,
    Problem,
    TopTwo,
)
from tokengeo.models.backends.vllm_process import start_worker
from tokengeo.models.backends.vllm_worker import FORGET
from tokengeo.models.description import context_length, read_config
from tokengeo.models.devices import settle_for_cpu
from tokengeo.models.finite import NOT_FINITE
from tokengeo.models.slot import SLOT
from tokengeo.progress import progress_bar

# Forks arrive ordered by position. A round is small enough that its keys and values tend to be
# in the cache still when its answers are forced, and large enough to fill the engine.
FORKS_PER_ROUND = 512
# How many log-probabilities to ask for. vLLM always adds the chosen token's, which shows a NaN.
CHOSEN_ONLY = 0
MOST_ALLOWED = 1024  # tokens in one request, which is fewer than some vocabularies have numbers
PROMPT_ROOM = 2048  # tokens


class VllmBackend:
    """A `Backend` that sends its requests to a vLLM engine in another process."""

    def __init__(self, ask: Callable[[Any], Any], limits: Limits, facts: dict[str, Any]) -> None:
        self._ask, self._limits = ask, limits
        self._facts = {**facts, "prompt_tokens": 0, "cached_prompt_tokens": 0}
        self._problems: Sequence[Problem] = []
        self._greedy: list[Completion] = []

    def facts(self) -> dict[str, Any]:
        """The engine's version and device, and how many prompt tokens its cache served."""
        return self._facts

    def forget(self) -> None:
        """Empty the engine's prefix cache."""
        self._ask(FORGET)

    def group_size(self, problems: Sequence[Problem]) -> int:
        """All of them, since vLLM manages its own memory."""
        return len(problems)

    def greedy(self, problems: Sequence[Problem], top_k: int = 2) -> list[Completion]:
        """Complete each problem, with the `top_k` likeliest tokens of every step."""
        self._problems, self._greedy = problems, [Completion([]) for _ in problems]
        runs = list(zip(problems, self._greedy, strict=True))
        self._finish(runs, [None] * len(runs), logprobs=top_k)
        return self._greedy

    def explore(self, problems: Sequence[Problem], top_k: int, choose: ForkChoice) -> Explored:
        """One after the other, since the engine answers a whole batch at once."""
        greedy = self.greedy(problems, top_k)
        forks = [fork for index, run in enumerate(greedy) for fork in choose(index, run, 0)]
        return greedy, dict(zip(forks, self.resume(forks), strict=True))

    def adopt(self, problems: Sequence[Problem], greedy: Sequence[list[int]]) -> None:
        """In place of `greedy`, take completions that were generated earlier."""
        self._problems, self._greedy = problems, [Completion(tokens) for tokens in greedy]

    def resume(self, forks: Sequence[Fork]) -> list[Completion]:
        """Greedily finish forks of the problems in the latest call of `greedy`."""
        return self._branch(forks, [None] * len(forks), "branches")

    def sample(self, forks: Sequence[Fork], draws: Sequence[Draw]) -> list[Completion]:
        """Finish each fork by its draw."""
        return self._branch(forks, draws, "samples")

    def _branch(
        self, forks: Sequence[Fork], draws: Sequence[Draw | None], what: str
    ) -> list[Completion]:
        runs = [
            (self._problems[index], Completion([*self._greedy[index].tokens[:step], token]))
            for index, step, token in forks
        ]
        progress = progress_bar(what, len(runs))
        for start in range(0, len(runs), FORKS_PER_ROUND):
            batch = slice(start, start + FORKS_PER_ROUND)
            self._finish(runs[batch], draws[batch], logprobs=CHOSEN_ONLY)
            progress.update(len(runs[batch]))
        return [completion for _, completion in runs]

    def _generate(self, requests: list[tuple[list[int], dict[str, Any]]]) -> list[dict[str, Any]]:
        message = [{"prompt": prompt, "options": options} for prompt, options in requests]
        results: list[dict[str, Any]] = self._ask(message) if message else []
        for result in results:
            _require_numbers(result["log_probabilities"])
        self._facts["prompt_tokens"] += sum(len(prompt) for prompt, _ in requests)
        self._facts["cached_prompt_tokens"] += sum(result["cached"] for result in results)
        return results

    def _finish(
        self, runs: list[tuple[Problem, Completion]], draws: Sequence[Draw | None], logprobs: int
    ) -> None:
        limits = self._limits
        common: dict[str, Any] = {
            "stop_token_ids": sorted(limits.stop_tokens),
            "logprobs": logprobs,
        }
        given = [len(run.tokens) for _, run in runs]
        growing, requests = [], []
        for (problem, run), draw in zip(runs, draws, strict=True):
            if limits.finish(run.tokens):
                continue
            options = {**common, "max_tokens": limits.max_new_tokens - len(run.tokens)}
            if draw:
                options |= {"seed": draw.seed, "temperature": draw.temperature}
            growing.append(run)
            requests.append((problem.prompt + run.tokens, options))
        for run, result in zip(growing, self._generate(requests), strict=True):
            run.tokens += result["tokens"]
            if logprobs != CHOSEN_ONLY:
                steps = list(map(_ranked, result["tokens"], result["log_probabilities"]))
                run.top_two = [_top_two(*step[:2]) for step in steps]
                run.below_top_two = [step[2:logprobs] for step in steps] if logprobs > 2 else []
        for (problem, run), length in zip(runs, given, strict=True):
            limits.end_if_over(problem, run, length)
            if not run.finish:
                raise RuntimeError("vLLM ended a completion before its stop token or length limit.")
        self._force(runs)

    def _force(self, runs: list[tuple[Problem, Completion]]) -> None:
        forcings = [start_forcing(problem) for problem, _ in runs]
        contexts = [problem.prompt + self._limits.without_stop(run.tokens) for problem, run in runs]
        while undecided := [i for i, forcing in enumerate(forcings) if forcing.answer is None]:
            questions = {index: forcings[index].question() for index in undecided}
            asked = [(contexts[i] + shared, allowed) for i, (shared, allowed) in questions.items()]
            for index, token in zip(undecided, self._likeliest(asked), strict=True):
                shared, _ = questions[index]
                forcings[index].choose(shared, token)
                contexts[index] += [*shared, token]
        completions = [run for _, run in runs]
        for run, forcing in zip(completions, forcings, strict=True):
            assert forcing.answer is not None
            run.forced = forcing.answer

    def _likeliest(self, asked: list[tuple[list[int], list[int] | None]]) -> list[int]:
        """The next token of each context, among those allowed. None allows all."""
        options = {"max_tokens": 1, "logprobs": CHOSEN_ONLY}
        places, requests = [], []
        for place, (context, allowed) in enumerate(asked):
            for start in range(0, len(allowed) if allowed else 1, MOST_ALLOWED):
                part = allowed and allowed[start : start + MOST_ALLOWED]
                places.append(place)
                requests.append((context, {**options, "allowed_token_ids": part}))
        scores: list[dict[int, float]] = [{} for _ in asked]
        for place, result in zip(places, self._generate(requests), strict=True):
            (token,), (step,) = result["tokens"], result["log_probabilities"]
            scores[place][token] = dict(step)[token]
        return [max(found, key=found.__getitem__) for found in scores]


def _require_numbers(steps: list[list[tuple[int, float]]]) -> None:
    if any(math.isnan(log_probability) for step in steps for _, log_probability in step):
        raise UserError(NOT_FINITE)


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
    with SLOT.using(repr(settings), partial(_start_engine, *settings)) as (ask, facts):
        backend = VllmBackend(ask, limits, facts)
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
) -> Iterator[tuple[Callable[[Any], Any], dict[str, Any]]]:
    worker = start_worker(runtime.vllm_python, runtime.vllm.environment)
    with _without_consolidated(folder) as weights, worker as ask:
        facts = ask({"batch_invariant": runtime.vllm.batch_invariant})
        if not facts["device"]:
            raise UserError(
                "vLLM finds no GPU that it can use. Run `tokengeo doctor` on this machine for the "
                "reason, or set the model's `backend` to transformers."
            )
        if facts["device"] == "cpu":
            settle_for_cpu(runtime.device, "vLLM")
            arguments = {**arguments, "tensor_parallel_size": 1}
        ask({"model": str(weights), **arguments, **runtime.vllm.engine})
        yield ask, facts
