"""vLLM's real server on loopback, started once, with a model whose defaults would distort it."""

import json
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import in_process
import pandas as pd
import psutil
import pytest
from branching_study import QUESTIONS
from cookbook import Cook
from in_process import check_jobs, graph_for, needed_for
from test_vllm import ON_CPU, vllm_python

from tokengeo.config.loading import merged, parse_config, read_yaml
from tokengeo.config.private import SERVER_KEY
from tokengeo.config.runtime import Server
from tokengeo.errors import UserError
from tokengeo.models.backends.server_check import check_server
from tokengeo.models.backends.vllm_process import worker_variables
from tokengeo.models.slot import SLOT
from tokengeo.models.text import Tokenizer
from tokengeo.notebook import unload_model
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

pytestmark = pytest.mark.slow

KEY, SECONDS_TO_START = "a key for this test", 900
# What `vllm serve` runs. The CPU wheel's own command fails, since the wheel has another name.
SERVE = "vllm.entrypoints.launchers.api_server.entry"
DEFAULTS = {"repetition_penalty": 3.0, "do_sample": True, "top_k": 2, "min_p": 0.5, "top_p": 0.3}
FIRST_LETTER = r"\A\W*(\w)"  # an answer that random weights decide at one step
LAST_RULES = "grade_answers", "questions_estimate_curves"


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    folder = shutil.copytree(tiny("llama"), tmp_path_factory.mktemp("served") / "model")
    stops = {"eos_token_id": list(range(0, 1400, 29))}
    (folder / "generation_config.json").write_text(json.dumps(DEFAULTS | stops))
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    flags = f"--host {host} --port {port} --dtype float32 --enforce-eager --block-size 32"
    command = [vllm_python(), "-m", SERVE, "--model", folder, *flags.split()]
    command += ["--distributed-executor-backend", "uni", "--no-enable-log-requests"]
    own = ON_CPU["environment"] | {"VLLM_API_KEY": KEY, "VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
    log = folder.with_name("server.log")
    with log.open("w") as output:
        variables = worker_variables(vllm_python(), own)
        process = psutil.Popen(command, env=variables, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while "Application startup complete" not in log.read_text():
            assert process.poll() is None, log.read_text()[-3000:]
            assert time.monotonic() < deadline
            time.sleep(0.5)
        yield f"http://{host}:{port}"
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


def tables_of(run):
    folder = run / "models/qwen/questions"
    return {str(file.relative_to(folder)): read_table(file) for file in folder.rglob("*.parquet")}


def run_on_engine(config_file, run):
    """The same config, with vLLM's engine in the server's place."""
    engine = {
        "models": {"qwen": {"backend": "vllm", "url": None, "device": "cpu"}},
        "vllm": {"python": vllm_python(), **ON_CPU},
    }
    graph = graph_for(parse_config(merged(read_yaml(config_file, Config), engine), Config))
    check_jobs(graph, needed_for(graph, *LAST_RULES))
    with SLOT.keeping():
        in_process.run(graph, run, *LAST_RULES)
    return tables_of(run)


def test_the_recipe_gives_the_flips_samples_and_forks_of_the_engine(
    fresh, tmp_path_factory, folder, url, request
):
    request.addfinalizer(unload_model)
    search = {"count": 2, "max_new_tokens": 16, "min_p2": 0.02, "top_k": 4, "cue_tokens": 4}
    search |= {"answer": FIRST_LETTER, "noise_floor_share": 0.3, "sampling": {"budget": 300}}
    swaps = {
        "Qwen/Qwen2.5-7B-Instruct": folder,
        "http://node7:8000": url,
        "=…": f"={shlex.quote(KEY)}",
        " --url": " --max-new-tokens 6 --budget 10 --url",
    }
    cook = Cook(fresh, served=folder)
    smaller = {"questions": QUESTIONS | search}
    _, _, one_question, *_ = cook.follow("A running server", smaller, swaps)
    assert "The chance of each answer" in one_question.printed

    run = fresh.folder / "results/served"
    found = tables_of(run)
    expected = run_on_engine(fresh.folder / "mine.yaml", tmp_path_factory.mktemp("engine") / "run")
    assert found.keys() == expected.keys()
    for name, table in found.items():
        pd.testing.assert_frame_equal(table, expected[name], rtol=2e-3, atol=1e-5, obj=name)
    assert found["answers.parquet"]["significant"].any()
    assert "stop" in found["completions/0000.swaps.parquet"]["finish"].tolist()
    assert found["sampling/0000.samples.parquet"]["text"].nunique() > 30
    assert len(pd.read_csv(run / "export/forks_qwen.csv")) == len(found["forks.parquet"]) > 0


def test_a_wrong_key_and_a_wrong_tokenizer_are_refused(folder, url, tmp_path, monkeypatch):
    server = Server(url, str(folder), requests=1, timeout=600)
    monkeypatch.setenv(SERVER_KEY, "another")
    with pytest.raises(UserError, match="refuses the key"):
        check_server(server, Tokenizer(folder))

    monkeypatch.setenv(SERVER_KEY, KEY)
    file = shutil.copytree(folder, tmp_path / "other") / "tokenizer.json"
    written = json.loads(file.read_bytes())
    vocabulary = written["model"]["vocab"]
    written["model"]["vocab"] = dict(zip(vocabulary, reversed(vocabulary.values()), strict=True))
    file.write_text(json.dumps(written))
    with pytest.raises(UserError, match="has another tokenizer"):
        check_server(server, Tokenizer(file.parent))
