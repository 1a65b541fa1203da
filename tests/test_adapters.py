"""An adapter gives what it gave in peft, and what its merged model gives."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import in_process
import numpy as np
import pandas as pd
import peft
import pytest
import torch
from huggingface_hub import constants, hf_api
from safetensors.torch import load_file, save_file
from test_vllm import run_shard
from transformers import AutoModelForCausalLM, AutoTokenizer

from tokengeo.errors import UserError
from tokengeo.models.adapters import MERGEABLE_KINDS
from tokengeo.models.embedding_matrix import EmbeddingMatrix
from tokengeo.models.hub import check_can_fetch
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.merged_copy import with_whole_weights
from tokengeo.models.sources import obtain
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import build_tiny
from tokengeo.notebook import forks, unload_model
from tokengeo.setup.fetch_weights import still_holds
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.identity import ModelSource
from tokengeo.setup.outputs import MODEL
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")

ATTENTION = ["q_proj", "v_proj"]
TOKENS = [5, 17, 300, 42, 17, 900]
NEW_TOKENS = [f"<new {number}>" for number in range(70)]  # more than the spare rows


def lora(*targets, **options):
    return peft.LoraConfig(r=4, lora_alpha=8, target_modules=[*ATTENTION, *targets], **options)


KINDS = {
    "LoRA": lambda: lora(use_rslora=True, rank_pattern={"v_proj": 2}, task_type="CAUSAL_LM"),
    "DoRA": lambda: lora("down_proj", use_dora=True),
    "AdaLoRA": lambda: peft.AdaLoraConfig(target_modules=ATTENTION, total_step=9),
    "IA3": lambda: peft.IA3Config(),
    "LoHa": lambda: peft.LoHaConfig(target_modules=ATTENTION),
    "LoKr": lambda: peft.LoKrConfig(target_modules=ATTENTION),
    "OFT": lambda: peft.OFTConfig(target_modules=ATTENTION),
    "VeRA": lambda: peft.VeraConfig(r=8, target_modules=ATTENTION),
}
ON_EMBEDDINGS = {
    "LoRA on the embeddings": lambda: lora("embed_tokens"),
    "LoRA on the head": lambda: lora("lm_head"),
    "LoRA on both, tied": lambda: lora("embed_tokens", ensure_weight_tying=True),
    "saved embeddings": lambda: lora(modules_to_save=["embed_tokens"]),
    "both saved": lambda: lora(modules_to_save=["embed_tokens", "lm_head", "norm"]),
    "both saved, tied": lambda: lora(modules_to_save=["embed_tokens"], ensure_weight_tying=True),
    "LoRA with trained tokens": lambda: lora(trainable_token_indices=[17, 42]),
    "trained tokens": lambda: peft.TrainableTokensConfig(token_indices=[17, 42]),
}


def train(base, folder, config, new_tokens=()):
    """Save an adapter with made-up weights, and return it as peft runs it, unmerged."""
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    if new_tokens:
        tokenizer = AutoTokenizer.from_pretrained(base)
        tokenizer.add_tokens(new_tokens)
        tokenizer.chat_template = "<new 3>" + tokenizer.chat_template
        tokenizer.save_pretrained(folder)
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    adapted = peft.get_peft_model(model, config)
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    adapted.save_pretrained(folder)
    return adapted.eval().requires_grad_(False)


def change_config(adapter, **changes):
    file = adapter / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def opened(adapter):
    return obtain(str(adapter), None, weights=True)[0]


def logits(model, tokens=TOKENS):
    with torch.no_grad():
        return model(input_ids=torch.tensor([tokens])).logits[0]


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    """By whether the embeddings are tied."""
    folders = {tied: tmp_path_factory.mktemp("base") for tied in (False, True)}
    return {t: build_tiny("llama", folder, tie_word_embeddings=t) for t, folder in folders.items()}


@pytest.fixture
def adapter(bases, tmp_path):
    train(bases[False], tmp_path / "adapter", lora())
    return tmp_path / "adapter"


@pytest.fixture(scope="module")
def adapter_and_merged(bases, tmp_path_factory):
    """With a tokenizer and embeddings of its own. peft merges it."""
    adapter, merged = map(tmp_path_factory.mktemp, ("adapter", "merged"))
    config = lora(use_dora=True, modules_to_save=["embed_tokens", "lm_head"])
    train(bases[True], adapter, config, NEW_TOKENS).merge_and_unload().save_pretrained(merged)
    AutoTokenizer.from_pretrained(adapter).save_pretrained(merged)
    return adapter, merged


def assert_same_as_peft(folder, expected, tokens=TOKENS):
    """As transformers gets it, as vLLM gets it, and as the spelling study reads it."""
    found = logits(load_pretrained(folder, "float32", "cpu"), tokens)
    torch.testing.assert_close(found, logits(expected, tokens), atol=2e-3, rtol=0)
    with with_whole_weights(folder, "float32") as copy:
        torch.testing.assert_close(logits(load_pretrained(copy, "float32", "cpu"), tokens), found)
        is_tied = json.loads((copy / "config.json").read_text())["tie_word_embeddings"]
        assert is_tied == ("lm_head.weight" not in load_file(copy / "model.safetensors"))
    assert not copy.exists()
    matrix, rows = EmbeddingMatrix(folder), expected.get_input_embeddings()(torch.tensor(tokens))
    assert matrix.rows == found.shape[-1]
    for _ in range(2):
        np.testing.assert_allclose(matrix.read(tokens, "float32"), rows, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "tied"),
    [
        *((kind, False) for kind in KINDS),
        *((kind, True) for kind in ON_EMBEDDINGS),
        *((kind, False) for kind in ON_EMBEDDINGS if not kind.endswith("tied")),
    ],
)
def test_an_adapter_gives_what_it_gave_in_peft(bases, tmp_path, kind, tied):
    expected = train(bases[tied], tmp_path, (KINDS | ON_EMBEDDINGS)[kind]())
    bare = load_pretrained(bases[tied], "float32", "cpu")
    assert (logits(expected) - logits(bare)).abs().max() > 0.05
    assert_same_as_peft(opened(tmp_path), expected)


def test_every_kind_that_is_accepted_is_tested():
    assert {make().peft_type for make in (KINDS | ON_EMBEDDINGS).values()} == set(MERGEABLE_KINDS)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("kind", ["LoRA", "both saved", "LoRA with trained tokens"])
def test_an_adapter_brings_its_tokenizer_and_new_tokens(bases, tmp_path, kind, tied):
    expected = train(bases[tied], tmp_path, (KINDS | ON_EMBEDDINGS)[kind](), NEW_TOKENS)
    tokenizer = Tokenizer(opened(tmp_path))
    assert tokenizer.decode(tokenizer.prompt("best")).startswith("<new 3>")
    (last,) = tokenizer.encode(NEW_TOKENS[-1])
    assert last >= EmbeddingMatrix(bases[tied]).rows
    assert_same_as_peft(opened(tmp_path), expected, [*TOKENS, last])


def test_the_bases_template_does_not_override_the_adapters(bases, adapter):
    assert Tokenizer(opened(adapter)).prompt("best") == Tokenizer(bases[False]).prompt("best")
    settings = json.loads((bases[False] / "tokenizer_config.json").read_text())
    settings["chat_template"] = "Q: {{ messages[0].content }}"
    (adapter / "tokenizer_config.json").write_text(json.dumps(settings))
    tokenizer = Tokenizer(opened(adapter))
    assert tokenizer.decode(tokenizer.prompt("best")) == "Q: best"


def check_before_jobs(adapter):
    graph = in_process.tiny_graph({"models": {"llama": {"source": str(adapter)}}})
    in_process.check_jobs(graph, [graph["fetch_model/llama"], graph["fetch_weights/llama"]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"peft_type": "PREFIX_TUNING"}, "it is PREFIX_TUNING"),
        ({"task_type": "SEQ_CLS"}, "trained for SEQ_CLS"),
        ({"alora_invocation_tokens": [1, 2]}, "with alora_invocation_tokens"),
        ({"layer_replication": [[0, 3], [1, 4]]}, "with layer_replication"),
        ({"megatron_config": {"a": 1}, "megatron_core": "this"}, "names code to import"),
        ({"init_lora_weights": "pissa_niter_4"}, "init_lora_weights is pissa"),
        ({"use_next_years_trick": True}, "sets use_next_years_trick"),
        ({"base_model_name_or_path": None}, "Set base_model_name_or_path"),
        ({"base_model_name_or_path": "/no/such"}, "needs its base.*/no/such does not exist"),
        ({"r": 3}, "does not fit its base.*size mismatch"),
        ({"target_modules": ["q_proj"]}, "does not fit its base.*no place for.*v_proj"),
        ({"target_modules": [*ATTENTION, "o_proj"]}, "does not fit its base.*lacks.*o_proj"),
        ({"modules_to_save": ["lm_head"]}, "does not fit its base.*lm_head"),
    ],
)
def test_what_cannot_be_merged_is_refused_before_any_job(adapter, changes, message):
    change_config(adapter, **changes)
    with pytest.raises(UserError, match=message):
        check_before_jobs(adapter)


@pytest.mark.parametrize("file", ["base/model.safetensors", "adapter/adapter_model.safetensors"])
def test_half_of_either_stops_the_run_before_any_job(bases, adapter, tmp_path, file):
    base = shutil.copytree(bases[False], tmp_path / "base")
    change_config(adapter, base_model_name_or_path=str(base))
    check_before_jobs(adapter)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:-1])
    with pytest.raises(UserError, match=f"{file} are damaged"):
        check_before_jobs(adapter)


def test_an_adapter_beside_whole_weights_or_on_another_is_refused(bases, adapter, tmp_path):
    second = shutil.copytree(adapter, tmp_path / "second")
    change_config(second, base_model_name_or_path=str(adapter))
    with pytest.raises(UserError, match="is itself an adapter"):
        opened(second)
    shutil.copytree(bases[False], adapter, dirs_exist_ok=True)
    with pytest.raises(UserError, match="both an adapter and a whole model"):
        opened(adapter)


def test_new_rows_that_the_adapter_lacks_are_not_left_random(bases, tmp_path):
    train(bases[False], tmp_path, lora(), NEW_TOKENS)
    file = tmp_path / "adapter_model.safetensors"
    save_file({k: w.clone() for k, w in load_file(file).items() if "lm_head" not in k}, file)
    with pytest.raises(UserError, match=r"NaN.*lm_head"):
        load_pretrained(opened(tmp_path), "float32", "cpu")


@pytest.mark.parametrize("file", ["base/model.safetensors", "adapter/adapter_model.bin"])
def test_the_weights_of_both_are_in_the_fingerprint(bases, adapter, tmp_path, file):
    base = shutil.copytree(bases[False], tmp_path / "base")
    change_config(adapter, base_model_name_or_path=str(base))
    torch.save(load_file(adapter / "adapter_model.safetensors"), adapter / "adapter_model.bin")
    (adapter / "adapter_model.safetensors").unlink()
    graph = in_process.tiny_graph({"models": {"llama": {"source": str(adapter)}}})
    in_process.run(graph, tmp_path / "run", "fetch_model")
    record = tmp_path / "run/models/llama/model.json"
    assert read_record(record)["base"]["contents"] == ModelSource.of(str(base), None).contents
    MODEL.check_source(record)
    assert not in_process.pending(graph, tmp_path / "run", "fetch_model")

    with (tmp_path / file).open("ab") as weights:
        weights.write(b"\0")
    assert list(in_process.pending(graph, tmp_path / "run", "fetch_model")) == ["fetch_model/llama"]
    with pytest.raises(UserError, match="or its base, has changed"):
        MODEL.check_source(record)


class Hub(BaseHTTPRequestHandler):
    """Serves the folders of `server.commits`. `server.main` has each repository's newest."""

    def do_GET(self):
        parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")
        repository, (action, revision, *name) = "/".join(parts[1:3]), parts[3:] or ("", "main")
        commit = self.server.main[repository] if revision == "main" else revision
        files = {file.name: file for file in self.server.commits[commit].iterdir()}
        if action == "resolve":
            body = files[name[0]].read_bytes() if name[0] in files else None
        elif action == "tree":
            sizes = {name: file.stat().st_size for name, file in files.items()}
            entries = [{"type": "file", "path": n, "size": sizes[n], "oid": "0"} for n in files]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": repository, "sha": commit}).encode()
        self.send_response(200 if body else 404)
        self.send_header("X-Error-Code", "" if body else "EntryNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("is_on_hub", [False, True])
def test_a_run_stays_at_the_commit_of_the_base(bases, hub, tmp_path, monkeypatch, is_on_hub):
    adapter, (first, newer, own) = tmp_path / "adapter", (digit * 40 for digit in "123")
    expected = train(bases[False], adapter, lora("embed_tokens"))
    change_config(adapter, base_model_name_or_path="a/base")
    hub.commits = {first: bases[False], newer: bases[True], own: adapter}
    hub.main = {"a/base": first, "a/adapter": own}
    source = "a/adapter" if is_on_hub else str(adapter)
    graph = in_process.tiny_graph({"models": {"llama": {"source": source}}})
    in_process.check_jobs(
        graph, [graph["fetch_weights/llama"], graph["fetch_checkpoint/llama/0000"]]
    )
    in_process.run(graph, tmp_path / "one/run", "fetch_model")
    assert not list(tmp_path.glob("cache/*/snapshots/*/model.safetensors"))

    hub.main["a/base"] = newer
    in_process.run(graph, tmp_path / "two/run", "fetch_model", "fetch_embeddings")
    assert list(tmp_path.glob(f"cache/*/snapshots/{newer}/model.safetensors"))
    in_process.run(graph, tmp_path / "one/run", "fetch_weights")
    records = [tmp_path / f"{name}/run/models/llama/model.json" for name in ("one", "two")]
    assert [read_record(each)["base"]["revision"] for each in records] == [first, newer]
    assert len({read_record(each)["identity"] for each in records}) == 2

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_same_as_peft(model_folder(records[0]), expected)
    assert still_holds(tmp_path / "one/run/setup/weights/llama.json")
    for weights in tmp_path.glob("cache/*/snapshots/*/model.safetensors"):
        weights.unlink()
    assert not still_holds(tmp_path / "one/run/setup/weights/llama.json")
    with pytest.raises(UserError, match="download of a/base is incomplete"):
        check_can_fetch(source, None)


def test_an_adapter_from_the_hub_stands_alone_and_names_no_folder(bases, hub, adapter, tmp_path):
    both = shutil.copytree(
        adapter, shutil.copytree(bases[False], tmp_path / "x"), dirs_exist_ok=True
    )
    change_config(both, base_model_name_or_path="a/base")
    hub.commits = {"1" * 40: adapter, "2" * 40: both}
    hub.main = {"a/adapter": "1" * 40, "a/both": "2" * 40}
    with pytest.raises(UserError, match=f"names the folder {bases[False]} as its base"):
        obtain("a/adapter", None, weights=False)
    with pytest.raises(UserError, match="both an adapter and a whole model"):
        obtain("a/both", None, weights=False)


@pytest.mark.slow
def test_every_study_finds_what_it_finds_in_the_merged_model(adapter_and_merged, tmp_path):
    tables = []
    for source in adapter_and_merged:
        changes = {"models": {"llama": {"source": str(source), "layer": 2}}}
        graph, folder = in_process.tiny_graph(changes), tmp_path / source.name / "run"
        rules = ("shard_completions", "questions_shard_completions", "letter_prompts")
        rules += ("checkpoint_probes",)
        jobs = [job for job in graph if job.stage.name in rules and job.wildcards.model == "llama"]
        assert {job.stage.name for job in jobs} == set(rules)
        in_process.check_jobs(graph, graph.behind(jobs))
        in_process.run(graph, folder, targets=[str(folder / job.outputs[0]) for job in jobs])
        paths = [path for job in jobs for path in job.outputs if path.endswith(".parquet")]
        tables.append([read_table(folder / path) for path in paths])
    for found, expected in zip(*tables, strict=True):
        same = expected.columns.drop("identity", errors="ignore")
        pd.testing.assert_frame_equal(found[same], expected[same], rtol=1e-3)


@pytest.mark.slow
def test_the_notebook_finds_the_forks_of_the_merged_model(adapter_and_merged):
    search = {"max_new_tokens": 6, "min_p2": 0, "answer": r"(\w)\w*"}
    found, expected = (forks(str(each), "Name a colour.", **search) for each in adapter_and_merged)
    unload_model()
    assert len(expected) > 3
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3)


@pytest.mark.slow
def test_vllm_finds_the_swaps_of_the_merged_model(adapter_and_merged, tmp_path):
    adapter, merged = adapter_and_merged
    *found, cost = run_shard(tmp_path, adapter, "vllm")
    *expected, _ = run_shard(tmp_path, merged, "transformers")
    assert cost["backend"].startswith("vllm")
    assert len(expected[1]) >= 10
    for tables in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(*tables, rtol=2e-3)
