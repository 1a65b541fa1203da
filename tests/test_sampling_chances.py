"""The chances of sampling, from the likeliest tokens alone, against transformers' own warpers."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tokengeo.forks.curves.chances import LISTED, least_chances
from tokengeo.models.backends.protocol import Candidate, Decoding, Scored

ROWS = 300


def chances(seed, spread, taken_rank, decoding):
    """Ours, by token, and the true ones."""
    logits = torch.tensor(spread * np.random.default_rng(seed).normal(size=(1, ROWS)))
    raw = logits.softmax(-1)[0]
    order = raw.argsort(descending=True).tolist()
    likeliest = [Candidate(token, raw[token].item()) for token in order[:LISTED]]
    taken = order[taken_rank]
    logits = TemperatureLogitsWarper(float(decoding.temperature))(None, logits)
    logits = TopKLogitsWarper(decoding.top_k or ROWS)(None, logits)
    true = TopPLogitsWarper(decoding.top_p)(None, logits).softmax(-1)[0].numpy()
    return least_chances(Scored(raw[taken].item(), likeliest), taken, decoding, ROWS), true


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.integers(0, 999),
    st.sampled_from([0.5, 2, 6]),
    st.sampled_from([0, 1, 19, 20, 200]),
    st.builds(
        Decoding,
        st.sampled_from([0.01, 0.6, 1, 1.5, 2]),
        st.sampled_from([0.1, 0.8, 0.95, 1]),
        st.sampled_from([None, 1, 5, 20, 50]),
    ),
)
def test_no_chance_is_overstated(seed, spread, taken_rank, decoding):
    found, true = chances(seed, spread, taken_rank, decoding)
    assert found
    assert all(chance <= true[token] + 1e-9 for token, chance in found.items())


@pytest.mark.parametrize(
    ("decoding", "tolerance"),
    [
        (Decoding(), 1e-9),
        (Decoding(0.6, 0.95, 20), 1e-9),
        (Decoding(1.5, 1, 5), 1e-9),
        (Decoding(0.6, 0.95), 1e-3),
        (Decoding(1, 0.9), 1e-9),
    ],
)
def test_the_usual_settings_lose_next_to_nothing(decoding, tolerance):
    for seed in range(20):
        found, true = chances(seed, 6, 1, decoding)
        assert list(found.values()) == pytest.approx(true[list(found)], abs=tolerance)
        assert sum(found.values()) > np.sort(true)[-LISTED:].sum() - 0.01


def test_an_unlikely_token_of_the_base_keeps_its_own_chance():
    found, true = chances(0, 2, 200, Decoding())
    assert len(found) == LISTED + 1
    assert list(found.values()) == pytest.approx(true[list(found)])
