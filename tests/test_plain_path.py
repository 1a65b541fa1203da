"""Models that cannot share prefixes give what `generate` and `output_hidden_states` give."""

import json
import random
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest
import torch
from architectures import PLAIN, UNBATCHED
from safetensors.torch import load_file, save_file
from test_architectures import cases, save_config, save_small
from test_generation import forced_from_scratch, from_scratch
from transformers import AutoConfig

from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Model, Vllm
from tokengeo.doctor.examination import examine
from tokengeo.doctor.records import Setup
from tokengeo.errors import UserError
from tokengeo.forks.search import SwapRule, search
from tokengeo.models import plain_decoder, plain_state, support
from tokengeo.models.activations import last_token_residuals, step_activations, swap_activations
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend, open_backend
from tokengeo.models.chat import Chat
from tokengeo.models.description import Description, describe, slower_path_notice
from tokengeo.models.edited_prompts import SLOT, Prompter
from tokengeo.models.edited_residuals import EditedPrompt, complete_edited
from tokengeo.models.language_model import LanguageModel, job_model, load_model, load_pretrained
from tokengeo.models.miniature import WINDOW
from tokengeo.models.own_tokens import continue_greedily
from tokengeo.models.plain_model import PlainModel
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import FAMILIES, build_tiny
from tokengeo.notebook.model_process import HeldModel, trace_steps
from tokengeo.pipeline.resources import size_in

BY_TYPE = {entry.model_type: entry for entry in (*PLAIN, *UNBATCHED)}
QUICK = {"lfm2", "mamba", "bloom"}
LIMITS = Limits(WINDOW + 3, frozenset(range(0, 256, 25)))  # so that rows end at different steps
TOKENS = random.Random(0).choices(range(10, 200), k=60)
ANSWERS = {"a": [11, 12, 13], "b": [11, 12, 14], "c": [11, 15]}
# Of one token, of equal lengths, and longer than the window.
PROBLEMS = [
    Problem(prompt, ANSWERS) for prompt in (TOKENS[:1], TOKENS[1:6], TOKENS[6:11], TOKENS[11:29])
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    @cache
    def build(model_type):
        folder = tmp_path_factory.mktemp(model_type)
        full_size = save_config(folder / "full size", model_type, **BY_TYPE[model_type].options)
        return save_small(full_size, folder / "small")

    return build


def both(folder):
    return job_model(folder, "float32", "cpu"), load_pretrained(folder, "float32", "cpu")


def searched(model, rows=64, cache_tokens=10**6, swaps=3, problems=PROBLEMS):
    backend = TransformersBackend(model, LIMITS, rows, cache_tokens)
    return list(search(backend, dict(enumerate(problems)), SwapRule(0, 0, swaps, 0.3)))


def completions(results):
    runs = [run for found in results for run in (found.greedy, *(s.branch for s in found.swaps))]
    return [(run.tokens, run.finish, run.forced) for run in runs]


def hidden_states(stock, tokens, layer):
    """After that block."""
    states = stock(torch.tensor([tokens]), output_hidden_states=True, use_cache=False).hidden_states
    # Mamba lists no embeddings first. Gemma 3n has four streams.
    after = states[layer - (stock.config.model_type == "mamba")]
    return after.reshape(-1, *after.shape[-2:])[0].numpy()


def assert_close(found, expected):
    assert np.linalg.norm(found - expected) <= 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize("entry", cases(BY_TYPE.values(), QUICK))
def test_branches_equal_generate_and_activations_equal_the_hidden_states(entry, small):
    folder = small(entry.model_type)
    full_size = folder.with_name("full size")
    assert describe(full_size).path == ("plain" if entry in PLAIN else "unbatched")
    assert entry.covers in slower_path_notice(full_size)
    model, stock = both(folder)
    assert isinstance(model, PlainModel)

    results = searched(model)
    assert sum(len(found.swaps) for found in results) >= 6
    for problem, found in zip(PROBLEMS, results, strict=True):
        assert found.greedy.tokens == from_scratch(stock, problem.prompt, LIMITS, [])
        for swap in found.swaps:
            start = [*found.greedy.tokens[: swap.step], swap.candidate.token]
            assert swap.branch.tokens == from_scratch(stock, problem.prompt, LIMITS, start)
            context = problem.prompt + LIMITS.without_stop(swap.branch.tokens)
            assert swap.branch.forced == forced_from_scratch(stock, context, ANSWERS)

    prompt, greedy, steps, others = TOKENS[:9], TOKENS[9:40], [0, 0, 1, 4, 30], [5, 6, 7, 8, 9]
    found = swap_activations(model, prompt, greedy, steps, others, layer=1)
    whole = hidden_states(stock, prompt + greedy, 1)
    chances = stock(torch.tensor([prompt + greedy]), use_cache=False).logits[0].softmax(-1)
    for index, (step, other) in enumerate(zip(steps, others, strict=True)):
        assert_close(found["y_greedy"][index], whole[len(prompt) + step])
        swapped = hidden_states(stock, [*prompt, *greedy[:step], other], 1)
        assert_close(found["y_branch"][index], swapped[-1])
        chance = float(chances[len(prompt) + step - 1, other])
        assert found["p2"][index] == pytest.approx(chance, rel=1e-3)

    prompts = [TOKENS[:20], [*TOKENS[:9], 7], [*TOKENS[:5], 7, 8], TOKENS[:12], TOKENS[3:4]]
    for tokens, residual in zip(prompts, last_token_residuals(model, prompts, [1]), strict=True):
        assert_close(residual[0], hidden_states(stock, tokens, 1)[-1])
    assert model.output_directions([3]).shape == (1, whole.shape[-1])


@pytest.mark.parametrize("model_type", ["lfm2", "mamba"])
def test_a_batch_equals_its_rows_alone(small, model_type, monkeypatch):
    model, sizes = job_model(small(model_type), "float32", "cpu"), []
    run = model.run
    monkeypatch.setattr(
        model, "run", lambda rows, *rest: sizes.append(len(rows)) or run(rows, *rest)
    )
    alone = completions(searched(model, rows=1, cache_tokens=0, swaps=None))
    assert set(sizes) == {1}
    assert len({len(tokens) for tokens, _, _ in alone}) > 2
    for rows in (3, 64):
        assert completions(searched(model, rows, swaps=None)) == alone
        assert min(rows, 12) <= max(sizes) <= rows


@pytest.mark.parametrize("swaps", [None, 4])
def test_branches_start_from_a_copy_of_the_greedy_runs_state(small, monkeypatch, swaps):
    model, read = job_model(small("lfm2"), "float32", "cpu"), []
    model.tokens_held(1)
    state_after = model.state_after
    monkeypatch.setattr(
        model, "state_after", lambda tokens: read.append(tokens) or state_after(tokens)
    )
    (found,) = searched(model, swaps=swaps, problems=PROBLEMS[-1:])
    assert len(found.swaps) > 1
    assert read == [PROBLEMS[-1].prompt[:-1]]


@pytest.mark.parametrize("model_type", ["lfm2", "mamba"])
def test_the_states_keep_within_cache_gb(small, model_type, monkeypatch):
    folder, held, step = small(model_type), [], plain_decoder.PlainDecoder._step

    def measured(decoder, state, decoding):
        finished = step(decoder, state, decoding)
        held.append(
            sum(each.bytes_by_device.total() for each in (state, *decoder._stored.values()))
        )
        return finished

    def found(budget):
        held.clear()
        runtime = Runtime(device="cpu", cache_gb=budget / 1e9)
        with open_backend(folder, "float32", LIMITS, 0, runtime) as backend:
            return completions(search(backend, dict(enumerate(PROBLEMS)), SwapRule(0, 0, None, 0)))

    monkeypatch.setattr(plain_decoder.PlainDecoder, "_step", measured)
    expected = found(1e9)
    budget = max(held) / 2
    assert found(budget) == expected
    assert budget / 3 < max(held) <= budget


def test_both_paths_give_the_same_scores_samples_edits_and_spellings(tiny):
    """The fast path's own tests compare each of these with an oracle."""
    folder, limits = tiny("qwen2"), Limits(7, frozenset())
    rng = np.random.default_rng(0)
    nudges = [(layer, 30 * rng.standard_normal(128, np.float32)) for layer in (1, 3, 1)]
    vectors = list(rng.standard_normal((5, 128), np.float32))
    bases = [TOKENS[30:36], [], TOKENS[40:43], TOKENS[50:56]]
    draws = [Draw(i, step, None, i + step) for i in range(4) for step in range(len(bases[i]) + 1)]
    # It runs on into a new question after three tokens.
    running_on = Problem(TOKENS[:4], ANSWERS, before_new_question=lambda tokens: 3)

    def results(model):
        backend = TransformersBackend(model, limits, 5, 9999)
        (ran_on,) = backend.greedy([running_on])
        exact = [ran_on.tokens, ran_on.forced, backend.resume([Fork(0, 1, 9)])]
        backend.adopt(PROBLEMS, bases)
        scores = [step for scored in backend.score(2) for step in scored]
        exact.append(backend.sample(draws, Decoding(2.0, 0.9), lambda tokens: None))
        exact.append(backend.resume([Fork(0, 2, 9), Fork(3, 2, 9), Fork(3, 2, 9)], nudges))
        edited = [EditedPrompt(problem.prompt, nudges) for problem in PROBLEMS]
        exact.append(complete_edited(model, edited, limits, 5, 9999))
        prompts = [problem.prompt for problem in PROBLEMS]
        exact.append(continue_greedily(model, prompts, [3, 0, 5, 2], frozenset(), Runtime()))
        prompter = Prompter(model, Tokenizer(folder, False), 3)
        exact.append(prompter.first_lines("The string {token} begins", vectors, 4, frozenset()))
        letters = prompter.probabilities([f"{SLOT} is"] * 5, vectors, [[20, 21]])
        states, geometry = step_activations(model, TOKENS[:5], TOKENS[5:12], [0, 3], [2, 4], 1)
        numbers = [[step.taken for step in scores], letters, states, geometry["entropy"]]
        return exact, [*numbers, model.output_directions([7])]

    exact, numbers = results(PlainModel(load_pretrained(folder, "float32", "cpu")))
    expected, expected_numbers = results(LanguageModel(folder, device="cpu"))
    assert exact == expected
    for found, wanted in zip(numbers, expected_numbers, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=2e-3, atol=2e-3 * np.abs(wanted).max())


def test_out_of_memory_shrinks_the_batch_and_changes_nothing(small):
    model = job_model(small("mamba"), "float32", "cpu")
    expected, logits, calls = completions(searched(model)), model.logits, []

    def short_of_memory(z):
        calls.append(len(z))
        if len(calls) > 5 and len(z) > room:
            raise torch.OutOfMemoryError
        return logits(z)

    model.logits, room = short_of_memory, 2
    assert completions(searched(model)) == expected
    assert max(calls[5:]) > room
    room = 0
    with pytest.raises(UserError, match="even for one sequence"):
        searched(model)


def test_a_cache_that_is_copied_wrongly_is_found_out(small, monkeypatch):
    folder = small("lfm2")
    assert describe(folder).path == "plain"
    assert isinstance(job_model(folder, "bfloat16", "cpu"), PlainModel)

    def swapping_rows(states, order):
        return plain_state.regrouped(states, [1 - row for row in order])

    monkeypatch.setattr("tokengeo.models.comparison.regrouped", swapping_rows)
    with pytest.raises(UserError, match=r"in bfloat16 is not supported.*in decoding differ"):
        job_model(folder, "bfloat16", "cpu")
    monkeypatch.setattr(support, "_FOUND", {})
    assert describe(folder).path == "unbatched"


def test_the_hardware_check_runs_the_plain_path(small):
    setup = Setup("cpu", 0, "float32", None, None, Vllm())
    outcomes = {each.check: each.outcome for each in examine(small("mamba"), setup)}
    assert set(outcomes.values()) == {"ok"}
    assert {"transformers branches", "transformers activations"} <= set(outcomes)


def test_a_model_with_no_miniature_is_checked_when_it_is_loaded(small, monkeypatch, capsys):
    monkeypatch.setattr(support, "_FOUND", {})
    monkeypatch.setattr(support, "MOST_PARAMETERS", 0)
    setup = Setup("cpu", 0, "float32", None, None, Vllm())
    assert list(examine(small("bloom"), setup))[-1].outcome == "warning"
    assert isinstance(load_model(small("bloom"), "float32", "cpu"), PlainModel)
    assert capsys.readouterr().err.count("which is slower") == 1


@pytest.mark.slow
def test_the_text_model_of_gemma_3n_is_loaded_from_a_whole_checkpoint(small, tmp_path):
    weights = load_file(small("gemma3n") / "model.safetensors")
    within = "model.language_model."
    renamed = {
        within + k.removeprefix(within).removeprefix("model."): x for k, x in weights.items()
    }
    save_file(renamed | {"model.vision_tower.stem": torch.ones(2)}, tmp_path / "model.safetensors")
    text = json.loads((small("gemma3n") / "config.json").read_text())
    AutoConfig.for_model("gemma3n", text_config=text).save_pretrained(tmp_path)
    found, expected = (job_model(each, "float32", "cpu") for each in (tmp_path, small("gemma3n")))
    assert torch.equal(found.own_logits(TOKENS), expected.own_logits(TOKENS))


def test_the_record_of_an_earlier_release_is_of_a_model_on_the_fast_path():
    stored = {"parameters": 10**6, "layers": 4, "width": 128, "key_width": 64, "context": None}
    assert Description(**stored).path == size_in(stored).path == "fast"
    assert size_in(asdict(Description(**stored, path="plain"))).path == "plain"


@pytest.mark.slow
def test_the_notebook_takes_a_hybrid(tmp_path, monkeypatch):
    monkeypatch.setitem(FAMILIES, "lfm2", {"num_key_value_heads": 2, "intermediate_size": 64})
    build_tiny("lfm2", tmp_path, layer_types=["conv", "full_attention"] * 2)
    held = HeldModel(str(tmp_path), None, "float32", "cpu")
    _, found = trace_steps(held, Chat.of(Model(source="m", studies=[])), "the best move", 5, 2)
    stock, prompt = (
        load_pretrained(tmp_path, "float32", "cpu"),
        Tokenizer(tmp_path).prompt("the best move"),
    )
    expected = from_scratch(stock, prompt, Limits(5, frozenset([stock.config.eos_token_id])), [])
    assert found["token_id"].tolist() == expected
    assert_close(found["y_greedy"], hidden_states(stock, prompt + expected, 2)[len(prompt) :])
