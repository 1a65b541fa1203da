"""How many tokens a key-value cache holds, and how they are shared between prefixes and rows."""

import gc
from collections.abc import Mapping

import torch

MOST_TOKENS_OF_A_PREFILL = 1024  # in one pass, whose mask grows with their number
# What a GPU keeps beside the cache:
SPARE_SHARE = 0.1  # of its free memory, for masks, workspaces and the allocator's gaps
BYTES_PER_LOGIT = 32  # in float32, with the copies that sampling makes
ROWS_OF_LOGITS = 256
BYTES_PER_ACTIVATION = 128  # for each number of a residual: several of the MLP's wider vectors


def free_bytes(device: torch.device) -> int:
    """Of a GPU, once all that earlier work has left behind is given back."""
    gc.collect()
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def tokens_in_free_memory(
    bytes_per_token: Mapping[torch.device, int], vocabulary: int, width: int
) -> int:
    """Each GPU holds its own layers' part of every token, so the fullest one decides."""
    logits = ROWS_OF_LOGITS * vocabulary * BYTES_PER_LOGIT
    activations = MOST_TOKENS_OF_A_PREFILL * width * BYTES_PER_ACTIVATION
    fitting = []
    for device, size in bytes_per_token.items():
        usable = (1 - SPARE_SHARE) * free_bytes(device)
        # On a nearly full card the passes are small too, since so few rows fit.
        fitting.append(int(max(usable - logits - activations, usable / 4)) // size)
    return min(fitting)


def prefixes_at_once(
    cache_tokens: int, prefix_room: int, row_room: int, batch_size: int, rows_per_prefix: float
) -> int:
    """As many as a full batch leaves room for, or else as many as fit with their own rows."""
    beside_full_batch = (cache_tokens - batch_size * row_room) // max(1, prefix_room)
    with_own_rows = cache_tokens // max(
        1, prefix_room + min(batch_size, rows_per_prefix) * row_room
    )
    return max(1, beside_full_batch, int(with_own_rows))


def rows_at_once(cache_tokens: int, prefix_tokens: int, row_room: int, batch_size: int) -> int:
    """Rows get what the prefixes leave, but there is always one."""
    return max(1, min(batch_size, (cache_tokens - prefix_tokens) // row_room))
