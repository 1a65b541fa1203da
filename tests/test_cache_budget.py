"""Every user of the decoder keeps its keys and values within `cache_gb`."""

import pytest
import torch
from on_gpu.random_models import QWEN_32B
from step_operations import meta_as_gpu, meta_model

from tokengeo.config.runtime import Runtime
from tokengeo.models import cache_budget
from tokengeo.models.backends.protocol import Fork, Limits, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend, open_backend
from tokengeo.models.decoder import Decoder
from tokengeo.models.edited_prompts import SLOT, Prompter
from tokengeo.models.edited_residuals import EditedPrompt, complete_edited
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.shared_cache import SharedCache
from tokengeo.models.text import Tokenizer

TOKEN_BYTES = 2 * 4 * 4 * 64  # tiny:llama's float32 keys and values: 4 layers, 64 wide
BUDGET = 320 * TOKEN_BYTES


def largest(caches):
    return max(cache.bytes_by_device.total() for cache in caches)


@pytest.fixture
def caches(monkeypatch):
    made, create = [], SharedCache.__init__

    def record(cache, *arguments, **options):
        create(cache, *arguments, **options)
        made.append(cache)

    monkeypatch.setattr(SharedCache, "__init__", record)
    return made


@pytest.mark.parametrize("prompt_length", [5, 200])
@pytest.mark.parametrize("steering", [False, True])
def test_the_search_and_steering_keep_within_the_budget(tiny, caches, steering, prompt_length):
    runtime = Runtime(device="cpu", batch_size=64, cache_gb=BUDGET / 1e9)
    problems = [Problem([7 + index] * prompt_length, {"": []}) for index in range(9)]
    with open_backend(tiny("llama"), "float32", Limits(30, frozenset()), 0, runtime) as backend:
        caches.clear()
        group = problems[: backend.group_size(problems)]
        if steering:
            backend.adopt(group, [[9] * 30] * len(group))
        else:
            backend.greedy(group)
        backend.resume([Fork(0, 27, 11)] * 20)
    assert BUDGET / 2 < largest(caches) <= BUDGET


def test_spelling_prompts_keep_within_the_budget_and_give_the_same(tiny, caches):
    model, tokenizer = LanguageModel(tiny("llama"), device="cpu"), Tokenizer(tiny("llama"), False)
    prompts = [f"{index % 12} {'=' * 30} {SLOT} begins with the letter" for index in range(60)]
    fillings = [[300 + index] for index in range(60)]

    def answers(gigabytes):
        prompter = Prompter(model, tokenizer, 192, gigabytes)
        caches.clear()
        return prompter.predict(prompts, fillings, lambda reply: reply.token)

    expected = answers(1)
    assert largest(caches) > 2 * BUDGET
    assert answers(BUDGET / 1e9) == expected
    assert largest(caches) <= BUDGET


CARDS = torch.device("cuda:0"), torch.device("cuda:1")
QWEN_TOKEN_BYTES = 2 * 64 * 8 * 128 * 2  # keys and values, layers, heads, their size, bfloat16
QWEN_WEIGHT_BYTES = 2 * 32.8e9


@pytest.fixture
def qwen(monkeypatch):
    """A function that puts Qwen's layers on two cards of 80 GB, so many of them on the first."""
    with meta_as_gpu():
        model = meta_model(QWEN_32B)
        assert model.cache_tokens(1) == 10**9 // QWEN_TOKEN_BYTES

    def spread(on_first):
        shares = dict(zip(CARDS, (on_first / 64, 1 - on_first / 64), strict=True))
        sizes = {card: int(share * QWEN_TOKEN_BYTES) for card, share in shares.items()}
        free = {card: 79e9 - share * QWEN_WEIGHT_BYTES for card, share in shares.items()}
        monkeypatch.setattr(model, "_cache_bytes_per_token", sizes)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (free[card], 80e9))
        return model, sizes, free

    return spread


@pytest.mark.parametrize("on_first", [32, 20, 60])
def test_the_fullest_card_decides_the_size_of_the_cache(qwen, on_first):
    model, sizes, free = qwen(on_first)
    tokens = model.cache_tokens(None)
    assert 3e9 < min(free[card] - tokens * sizes[card] for card in CARDS) < 7e9
    assert model.cache_tokens(24) == 24 * 10**9 // QWEN_TOKEN_BYTES


@pytest.mark.parametrize("positions", [20, 400])  # a shard of the paper's run, and all of them
@pytest.mark.parametrize("on_first", [32, 36])
def test_qwen_steers_and_removes_pieces_in_128_rows_or_more(qwen, monkeypatch, on_first, positions):
    model, sizes, free = qwen(on_first)
    prompt, limits, batches = [1] * 800, Limits(1024, frozenset()), []
    monkeypatch.setattr(Decoder, "prefill", lambda *_: [])
    monkeypatch.setattr(Decoder, "run", lambda decoder, *_: batches.append(decoder.batch_size))
    tokens = model.cache_tokens(None)

    backend = TransformersBackend(model, limits, Runtime.batch_size, tokens)
    problems = [Problem(prompt, {"": [2] * 16})] * positions
    group = problems[: backend.group_size(problems)]
    backend.adopt(group, [[3] * 1024] * len(group))
    backend.resume([])
    edited = [EditedPrompt(prompt, [(20, None)] * 9)] * positions
    complete_edited(model, edited, limits, Runtime.batch_size, tokens)

    steering, removal, *_ = batches
    assert min(steering, removal) >= 128
    held = len(group) * (800 + 1024) + steering * (1024 + 16)
    assert all(held * sizes[card] < free[card] for card in CARDS)


def test_prefixes_and_rows_share_a_cache_by_their_need():
    assert cache_budget.prefixes_at_once(10_000, 100, 10, 100, rows_per_prefix=4) == 90
    assert cache_budget.prefixes_at_once(10_000, 100, 100, 192, rows_per_prefix=9) == 10
    assert cache_budget.rows_at_once(10_000, 10 * 100, 100, 192) == 90
