"""Forced numbers and letters, and completions that run on, on a tiny model."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.forks.prompting import Prompting
from tokengeo.forks.search import SwapRule, search
from tokengeo.forks.task import Cue
from tokengeo.models.backends import vllm_backend
from tokengeo.models.backends.forcing import WrittenNumber
from tokengeo.models.backends.number_tokens import NumberTokens
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits, NumberAnswer, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.text import Tokenizer
from tokengeo.studies.questions.asking import QuestionAsking
from tokengeo.studies.questions.task import Question, QuestionTask

CUE = Cue("\n\nThe final answer is", 8)
PIECES = [*"0123456789 .,/$-:", " +", " -", " =", " apples", " million", " that", ".\n", "<end>"]
STOP = len(PIECES) - 1
TOKENS = NumberTokens({piece: token for token, piece in enumerate(PIECES)}, PIECES.__getitem__)
LIMITS = Limits(12, frozenset())


def forced_number(preferences, max_tokens=8):
    """`preferences` gives the tokens from the likeliest down, for each step."""
    forcing = WrittenNumber(NumberAnswer([], max_tokens, frozenset([STOP]), TOKENS))
    while forcing.answer is None:
        (_, allowed), order = forcing.question(), next(preferences)
        forcing.choose([], next(token for token in order if not allowed or token in allowed))
    return forcing.answer, QuestionTask.of(CUE, "number").read_forced(Question(""), forcing.answer)


def wanting(wishes):
    """A model that would write these pieces, or else ` =`, a space or a 7."""
    for wish in [*wishes.split("|"), *["<end>"] * 99]:
        yield [PIECES.index(piece) for piece in (wish, " =", "7", " ")]


@pytest.mark.parametrize(
    ("wishes", "text", "answer"),
    [
        (" |4|2", " 42", "42"),
        (" |4|2|.\n|1", " 42.\n", "42"),
        (" that| apples", "7 apples", "7"),
        (" |$|1|,|2|0|0|.", " $1,200.", "1200"),
        (" -|1|.|5| million", " -1.5 million", "-1500000"),
        (" |1|/|3", " 1/3", "1/3"),
        (" |9| -| |3| =| |6| apples", " 9 - 3 = 6 apples", "6"),
        (" |9| -| |3| apples| |6", " 9 - 3 = 6", "6"),
        (" |1| +| |2| +| |3| +| |6| +", " 1 + 2 + 3 = 6 +", "6"),
        (" |3|:", " 3:", None),
        ("|".join("1" * 20), "1" * 16 + "…", None),
    ],
)
def test_a_forced_number_is_a_result_and_not_the_start_of_a_sum(wishes, text, answer):
    assert forced_number(wanting(wishes)) == (text, answer)


@given(st.randoms(), st.integers(1, 8))
def test_whatever_a_model_prefers_it_writes_a_number_or_meets_the_limit(chance, max_tokens):
    steps = [chance.sample(range(len(PIECES)), len(PIECES)) for _ in range(2 * max_tokens)]
    text, _ = forced_number(iter(steps), max_tokens)
    assert text.endswith("…") or re.match(r"[ $-]*\d", text.rpartition("=")[2])


def test_vllm_is_asked_for_few_tokens_at_a_time_and_the_likeliest_of_all_wins(monkeypatch):
    monkeypatch.setattr(vllm_backend, "MOST_ALLOWED", 3)

    def engine(requests):
        for name, request in requests.items():
            allowed = request.options.get("allowed_token_ids")
            assert not allowed or len(allowed) <= 3
            token = min(allowed or [STOP], key=lambda token: abs(token - 7))
            yield name, ([token], [[(token, -math.fabs(token - 7))]], 0)

    limits, capacity = Limits(1, frozenset([STOP])), vllm_backend.Capacity(99, 1, 1)
    backend = vllm_backend.VllmBackend(lambda asked: dict(engine(asked)), limits, {}, capacity)
    backend.adopt([Problem([1], NumberAnswer([2], 4, limits.stop_tokens, TOKENS))], [[3]])
    assert backend.resume([Fork(0, 0, 4)])[0].forced == "7"


@pytest.fixture(scope="module")
def model(tiny):
    return LanguageModel(tiny("llama"), device="cpu")


@pytest.fixture(scope="module")
def next_logits(tiny):
    plain = load_pretrained(tiny("llama"), "float32", "cpu")
    return lambda tokens: plain(torch.tensor([tokens])).logits[0, -1].detach()


def encoded(tokenizer, asking, **columns):
    table = pd.DataFrame([{"question": 0, "prompt": "Which?\nA) x\nB) y\nC) z", **columns}])
    return Prompting(asking, tokenizer, LIMITS, None).problems(table)[0]


@pytest.mark.parametrize(
    ("columns", "letters"), [({}, "ABC"), ({"options": [*"123456"]}, "ABCDEF")]
)
def test_the_forced_letter_has_the_highest_logit(tiny, model, next_logits, columns, letters):
    tokenizer = Tokenizer(tiny("llama"))
    problem = encoded(tokenizer, QuestionAsking(CUE, "letter"), **columns)
    backend = TransformersBackend(model, LIMITS, 8, 9999)
    backend.greedy([problem])
    branches = backend.resume([Fork(0, 1, token) for token in range(300, 316)])
    tokens = [tokenizer.encode(f" {letter}")[0] for letter in letters]
    for branch in branches:
        logits = next_logits([*problem.prompt, *branch.tokens, *tokenizer.encode(CUE.text)])
        assert branch.forced == letters[logits[tokens].argmax()]
    assert len({branch.forced for branch in branches}) > 1


def test_samples_and_steered_completions_are_forced_to_numbers(tiny, model):
    problem = encoded(Tokenizer(tiny("llama")), QuestionAsking(CUE, "number"))
    backend = TransformersBackend(model, LIMITS, 8, 9999)
    backend.greedy([problem])
    forks = [Fork(0, 1, token) for token in range(300, 304)]
    sampled = backend.sample([Draw(*fork, 0) for fork in forks], Decoding(), lambda _: None)
    steered = backend.resume(forks, [(2, np.ones(128, np.float32))] * 4)
    assert all(re.match(r"[ $-]*\d", each.forced) for each in (*sampled, *steered))


@dataclass(frozen=True)
class EndsAtAWord(QuestionAsking):
    """Random weights pose no questions, so the fifth word stands for one."""

    def new_question_at(self, problem, text):
        words = list(re.finditer(r"(?<= )\S", text))
        return words[4].start() if len(words) > 4 else None


def check_run_ons(backend, tokenizer, next_logits):
    problem = encoded(tokenizer, EndsAtAWord(replace(CUE, max_tokens=1), "text"))
    (found,) = search(backend, {0: problem}, SwapRule(0, 0, None, 1))
    assert [swap.step for swap in found.swaps] == list(range(len(found.greedy.tokens)))
    assert all(swap.noise.tokens == found.greedy.tokens for swap in found.swaps)
    assert found.greedy.finish == "ran_on"
    for completion in (found.greedy, *(swap.branch for swap in found.swaps)):
        assert problem.before_new_question(completion.tokens) is None
        context = [*problem.prompt, *completion.tokens, *problem.answers.cue]
        assert completion.forced == tokenizer.decode([int(next_logits(context).argmax())])
    return problem


def test_a_completion_ends_before_a_new_question_and_is_forced_there(tiny, model, next_logits):
    backend = TransformersBackend(model, LIMITS, 4, 9999)
    problem = check_run_ons(backend, Tokenizer(tiny("llama")), next_logits)

    forks, nudge = [Fork(0, 1, token) for token in range(300, 310)], (1, np.full(128, 9, "f4"))
    steered = dict(zip(forks, backend.resume(forks, [nudge] * len(forks)), strict=True))
    ran_on = {fork: branch for fork, branch in steered.items() if branch.finish == "ran_on"}
    assert ran_on
    for fork, branch in ran_on.items():
        cut_off = TransformersBackend(model, Limits(len(branch.tokens), frozenset()), 4, 9999)
        cut_off.greedy([problem])
        assert cut_off.resume([fork], [nudge]) == [replace(branch, finish="length")]


@pytest.mark.slow
def test_vllm_ends_and_forces_as_transformers_does(tiny, model, next_logits):
    from test_vllm import ON_CPU_SECTION, vllm_python

    from tokengeo.config.runtime import Runtime

    tokenizer, runtime = (
        Tokenizer(tiny("llama")),
        Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION),
    )
    problems = [encoded(tokenizer, QuestionAsking(CUE, form)) for form in ("number", "letter")]
    forks = [Fork(index, 1, token) for index in (0, 1) for token in range(300, 308)]

    def forced(backend):
        return [each.forced for each in (*backend.greedy(problems), *backend.resume(forks))]

    settings = tiny("llama"), "float32", LIMITS, 200, runtime
    with vllm_backend.open_backend(*settings) as backend:
        check_run_ons(backend, tokenizer, next_logits)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(vllm_backend, "MOST_ALLOWED", 4)
            assert forced(backend) == forced(TransformersBackend(model, LIMITS, 8, 9999))
