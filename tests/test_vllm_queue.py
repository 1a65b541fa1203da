"""The queue of vLLM's requests, whatever the order in which an engine ends them."""

from hypothesis import given
from hypothesis import strategies as st

from tokengeo.models.backends.vllm_queue import Capacity, Request, RequestQueue, Row

SHARED, BLOCK = 30, 2
ROWS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 60)), max_size=20)


@given(ROWS, st.integers(1, 300), st.integers(1, 8), st.randoms(use_true_random=False))
def test_as_many_rows_run_as_fit_and_each_gets_its_own_results(sizes, tokens, most_rows, chance):
    pending, running, ended = {}, set(), []

    def fits(numbers):
        own = sum(sizes[number][1] + 2 * BLOCK for number in numbers)
        shared = SHARED * len({sizes[number][0] for number in numbers})
        return len(numbers) <= 1 or (own + shared <= tokens and len(numbers) <= most_rows)

    def echo(requests):
        assert fits(running)
        waiting = set(range(len(sizes))) - running - set(ended)
        assert not waiting or not all(fits(running | {number}) for number in waiting)
        pending.update(requests)
        name = chance.choice(sorted(pending))
        return {name: (pending.pop(name).prompt, [], 0), "of an earlier call": ([], [], 0)}

    def script(number):
        running.add(number)
        for turn in range(number % 3):
            prompts = [[number, turn, part] for part in range(turn + 1)]
            results = yield [Request(prompt, {}) for prompt in prompts]
            assert [result.tokens for result in results] == prompts
        running.remove(number)
        ended.append(number)

    rows = [
        Row(script(number), problem, SHARED, own) for number, (problem, own) in enumerate(sizes)
    ]
    RequestQueue(echo, Capacity(tokens, BLOCK, most_rows)).run(rows)
    assert sorted(ended) == list(range(len(sizes)))
