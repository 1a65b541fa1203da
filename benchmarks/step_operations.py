"""Count the operations that one step of decoding issues on a GPU. It needs no GPU.

./run python benchmarks/step_operations.py
"""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AttentionInterface, AutoModelForCausalLM, Qwen2Config

from tokengeo.models import attention, dense_attention
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.shared_cache import Entry, SharedCache, Step

THIN = {
    "num_hidden_layers": 64,
    "hidden_size": 80,
    "num_attention_heads": 10,
    "num_key_value_heads": 2,
    "intermediate_size": 64,
    "vocab_size": 500,
}
ROWS, PREFIXES = 128, 4


@contextmanager
def meta_as_gpu():
    """PyTorch's meta device knows the shapes of CUDA's kernels, and holds no numbers."""
    with (
        patch.object(dense_attention, "GPU_TYPES", {"meta"}),
        patch.object(dense_attention, "gpu_kernel_works", lambda *_: True),
        patch("transformers.masking_utils.find_packed_sequence_indices", lambda _: None),
    ):
        yield


def meta_model(shape):
    with torch.device("meta"):
        plain = AutoModelForCausalLM.from_config(Qwen2Config(**shape), dtype=torch.bfloat16)
    return LanguageModel(plain.eval().requires_grad_(False), device="meta", check=False)


class Operations(TorchDispatchMode):
    """Counts by owner, and by whether an operation starts a kernel or only makes a view."""

    def __init__(self):
        super().__init__()
        self.counts, self.owner = Counter(), "transformers"

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        with self:
            result = operation.decompose(*arguments, **options or {})
        if result is not NotImplemented:
            return result
        is_view = operation.is_view or operation is torch.ops.aten._unsafe_view.default
        self.counts[self.owner, "views" if is_view else "kernels"] += 1
        return operation(*arguments, **options or {})


def count(greedy_rows):
    """`greedy_rows` of the rows also extend their prefix, as in the search."""
    operations, attend = Operations(), AttentionInterface()[attention.NAME]

    def counted(*arguments, **options):
        with patch.object(operations, "owner", "tokengeo"):
            return attend(*arguments, **options)

    cache = SharedCache(PREFIXES, 40, ROWS, 8)
    entries = [Entry(row, row % PREFIXES, 20, 3, row < greedy_rows) for row in range(ROWS)]
    with meta_as_gpu(), patch.dict(AttentionInterface._global_mapping, {attention.NAME: counted}):
        model = meta_model(THIN)
        vectors, positions = model.embed([1] * ROWS), [23] * ROWS
        model.run(vectors, positions, Step(cache, entries))  # which makes the cache
        with operations:
            model.run(vectors, positions, Step(cache, entries))
    return operations.counts


if __name__ == "__main__":
    for work, greedy_rows in ("Sampling or steering", 0), ("Search", PREFIXES):
        found = sorted(count(greedy_rows).items())
        print(f"{work}:", ", ".join(f"{n} {kind} of {owner}" for (owner, kind), n in found))
