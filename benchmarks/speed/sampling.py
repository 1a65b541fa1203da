"""Sampling beside greedy decoding of as many tokens."""

from functools import partial

from speed.rows import NO_ANSWERS, Row, interleaved
from speed.swap_search import Work, chess_work, our_backend
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits

DECODINGS = {
    "Sampling": Decoding(),
    "Sampling with `top_p`": Decoding(top_p=0.95),
    "Sampling with `top_k` and `top_p`": Decoding(0.6, 0.95, 20),
}
FIRST_TOKEN = 300  # each branch has its own, so that greedy ones differ too


def rows(bench):
    options, problem = bench.options, chess_work(bench).problems[0]
    # With no stop token, every side decodes the same number of tokens.
    backend = our_backend(bench, Work({}, Limits(1 + options.sample_tokens, frozenset()), 0))
    backend.adopt([problem], [[]])
    forks = [Fork(0, 0, FIRST_TOKEN + number) for number in range(options.samples)]
    draws = [Draw(*fork, seed) for seed, fork in enumerate(forks)]
    backend.resume(forks[:1])  # the first touch of the cache's memory is no side's cost
    sides = {
        name: partial(backend.sample, draws, decoding, lambda count: None)
        for name, decoding in DECODINGS.items()
    }
    runs = interleaved({"greedy": partial(backend.resume, forks), **sides}, options.rounds)
    for name in DECODINGS:
        seconds = runs[name].seconds, runs["greedy"].seconds
        yield Row(name, "greedy decoding of as many tokens", *seconds, "0.87×", *NO_ANSWERS)
