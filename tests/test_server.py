"""`backend: server` against a stand-in, which can lack options, change, stall and refuse."""

import itertools
import json
import re
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from in_process import SIZE, check_jobs, needed_for, pending
from small_runs import SEARCH, model_jobs, run_small, small_command, small_graph
from stand_in_server import log_probabilities, stand_in

from tokengeo.cli import main
from tokengeo.config.private import SERVER_KEY
from tokengeo.config.runtime import Runtime, Server
from tokengeo.errors import UserError
from tokengeo.models.backends import open_backend, server_client
from tokengeo.models.backends.protocol import Decoding, Draw, Limits, Problem
from tokengeo.models.backends.server_check import check_server
from tokengeo.models.text import Tokenizer
from tokengeo.notebook import curve, forks, open_run, unload_model
from tokengeo.pipeline.bundles import form_bundles
from tokengeo.setup.fetched import model_size

TINY, SECRET = "tiny:llama", "not-to-be-shown"
SAMPLING = "questions_sample_continuations"
TOO_MANY = 429, {"Retry-After-Ms": "1"}, {}
PROBLEM = Problem([5, 6, 7], {"a": [20], "b": [21], "c": [22]})


@pytest.fixture(scope="module")
def tokenizer(tiny):
    return Tokenizer(tiny("llama"))


@pytest.fixture
def server(tokenizer, monkeypatch):
    monkeypatch.delenv(SERVER_KEY, raising=False)
    with stand_in(tokenizer.raw.decode, TINY) as running:
        yield running


def address(server, **changes):
    return replace(Server(server.url, TINY, requests=8, timeout=60), **changes)


def opened(server, tokens=6, **changes):
    runtime = Runtime(server=address(server, **changes))
    return open_backend("server", None, "", Limits(tokens, frozenset()), 64, runtime)


def served(server, **model):
    entry = {"backend": "server", "url": server.url, **model}
    return {"models": {"m": entry}, "questions": {"sampling": {"budget": 20}}}


def greedy_tokens(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(log_probabilities(tokens).argmax()))
    return tokens[len(prompt) :]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"backend": "server"}, "needs its `url`"),
        ({"url": "http://localhost:1"}, "only for `backend: server`"),
        ({"backend": "server", "url": "localhost:8000"}, "url should be like"),
        ({"backend": "server", "url": f"http://localhost:{SECRET}"}, "url should be like"),
        ({"backend": "server", "url": f"http://me:{SECRET}@localhost:1"}, SERVER_KEY),
        ({"backend": "server", "url": f"http://localhost:1/v1?key={SECRET}"}, SERVER_KEY),
    ],
)
def test_a_bad_address_is_refused_and_not_quoted(model, message):
    with pytest.raises(UserError, match=message) as error:
        small_graph({"models": {"m": model}})
    assert SECRET not in str(error.value)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"ignored": ["logprobs"]}, "gives no log-probabilities by token id"),
        ({"ignored": ["return_tokens_as_token_ids"]}, "gives no log-probabilities by token id"),
        ({"ignored": ["prompt_logprobs"]}, "gives no log-probabilities of a prompt"),
        ({"ignored": ["allowed_token_ids"]}, "ignores `allowed_token_ids`"),
        ({"ignored": ["stop_token_ids"]}, "ignores `stop_token_ids`"),
        ({"ignored": ["repetition_penalty"]}, "passes over the likeliest token"),
        ({"reported": lambda scores, allowed: scores + 3}, "raw_logprobs"),
        ({"reported": lambda scores, allowed: 0 * scores if allowed else scores}, "raw_logprobs"),
        ({"reported": lambda scores, allowed: np.nan * scores}, "not finite"),
        ({"card": {"id": "tiny.gguf", "owned_by": "llamacpp"}}, "is llama.cpp's"),
        ({"card": {"id": "a sibling"}}, "has no model tiny:llama. It serves: a sibling"),
        ({"card": {"id": TINY, "max_model_len": 99}}, "takes 99 tokens.* needs 100"),
        ({"interfere": lambda body: (200, {}, "a web page")}, "gives no list of models"),
        ({"interfere": lambda body: (401, {}, {})}, f"needs {SERVER_KEY} set"),
    ],
)
def test_a_server_that_would_give_other_numbers_is_refused(server, tokenizer, fault, message):
    vars(server).update(fault)
    with pytest.raises(UserError, match=message):
        check_server(address(server), tokenizer, 100)


def test_a_tokenizer_whose_ids_are_shifted_is_refused(server, tokenizer):
    assert check_server(address(server), tokenizer)["root"] == "/weights"
    server.decode = lambda tokens: tokenizer.raw.decode([t + (t > 900) for t in tokens])
    with pytest.raises(UserError, match="has another tokenizer"):
        check_server(address(server), tokenizer)


def test_only_our_own_key_is_sent_and_only_to_that_server(server, tokenizer, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {SECRET}\nX-Key: {SECRET}")
    with stand_in(str, TINY) as other:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        check_server(address(server), tokenizer)
        assert SECRET not in str(server.headers)

        monkeypatch.setenv(SERVER_KEY, "ours\n")
        server.interfere = lambda body: (307, {"Location": f"{other.url}/models"}, {})
        with pytest.raises(UserError, match="redirects"):
            check_server(address(server), tokenizer)
        assert server.headers[-1]["Authorization"] == "Bearer ours"
        assert not other.headers

    server.interfere = lambda body: (400, {}, {"error": {"message": "bad\n\x1b[2Jkey ours"}})
    with pytest.raises(UserError, match=r"400 at /v1/models: bad \[2Jkey …$"):
        check_server(address(server), tokenizer)


def test_a_servers_own_limit_on_tokens_cuts_no_completion_and_repeats_no_seed(server):
    server.most_tokens = 3
    with opened(server, tokens=10) as backend:
        (run,) = backend.greedy([PROBLEM])
        assert run.tokens == greedy_tokens(PROBLEM.prompt, 10)
        assert [top.first for top in run.top_two] == run.tokens
        assert run.forced == "abc"[log_probabilities(run.tokens)[20:23].argmax()]
        draws = [Draw(0, 0, None, seed) for seed in (1, 2)]
        samples = backend.sample(draws, Decoding(), lambda tokens: None)
    assert [len(sample.tokens) for sample in samples] == [10, 10]
    seeds = [body["seed"] for body in server.bodies if "seed" in body]
    assert len(set(seeds)) == len(seeds) == 8


def test_requests_go_side_by_side_and_those_that_meet_429_or_503_go_again(server):
    problems = [replace(PROBLEM, prompt=[5, 6, n]) for n in range(16)]
    together, count = threading.Barrier(8), itertools.count()

    def overloaded(body):
        if (number := next(count)) < together.parties:
            together.wait(30)
        return [TOO_MANY, (503, *TOO_MANY[1:]), None, None, None][number % 5]

    with opened(server) as backend:
        server.interfere = overloaded
        runs = backend.greedy(problems)
    assert not together.broken
    assert [run.tokens for run in runs] == [greedy_tokens(p.prompt, 6) for p in problems]


def test_a_server_that_stalls_is_not_waited_for(server):
    def stall(body):
        server.closing.wait()

    server.interfere = stall
    with (
        pytest.raises(UserError, match=r"no request for 0\.2 seconds"),
        opened(server, timeout=0.2),
    ):
        pass


def die(body):
    raise ConnectionError


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"interfere": die}, "does not answer"),
        ({"interfere": lambda body: TOO_MANY}, "keeps answering 429"),
        ({"signature": "second"}, "its system_fingerprint was first and is second"),
        ({"card": {"id": TINY, "root": "/other"}}, "its root was /weights and is /other"),
    ],
    ids=["dies", "429", "signs otherwise", "lists otherwise"],
)
def test_a_fault_in_mid_shard_costs_that_shard(server, fresh, monkeypatch, fault, message):
    monkeypatch.setattr(server_client, "RETRIES", 1)
    healthy, prompts = {name: vars(server)[name] for name in fault}, set()

    def fail_at_the_second_question(body):
        if body.get("logprobs") == 2:
            prompts.add(tuple(body["prompt"]))
            if len(prompts) == 2:
                vars(server).update({"interfere": lambda body: None} | fault)

    server.interfere = fail_at_the_second_question
    with pytest.raises(UserError, match=f"^The server at {server.url} [^\n]*{message}[^\n]*$"):
        run_small(fresh, SEARCH, changes=served(server))
    vars(server).update(healthy)
    assert len(model_jobs(run_small(fresh, SEARCH, changes=served(server)))) == 1


def test_the_fingerprint_has_the_servers_model_and_not_its_address(
    server, tokenizer, fresh, monkeypatch, capsys
):
    monkeypatch.setenv(SERVER_KEY, SECRET)
    assert len(model_jobs(run_small(fresh, SEARCH, changes=served(server)))) == 2
    assert not (fresh.results / "setup").exists()  # no gate was passed

    with stand_in(tokenizer.raw.decode, TINY) as moved:
        there = served(moved, dtype="bfloat16")
        assert run_small(fresh, SEARCH, changes=there) == ["ask_server/m"]
        moved.signature = "second"
        with pytest.raises(UserError, match=r"has changed.*--forcerun ask_server"):
            run_small(fresh, SAMPLING, changes=there)
        assert len(model_jobs(run_small(fresh, SEARCH, changes=there | {"run": "other"}))) == 2
        run_small(fresh, SEARCH, changes=there, forcerun={"ask_server"})
    cost = fresh.results / "models/m/questions/completions/0000.cost.json"
    assert json.loads(cost.read_bytes())["server"]["system_fingerprint"] == "second"

    # Now that server is gone.
    assert pending(small_graph(there), fresh.results, SEARCH) == {}
    assert run_small(fresh, SEARCH, changes=there) == []
    assert len(open_run(fresh.results).swaps("m")) > 0
    with fresh.entered():
        main(["status", str(fresh.results)])
    assert SEARCH in capsys.readouterr().out
    stored = (file for file in fresh.folder.rglob("*") if file.is_file())
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []


def test_a_model_that_only_the_server_can_load_serves_all_but_activations(server, fresh, tiny):
    folder = shutil.copytree(tiny("llama"), fresh.folder / "foreign")
    config = json.loads((folder / "config.json").read_bytes())
    stops = [300, 301]
    foreign = {"model_type": "next_years", "quantization_config": {"quant_method": "new"}}
    (folder / "config.json").write_text(json.dumps(config | foreign))
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": stops}))
    changes = served(server, source=str(folder), served_name=TINY)

    graph = small_graph(changes)
    check_jobs(graph, needed_for(graph, SAMPLING))
    assert len(model_jobs(run_small(fresh, SAMPLING, changes=changes))) == 4
    assert set(stops) < set(
        next(b for b in server.bodies if b.get("logprobs") == 2)["stop_token_ids"]
    )
    with pytest.raises(UserError, match="next_years"):
        check_jobs(graph, graph.makers(graph.gates(graph["questions_branch_activations/m/0000"])))


def test_jobs_that_use_a_server_share_no_bundle_with_those_that_need_a_gpu(server):
    graph = small_graph(served(server, device="cuda") | {"resources": {"job_hours": 8}})
    bundles = form_bundles(graph, set(graph), model_size)
    assert [{graph.uses_server(job) for job in bundle} for bundle in bundles] == [{True}, {False}]
    assert {job.stage.name for job in bundles[0]} == {SEARCH, SAMPLING}


@pytest.mark.slow
def test_a_whole_run_asks_for_gpus_only_for_activations_and_names_the_server(server, fresh):
    command = small_command(fresh, "--dry-run", changes=served(server, device="cuda", size=SIZE))
    jobs = re.findall(r"^rule (\w+):.*?resources: ([^\n]*)", fresh.call(command), re.S | re.M)
    with_gpu = {rule for rule, resources in jobs if "gpu=1" in resources}
    assert {SEARCH, SAMPLING} <= {rule for rule, _ in jobs} - with_gpu
    assert "questions_branch_activations" in with_gpu

    run_small(fresh, "report_page", changes=served(server))
    assert "From a server's /weights first" in (fresh.results / "report.html").read_text()


@pytest.mark.slow
def test_the_notebook_and_the_command_take_a_url(server):
    settings = {"answer": r"(\w)\w*", "max_new_tokens": 5, "cue_tokens": 2, "url": server.url}
    try:
        swaps = forks(TINY, "What is 2 + 3?", min_p2=0, budget=2, **settings)
        assert len(swaps) > 0
        assert "blurriness" not in swaps
        before = len(server.bodies)
        curve(TINY, "What is 2 + 3?", budget=2, **settings)
        assert any("seed" in body for body in server.bodies[before:])
        server.card["owned_by"] = "llamacpp"
        with pytest.raises(SystemExit, match=r"llama\.cpp"):
            main(["forks", TINY, "What is 2 + 3?", "--url", server.url])
    finally:
        unload_model()
