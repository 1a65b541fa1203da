"""Finding, describing and loading models, and building their prompts."""

import json
import shutil

import pytest
import torch
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError
from in_process import run, statuses, tiny_graph
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from tokengeo.errors import UserError
from tokengeo.models.activations import last_token_residuals
from tokengeo.models.chat import Conversation, Turn
from tokengeo.models.description import describe, stop_tokens
from tokengeo.models.hub import explain_failure, fetch
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.text import Tokenizer
from tokengeo.models.tiny import build_tiny
from tokengeo.setup.fetched import model_folder
from tokengeo.store.files import read_record


@pytest.fixture
def copy_of(tiny, tmp_path):
    return lambda family: shutil.copytree(tiny(family), tmp_path / "my model")


def edit_json(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def test_tiny_models_are_the_same_every_time(tiny, tmp_path):
    again = build_tiny("llama", tmp_path)
    for name in ("model.safetensors", "tokenizer.json"):
        assert (again / name).read_bytes() == (tiny("llama") / name).read_bytes()


@pytest.mark.parametrize(("family", "tied"), [("llama", True), ("gpt2", True), ("gptj", False)])
def test_the_families_cover_tied_and_untied_embeddings(tiny, family, tied):
    model = LanguageModel(tiny(family), device="cpu")
    assert torch.equal(model.embedding, model.unembedding) == tied


def test_a_stored_head_wins_over_a_config_that_claims_tying(copy_of):
    folder = copy_of("mistral3")
    edit_json(folder / "config.json", tie_word_embeddings=True)
    model = LanguageModel(folder, device="cpu")
    assert not torch.equal(model.embedding, model.unembedding)


def test_missing_weights_are_not_left_random(copy_of):
    file = copy_of("llama") / "model.safetensors"
    weights = load_file(file)
    del weights["model.layers.1.mlp.up_proj.weight"]
    save_file({name: weight.clone() for name, weight in weights.items()}, file)
    with pytest.raises(UserError, match=r"lack model\.layers\.1"):
        LanguageModel(file.parent, device="cpu")


def test_a_model_that_predicts_no_next_token_is_refused(tmp_path):
    AutoConfig.for_model("t5").save_pretrained(tmp_path)
    with pytest.raises(UserError, match="not a causal"):
        describe(tmp_path)


def test_a_32b_model_is_described_without_its_weights(tmp_path):
    sizes = {"hidden_size": 5120, "intermediate_size": 27648, "vocab_size": 152064}
    counts = {"num_hidden_layers": 64, "num_attention_heads": 40, "num_key_value_heads": 8}
    AutoConfig.for_model("qwen2", **sizes, **counts).save_pretrained(tmp_path)
    found = describe(tmp_path)
    assert (round(found.parameters / 1e9, 1), found.layers, found.key_width) == (32.8, 64, 1024)


def test_every_end_of_text_id_stops_a_completion(copy_of):
    folder = copy_of("qwen2")
    edit_json(folder / "generation_config.json", eos_token_id=[3, 4])
    assert stop_tokens(folder) == {3, 4, Tokenizer(folder).raw.eos_token_id}


OLD_COMMIT, NEWEST_COMMIT = "a" * 40, "b" * 40


@pytest.fixture
def two_snapshots(tiny, tmp_path, monkeypatch):
    """A Hugging Face cache, offline, in which `some/model` has another architecture at `main`."""
    repository = tmp_path / "cache/models--some--model"
    (repository / "refs").mkdir(parents=True)
    for name, commit, family in (("v1", OLD_COMMIT, "llama"), ("main", NEWEST_COMMIT, "gpt2")):
        shutil.copytree(tiny(family), repository / "snapshots" / commit)
        (repository / "refs" / name).write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return repository / "snapshots"


@pytest.mark.parametrize(
    ("revision", "commit"), [(OLD_COMMIT, OLD_COMMIT), ("v1", OLD_COMMIT), (None, NEWEST_COMMIT)]
)
def test_a_pinned_revision_is_the_one_used(two_snapshots, tmp_path, revision, commit):
    snapshot = two_snapshots / commit
    assert fetch("some/model", revision, weights=True) == (snapshot, commit)
    graph = tiny_graph({"models": {"llama": {"source": "some/model", "revision": revision}}})
    job = graph["fetch_model/llama"]
    run(graph, tmp_path / "run", targets=[str(tmp_path / "run" / job.outputs[0])])
    record = tmp_path / "run" / job.outputs[0]
    assert read_record(record)["revision"] == commit
    assert model_folder(record) == snapshot


def test_a_gated_models_error_says_how_to_log_in():
    error = OSError("could not download")
    error.__cause__ = GatedRepoError.__new__(GatedRepoError)
    assert "is gated" in explain_failure("a/b", None, error)
    assert "hf auth login" in explain_failure("a/b", None, error)


def shown(tokenizer):
    return tokenizer.decode(tokenizer.prompt("e4 {x}"))


def test_chat_and_base_prompts(tiny):
    assert shown(Tokenizer(tiny("llama"))) == "<|user|>e4 {x}<|end|><|assistant|>"
    assert shown(Tokenizer(tiny("llama"), system_prompt="Hi")).startswith("<|system|>Hi<|end|>")
    assert shown(Tokenizer(tiny("llama"), chat_template=False)) == "e4 {x}"
    assert shown(Tokenizer(tiny("gpt2"))) == "e4 {x}"


def test_turns_and_a_prefill_stand_around_the_prompt(tiny):
    turns = (Turn("system", "S"), Turn("user", "U"), Turn("assistant", "A"))
    chat, base = Tokenizer(tiny("llama"), system_prompt="Hi"), Tokenizer(tiny("gpt2"))
    assert chat.decode(chat.prompt("Q", Conversation(turns, "So"))) == (
        "<|system|>Hi\n\nS<|end|><|user|>U<|end|><|assistant|>A<|end|>"
        "<|user|>Q<|end|><|assistant|>So"
    )
    assert base.decode(base.prompt("Q", Conversation(turns, "So"))) == "S\n\nU\n\nA\n\nQ\n\nSo"


def test_a_processors_template_is_found_and_never_sees_today(copy_of):
    folder = copy_of("mistral3")
    (folder / "chat_template.jinja").unlink()
    template = "{{ strftime_now('%Y-%m-%d') }} {{ messages[0].content }}"
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": template}))
    assert shown(Tokenizer(folder)) == "2025-01-01 e4 {x}"


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_a_model_spread_over_two_gpus(tiny):
    spread, whole = (LanguageModel(tiny("qwen2"), device=device) for device in ("cuda", "cpu"))
    assert len({weight.device for weight in spread.blocks.parameters()}) > 1
    found, expected = (last_token_residuals(m, [[5, 6, 7]], [1, 4]) for m in (spread, whole))
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-2)


def test_weights_are_fetched_again_only_once_the_cache_has_lost_them(two_snapshots, tmp_path):
    graph = tiny_graph({"models": {"llama": {"source": "some/model"}}})
    folder, gate = tmp_path / "run", "fetch_weights/llama"
    run(graph, folder, targets=[str(folder / graph[gate].outputs[0])])
    assert not statuses(graph, folder)[gate].action.may_compute
    (two_snapshots / NEWEST_COMMIT / "model.safetensors").unlink()
    assert statuses(graph, folder)[gate].reason.text == "what it fetched is gone"
