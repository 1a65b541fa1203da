"""The transformers backend against plain forward passes of the unmodified model."""

from dataclasses import replace

import pytest
import torch
from chess_problems import random_problems
from conftest import SMOL

from tokengeo.forks.search import SwapRule, search
from tokengeo.models.backends.drafts import Drafts
from tokengeo.models.backends.protocol import Fork, Limits
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.bands import TOKENS_PER_BAND
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import FAMILIES


def problems_for(folder, count):
    return random_problems(Tokenizer(folder), count)


def from_scratch(reference, prefix, limits, done):
    if limits.finish(done):
        return done
    tokens = reference.generate(
        torch.tensor([prefix + done]),
        do_sample=False,
        max_new_tokens=limits.max_new_tokens - len(done),
        eos_token_id=sorted(limits.stop_tokens),
        pad_token_id=0,
        attention_mask=torch.ones(1, len(prefix + done), dtype=torch.long),
    )
    return tokens[0, len(prefix) :].tolist()


def forced_from_scratch(reference, context, answers):
    chosen = []
    while len(answers) > 1:
        allowed = sorted({tokens[len(chosen)] for tokens in answers.values()})
        if len(allowed) > 1:
            logits = reference(torch.tensor([context + chosen])).logits[0, -1]
            allowed = [allowed[logits[allowed].argmax()]]
        chosen += allowed
        answers = {a: tokens for a, tokens in answers.items() if tokens[: len(chosen)] == chosen}
    return next(iter(answers))


def check_search(folder, limits, rule, count, device="cpu", rows=3):
    problems, reference = problems_for(folder, count), load_pretrained(folder, "float32", "cpu")
    # A small batch and cache make rows refill and move, and split the problems into groups.
    backend = TransformersBackend(LanguageModel(folder, device=device), limits, rows, 154 * rows)
    results = list(search(backend, problems, rule))
    for found in results:
        problem, greedy = problems[found.problem], found.greedy
        runs = [(greedy, [])]
        for swap in found.swaps:
            runs.append(
                (swap.branch, [*greedy.tokens[: swap.step], greedy.top_two[swap.step].second])
            )
            assert swap.noise is None or (swap.noise.tokens, swap.noise.forced) == (
                greedy.tokens,
                greedy.forced,
            )
        for run, start in runs:
            assert run.tokens == from_scratch(reference, problem.prompt, limits, start)
            context = problem.prompt + limits.without_stop(run.tokens)
            assert run.forced == forced_from_scratch(reference, context, problem.answers)
        logits = reference(torch.tensor([problem.prompt + greedy.tokens[:-1]])).logits[0]
        best = logits[len(problem.prompt) - 1 :].softmax(-1).topk(2)
        assert [list(top[:2]) for top in greedy.top_two] == best.indices.tolist()
        found_p = torch.tensor([top[2:] for top in greedy.top_two])
        torch.testing.assert_close(found_p, best.values, rtol=1e-3, atol=1e-6)
    return results


@pytest.mark.parametrize("family", FAMILIES)
def test_cached_branches_equal_generation_from_scratch(tiny, family):
    rule = SwapRule(0, 0, 6, 0.7)
    backend = TransformersBackend(
        LanguageModel(tiny(family), device="cpu"), Limits(10, frozenset()), 8, 999
    )
    (free,) = search(backend, problems_for(tiny(family), 1), rule)
    stop = min(set(free.swaps[0].branch.tokens) - set(free.greedy.tokens))
    limits = Limits(10, frozenset([stop]))
    results = check_search(tiny(family), limits, rule, 3)
    swaps = [swap for found in results for swap in found.swaps]
    assert {swap.branch.finish for swap in swaps} == {"stop", "length"}
    assert any(swap.noise for swap in swaps)


@pytest.mark.parametrize("family", FAMILIES)
def test_drafts_save_steps_when_right_and_change_nothing_when_wrong(tiny, family, monkeypatch):
    model, problems = LanguageModel(tiny(family), device="cpu"), problems_for(tiny(family), 2)
    steps, run = [], model.run
    monkeypatch.setattr(model, "run", lambda *given: steps.append(1) or run(*given))

    def resumed(draft):
        monkeypatch.setattr(Drafts, "after", lambda _, branch, most: draft(branch)[:most])
        backend = TransformersBackend(model, Limits(24, frozenset()), 8, 9999)
        backend.greedy([replace(problem, answers={"": []}) for problem in problems.values()])
        steps.clear()
        return [b.tokens for b in backend.resume([Fork(0, 0, 5), Fork(1, 2, 6)])], len(steps)

    expected, plain_steps = resumed(lambda branch: [])

    def right(branch):
        return next(whole for whole in expected if whole[: len(branch)] == branch)[len(branch) :]

    assert plain_steps == 23
    assert resumed(right) == (expected, 6)
    assert resumed(lambda branch: [token ^ 1 for token in right(branch)]) == (expected, 23)
    assert resumed(lambda branch: [*right(branch)[:1], 9, 9])[0] == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_bands_give_what_generate_gives_also_in_rows_as_on_a_gpu(tiny, family, monkeypatch):
    monkeypatch.setattr("tokengeo.models.shared_cache.MOST_SPARSE_QUERIES", 0)
    monkeypatch.setitem(TOKENS_PER_BAND, "cpu", 2)
    assert check_search(tiny(family), Limits(6, frozenset([0])), SwapRule(0, 0, 3, 0), 2, rows=20)


@pytest.mark.slow
def test_cached_branches_on_a_real_model(pretrained):
    (found,) = check_search(pretrained(SMOL), Limits(10, frozenset([2])), SwapRule(0, 0, 3, 0), 1)
    assert len(found.swaps) == 3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("family", FAMILIES)
def test_cuda_agrees_with_the_cpu(tiny, family):
    assert check_search(tiny(family), Limits(10, frozenset([0])), SwapRule(0, 0, 6, 0.5), 3, "cuda")


def test_a_stop_token_as_runner_up_ends_the_branch_and_still_forces_a_move(tiny):
    folder = tiny("llama")
    problem = problems_for(folder, 1)[0]
    backend = TransformersBackend(
        LanguageModel(folder, device="cpu"), Limits(6, frozenset([7])), 4, 999
    )
    (greedy,) = backend.greedy([problem])
    (branch,) = backend.resume([Fork(0, 2, 7)])
    assert (branch.tokens, branch.finish) == ([*greedy.tokens[:2], 7], "stop")
    reference, context = (
        load_pretrained(folder, "float32", "cpu"),
        problem.prompt + greedy.tokens[:2],
    )
    assert branch.forced == forced_from_scratch(reference, context, problem.answers)


@pytest.mark.parametrize("family", FAMILIES)
def test_bfloat16_stays_near_float32(tiny, family):
    problems = list(problems_for(tiny(family), 2).values())
    limits = Limits(3, frozenset())
    exact, rough = (
        TransformersBackend(LanguageModel(tiny(family), dtype, "cpu"), limits, 4, 999).greedy(
            problems
        )
        for dtype in ("float32", "bfloat16")
    )
    for a, b in zip(exact, rough, strict=True):
        assert b.top_two[0].p1 == pytest.approx(a.top_two[0].p1, rel=0.3)
