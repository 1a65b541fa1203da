"""Sampled continuations: the backend against the plain model, and the three stages."""

import shutil
from collections import Counter

import in_process
import numpy as np
import pandas as pd
import pytest
import torch
from branching_study import LengthTask, config_of, graph_of
from in_process import graph_for
from scipy import stats

from tokengeo.config.forks import Sampling, Search
from tokengeo.errors import UserError
from tokengeo.forks import workload
from tokengeo.forks.sampling.draws import Drawing, Shares, Start, sample
from tokengeo.forks.stages import sample_continuations
from tokengeo.models.backends.protocol import Limits, OpenAnswer, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.notebook import open_run
from tokengeo.store.files import read_record

PROBLEMS = {n: Problem([5 + n, 6, 7], OpenAnswer([9, 10], 2, frozenset(), str)) for n in (4, 8)}
GREEDY = {4: [20, 21, 22], 8: [30, 31, 32]}
STARTS = [Start(4, 0, 40), Start(4, 2, 22), Start(8, 1, 41)]
KEYS = ["question", "step", "rank"]
COMPARE, SAMPLE = "questions_compare_outcomes", "questions_sample_continuations"
EVERY_SWAP = {"continuations": 4, "unflagged_share": 1}


@pytest.fixture(scope="module")
def model(tiny):
    return LanguageModel(tiny("llama"), device="cpu")


def drawn(backend, starts, drawing):
    found = sample(backend, PROBLEMS, GREEDY, starts, drawing)
    return {(start, number): completion for start, number, completion in found}


def fit(tokens, probabilities):
    """The chi-squared p-value, over ten groups of tokens from the likeliest to the tail."""
    order = np.argsort(-probabilities)
    group = np.empty(len(order), int)
    group[order] = np.minimum(9, 10 * (probabilities[order].cumsum() - probabilities[order]))
    expected, observed = np.bincount(group, probabilities), np.bincount(group[tokens], minlength=10)
    kept = expected > 0
    return stats.chisquare(observed[: len(kept)][kept], len(tokens) * expected[kept]).pvalue


def check_frequencies(backend, folder, temperature):
    """Of the token after a start, which must be the last that the backend's limits allow."""
    found = drawn(backend, [Start(4, 1, 40)], Drawing(0, 1000, temperature))
    tokens = [completion.tokens[2] for completion in found.values()]
    context = torch.tensor([[*PROBLEMS[4].prompt, 20, 40]])
    logits = load_pretrained(folder, "float32", "cpu")(context).logits[0, -1].detach().double()
    assert fit(tokens, (logits / temperature).softmax(-1).numpy()) > 0.001
    assert fit(tokens, (logits / (1.5 * temperature)).softmax(-1).numpy()) < 0.001


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_tokens_come_as_often_as_the_model_says(tiny, model, temperature):
    backend = TransformersBackend(model, Limits(3, frozenset()), 256, 9999)
    check_frequencies(backend, tiny("llama"), temperature)


def test_a_continuation_is_what_plain_generate_samples_from_its_seed(tiny, model):
    reference, drawing = load_pretrained(tiny("llama"), "float32", "cpu"), Drawing(0, 3, 0.8)
    limits = Limits(8, frozenset(range(0, 1400, 9)))
    found = drawn(TransformersBackend(model, limits, 4, 999), STARTS, drawing)
    assert {completion.finish for completion in found.values()} == {"stop", "length"}
    for (start, number), completion in found.items():
        prompt = PROBLEMS[start.problem].prompt
        torch.manual_seed(drawing.draw(start, number).seed)
        expected = reference.generate(
            torch.tensor([[*prompt, *GREEDY[start.problem][: start.step], start.token]]),
            do_sample=True,
            temperature=0.8,
            top_k=0,
            max_new_tokens=8 - start.step - 1,
            eos_token_id=sorted(limits.stop_tokens),
            pad_token_id=0,
        )
        assert completion.tokens == expected[0, len(prompt) :].tolist()
        context = [*prompt, *limits.without_stop(completion.tokens), 9, 10]
        forced = reference.generate(torch.tensor([context]), do_sample=False, max_new_tokens=2)
        assert completion.forced == str(forced[0, len(context) :].tolist())


def test_a_continuation_depends_on_its_own_seed_and_on_nothing_beside_it(model):
    limits = Limits(8, frozenset())
    roomy, cramped = (TransformersBackend(model, limits, *room) for room in ((64, 9999), (2, 60)))
    together = drawn(roomy, STARTS, Drawing(0, 5, 1))
    assert drawn(cramped, STARTS[::-1] * 2, Drawing(0, 5, 1)) == together
    alone = drawn(roomy, STARTS[2:], Drawing(0, 2, 1))
    assert alone == {key: together[key] for key in alone}
    assert len({tuple(completion.tokens) for completion in together.values()}) == 15
    assert drawn(roomy, STARTS[2:], Drawing(1, 2, 1)) != alone


def test_each_share_is_met_and_a_higher_one_keeps_the_swaps_of_a_lower():
    swaps = [(problem, step, 2) for problem in range(50) for step in range(20)]

    def chosen(shares, is_flagged):
        return {swap for swap in swaps if shares.includes(0, swap, is_flagged)}

    assert 70 < len(chosen(Shares(0.5, 0.1), False)) < 130
    assert 450 < len(chosen(Shares(0.5, 0.1), True)) < 550
    assert chosen(Shares(1, 0), False) == set()
    assert chosen(Shares(1, 0.1), False) < chosen(Shares(1, 0.2), False)


def test_without_continuations_there_is_no_job():
    def jobs(**sampling):
        names = Counter(job.stage.name for job in graph_for(config_of(sampling=sampling)))
        return [names[name] for name in ("questions_plan_sampling", SAMPLE, COMPARE)]

    assert jobs() == [0, 0, 0]
    assert jobs(continuations=4) == jobs(continuations=4, shards=9) == [2, 2, 1]
    assert jobs(continuations=4, shards=1) == [1, 1, 1]


@pytest.mark.parametrize("temperature", [0, 0.001, 3])
def test_a_temperature_that_one_backend_would_not_honour_is_refused(temperature):
    with pytest.raises(UserError, match=r"questions\.sampling\.temperature"):
        config_of(sampling={"temperature": temperature})


def test_the_workload_counts_the_greedy_side_of_a_step_once():
    search = Search(positions=1, max_new_tokens=9, min_p2=0)
    assert workload.sampling_tokens(search, Sampling(continuations=2), 4) == 2 * 4 * 45


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "run"
    in_process.run(graph_of(top_k=3, sampling=EVERY_SWAP), folder, COMPARE)
    return open_run(folder)


@pytest.fixture
def folder(finished_run, tmp_path):
    return shutil.copytree(finished_run.folder, tmp_path / "run")


def table(run, name):
    return run.table(f"questions/{name}", "m")


def screen(run):
    return read_record(run.folder / "models/m/questions/sampling/screen.json")


def test_the_stored_outcomes_are_those_of_each_sides_samples(finished_run):
    samples = table(finished_run, "sampling/samples")
    assert samples.groupby(["question", "step"]).size().tolist() == [3 * 4] * 12
    outcomes = table(finished_run, "sampling/outcomes").set_index([*KEYS, "side"]).sort_index()
    distances = table(finished_run, "sampling/distances").set_index(KEYS)
    swaps = table(finished_run, "completions/swaps")
    for swap in swaps.itertuples():
        key, odd = (swap.question, swap.step, swap.rank), []
        for side, token in (("greedy", swap.token1), ("branch", swap.token2)):
            own = samples.query("question == @key[0] and step == @key[1] and token == @token")
            assert {tokens[swap.step] for tokens in own["tokens"]} == {token}
            column = "forced_answer" if distances.loc[key, "basis"] == "forced" else "text"
            odd.append(sum(len(text) % 2 for text in own[column]))
            stored = outcomes.loc[[(*key, side)]]
            assert stored["count"].sum() == 4
            assert stored["count"] @ (stored["answer"].astype(int) % 2) == odd[-1]
        assert distances.loc[key, "distance"] == abs(odd[0] - odd[1]) / 4
    assert finished_run.swaps("m")["distance"].tolist() == distances["distance"].tolist()


def test_the_tokens_are_counted_and_not_estimated_when_every_swap_is_sampled(finished_run):
    samples = table(finished_run, "sampling/samples")
    samples["cost"] = samples["tokens"].map(len) - samples["step"]
    swaps = table(finished_run, "completions/swaps").merge(table(finished_run, "answers"))
    flagged = swaps[swaps["significant"]].melt(KEYS, ["token1", "token2"], value_name="token")
    needed = samples.merge(flagged[["question", "step", "token"]].drop_duplicates())
    greedy = table(finished_run, "completions/greedy")["tokens"].map(len).sum()
    search = greedy + (swaps["tokens"].map(len) - swaps["step"]).sum()
    tokens = screen(finished_run)["tokens"]
    assert 0 < len(needed) < len(samples)
    assert tokens["sampled"] == samples["cost"].sum()
    assert tokens["with_screen"] == search + needed["cost"].sum()
    assert tokens["without_screen"] == greedy + samples["cost"].sum()
    assert tokens["saved"] == tokens["without_screen"] - tokens["with_screen"]


@pytest.mark.slow
def test_the_model_samples_again_only_if_the_set_of_swaps_changes(folder):
    def computed(task, **changes):
        graph = graph_of(task, top_k=3, sampling={"continuations": 4}, **changes)
        return {name.partition("/")[0] for name in in_process.run(graph, folder, COMPARE)}

    assert SAMPLE in computed(LengthTask(2))
    assert computed(LengthTask(2, unused=1)) == {"questions_parse_answers", COMPARE}
    with_other_noise_checks = computed(LengthTask(2), noise_floor_share=1)
    assert "questions_plan_sampling" in with_other_noise_checks
    assert SAMPLE not in with_other_noise_checks


@pytest.mark.slow
def test_other_shards_shares_and_counts_give_the_same_samples(finished_run, folder):
    sampling = {"continuations": 2, "unflagged_share": 0, "shards": 1}
    in_process.run(graph_of(top_k=3, per_shard=3, sampling=sampling), folder, COMPARE)
    run, names = open_run(folder), ["question", "step", "token", "number", "text", "forced_answer"]
    fewer = table(run, "sampling/samples")[names]
    assert len(fewer.merge(table(finished_run, "sampling/samples")[names])) == len(fewer) > 0

    swaps = run.swaps("m")
    is_sampled = swaps["significant"].astype(bool) & (swaps["problem"] < 3)
    assert swaps["distance"].notna().equals(is_sampled)
    assert swaps["confirmed"].notna().equals(is_sampled)
    record = screen(run)
    assert record["flagged"]["swaps"] + record["unflagged"]["swaps"] == 3 * 3 * 2
    assert record["recall"] is record["tokens"]["saved"] is None


@pytest.mark.parametrize("changes", [{"task": LengthTask(1)}, {"min_p2": 0.9}])
def test_with_nothing_to_sample_no_model_is_loaded(folder, monkeypatch, changes):
    monkeypatch.delattr(sample_continuations, "open_backend")
    graph = graph_of(top_k=3, sampling={"continuations": 4, "unflagged_share": 0}, **changes)
    assert f"{SAMPLE}/m/0000" in in_process.run(graph, folder, COMPARE)
    run = open_run(folder)
    assert table(run, "sampling/samples").empty
    assert screen(run)["precision"] is screen(run)["recall"] is None
    assert pd.isna(run.swaps("m")["confirmed"]).all()
