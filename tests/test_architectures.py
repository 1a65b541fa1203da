"""Each architecture equals plain transformers, or is refused from its config alone."""

import copy
import json
import random

import numpy as np
import pytest
import torch
from architectures import DYNAMIC_ROPE, FAST, PAGE, longrope, with_table
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from tokengeo.errors import UserError
from tokengeo.models.activations import last_token_residuals
from tokengeo.models.backends.protocol import Fork, Limits, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend
from tokengeo.models.description import describe, read_config
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.miniature import WINDOW, random_model, shrink_config
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import FAMILIES, build_miniature, build_tiny

# One with a window, one with latent attention, and one with experts and attention sinks.
QUICK = {"starcoder2", "deepseek_v3", "gpt_oss"}


def cases(entries, quick_types):
    return [
        pytest.param(
            entry, id=entry.name, marks=() if entry.model_type in quick_types else pytest.mark.slow
        )
        for entry in entries
    ]


def save_config(folder, model_type, **options):
    AutoConfig.for_model(model_type, **copy.deepcopy(options)).save_pretrained(folder)
    return folder


def save_small(source, folder):
    random_model(shrink_config(read_config(source), 256, 2)).save_pretrained(folder)
    return folder


def assert_equals_transformers(model, plain):
    """Prompts and completions are each longer than the window."""
    tokens = random.Random(0).choices(range(10, 200), k=3 * WINDOW)
    prompts = [tokens, [*tokens[:5], *reversed(tokens)], tokens[:3]]
    packed = last_token_residuals(model, prompts, [1])
    backend = TransformersBackend(model, Limits(WINDOW + 3, frozenset()), 4, 999)
    runs = backend.greedy([Problem(prompt, {"": []}) for prompt in prompts])
    branches = backend.resume([Fork(i, i, run.top_two[i].second) for i, run in enumerate(runs)])
    for index, prompt in enumerate(prompts):
        last, run, branch = len(prompt) - 1, runs[index], branches[index]
        expected = plain(torch.tensor([prompt + run.tokens[:-1]]), output_hidden_states=True)
        residual = expected.hidden_states[1][0, last].numpy()
        assert np.linalg.norm(packed[index, 0] - residual) < 1e-4 * np.linalg.norm(residual)
        best = expected.logits[0, last:].softmax(-1).topk(2)
        assert run.tokens == best.indices[:, 0].tolist()
        found = torch.tensor([[top.p1, top.p2] for top in run.top_two])
        torch.testing.assert_close(found, best.values, rtol=1e-3, atol=1e-7)
        logits = plain(torch.tensor([prompt + branch.tokens[:-1]])).logits[0, last + index + 1 :]
        assert branch.tokens[index + 1 :] == logits.argmax(-1).tolist()


@pytest.mark.parametrize("entry", cases(FAST, QUICK))
def test_a_supported_architecture_equals_transformers(entry, tmp_path):
    full_size = save_config(tmp_path / "full size", entry.model_type, **entry.options)
    description = describe(full_size)
    assert description.parameters > 1e8
    assert description.path == "fast"
    folder = save_small(full_size, tmp_path / "small")
    plain = load_pretrained(folder, "float32", "cpu")
    plain.set_attn_implementation("eager")
    window = getattr(plain.config.get_text_config(), "sliding_window", None)
    assert (window == WINDOW) == ("window" in entry.covers)
    assert_equals_transformers(LanguageModel(folder, device="cpu"), plain)


def test_an_encoder_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match=r"\(bert\) is not supported: its tokens see later ones"):
        describe(save_config(tmp_path, "bert"))


def test_the_docs_list_what_is_tested():
    assert len({entry.model_type for entry in FAST}) >= 25
    assert PAGE.read_text() == with_table(PAGE.read_text()), "run tests/architectures.py"


def test_an_option_can_rule_out_a_supported_architecture(tmp_path):
    with pytest.raises(UserError, match=r"gemma3_text.*see later ones"):
        describe(save_config(tmp_path, "gemma3_text", use_bidirectional_attention=True))


@pytest.mark.parametrize("name", ["DeepSeek-V3", "Gemma 4, dense", "StarCoder"])
def test_the_key_width_gives_the_size_of_the_cache(name, tmp_path):
    (entry,) = (entry for entry in FAST if entry.name == name)
    folder = save_small(save_config(tmp_path, entry.model_type, **entry.options), tmp_path / "s")
    size = describe(folder)
    fitting = LanguageModel(folder, device="cpu").cache_tokens(1)
    assert fitting == pytest.approx(1e9 / (8 * size.layers * size.key_width), rel=0.005)


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("phi3", longrope(32, original_max_position_embeddings=40)),
        ("llama", {"max_position_embeddings": 40, "rope_parameters": DYNAMIC_ROPE}),
    ],
)
def test_no_sequence_crosses_the_length_at_which_rope_changes(
    family, options, tmp_path, monkeypatch
):
    monkeypatch.setitem(FAMILIES, "phi3", {"original_max_position_embeddings": 40})
    folder = build_tiny(family, tmp_path, intermediate_size=64, **copy.deepcopy(options))
    with pytest.raises(UserError, match="context is 40"):
        describe(folder).check_length(41, "The prompt", "")
    model, plain = LanguageModel(folder, device="cpu"), load_pretrained(folder, "float32", "cpu")
    prompts = [list(range(50, 60)), list(range(100, 140))]  # together, more than 40 tokens
    for prompt, found in zip(prompts, last_token_residuals(model, prompts, [2]), strict=True):
        expected = plain(torch.tensor([prompt]), output_hidden_states=True).hidden_states[2]
        assert found[0] == pytest.approx(expected[0, -1].numpy(), rel=1e-3, abs=1e-2)
    with pytest.raises(UserError, match="needs 41 tokens"):
        last_token_residuals(model, [prompts[0], list(range(100, 141))], [2])


def test_the_four_bit_experts_of_gpt_oss_are_unpacked(tmp_path):
    folder = save_small(save_config(tmp_path / "full size", "gpt_oss"), tmp_path / "small")
    plain = load_pretrained(folder, "float32", "cpu")
    weights = {name: x.clone() for name, x in load_file(folder / "model.safetensors").items()}
    magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])  # E2M1; the fourth bit is the sign
    generator = torch.Generator().manual_seed(0)
    for name, weight in plain.named_parameters():
        if name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            experts, inputs, outputs = weight.shape
            codes = torch.randint(16, (experts, outputs, inputs // 32, 32), generator=generator)
            weight.data = torch.cat([magnitudes, -magnitudes])[codes].flatten(2).mT / 32
            del weights[name]
            weights[f"{name}_blocks"] = (codes[..., ::2] + 16 * codes[..., 1::2]).byte()
            weights[f"{name}_scales"] = torch.full(codes.shape[:3], 127 - 5, dtype=torch.uint8)
    save_file(weights, folder / "packed")
    (folder / "packed").replace(folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "mxfp4"}
    (folder / "config.json").write_text(json.dumps(config))
    assert describe(folder).layers == plain.config.num_hidden_layers
    assert_equals_transformers(LanguageModel(folder, device="cpu"), plain)


def test_a_miniature_keeps_the_wrapper_and_splits_over_eight_gpus(tiny, tmp_path):
    first, again = (build_miniature(tiny("mistral3"), tmp_path / name) for name in "ab")
    config = read_config(first)
    assert config.architectures == ["Mistral3ForConditionalGeneration"]
    heads = config.text_config.num_attention_heads, config.text_config.num_key_value_heads
    assert heads == (16, 8)
    assert max(Tokenizer(first).prompt("the best move")) < config.text_config.vocab_size
    assert (first / "model.safetensors").read_bytes() == (again / "model.safetensors").read_bytes()
