"""Packed passes against single passes of the unmodified model."""

import numpy as np
import pytest
import torch

from tokengeo.models.activations import last_token_residuals, step_activations, swap_activations
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import FAMILIES
from tokengeo.studies.chess.games.notation import to_uci
from tokengeo.studies.chess.games.prompts import position_prompts
from tokengeo.studies.chess.games.random_games import probe_game


@pytest.fixture(scope="module", params=FAMILIES)
def models(request, tiny):
    folder = tiny(request.param)
    return LanguageModel(folder, device="cpu"), load_pretrained(folder, "float32", "cpu"), folder


def single_pass(reference, tokens):
    return reference(torch.tensor([tokens]), output_hidden_states=True)


def close(found, expected):
    expected = np.asarray(expected)
    assert np.linalg.norm(found - expected) <= 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize("blocks", [{"cpu": 7}, {}], ids=["in blocks", "whole, as on a GPU"])
def test_packed_residuals_equal_single_passes(models, blocks, monkeypatch):
    monkeypatch.setattr("tokengeo.models.prefix_tree.NODES_PER_BLOCK", blocks)
    model, reference, folder = models
    texts = position_prompts(
        "As {side}: {pgn} Move?", to_uci(probe_game(0, 0, 20)), range(1, 21, 3)
    )
    prompts = list(map(Tokenizer(folder).prompt, texts))
    packed = last_token_residuals(model, prompts, [1, 3])
    for prompt, found in zip(prompts, packed, strict=True):
        states = single_pass(reference, prompt).hidden_states
        close(found, torch.stack([states[1][0, -1], states[3][0, -1]]))


def test_the_pass_stops_at_the_deepest_layer_needed(models):
    model = models[0]
    reached = []
    with model.blocks[2].register_forward_pre_hook(lambda *_: reached.append(3)):
        last_token_residuals(model, [[5, 6, 7]], [2])
        assert not reached
        last_token_residuals(model, [[5, 6, 7]], [3])
        assert reached


def test_the_last_layer_is_read_before_the_final_norm(models):
    model, reference, _ = models
    (residual,) = last_token_residuals(model, [[5, 6, 7]], [4])[0]
    norm = [m for m in reference.get_decoder().children() if "Norm" in type(m).__name__][-1]
    close(
        norm(torch.tensor(residual)).numpy(),
        single_pass(reference, [5, 6, 7]).hidden_states[-1][0, -1],
    )


def test_swap_activations_equal_single_passes_and_autograd(models):
    model, reference, _ = models
    prompt, greedy, steps, others = list(range(300, 330)), [], [0, 2, 3], []
    for step in range(4):
        ranked = single_pass(reference, prompt + greedy).logits[0, -1].topk(3).indices.tolist()
        greedy.append(ranked[0])
        others.append(ranked[2 if step == 3 else 1])
    found = swap_activations(model, prompt, greedy, steps, [others[s] for s in steps], 2)
    assert found["top_pair_agrees"].tolist() == [True, True, False]

    head = reference.get_output_embeddings()
    for index, step in enumerate(steps):
        before, pair = prompt + greedy[:step], [greedy[step], others[step]]
        for name, token in zip(("y_greedy", "y_branch"), pair, strict=True):
            close(
                found[name][index], single_pass(reference, [*before, token]).hidden_states[2][0, -1]
            )

        z = torch.tensor(found["z"][index])
        unit = (z / z.norm()).requires_grad_()
        expected = single_pass(reference, before).logits[0, -1]
        scaled = (unit * z.norm())[None, None]
        with head.register_forward_pre_hook(lambda *_, x=scaled: x):
            rebuilt = reference(torch.tensor([[0]])).logits[0, 0]
        close(rebuilt.detach().numpy(), expected)
        close([found["p1"][index], found["p2"][index]], expected.softmax(-1)[pair])
        rebuilt.log_softmax(-1)[pair].sum().backward()
        close(found["g"][index], unit.grad)


def test_step_activations_equal_single_passes_and_keep_the_swaps_geometry(models):
    model, reference, _ = models
    prompt, base, steps = list(range(300, 330)), [40, 41, 42, 43, 44], [0, 2, 3]
    states, found = step_activations(model, prompt, base, steps, [1, 3], 2)
    whole = single_pass(reference, prompt + base)
    before = [len(prompt) + step - 1 for step in (*steps, len(base))]
    for layer, state in zip((1, 3), states, strict=True):
        close(state, whole.hidden_states[layer][0, before])
    p = whole.logits[0, before[:-1]].softmax(-1)
    assert found["top_tokens"].tolist() == p.topk(2).indices.tolist()
    close(found["top_probabilities"], p.topk(2).values)
    close(found["entropy"], -(p * p.log()).sum(-1))

    for step, pair, frame in zip(steps, found["top_tokens"].tolist(), found["frame"], strict=True):
        swap = swap_activations(model, prompt, [*base[:step], pair[0]], [step], pair[1:], 2)
        y = whole.hidden_states[2][0, len(prompt) + step]
        rows = *model.embedding[pair], *model.unembedding[pair]
        vectors = np.array([swap["z"][0], swap["g"][0], y, *rows], float)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        close((frame / lengths) @ (frame / lengths).T, (vectors / lengths) @ (vectors / lengths).T)
