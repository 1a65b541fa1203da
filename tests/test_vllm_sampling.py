"""Scores and samples of one real vLLM engine with a small cache, against plain transformers."""

import random

import numpy as np
import pytest
import torch
from scipy import stats
from test_vllm import ON_CPU, vllm_python
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Vllm
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits, OpenAnswer, Problem
from tokengeo.models.backends.vllm_backend import open_backend
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.slot import ModelSlot
from tokengeo.models.tiny import build_tiny

pytestmark = pytest.mark.slow

CONTEXT, BLOCK, BLOCKS = 8192, ON_CPU["engine"]["block_size"], 260
CUE = [9, 10]
STOPS = frozenset(range(0, 1400, 9)) - {9}


def problem(*prompt):
    return Problem(list(prompt), OpenAnswer(CUE, 2, frozenset(), str))


def ignore(tokens):
    pass


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build_tiny("llama", tmp_path_factory.mktemp("long"), max_position_embeddings=CONTEXT)


@pytest.fixture(scope="module")
def logits(folder):
    plain = load_pretrained(folder, "float32", "cpu")
    return lambda tokens: plain(torch.tensor([tokens]), use_cache=False).logits[0]


@pytest.fixture(scope="module")
def backend_with(folder):
    """Backends with any limits, all on one engine."""
    engine = ON_CPU["engine"] | {"num_gpu_blocks_override": BLOCKS}
    section = Vllm(batch_invariant=False, engine=engine, environment=ON_CPU["environment"])
    runtime, slot = Runtime(device="cpu", vllm_python=vllm_python(), vllm=section), ModelSlot()

    def opened(max_new_tokens, stops=frozenset()):
        limits = Limits(max_new_tokens, stops)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("tokengeo.models.backends.vllm_backend.SLOT", slot)
            with open_backend(folder, "float32", limits, CONTEXT, runtime) as backend:
                return backend

    with slot.keeping():
        yield opened


def forced(logits, context):
    first = int(logits(context + CUE)[-1].argmax())
    return str([first, int(logits([*context, *CUE, first])[-1].argmax())])


def test_scores_are_the_models_own_at_any_length_and_whatever_the_cache_holds(backend_with, logits):
    rng, backend = random.Random(0), backend_with(8000)
    long = rng.choices(range(10, 1200), k=8000)
    problems = [problem(*range(5, 75)), problem(5), problem(*range(5, 75)), problem(6)]
    completions = [long, [], long[:100], [7]]
    backend.adopt(problems, completions)
    scores = backend.score(20)
    for each, tokens, steps in zip(problems, completions, scores, strict=True):
        assert len(steps) == len(tokens)
        if not tokens:
            continue
        expected = logits(each.prompt + tokens)[len(each.prompt) - 1 : -1].softmax(-1)
        listed = torch.tensor([step.likeliest for step in steps])
        for found, wanted in [
            (torch.tensor([step.taken for step in steps]), expected[range(len(tokens)), tokens]),
            (listed[..., 1], expected.topk(20).values),
            (listed[..., 1], expected.gather(1, listed[..., 0].long())),
        ]:
            torch.testing.assert_close(found, wanted, rtol=0.01, atol=0)

    backend.adopt(problems[2:3], completions[2:3])
    (again,) = backend.score(0)
    assert [step.taken for step in again] == pytest.approx([s.taken for s in scores[2]], rel=1e-3)
    assert not any(step.likeliest for step in again)


@pytest.mark.parametrize(
    ("decoding", "draw", "context"),
    [
        (Decoding(), Draw(0, 0, None, 0), [5, 6, 7]),
        (Decoding(0.5), Draw(0, 1, 40, 0), [5, 6, 7, 20, 40]),
        (Decoding(2, top_p=0.6, top_k=12), Draw(0, 1, None, 0), [5, 6, 7, 20]),
    ],
)
def test_tokens_come_as_often_as_the_model_says(backend_with, logits, decoding, draw, context):
    backend = backend_with(len(context) - 2)
    backend.adopt([Problem([5, 6, 7], {"": []})], [[20, 21] if draw.step else []])
    samples = backend.sample([draw._replace(seed=seed) for seed in range(1000)], decoding, ignore)
    assert {tuple(sample.tokens[:-1]) for sample in samples} == {tuple(context[3:])}
    tokens = [sample.tokens[-1] for sample in samples]

    def probabilities(temperature):
        scores = TemperatureLogitsWarper(float(temperature))(None, logits(context)[-1:].double())
        if decoding.top_k:
            scores = TopKLogitsWarper(decoding.top_k)(None, scores)
            scores = TopPLogitsWarper(decoding.top_p)(None, scores)
        return scores[0].softmax(-1).numpy()

    expected = probabilities(decoding.temperature)
    assert fit(tokens, expected) > 0.001
    if decoding.top_k:
        assert set(tokens) == set(expected.nonzero()[0])
    else:
        assert fit(tokens, probabilities(1.5 * decoding.temperature)) < 0.001


def fit(tokens, probabilities):
    """The chi-squared p-value, over ten groups of tokens from the likeliest to the tail."""
    order = np.argsort(-probabilities)
    group = np.empty(len(order), int)
    group[order] = np.minimum(9, 10 * (probabilities[order].cumsum() - probabilities[order]))
    expected, observed = np.bincount(group, probabilities), np.bincount(group[tokens], minlength=10)
    kept = expected > 0
    return stats.chisquare(observed[kept], len(tokens) * expected[kept]).pvalue


def test_a_sample_depends_only_on_its_draw_and_is_forced_greedily(backend_with, logits):
    backend, problems = backend_with(8, STOPS), [problem(5, 6, 7), problem(8)]
    bases = [[20, 21, 22], []]
    backend.adopt(problems, bases)
    starts = [(1, 0, None), (0, 2, 40), (0, 0, None), (0, 3, None), (1, 0, 41)]
    draws = [Draw(*start, seed) for seed in (0, 1, 2**64 - 1) for start in starts]
    told = []
    together = backend.sample(draws, Decoding(), told.append)
    assert [backend.sample([draw], Decoding(), ignore)[0] for draw in draws] == together
    assert len({tuple(sample.tokens) for sample in together}) > len(draws) - 2
    assert {sample.finish for sample in together} == {"stop", "length"}
    sampled = 0
    for (index, step, token, _), sample in zip(draws, together, strict=True):
        given = bases[index][:step] + [token] * (token is not None)
        assert sample.tokens[: len(given)] == given
        sampled += len(sample.tokens) - len(given)
        kept = [token for token in sample.tokens if token not in STOPS]
        assert sample.forced == forced(logits, problems[index].prompt + kept)
    assert sum(told) == sampled
    assert len(told) > 1


def test_an_adopted_completion_that_is_over_is_only_forced(backend_with, logits):
    backend, told = backend_with(3, STOPS), []
    completions = [[20, 18], [18], [20, 21, 22]]
    backend.adopt([problem(5, 6, 7)] * 3, completions)
    ends = list(enumerate(completions))
    resumed = backend.resume([Fork(i, len(tokens) - 1, tokens[-1]) for i, tokens in ends])
    draws = [Draw(i, len(tokens), None, 0) for i, tokens in ends]
    assert backend.sample(draws, Decoding(), told.append) == resumed
    assert not told
    assert [run.tokens for run in resumed] == completions
    assert [run.finish for run in resumed] == ["stop", "stop", "length"]
    contexts = [[5, 6, 7, 20], [5, 6, 7], [5, 6, 7, 20, 21, 22]]
    assert [run.forced for run in resumed] == [forced(logits, context) for context in contexts]


def test_no_sample_leaves_the_cache_before_its_answer_is_forced(backend_with):
    length, count = 4 * BLOCK, 130  # twice as many tokens as the cache holds
    backend, asked = (
        backend_with(length),
        Problem(list(range(20, 20 + BLOCK)), {"a": [5], "b": [6]}),
    )

    def computed():
        facts = backend.facts()
        return facts["prompt_tokens"] - facts["cached_prompt_tokens"]

    assert backend.facts()["cache_tokens"] == BLOCK * BLOCKS
    backend.adopt([asked], [[]])
    samples = backend.sample([Draw(0, 0, None, seed) for seed in range(count)], Decoding(), ignore)
    at_once = computed()
    assert at_once <= count * 2 * BLOCK  # vLLM computes the last block of every request

    backend.adopt([asked] * count, [sample.tokens for sample in samples])
    forks = [Fork(index, length - 1, sample.tokens[-1]) for index, sample in enumerate(samples)]
    assert backend.resume(forks) == samples
    assert computed() - at_once > count * 2 * BLOCK  # so forcing them all afterwards does cost more
