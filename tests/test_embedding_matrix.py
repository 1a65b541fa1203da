"""The matrix that is read from the weight files alone equals the loaded model's."""

import copy
import functools
import hashlib
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from architectures import FAST, PLAIN
from conftest import SMOL
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from tokengeo.errors import UserError
from tokengeo.models.embedding_matrix import EmbeddingMatrix
from tokengeo.models.language_model import load_pretrained
from tokengeo.models.miniature import random_model, shrink_config

TOKENS = [200, 3, 17, 3, 0]
# Scaled in a wrapper; tied, under another name; and scaled only after the lookup.
QUICK = {"gemma3", "gpt2", "granite"}
COMMIT = "c" * 40


def embedded(model, tokens=TOKENS):
    return model.get_input_embeddings()(torch.tensor(tokens)).detach().float().numpy()


def assert_reads(folder, model, dtype="float32"):
    np.testing.assert_array_equal(EmbeddingMatrix(folder).read(TOKENS, dtype), embedded(model))


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(one, id=one.name, marks=() if one.model_type in QUICK else pytest.mark.slow)
        for one in (*FAST, *PLAIN)
    ],
)
def test_it_equals_the_loaded_models(entry, tmp_path):
    config = AutoConfig.for_model(entry.model_type, **copy.deepcopy(entry.options))
    if entry.model_type == "gemma3n":  # its image encoder needs timm, and is never loaded
        config = config.get_text_config()
    random_model(shrink_config(config, 256, 2)).save_pretrained(tmp_path, max_shard_size="1MB")
    for dtype in ("float32", "bfloat16"):
        model = load_pretrained(tmp_path, dtype, "cpu")
        assert_reads(tmp_path, model, dtype)
    stored = model.get_input_embeddings().weight[TOKENS].float().numpy()
    assert np.array_equal(embedded(model), stored) != entry.model_type.startswith("gemma")


@pytest.fixture(scope="module")
def loaded(tiny):
    return functools.cache(lambda family: load_pretrained(tiny(family), "float32", "cpu"))


@pytest.fixture
def unweighted(tiny, tmp_path):
    """A copy of a tiny model without its weight file, and the weights."""

    def make(family):
        folder = shutil.copytree(tiny(family), tmp_path / family)
        (folder / "model.safetensors").unlink()
        return folder, load_file(tiny(family) / "model.safetensors")

    return make


def save_shards(folder, weights, name, save):
    """The embeddings go in the second of two."""
    stem, suffix = name.split(".")
    shards = {key: f"{stem}-{1 + ('embed_in' in key)}.{suffix}" for key in weights}
    for shard in set(shards.values()):
        save({key: weights[key] for key in weights if shards[key] == shard}, folder / shard)
    (folder / f"{name}.index.json").write_text(json.dumps({"weight_map": shards}))


@pytest.mark.parametrize("zipped", [True, False])
def test_an_older_checkpoints_pickle(unweighted, loaded, zipped):
    folder, weights = unweighted("gpt_neox")
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    assert_reads(folder, loaded("gpt_neox"))


@pytest.mark.parametrize(
    ("name", "save"), [("model.safetensors", save_file), ("pytorch_model.bin", torch.save)]
)
def test_only_the_shard_with_the_matrix_is_needed(unweighted, loaded, name, save):
    folder, weights = unweighted("gpt_neox")
    save_shards(folder, weights, name, save)
    next(folder.glob("*-1.*")).unlink()
    assert_reads(folder, loaded("gpt_neox"))
    next(folder.glob("*-2.*")).unlink()
    with pytest.raises(UserError, match=r"lacks \w+-2\.\w+, which holds its embeddings"):
        EmbeddingMatrix(folder).read(TOKENS, "float32")


@pytest.mark.parametrize(
    ("family", "old", "new"),
    [("gpt2", "transformer.", ""), ("llama", "model.embed_tokens", "lm_head")],
    ids=["without the prefix, as GPT-2 is published", "tied, and kept as the head"],
)
def test_other_names_for_the_matrix(unweighted, loaded, family, old, new):
    folder, weights = unweighted(family)
    renamed = {key.replace(old, new): weight for key, weight in weights.items()}
    assert renamed.keys() != weights.keys()
    save_file(renamed, folder / "model.safetensors")
    assert_reads(folder, loaded(family))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda matrix: None, "lack gpt_neox.embed_in.weight"),  # the untied head is no stand-in
        (lambda matrix: matrix[:-1], "another shape"),
        (lambda matrix: matrix.to(torch.int8), "quantised"),
        (lambda matrix: matrix / 0, "NaN or infinity"),
    ],
)
def test_a_faulty_matrix_is_refused(unweighted, change, complaint):
    folder, weights = unweighted("gpt_neox")
    weights["gpt_neox.embed_in.weight"] = change(weights["gpt_neox.embed_in.weight"])
    save_file({k: w for k, w in weights.items() if w is not None}, folder / "model.safetensors")
    with pytest.raises(UserError, match=complaint):
        EmbeddingMatrix(folder).read(TOKENS, "float32")


@pytest.mark.parametrize(
    ("name", "save"), [("model.safetensors", save_file), ("pytorch_model.bin", torch.save)]
)
def test_a_file_that_was_cut_short_is_refused(unweighted, name, save):
    folder, weights = unweighted("gpt2")
    save(weights, folder / name)
    whole = (folder / name).read_bytes()
    for length in (0, len(whole) // 2):
        (folder / name).write_bytes(whole[:length])
        with pytest.raises(UserError, match="are damaged"):
            EmbeddingMatrix(folder).read(TOKENS, "float32")


class Hub(SimpleHTTPRequestHandler):
    """Serves one folder as every repository."""

    def translate_path(self, path):
        return super().translate_path(path.rpartition("/")[2])

    def end_headers(self):
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("X-Error-Code", "EntryNotFound")  # read only with a 404
        super().end_headers()


def test_only_the_file_with_the_matrix_is_downloaded(unweighted, loaded, tmp_path, monkeypatch):
    published, weights = unweighted("gpt_neox")
    snapshot = shutil.copytree(published, tmp_path / f"cache/models--a--b/snapshots/{COMMIT}")
    save_shards(published, weights, "model.safetensors", save_file)
    torch.save(weights, published / "pytorch_model.bin")

    handler = functools.partial(Hub, directory=published)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as hub:
        address = f"http://127.0.0.1:{hub.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            EmbeddingMatrix(snapshot).download("a/b", COMMIT)
        finally:
            hub.shutdown()
    fetched = {file.name for file in snapshot.glob("*model*")}
    assert fetched == {"model.safetensors.index.json", "model-2.safetensors"}
    assert_reads(snapshot, loaded("gpt_neox"))


@pytest.mark.slow
def test_a_published_model(pretrained):
    folder = pretrained(SMOL)
    assert_reads(folder, load_pretrained(folder, "float32", "cpu"))
