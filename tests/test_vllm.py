"""The real vLLM engine against the transformers backend, in float32."""

import json
import os
import shutil
import subprocess
import sys

import in_process
import numpy as np
import pandas as pd
import pytest
from conftest import SMOL, unavailable
from in_process import graph_for
from safetensors.numpy import load_file, save_file

from tokengeo.config.loading import parse_config
from tokengeo.config.runtime import Runtime
from tokengeo.config.schema import Vllm
from tokengeo.doctor import probe
from tokengeo.errors import UserError
from tokengeo.models.backends.protocol import Fork, Limits, Problem
from tokengeo.models.backends.vllm_backend import open_backend
from tokengeo.models.backends.vllm_process import worker_variables
from tokengeo.models.slot import SLOT
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

ON_CPU = {
    "engine": {"enforce_eager": True, "block_size": 32},
    "environment": {
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
        "VLLM_CPU_KVCACHE_SPACE": "1",
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "OMP_NUM_THREADS": "1",
        "TORCHDYNAMO_DISABLE": "1",
    },
}
ON_CPU_SECTION = Vllm(batch_invariant=False, **ON_CPU)
SHARD_FILES = ("greedy.parquet", "swaps.parquet", "cost.json")


def vllm_python():
    return os.environ.get("TOKENGEO_TEST_VLLM") or unavailable("TOKENGEO_TEST_VLLM is not set")


def run_shard(folder, source, backend):
    """The tables of greedy completions and of swaps, and the record of their cost."""
    search = {"positions": 2, "max_ply": 14, "max_new_tokens": 20, "max_swaps_per_position": 5}
    config = {
        "models": {"m": {"source": str(source), "backend": backend, "device": "cpu"}},
        "branching": {**search, "min_p2": 0.01, "noise_floor_share": 0.3},
        "vllm": {"python": vllm_python(), **ON_CPU},
        "resources": {"batch_size": 8, "cache_gb": 1},
    }
    graph, run = graph_for(parse_config(config, Config)), folder / backend
    in_process.run(graph, run, "shard_completions")
    greedy, swaps, cost = (run / f"models/m/completions/0000.{name}" for name in SHARD_FILES)
    return read_table(greedy), read_table(swaps), read_record(cost)


def check_backends_agree(folder, source, least_swaps=10):
    """Returns vLLM's swaps."""
    expected_greedy, expected_swaps, _ = run_shard(folder, source, "transformers")
    greedy, swaps, cost = run_shard(folder, source, "vllm")
    pd.testing.assert_frame_equal(greedy, expected_greedy, rtol=2e-3)
    pd.testing.assert_frame_equal(swaps, expected_swaps, rtol=2e-3)
    assert len(swaps) >= least_swaps
    assert cost["backend"].startswith("vllm")
    assert cost["cached_prompt_tokens"] > 0.6 * cost["prompt_tokens"]
    return swaps


@pytest.mark.slow
def test_same_swaps_and_moves_on_a_real_model(tmp_path, pretrained):
    check_backends_agree(tmp_path, pretrained(SMOL))


@pytest.mark.slow
def test_a_models_penalty_and_second_weights_are_ignored_but_not_its_stop_tokens(tmp_path, tiny):
    folder = shutil.copytree(tiny("llama"), tmp_path / "opinionated")
    generation = {"repetition_penalty": 3.0, "eos_token_id": list(range(0, 1400, 29))}
    (folder / "generation_config.json").write_text(json.dumps(generation))
    save_file({"tok_embeddings.weight": np.zeros((2, 2))}, folder / "consolidated.safetensors")
    swaps = check_backends_agree(tmp_path, folder, least_swaps=2)
    assert "stop" in swaps["finish"].tolist()


@pytest.mark.slow
def test_a_multimodal_wrapper_that_wrongly_claims_tied_embeddings(tmp_path, tiny):
    if subprocess.run([vllm_python(), "-c", "import torchvision"], capture_output=True).returncode:
        pytest.skip("vLLM needs torchvision for this model, and its CPU build must not have it")
    folder = shutil.copytree(tiny("mistral3"), tmp_path / "wrapper")
    config = json.loads((folder / "config.json").read_text())
    config["tie_word_embeddings"] = config["text_config"]["tie_word_embeddings"] = True
    (folder / "config.json").write_text(json.dumps(config))
    check_backends_agree(tmp_path, folder)


@pytest.mark.slow
def test_the_pinned_vllm_sees_no_nvcc_of_the_sites(tmp_path, monkeypatch):
    nvcc = tmp_path / "bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.touch(0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{nvcc.parent}:{os.environ['PATH']}")
    script = """
import os, sys, vllm.envs, vllm.utils.flashinfer as flashinfer
assert not vllm.envs.VLLM_USE_FLASHINFER_SAMPLER and not vllm.envs.VLLM_ALLREDUCE_USE_FLASHINFER
assert flashinfer._flashinfer_nvcc_path() is None
os.environ["CUDA_HOME"] = sys.argv[1]
assert flashinfer._flashinfer_nvcc_path()
"""
    python = vllm_python()
    subprocess.run([python, "-c", script, tmp_path], env=worker_variables(python, {}), check=True)
    assert worker_variables(python, {"CUDA_HOME": "mine"})["CUDA_HOME"] == "mine"
    assert worker_variables(str(tmp_path / "site/bin/python"), {})["CUDA_HOME"] == str(tmp_path)


@pytest.mark.slow
def test_a_vllm_without_cuda_is_refused_when_the_job_has_a_gpu(tiny):
    runtime = Runtime(device="cuda", gpus=1, vllm_python=vllm_python(), vllm=ON_CPU_SECTION)
    limits = Limits(4, frozenset())
    opening = open_backend(tiny("llama"), "float32", limits, 64, runtime)
    with pytest.raises(UserError, match="device is cuda, and vLLM finds none"), opening:
        pass


@pytest.mark.slow
def test_nan_weights_get_the_same_line_as_with_transformers(tmp_path, tiny):
    folder = shutil.copytree(tiny("llama"), tmp_path / "broken")
    weights = {name: x.copy() for name, x in load_file(folder / "model.safetensors").items()}
    weights["model.norm.weight"][0] = np.nan
    save_file(weights, folder / "model.safetensors")
    runtime, limits = (
        Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION),
        Limits(4, frozenset()),
    )
    opening = open_backend(folder, "float32", limits, 64, runtime)
    with opening as backend, pytest.raises(UserError, match="output is not finite"):
        backend.greedy([Problem([5, 6, 7], {"": []})])


@pytest.mark.slow
def test_a_nan_that_only_a_branch_meets_is_refused_too(tmp_path, tiny):
    folder = shutil.copytree(tiny("llama"), tmp_path / "broken")
    weights = {name: x.copy() for name, x in load_file(folder / "model.safetensors").items()}
    weights["lm_head.weight"] = weights["model.embed_tokens.weight"].copy()
    weights["model.embed_tokens.weight"][9] = np.nan
    save_file(weights, folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    runtime, limits = (
        Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION),
        Limits(4, frozenset()),
    )
    opening = open_backend(folder, "float32", limits, 64, runtime)
    with opening as backend:
        backend.greedy([Problem([5, 6, 7], {"": []})])
        with pytest.raises(UserError, match="output is not finite"):
            backend.resume([Fork(0, 1, 9)])


@pytest.mark.slow
def test_shards_of_a_bundle_share_an_engine_and_not_its_cache(tiny):
    runtime, limits = (
        Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION),
        Limits(4, frozenset()),
    )
    problem = Problem(list(range(5, 105)), {"": []})

    def shard(context):
        settings = tiny("llama"), "float32", limits, context, runtime
        with open_backend(*settings) as backend:
            runs = backend.greedy([problem]) + backend.resume([Fork(0, 1, 9)])
            return runs, backend.facts()["cached_prompt_tokens"], SLOT.loading_seconds

    with SLOT.keeping():
        first, second = shard(110), shard(300)
    assert first == second
    assert first[1] == 96  # the branch's three blocks, and none for the greedy run


def test_an_engine_that_dies_is_an_error_and_not_a_hang(tiny):
    runtime = Runtime(vllm_python=sys.executable, vllm=ON_CPU_SECTION)
    opening = open_backend(tiny("llama"), "float32", Limits(4, frozenset()), 64, runtime)
    with pytest.raises(UserError, match=r"vLLM .* stopped"), opening:
        pass


@pytest.mark.slow
def test_the_doctors_triton_kernel_in_tritons_interpreter():
    command = [vllm_python(), "-c", "import probe; probe.run_triton_kernel('cpu')"]
    variables = {**os.environ, "TRITON_INTERPRET": "1"}
    subprocess.run(command, cwd=os.path.dirname(probe.__file__), env=variables, check=True)
