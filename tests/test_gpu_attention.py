"""Decoding as on CUDA, with a stand-in for its kernel. `benchmarks/gpu.py` has the real one."""

import pytest
import step_operations
import torch
from test_generation import check_search
from torch.nn.functional import pad, scaled_dot_product_attention

from tokengeo.forks.search import SwapRule
from tokengeo.models import bands, dense_attention, shared_cache
from tokengeo.models.backends.protocol import Limits
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.tiny import FAMILIES

KERNEL = "_scaled_dot_product_efficient_attention"


def stand_in(query, key, value, attn_bias, compute_log_sumexp, scale):
    """It refuses what `check_supported` in PyTorch's kernel_forward.h does, and pads alike."""
    assert compute_log_sumexp
    assert attn_bias.shape == (*query.shape[:3], key.shape[2])
    for tensor in query, key, value, attn_bias:
        assert tensor.dtype == query.dtype
        assert tensor.stride(-1) == 1
        offsets = tensor.storage_offset(), *tensor.stride()[:-1]
        assert not any(offset * tensor.itemsize % 16 for offset in offsets)
    wide = [each.double() for each in (query, key, value, attn_bias)]
    output = scaled_dot_product_attention(*wide, scale=scale).to(query.dtype)
    logsumexp = (wide[0] @ wide[1].mT * scale + wide[3]).logsumexp(-1).float()
    padded = pad(logsumexp, (0, -query.shape[2] % 32), value=torch.inf)
    return output.transpose(1, 2).contiguous().transpose(1, 2), padded, None, None


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """A function that installs a kernel, and returns the list of the dtypes of its calls."""
    monkeypatch.setattr(dense_attention, "GPU_TYPES", {"cpu"})
    monkeypatch.setattr(shared_cache, "MOST_SPARSE_QUERIES", 0)
    monkeypatch.setattr(bands, "TOKENS_PER_BAND", {})

    def install(kernel):
        def recorded(query, *others, **options):
            calls.append(query.dtype)
            return kernel(query, *others, **options)

        calls = []
        monkeypatch.setattr(torch.ops.aten, KERNEL, recorded)
        return calls

    yield install
    dense_attention.gpu_kernel_works.cache_clear()


def search_gives_what_generate_gives(folder):
    return check_search(folder, Limits(6, frozenset([0])), SwapRule(0, 0, 3, 0), 2, rows=20)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_search_gives_what_generate_gives(tiny, family, as_on_a_gpu, capsys):
    as_on_a_gpu(stand_in)
    assert search_gives_what_generate_gives(tiny(family))
    assert "fused attention" not in capsys.readouterr().err


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_the_cache_is_in_the_models_precision(tiny, dtype, as_on_a_gpu, capsys):
    calls = as_on_a_gpu(stand_in)
    model = LanguageModel(tiny("llama"), dtype, "cpu")  # which compares it with transformers
    assert "fused attention" not in capsys.readouterr().err
    assert len(calls) > 10
    assert set(calls) == {getattr(torch, dtype)}
    assert model.cache_tokens(1) == 10**9 // (2 * 4 * 64 * 2)


def in_base_two(*arguments, **options):
    output, logsumexp, *_ = stand_in(*arguments, **options)
    return output, logsumexp * 1.4427


def with_its_own_scale(query, *others, **options):
    return stand_in(query, *others, **options | {"scale": query.shape[-1] ** -0.5})


def without_the_bias(*arguments, attn_bias, **options):
    zeros = attn_bias.new_zeros(*attn_bias.shape[:-1], 512)[..., : attn_bias.shape[-1]]
    return stand_in(*arguments, attn_bias=zeros, **options)


def nan_for_queries_that_see_nothing(*arguments, **options):
    output, logsumexp, *_ = stand_in(*arguments, **options)
    return output.masked_fill((options["attn_bias"] < 0).all(-1, True), torch.nan), logsumexp


def absent(*_, **__):
    raise RuntimeError("cutlassF: no kernel found to launch!")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    "kernel",
    [in_base_two, with_its_own_scale, without_the_bias, nan_for_queries_that_see_nothing, absent],
)
def test_a_faulty_kernel_is_found_out(as_on_a_gpu, kernel, dtype, capsys):
    as_on_a_gpu(kernel)
    assert not dense_attention.gpu_kernel_works(torch.device("cpu"), dtype, 128, 128)
    cause = "no kernel found" if kernel is absent else "not close"
    assert cause in capsys.readouterr().err


def test_plain_products_replace_a_faulty_kernel(tiny, as_on_a_gpu, capsys):
    as_on_a_gpu(in_base_two)
    assert search_gives_what_generate_gives(tiny("llama"))
    assert capsys.readouterr().err.count("fused attention fails its check") == 1


def test_a_layer_issues_few_operations_of_ours():
    counts, layers = step_operations.count(greedy_rows=0), 64
    assert 10 < counts["tokengeo", "kernels"] / layers < 17
    assert counts["tokengeo", "views"] / layers < 9
