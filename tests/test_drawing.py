"""Sampling and scoring on transformers, against its own logits processors and plain passes."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest
import torch
from scipy.stats import chisquare
from test_generation import forced_from_scratch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tokengeo.models import decoder
from tokengeo.models.backends import transformers_backend
from tokengeo.models.backends.drafts import Drafts
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.sampling import RandomNumbers, draw_tokens

STOP = 3
ANSWERS = {str(token): [20, 21, token] for token in range(30, 90)}
PROBLEMS = [Problem([5, 6, 7, 8], ANSWERS), Problem([5, 6, 9], ANSWERS), Problem([4], ANSWERS)]
BASES = [[11, 12, 13, 14, STOP], [], [15, 16, 17, 18, 19, 10, 11, 12]]
LIMITS = Limits(8, frozenset([STOP]))


@pytest.fixture(scope="module")
def model(tiny):
    return LanguageModel(tiny("llama"), device="cpu")


@pytest.fixture(scope="module")
def plain(tiny):
    return load_pretrained(tiny("llama"), "float32", "cpu")


def adopted(model, rows=16, problems=PROBLEMS, limits=LIMITS):
    backend = TransformersBackend(model, limits, rows, 99999)
    backend.adopt(problems, BASES)
    return backend


def sampled(backend, draws, *decoding):
    return backend.sample(draws, Decoding(*decoding), lambda count: None)


def oracle(logits, decoding):
    scores = TemperatureLogitsWarper(decoding.temperature)(None, logits[None].double())
    if decoding.top_k:
        scores = TopKLogitsWarper(decoding.top_k)(None, scores)
    return TopPLogitsWarper(decoding.top_p)(None, scores)[0].softmax(-1)


def assert_drawn_from(drawn, probabilities):
    """By a chi-squared test, in which neighbouring ranks are pooled until 20 are expected."""
    counts = Counter(drawn)
    assert all(probabilities.get(outcome, 0) > 0 for outcome in counts)
    seen, expected = [0], [0.0]
    for outcome in sorted(probabilities, key=probabilities.get):
        if expected[-1] >= 20:
            seen, expected = [*seen, 0], [*expected, 0.0]
        seen[-1] += counts[outcome]
        expected[-1] += probabilities[outcome] * len(drawn)
    assert len(seen) > 2
    assert chisquare(seen, expected).pvalue > 1e-3


@pytest.mark.parametrize(
    "decoding",
    [
        Decoding(),
        Decoding(0.6),
        Decoding(0.7, top_p=0.5),
        Decoding(1.0, top_p=0.8),
        Decoding(3.0, top_p=0.05),
        Decoding(1.5, top_k=7),
        Decoding(1.5, top_p=0.6, top_k=20),
        Decoding(top_k=10**6),
    ],
)
def test_tokens_follow_the_distribution_that_transformers_defines(decoding):
    logits = 2 * torch.randn(1531, generator=torch.Generator().manual_seed(0))
    logits[-1], logits[0] = logits.max() - 0.1, -torch.inf
    samples = [RandomNumbers(seed) for seed in range(100)]
    sources = list(itertools.product(samples, range(60)))
    drawn = draw_tokens(logits.expand(len(sources), -1), decoding, sources)
    assert_drawn_from(drawn, dict(enumerate(oracle(logits, decoding).tolist())))


@pytest.mark.parametrize("decoding", [Decoding(), Decoding(top_p=0.7)])
def test_rounding_in_the_logits_does_not_change_a_draw(decoding):
    noise = torch.randn(2, 200, 50000, generator=torch.Generator().manual_seed(0))
    sources = [(RandomNumbers(seed), 0) for seed in range(200)]
    exact, rounded = noise[0], noise[0] + 1e-4 * noise[1]
    assert draw_tokens(exact, decoding, sources) == draw_tokens(rounded, decoding, sources)


@pytest.mark.parametrize(("problem", "step", "token"), [(1, 0, None), (0, 2, None), (2, 1, 40)])
def test_pairs_of_sampled_tokens_follow_the_plain_model(model, plain, problem, step, token):
    decoding, start = Decoding(0.8, 0.9, 4), BASES[problem][:step] + [token] * (token is not None)
    unforced = [replace(each, answers={"": []}) for each in PROBLEMS]
    backend = adopted(model, 256, unforced, Limits(len(start) + 2, frozenset()))
    found = sampled(backend, [Draw(problem, step, token, seed) for seed in range(1000)], *decoding)

    def following(*tokens):
        context = torch.tensor([[*PROBLEMS[problem].prompt, *start, *tokens]])
        probabilities = oracle(plain(context).logits[0, -1], decoding).tolist()
        return [(each, p) for each, p in enumerate(probabilities) if p]

    expected = {(*start, a, b): p * q for a, p in following() for b, q in following(a)}
    assert_drawn_from([tuple(each.tokens) for each in found], expected)


def every_draw():
    places = [(index, step) for index, base in enumerate(BASES) for step in range(len(base) + 1)]
    starts = [(*place, None) for place in places] + [(0, 0, 40), (1, 0, STOP), (2, 7, 41)]
    return [Draw(*start, seed) for seed, start in enumerate(starts)]


def test_a_sample_depends_only_on_its_own_seed(model, monkeypatch):
    draws, backend = every_draw(), adopted(model)
    together = sampled(backend, draws, 1.0, 0.9)
    assert [sampled(backend, [draw], 1.0, 0.9)[0] for draw in draws] == together
    assert sampled(adopted(model, rows=2), draws[::-1], 1.0, 0.9)[::-1] == together
    reseeded = sampled(backend, [draw._replace(seed=-1) for draw in draws], 1.0, 0.9)
    assert reseeded[0] != together[0]

    right_then_wrong = [*together[0].tokens[:5], 1, 1, 1]
    monkeypatch.setattr(Drafts, "after", lambda _, own, most: right_then_wrong[len(own) :][:most])
    assert sampled(backend, draws[:1], 1.0, 0.9) == together[:1]


@pytest.mark.parametrize("kept", [None, 0, 3])
def test_answers_are_forced_greedily_after_what_is_kept(model, plain, kept):
    problems = [replace(each, before_new_question=lambda tokens: kept) for each in PROBLEMS]
    draws, told = every_draw(), []
    found = adopted(model, problems=problems).sample(draws, Decoding(1.5), told.append)
    new = 0
    for (index, step, token, _), sample in zip(draws, found, strict=True):
        start = BASES[index][:step] + [token] * (token is not None)
        assert sample.tokens[: len(start)] == start
        assert sample.finish == (LIMITS.finish(sample.tokens) if kept is None else "ran_on")
        context = problems[index].prompt + LIMITS.without_stop(sample.tokens)
        assert sample.forced == forced_from_scratch(plain, context, ANSWERS)
        new += len(sample.tokens) - len(start)
    assert sum(told) == new if kept is None else sum(told) > new
    assert len({sample.forced for sample in found}) > 2


def test_no_temperature_is_greedy(model):
    greedy = TransformersBackend(model, LIMITS, 4, 999).greedy(PROBLEMS)
    found = sampled(adopted(model), [Draw(index, 0, None, 7) for index in range(3)], 0)
    assert [(run.tokens, run.forced) for run in found] == [(g.tokens, g.forced) for g in greedy]


def test_resuming_at_the_last_token_gives_the_finish_and_the_answer(model, plain):
    found = adopted(model).resume([Fork(0, 4, STOP), Fork(2, 7, 12)])
    assert [(run.tokens, run.finish) for run in found] == [(BASES[0], "stop"), (BASES[2], "length")]
    contexts = PROBLEMS[0].prompt + BASES[0][:-1], PROBLEMS[2].prompt + BASES[2]
    expected = [forced_from_scratch(plain, context, ANSWERS) for context in contexts]
    assert [run.forced for run in found] == expected


def test_scores_are_the_plain_models_and_are_computed_in_parts(model, plain, monkeypatch):
    monkeypatch.setattr(decoder, "MOST_TOKENS_OF_A_PREFILL", 5)
    monkeypatch.setattr(transformers_backend, "STEPS_SCORED_AT_ONCE", 2)
    backend = adopted(model)
    before, held, logits = sampled(backend, every_draw()), [], model.logits
    with monkeypatch.context() as patch:
        patch.setattr(model, "logits", lambda z: held.append(len(z)) or logits(z))
        scored = backend.score(3)
    assert max(held) == 2
    for problem, base, steps in zip(PROBLEMS, BASES, scored, strict=True):
        expected = plain(torch.tensor([problem.prompt + base])).logits[0].softmax(-1)
        for token, step, p in zip(base, steps, expected[len(problem.prompt) - 1 : -1], strict=True):
            assert step.taken == pytest.approx(float(p[token]), rel=1e-3)
            tokens, probabilities = map(list, zip(*step.likeliest, strict=True))
            assert tokens == p.topk(3).indices.tolist()
            assert probabilities == pytest.approx(p[tokens].tolist(), rel=1e-3)
    assert sampled(backend, every_draw()) == before
