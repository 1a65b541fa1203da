"""What loading a model checks, and what it must never do."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from conftest import SMOL
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

from tokengeo.errors import UserError
from tokengeo.models.comparison import compare, record_reference
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.miniature import random_model
from tokengeo.models.prefix_tree import PrefixTree
from tokengeo.models.shared_cache import Prefill, Step
from tokengeo.models.tiny import FAMILIES, build_tiny


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny("gptj"), tmp_path / "my model")


def edit_weights(folder, name, edit):
    weights = {key: x.clone() for key, x in load_file(folder / "model.safetensors").items()}
    weights[name] = edit(weights[name])
    save_file(weights, folder / "model.safetensors")


def with_last(value):
    def edit(weight):
        weight.view(-1)[-1] = value
        return weight

    return edit


@pytest.mark.parametrize("value", [torch.nan, -torch.inf])
@pytest.mark.parametrize("name", ["transformer.wte.weight", "transformer.h.3.mlp.fc_in.bias"])
def test_one_bad_number_in_the_weights_is_named(folder, name, value):
    edit_weights(folder, name, with_last(value))
    with pytest.raises(UserError, match=f"hold NaN or infinity: see {name}"):
        LanguageModel(folder, "bfloat16", "cpu")


def test_a_sentence_model_with_nan_is_refused(folder):
    from tokengeo.models.sentences import similarities

    edit_weights(folder, "transformer.wte.weight", with_last(torch.nan))
    with pytest.raises(UserError, match="hold NaN"):
        similarities(folder, ["a"], ["b"])


def test_damaged_and_misshapen_weights_get_a_clear_error(folder):
    edit_weights(folder, "lm_head.bias", lambda bias: bias[:5].clone())
    with pytest.raises(UserError, match=r"lm_head\.bias has another shape"):
        LanguageModel(folder, device="cpu")
    os.truncate(folder / "model.safetensors", 10_000)
    with pytest.raises(UserError, match="are damaged"):
        LanguageModel(folder, device="cpu")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_check_on_loading_catches_what_the_config_would_have(tmp_path, monkeypatch, dtype):
    monkeypatch.setitem(FAMILIES, "lfm2", {"num_key_value_heads": 2, "intermediate_size": 64})
    build_tiny("lfm2", tmp_path, layer_types=["conv", "full_attention"] * 2)
    with pytest.raises(UserError, match=r"Lfm2ForCausalLM.*differ from transformers"):
        LanguageModel(AutoModelForCausalLM.from_pretrained(tmp_path, dtype=dtype), device="cpu")


def scores_a_fifth_too_large(heads):
    return replace(heads, scale=1.2 * heads.scale)


def heads_that_swap_their_values(heads):
    return replace(heads, value=heads.value.flip(0))


def passes_until(fault, plain, monkeypatch, capsys):
    """The check is silent on the model, and refuses it with the fault in any kind of pass."""
    reference = record_reference(plain)
    model = LanguageModel(plain, device="cpu", check=False)
    compare(model, reference).require_agreement("It")
    assert "could not be checked" not in capsys.readouterr().err
    for plan, kind in ((PrefixTree, "a packed pass"), (Prefill, "a prefix"), (Step, "decoding")):
        with monkeypatch.context() as patch:
            patch.setattr(plan, "attend", lambda s, h, attend=plan.attend: attend(s, fault(h)))
            with pytest.raises(UserError, match=f"attention outputs in {kind} differ"):
                compare(model, reference).require_agreement("It")


def deep_model(sharpness=1):
    """64 blocks whose activations grow to about 100,000."""
    sizes = {"hidden_size": 64, "intermediate_size": 128, "vocab_size": 256}
    counts = {"num_hidden_layers": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    plain = random_model(AutoConfig.for_model("qwen2", **sizes, **counts))
    for depth, block in enumerate(plain.model.layers):
        for reader in (block.self_attn.q_proj, block.self_attn.k_proj):
            reader.weight *= sharpness
        for writer in (block.self_attn.o_proj, block.mlp.down_proj):
            writer.weight *= 100 * 1.1**depth
    return plain.bfloat16()


# At a sharpness of 3, the last bit of the input moves the logits by a third. At 8 nearly every head
# attends to a single token, and so the size of its scores no longer matters.
@pytest.mark.parametrize(
    ("sharpness", "fault"),
    [
        (1, scores_a_fifth_too_large),
        (3, scores_a_fifth_too_large),
        (8, heads_that_swap_their_values),
    ],
)
def test_a_deep_model_with_very_large_activations_hides_no_fault_in_bfloat16(
    sharpness, fault, monkeypatch, capsys
):
    passes_until(fault, deep_model(sharpness), monkeypatch, capsys)


@pytest.mark.slow
def test_a_real_model_passes_in_bfloat16_until_its_attention_is_wrong(
    pretrained, monkeypatch, capsys
):
    plain = load_pretrained(pretrained(SMOL), "bfloat16", "cpu")
    passes_until(scores_a_fifth_too_large, plain, monkeypatch, capsys)


@pytest.mark.parametrize("blocks", [1, 64])
def test_the_check_says_so_if_rounding_decides_the_attention_of_most_blocks(blocks, capsys):
    plain = deep_model()
    for block in plain.model.layers[:blocks]:
        block.self_attn.k_proj.bias[7::8], block.self_attn.q_proj.bias[7::8] = 200, 20
    plain.set_attn_implementation("eager")  # which rounds the scores too, and so differs from ours
    LanguageModel(plain, device="cpu")
    assert ("could not be checked" in capsys.readouterr().err) == (blocks == 64)


AS_IF_ON_CUDA = """
import socket, sys
from pathlib import Path

attempts = []
def refuse(*arguments, **_):
    attempts.append(arguments)
    raise OSError("no network")
socket.getaddrinfo = socket.socket.connect = refuse

from tokengeo.models.language_model import LanguageModel
import torch._native.common_utils, transformers.integrations.hub_kernels as hub_kernels

asked = []
hub_kernels.get_device_type = lambda *_: "cuda"
hub_kernels._kernels_kernelize = lambda *_, **options: asked.append(options["device"])
model = LanguageModel(Path(sys.argv[1]), device="cpu")
assert not attempts and not asked, (attempts, asked)
assert torch._native.common_utils.check_native_jit_disabled()

# The same patches do see a plain load ask for CUDA kernels.
import os
os.environ["USE_HUB_KERNELS"] = "YES"
from transformers import AutoModelForCausalLM
AutoModelForCausalLM.from_pretrained(sys.argv[1], attn_implementation="sdpa")
assert asked == ["cuda"], asked
"""


@pytest.mark.slow
def test_loading_on_cuda_fetches_no_kernel_and_runs_no_code_from_the_folder(folder):
    config = json.loads((folder / "config.json").read_text())
    config["attn_implementation"] = "kernels-community/flash-attn2"
    config["auto_map"] = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text("raise SystemExit('code from the folder ran')")
    environment = {**os.environ, "USE_HUB_KERNELS": "YES", "TORCH_DISABLE_NATIVE_JIT": "0"}
    command = [sys.executable, "-c", AS_IF_ON_CUDA, folder]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
