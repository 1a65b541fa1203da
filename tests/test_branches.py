"""Branches down to a chosen rank, or only at sentence openers, from the search to `Run.swaps`."""

from dataclasses import replace

import in_process
import numpy as np
import pytest
import torch
from branching_study import graph_of
from test_generation import from_scratch

from tokengeo.config.forks import Search
from tokengeo.forks import workload
from tokengeo.forks.search import SwapRule, search
from tokengeo.forks.sentences import sentence_openers
from tokengeo.forks.stages import plan_steering
from tokengeo.models.backends.protocol import Limits, OpenAnswer, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.decoder import Reply, top_twos
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.notebook import open_run
from tokengeo.pipeline.job import InputFile, Job
from tokengeo.store.arrays import Arrays, write_arrays
from tokengeo.studies.questions.outputs import FORKS
from tokengeo.studies.questions.search import SEARCH

LIMITS = Limits(6, frozenset())
KEYS = ["question", "step", "rank"]
TOP_FOUR = SwapRule(0, 0, 3, 0.5, top_k=4)


def searched(folder, rule, piece=str):
    problems = {n: Problem([5 + n, 6, 7], OpenAnswer([9], 1, frozenset(), str)) for n in (0, 1)}
    backend = TransformersBackend(LanguageModel(folder, device="cpu"), LIMITS, 3, 999)
    return problems, list(search(backend, problems, rule, piece))


def tried(results):
    return [(found.problem, swap.step, swap.rank) for found in results for swap in found.swaps]


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
def test_each_rank_is_the_models_own_and_goes_on_as_plain_generate(tiny, family):
    reference = load_pretrained(tiny(family), "float32", "cpu")
    problems, results = searched(tiny(family), TOP_FOUR)
    assert [rank for _, _, rank in tried(results)] == [2, 3, 4] * 6
    for found in results:
        prompt, greedy = problems[found.problem].prompt, found.greedy.tokens
        assert greedy == from_scratch(reference, prompt, Limits(6, frozenset([0])), [])
        logits = reference(torch.tensor([prompt + greedy])).logits[0, len(prompt) - 1 :]
        best = logits.softmax(-1).topk(4)
        for swap in found.swaps:
            place = swap.step, swap.rank - 1
            assert swap.candidate.token == best.indices[place]
            assert swap.candidate.probability == pytest.approx(best.values[place].item(), rel=1e-3)
            start = [*greedy[: swap.step], swap.candidate.token]
            expected = from_scratch(reference, prompt, Limits(6, frozenset([0])), start)
            assert swap.branch.tokens == expected
            assert swap.noise is None or swap.rank == 2


def test_lower_ranks_keep_the_runner_ups_swaps_and_must_be_likely_enough(tiny):
    _, four = searched(tiny("llama"), replace(TOP_FOUR, max_swaps_per_position=None))
    swaps = [swap for found in four for swap in found.swaps]
    bound = float(np.median([swap.candidate.probability for swap in swaps]))
    rule = replace(TOP_FOUR, max_swaps_per_position=None, min_p2=bound)
    likely = [swap for swap in swaps if swap.candidate.probability >= bound]
    found = [swap for each in searched(tiny("llama"), rule)[1] for swap in each.swaps]
    assert [(swap.candidate, swap.branch) for swap in found] == [
        (swap.candidate, swap.branch) for swap in likely
    ]
    two = tried(searched(tiny("llama"), replace(TOP_FOUR, top_k=2))[1])
    assert two == [each for each in tried(searched(tiny("llama"), TOP_FOUR)[1]) if each[2] == 2]


def test_tied_tokens_get_a_rank_each():
    top = top_twos(torch.zeros(1, 8), {0: 3})[0]
    reply = Reply(3, torch.zeros(8), 3, top)
    assert len({top.first, top.second, *(each.token for each in reply.below(top, 4))}) == 4


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It| is| 3|.|5|.| So| no|!| Why|?", [0, 6, 9]),
        ("\n|First|:|\n\n|-| one|.\n|Two", [1, 4, 7]),
        ('He| said| "|go|."| Then| (|so|.)| Next', [0, 5, 9]),
        ("**|Done|.**| |5| left", [0, 4]),
        ("好|。|再|见", [0, 2]),
        ("One|. Two|.| |", [0, 1]),
        ("", []),
    ],
)
def test_sentence_openers(marked, expected):
    assert sorted(sentence_openers(marked.split("|"))) == expected


def test_the_cap_is_spent_on_sentence_openers_alone(tiny):
    rule = replace(TOP_FOUR, top_k=2, max_swaps_per_position=2, only_sentence_openers=True)
    _, results = searched(tiny("llama"), rule, lambda token: " end." if token % 2 else " word")
    for found in results:
        after_a_stop = [step + 1 for step, token in enumerate(found.greedy.tokens) if token % 2]
        openers = {0, *after_a_stop} - {LIMITS.max_new_tokens}
        assert len(openers) < LIMITS.max_new_tokens
        assert {swap.step for swap in found.swaps} <= openers
        assert len(found.swaps) == min(2, len(openers))


def test_the_workload_counts_every_rank():
    every_step = Search(max_new_tokens=9, min_p2=0, noise_floor_share=0)
    assert workload.swaps_per_problem(every_step, 4) == 27
    assert workload.tokens_per_problem(every_step, 4) == 9 + 3 * sum(range(1, 10))
    # No third token can have a probability of 0.4.
    assert workload.swaps_per_problem(Search(min_p2=0.4), 4) == 20
    assert workload.swaps_per_problem(Search(min_p2=0.6), 4) == 0


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "run"
    graph = graph_of(top_k=4, steered_per_question=5, steering_sizes=[0.5])
    in_process.run(graph, folder, "questions_transport", "questions_steer")
    return open_run(folder)


def test_the_table_of_swaps_has_a_row_for_each_rank(run):
    table = run.swaps("m")
    assert table["rank"].tolist() == [2, 3, 4] * 12
    assert table[["entropy", "blurriness", "significant"]].notna().all(axis=None)
    assert not {"distance", "confirmed"} & set(table)
    for _, step in table.groupby(["problem", "step"]):
        assert step["p2"].is_monotonic_decreasing
        assert step["blurriness"].nunique() == 3
    assert all(row.branch_token in row.branch_text for row in table.itertuples())


def test_each_rank_has_its_own_residual_and_q(run, tiny):
    reference = load_pretrained(tiny("llama"), "float32", "cpu")
    swaps = run.table("questions/completions/swaps", "m")
    prompts = run.table("questions/completions/greedy", "m").set_index("question")["prompt"]
    stored = run.arrays("questions/activations/branch", "m")
    for swap, residual in zip(swaps.itertuples(), stored["y_branch"].values, strict=True):
        tokens = torch.tensor([[*prompts[swap.question], *swap.tokens[: swap.step + 1]]])
        expected = reference(tokens, output_hidden_states=True).hidden_states[2][0, -1]
        np.testing.assert_allclose(residual, expected.detach(), rtol=1e-3, atol=1e-4)

    holonomy, q = run.table("questions/holonomy", "m"), run.arrays("questions/holonomy", "m")
    assert holonomy[KEYS].equals(swaps[KEYS])
    np.testing.assert_allclose(holonomy["p2"], swaps["p2"], rtol=1e-3)
    points = holonomy[holonomy["significant"]]
    assert set(points["rank"]) == {2, 3, 4}
    assert q["rank"].values.tolist() == points["rank"].tolist()
    assert set(holonomy.loc[holonomy["used"], "rank"]) == {2}


def test_a_step_is_steered_once_even_if_its_ranks_tie(run, tmp_path):
    steered = run.table("questions/steering", "m")
    assert steered.groupby(["question", "step"]).size().tolist() == [5] * 12

    source = Arrays(run.folder / "models/m/questions/activations/branch/0000.zarr")
    with write_arrays(tmp_path / "tied.zarr", {"layer": 2}) as tied:
        for name in (*KEYS, "token1", "token2", "p1", "p2", "z", "g", "y_greedy"):
            tied.put(name, ["swap", "dim"][: source[name].ndim], source[name])
        tied.put("top_pair_agrees", ["swap"], np.ones(len(source["step"]), bool))
        tied.put("token", ["token"], source["token"])
        tied.put("embedding", ["token", "dim"], source["embedding"])
    inputs = {FORKS.activations: [InputFile(FORKS.activations, str(tmp_path / "tied.zarr"), "m")]}
    job = Job(tmp_path, inputs, {FORKS.steering_plan: tmp_path / "plan.zarr"}, 1, None)
    plan_steering.run(SEARCH, job, plan_steering.Params(0, 0, 9, "embedding"))
    plan = Arrays(tmp_path / "plan.zarr")
    assert len(set(zip(plan["question"], plan["step"], strict=True))) == len(plan["step"]) == 6
