import json
import re
import socket
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import yaml
from cluster import QUICK_POLLING
from conftest import REVISIONS, SMOL
from in_process import MODEL_RULES, tiny_graph
from test_vllm import ON_CPU, vllm_python
from workspace import ROOT

from tokengeo.config.loading import merged, read_yaml
from tokengeo.pipeline.resources import model_megabytes, model_minutes
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

SECRET = "hf_not_to_be_stored"
# The shells between Snakemake and a node would alter it.
CUE = " It's $HOME, so \\ the best move is"
SMALLEST_SIZES = {
    "games": {"count": 40, "plies": 6},
    "probe_set": {"games_per_label": 10, "min_train_games": 4, "min_test_games": 2, "shards": 1},
    "branching": {
        "positions": 1,
        "min_ply": 4,
        "max_ply": 6,
        "max_new_tokens": 12,
        "max_swaps_per_position": 4,
    },
    "stockfish": {"nodes": 1000},
    "claims": {"steering_sizes": [0.5], "steered_per_position": 1, "untrained_model": False},
    "spelling": {
        "shards": 1,
        "probes": {"mlp_width": 8, "mlp_epochs": 1, "property_tokens": 500},
        "samples": {
            "first_letter": 20,
            "presence": 6,
            "pushback": 6,
            "long_tokens": 4,
            "addition": 2,
            "definitions": 2,
            "near_centroid": 1,
        },
        "pushback_k": [1, 5],
        "definition_k": [2],
        "definition_tokens": 3,
        "examples": [" peace"],
    },
    "plots": {"dpi": 50},
    "resources": {"threads": 1, "cache_gb": 1},
}


def small_paper_config():
    """One model per study, each SmolLM2. Stand-in GPUs cannot compute, hence `device: auto`."""
    config = merged(read_yaml(ROOT / "config/paper.yaml", Config), SMALLEST_SIZES)
    del config["models"]["mistral"]
    for model in config["models"].values():
        model.update(source=SMOL, revision=REVISIONS[SMOL], size=None, device="auto")
    config["models"]["qwen"]["layer"] = 3  # passes stop there, and some CPUs only emulate bfloat16
    # vLLM cannot split SmolLM2's nine heads in two, so the other model takes the second GPU.
    config["models"]["qwen"]["gpus"], config["models"]["gptj"]["gpus"] = 1, 2
    secrets = {"engine": {"hf_token": SECRET}, "environment": {"MY_PAT": SECRET}}
    return config | {"vllm": {"python": vllm_python(), **merged(ON_CPU, secrets)}}


@pytest.mark.slow
def test_the_wheel_runs_the_paper_config_on_a_real_cluster(installed, cluster):
    installed.call(["tokengeo", "init"])
    profile_file = installed.folder / "slurm/config.yaml"
    profile = yaml.safe_load(profile_file.read_text())
    profile["default-resources"]["slurm_partition"] = "main"
    profile["default-resources"]["gpu_partition"] = "gpu"
    profile_file.write_text(yaml.safe_dump(profile))
    (installed.folder / "small.json").write_text(json.dumps(small_paper_config()))
    tokengeo = installed.folder.parent / "env/bin/tokengeo"
    installed.environment |= cluster.variables
    installed.environment["PATH"] += f":{installed.stockfish.parent}"
    # The login node has a network, and the cluster decides which GPUs a job sees.
    del installed.environment["HF_HUB_OFFLINE"], installed.environment["CUDA_VISIBLE_DEVICES"]
    assert_jobs_have_no_network(installed)

    options = ["--profile", "slurm", "--retries", "0", *QUICK_POLLING, "--configfile", "small.json"]
    options += ["--config", f"prompt={json.dumps({'cue': CUE})}"]
    output = installed.call(["timeout", "-k", "10", "1500", tokengeo, "run", *options])
    assert_sane_requests(installed.call(["scontrol", "show", "jobs", "--oneliner"]))
    # A cluster of one node would put a job on one node anyway, so look at what was asked for.
    with_gpus = [call for call in cluster.submissions() if "--gpus=" in call]
    assert with_gpus
    assert all(" --nodes=1 " in call for call in with_gpus)
    assert_sane_results(installed.folder / "results/paper", output)


def assert_jobs_have_no_network(workspace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        subprocess.run([sys.executable, "-c", connect], check=True)
        in_a_job = workspace.call(["srun", "--mem=100", sys.executable, "-c", connect], check=False)
    assert "ConnectionRefusedError" in in_a_job


def assert_sane_requests(listing):
    with_gpus = []
    for line in listing.splitlines():
        job = dict(re.findall(r"(\w+)=(\S*)", line))
        if not job.get("Comment", "").startswith("rule_"):
            continue
        rule, _, wildcards = job["Comment"].removeprefix("rule_").partition("_wildcards_")
        assert job["JobState"] == "COMPLETED"
        assert (job["Account"], job["NumTasks"]) == ("my-account", "1")
        if "TresPerJob" in job:
            with_gpus.append(rule)
            assert job["Partition"] == "gpu"
            assert job["TresPerJob"].endswith("gpu:2" if "gptj" in wildcards else "gpu:1")
            assert "00:30:00" <= job["TimeLimit"] <= "00:33:00"
        else:
            assert job["Partition"] == "main"
            assert job["MinMemoryNode"] in ("4000M", "8000M", "16000M")
    assert set(with_gpus) <= {*MODEL_RULES, "check_hardware"}
    assert len(with_gpus) == 4  # a bundle for each model, and its check
    assert with_gpus.count("check_hardware") == 2


def assert_sane_results(run, output):
    for check in ("vLLM generation", "vLLM branches", "transformers activations"):
        assert re.search(f"ok +qwen: {check}: .* bfloat16 allows", output)
    assert re.search(r"warning +qwen: vLLM driver: This job was given GPU \d,", output)
    (bundle_log,) = (log for log in run.glob("logs/*/qwen/*.log") if "bundle" in log.read_text())
    assert "runs on the CPU" in bundle_log.read_text()
    stored = (file for file in run.rglob("*") if file.is_file())
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []

    config = read_record(run / "provenance.json")["config"]
    assert config["prompt"]["cue"] == CUE
    assert config["branching"]["answer"] == "parse"
    assert config["models"]["qwen"]["dtype"] == "bfloat16"
    qwen = run / "models/qwen"
    assert read_record(qwen / "completions/0000.cost.json")["backend"].startswith("vllm")
    swaps = read_table(qwen / "completions/0000.swaps.parquet")
    assert len(swaps) == 4
    # vLLM gave the one and transformers the other.
    np.testing.assert_allclose(read_table(qwen / "holonomy.parquet")["p1"], swaps["p1"], atol=0.1)
    assert "short of the target of 4000" in (run / "report.html").read_text()


def test_requests_follow_the_models_size_and_grow_on_retry():
    graph = tiny_graph(config="paper")
    config, place = graph.config, graph["shard_completions/qwen/0000"].rule.with_model
    for request in (model_megabytes, partial(model_minutes, [place])):
        asked = [
            request(config, model, config.models[model].size, attempt)
            for model, attempt in (("mistral", 1), ("qwen", 1), ("qwen", 2), ("qwen", 3))
        ]
        assert asked == sorted(set(asked))
