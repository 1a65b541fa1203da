"""Both ways of attending to stored tokens, against attention written out one query at a time."""

import numpy as np
import pytest
import torch
from scipy.special import logsumexp, softmax

from tokengeo.models.attention import Heads
from tokengeo.models.dense_attention import KeysAndValues
from tokengeo.models.lookups import BandedLookup, SparseLookup

SEQUENCES, ROOM, TOKENS, KEY_SIZE, SCALE = 5, 12, 9, 8, 0.3


def banded(heads, sequence, position, stored):
    return BandedLookup(heads, sequence, [place + 1 for place in position], position)


@pytest.mark.parametrize("lookup", [banded, SparseLookup])
@pytest.mark.parametrize("seed", range(24))
def test_a_lookup_gives_plain_attention(lookup, seed, monkeypatch):
    monkeypatch.setattr("tokengeo.models.bands.MOST_CELLS", [4, 1024][seed % 2])
    rng = np.random.default_rng(seed)
    key_heads, group_size = rng.integers(1, 4, 2).tolist()
    window = [None, 1, 4][seed % 3]
    softcap = [None, 2.0][seed // 3 % 2]
    value_size = [KEY_SIZE, 5][seed // 6 % 2]
    loudness = [1, 200][seed // 12]  # scores whose exponential overflows
    query = loudness * rng.normal(size=(TOKENS, key_heads * group_size, KEY_SIZE))
    keys = rng.normal(size=(SEQUENCES, key_heads, ROOM, KEY_SIZE))
    values = rng.normal(size=(SEQUENCES, key_heads, ROOM, value_size))
    sequence = rng.integers(SEQUENCES, size=TOKENS).tolist()
    position = [0, ROOM - 1, *rng.integers(ROOM, size=TOKENS - 2).tolist()]

    new_keys = torch.empty(key_heads, TOKENS, KEY_SIZE)
    new_queries = torch.tensor(query).float().transpose(0, 1)
    heads = Heads(0, new_queries, new_keys, new_keys, SCALE, window, softcap, sinks=None)
    stored = KeysAndValues(torch.tensor(keys).float(), torch.tensor(values).float())
    found = lookup(heads, sequence, position, stored).attend(heads, stored)

    for token, head in np.ndindex(TOKENS, key_heads * group_size):
        end = position[token] + 1
        seen = sequence[token], head // group_size, slice(max(0, end - (window or end)), end)
        scores = SCALE * keys[seen] @ query[token, head]
        if softcap:
            scores = softcap * np.tanh(scores / softcap)
        output, total = (part[token, head].numpy() for part in found)
        assert output == pytest.approx(softmax(scores) @ values[seen], abs=1e-4)
        assert total == pytest.approx(logsumexp(scores), abs=1e-4)
