"""Quantised weights give what the same numbers give in an ordinary model.

FP8, GPTQ and compressed-tensors are packed here by hand, so the unpacked numbers are known.
"""

import json
import shutil
import sys
from functools import cache

import in_process
import numpy as np
import pytest
import torch
from made_up_curves import FORK_STEP, MadeUpCurve
from made_up_page import Question, Swap, write_page
from safetensors.torch import load_file, save_file
from test_adapters import TOKENS, assert_same_as_peft, change_config, logits, lora, opened, train
from test_vllm import ON_CPU_SECTION, vllm_python
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models import quantisation
from tokengeo.models.backends import open_backend
from tokengeo.models.backends.protocol import Fork, Limits, Problem
from tokengeo.models.description import read_config
from tokengeo.models.embedding_matrix import EmbeddingMatrix
from tokengeo.models.fast_linear import can_pack
from tokengeo.models.language_model import LanguageModel, forget_training, load_pretrained
from tokengeo.models.tiny import build_miniature, build_tiny
from tokengeo.setup.libraries_needed import check_libraries
from tokengeo.store.files import read_record

GROUP = 128
ON_CPU = Runtime(device="cpu", batch_size=4, cache_gb=0.1)


def as_fp8(weight):
    blocks = weight.unflatten(1, (-1, GROUP)).unflatten(0, (-1, GROUP))
    scales = blocks.abs().amax((1, 3), keepdim=True) / 448
    codes = (blocks / scales).to(torch.float8_e4m3fn)
    stored = {"weight": codes.reshape(weight.shape), "weight_scale_inv": scales[:, 0, :, 0]}
    return stored, (codes.float() * scales).reshape(weight.shape)


def in_four_bits(weight):
    """[out, in / 8] of int32, the scale of each group, and what they stand for."""
    groups = weight.unflatten(1, (-1, GROUP))
    scales = (groups.abs().amax(2, keepdim=True) / 7).bfloat16().float()
    codes = (groups / scales).round()
    nibbles = (codes + 8).long().reshape(len(weight), -1, 8)
    packed = (nibbles << torch.arange(0, 32, 4)).sum(2).to(torch.int32)
    return packed, scales[..., 0], (codes * scales).flatten(1)


def as_compressed_tensors(weight):
    packed, scales, unpacked = in_four_bits(weight)
    shape = torch.tensor(weight.shape)
    return {"weight_packed": packed, "weight_scale": scales, "weight_shape": shape}, unpacked


def as_gptq(weight):
    packed, scales, unpacked = in_four_bits(weight)
    zeros = torch.full((scales.shape[1], len(weight) // 8), 0x77777777, dtype=torch.int32)
    groups = torch.arange(weight.shape[1], dtype=torch.int32) // GROUP
    stored = {"qweight": packed.T, "scales": scales.T.half(), "qzeros": zeros, "g_idx": groups}
    return stored, unpacked


INT4 = {"num_bits": 4, "type": "int", "symmetric": True, "strategy": "group", "group_size": GROUP}
COMPRESSED = {
    "quant_method": "compressed-tensors",
    "format": "pack-quantized",
    "quantization_status": "compressed",
    "ignore": ["lm_head"],
}
BY_HAND = {
    "fp8": (as_fp8, {"quant_method": "fp8", "weight_block_size": [GROUP, GROUP]}),
    "gptq": (
        as_gptq,
        {"quant_method": "gptq", "bits": 4, "group_size": GROUP, "sym": True, "desc_act": False},
    ),
    "compressed-tensors": (
        as_compressed_tensors,
        {**COMPRESSED, "config_groups": {"all": {"targets": ["Linear"], "weights": INT4}}},
    ),
    "compressed-tensors in groups": (
        as_compressed_tensors,
        {
            **COMPRESSED,
            "config_groups": {
                part: {"targets": [f"re:.*{part}.*_proj"], "weights": INT4}
                for part in ("self_attn", "mlp")
            },
        },
    ),
}
BITSANDBYTES = {
    "nf4": {
        "load_in_4bit": True,
        "bnb_4bit_quant_type": "nf4",
        "bnb_4bit_use_double_quant": True,
        "bnb_4bit_compute_dtype": "bfloat16",
    },
    "fp4 with its head": {"load_in_4bit": True, "llm_int8_skip_modules": []},
    "int8": {"load_in_8bit": True},
}


def set_quantisation(folder, settings):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"quantization_config": settings}))
    return folder


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    untied = build_tiny("llama", tmp_path_factory.mktemp("tiny"), tie_word_embeddings=False)
    return build_miniature(untied, tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def quantised(original, tmp_path_factory):
    """The folder in a format, and that of an ordinary model with the same numbers."""

    @cache
    def build(name):
        packed, plain = (
            shutil.copytree(original, tmp_path_factory.mktemp(kind) / "model")
            for kind in ("packed", "plain")
        )
        if name in BITSANDBYTES:
            settings = BitsAndBytesConfig(**BITSANDBYTES[name])
            model = AutoModelForCausalLM.from_pretrained(
                original, quantization_config=settings, device_map="cpu", dtype=torch.float32
            )
            model.save_pretrained(packed)
            model.dequantize(torch.float32).save_pretrained(plain)
            return packed, plain
        pack, settings = BY_HAND[name]
        stored, unpacked = (load_file(original / "model.safetensors") for _ in range(2))
        for key in [key for key in stored if key.endswith("_proj.weight")]:
            parts, unpacked[key] = pack(stored.pop(key))
            stored |= {key.removesuffix("weight") + p: x.contiguous() for p, x in parts.items()}
        save_file(stored, packed / "model.safetensors", {"format": "pt"})
        save_file(unpacked, plain / "model.safetensors", {"format": "pt"})
        return set_quantisation(packed, settings), plain

    return build


def distance(backend, folder, dtype, runtime, *ordinary):
    """How far the log-probabilities of a greedy run and its branches are from each model's."""
    with open_backend(backend, folder, dtype, Limits(12, frozenset()), 64, runtime) as engine:
        (run,) = engine.greedy([Problem(TOKENS, {"": []})])
        (branch,) = engine.resume([Fork(0, 3, run.top_two[3].second)])
    assert branch.tokens[:4] == [*run.tokens[:3], run.top_two[3].second]
    distances = []
    for each in ordinary:
        model = load_pretrained(each, "float32", "cpu")
        scores, later = (
            logits(model, TOKENS + tokens[:-1])[len(TOKENS) - 1 :].log_softmax(-1)
            for tokens in (run.tokens, branch.tokens)
        )
        errors = [np.log(top.p1) - scores[at, top.first] for at, top in enumerate(run.top_two)]
        errors += [later[at].max() - later[at, branch.tokens[at]] for at in range(4, 12)]
        distances.append(float(np.linalg.norm(errors)))
    return distances


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("fp8", "torch"),
        *((name, "bitsandbytes") for name in BITSANDBYTES),
        ("compressed-tensors", "compressed_tensors"),
        ("compressed-tensors in groups", "compressed_tensors"),
    ],
)
def test_transformers_computes_with_the_quantised_numbers(
    quantised, original, name, library, dtype
):
    pytest.importorskip(library)
    packed, plain = quantised(name)
    error, from_unquantised = distance("transformers", packed, dtype, ON_CPU, plain, original)
    is_exact = dtype == "float32" and name.startswith(("fp8", "compressed"))
    # LLM.int8 rounds its inputs as coarsely as its weights.
    assert error < (1e-3 if is_exact else 0.2 if name == "int8" else from_unquantised / 2)

    model, expected = (LanguageModel(each, dtype, "cpu") for each in (packed, plain))
    torch.testing.assert_close(model.unembedding, expected.unembedding, atol=1e-5, rtol=2e-2)
    rows = EmbeddingMatrix(packed).read(TOKENS, dtype)
    np.testing.assert_array_equal(rows, expected.embed(TOKENS).float())


@pytest.mark.slow
def test_vllm_computes_with_the_quantised_numbers(quantised, original):
    packed, plain = quantised("gptq")
    runtime = Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION)
    error, from_unquantised = distance("vllm", packed, "bfloat16", runtime, plain, original)
    assert error < from_unquantised / 4


def test_the_untrained_control_forgets_quantised_weights_too(quantised, original):
    untrained = [
        forget_training(load_pretrained(folder, "float32", "cpu"), seed=3)
        for folder in (quantised("nf4")[0], original)
    ]
    torch.testing.assert_close(*map(logits, untrained))


@pytest.mark.filterwarnings("ignore::UserWarning:peft")
@pytest.mark.parametrize("name", ["nf4", "fp8"])
def test_an_adapter_is_not_rounded_to_its_bases_bits(quantised, tmp_path, name):
    packed, plain = quantised(name)
    expected = train(plain, tmp_path, lora())
    change_config(tmp_path, base_model_name_or_path=str(packed))
    assert_same_as_peft(opened(tmp_path), expected)


@pytest.mark.filterwarnings("ignore::UserWarning:peft")
def test_an_adapter_on_a_base_that_stays_packed_is_refused(quantised, original, tmp_path):
    train(original, tmp_path, lora())
    change_config(tmp_path, base_model_name_or_path=str(quantised("gptq")[0]))
    graph = in_process.tiny_graph({"models": {"llama": {"source": str(tmp_path)}}})
    with pytest.raises(UserError, match="this base, which is quantised by gptq"):
        in_process.check_jobs(graph, [graph["fetch_model/llama"]])


def test_scales_that_the_config_does_not_mention_are_not_ignored(quantised, original, tmp_path):
    folder = shutil.copytree(quantised("fp8")[0], tmp_path / "model")
    shutil.copy(original / "config.json", folder)
    with pytest.raises(UserError, match="weight_scale_inv would be ignored"):
        load_pretrained(folder, "float32", "cpu")


def test_a_linear_layer_with_scales_of_its_own_is_left_alone():
    layer = torch.nn.Linear(4, 4)
    assert quantisation.is_plain(layer)
    layer.register_buffer("weight_scale", torch.ones(4))
    assert not quantisation.is_plain(layer)
    assert not can_pack(layer)


def config_with(original, tmp_path, settings, python=sys.executable):
    folder = set_quantisation(shutil.copytree(original, tmp_path / "model"), settings)
    model = {"source": str(folder), "backend": "vllm"}
    return in_process.tiny_graph({"models": {"llama": model}, "vllm": {"python": python}}).config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"quant_method": "hqq"}, r"needs hqq. Run `\S+ -m pip install hqq torch==[\d.]+ transf"),
        ({"quant_method": "quanto"}, "pip install optimum-quanto"),
        ({"quant_method": "modelopt"}, "cannot load weights that are quantised by modelopt"),
        ({**COMPRESSED, "transform_config": {"config_groups": {"u": {}}}}, "with transforms"),
    ],
)
def test_what_transformers_lacks_matters_only_if_it_loads_the_model(
    original, tmp_path, settings, message
):
    config = config_with(original, tmp_path, settings)
    check_libraries(config, [("llama", True)])
    with pytest.raises(UserError, match=f"^models.llama: .*{message}"):
        check_libraries(config, [("llama", True), ("llama", False)])
    with pytest.raises(UserError, match=message):
        load_pretrained(tmp_path / "model", "float32", "cpu")


def test_vllm_needs_the_library_in_its_own_environment(original, tmp_path):
    python = tmp_path / "python"
    config = config_with(original, tmp_path, {"load_in_4bit": True}, str(python))
    with pytest.raises(UserError, match="--until build_vllm"):
        check_libraries(config, [("llama", True)])
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"')  # with no packages
    python.chmod(0o755)
    with pytest.raises(UserError, match=f"Run `{python} -m pip install bitsandbytes vllm-bnb"):
        check_libraries(config, [("llama", True)])
    python.unlink()
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    python.chmod(0o755)
    check_libraries(config, [("llama", True)])


def test_weights_by_no_named_method_are_refused(original, tmp_path):
    with pytest.raises(UserError, match="names no quant_method"):
        check_libraries(config_with(original, tmp_path, {"bits": 4}), [("llama", True)])


@pytest.mark.slow
def test_a_missing_library_stops_snakemake_before_its_first_job(fresh, original, tmp_path):
    folder = set_quantisation(shutil.copytree(original, tmp_path / "m"), {"quant_method": "hqq"})
    models = {"llama": {"source": str(folder)}}
    said = fresh.snakemake("completions", "--cores=1", changes={"models": models}, check=False)
    assert "models.llama: The weights are quantised by hqq, for which transformers needs" in said
    assert not list(fresh.results.glob("logs/**/*.log"))


def test_the_report_says_what_the_model_is(tmp_path):
    base = {"source": "a/base", "revision": "b" * 40, "contents": None}
    record = {"quantisation": "awq, <4>-bit", "base": base}
    page = write_page(
        tmp_path, {"m": [Question(MadeUpCurve(), swaps=(Swap(FORK_STEP),))]}, **record
    ).read_text()
    assert page.count("made up</code>, quantised (awq, &lt;4&gt;-bit)") == 1
    assert f"made up 0, an adapter of a/base {'b' * 40}, quantised (awq," in page


@pytest.mark.parametrize(
    ("name", "said", "in_transformers", "in_vllm"),
    [
        ("nf4", "bitsandbytes, 4-bit", 0.5, 0.5),
        ("fp8", "fp8, 8-bit", None, 1),
        ("compressed-tensors", "compressed-tensors, 4-bit", None, 0.5),
    ],
)
def test_a_run_knows_how_it_is_quantised(quantised, tmp_path, name, said, in_transformers, in_vllm):
    packed, plain = quantised(name)
    models = {"llama": {"source": str(packed)}, "neox": {"source": str(plain)}}
    in_process.run(in_process.tiny_graph({"models": models}), tmp_path / "run", "fetch_model")
    records = [read_record(tmp_path / f"run/models/{model}/model.json") for model in models]
    assert [record.get("quantisation") for record in records] == [said, None]
    sizes = [quantisation.packed_bytes(read_config(packed), by_vllm) for by_vllm in (False, True)]
    assert sizes == [in_transformers, in_vllm]
