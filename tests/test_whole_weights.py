"""Weights that were cut short are found before a job asks for a GPU to load them."""

import hashlib
import json
import os
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants, hf_api
from in_process import check_jobs, tiny_graph
from safetensors.numpy import save_file

from tokengeo.errors import UserError
from tokengeo.models.hub import check_can_fetch, fetch
from tokengeo.setup.fetch_weights import still_holds
from tokengeo.store.files import write_record

COMMIT = "c" * 40
SHARDS = [f"model-0000{number}-of-00003.safetensors" for number in (1, 2, 3)]


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    for shard in SHARDS:
        save_file({shard: np.ones(100)}, folder / shard)
    index = {"weight_map": {shard: shard for shard in SHARDS}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    return folder


def add_dense_layer(model):
    modules = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense"}
    listed = [{"path": path, "type": f"models.{kind}"} for path, kind in modules.items()]
    (model / "modules.json").write_text(json.dumps(listed))
    (model / "2_Dense").mkdir()
    with zipfile.ZipFile(model / "2_Dense/pytorch_model.bin", "w") as archive:
        archive.writestr("data.pkl", "weights" * 20)


def cut_short(file):
    os.truncate(file, file.stat().st_size - 1)


class Hub(BaseHTTPRequestHandler):
    """Serves `server.folder` as every repository, until it is asked for one of `drops_at`."""

    def do_GET(self):
        folder, path = self.server.folder, self.path.partition("?")[0]
        files = {str(f.relative_to(folder)): f for f in folder.rglob("*") if f.is_file()}
        name = path.partition(f"/resolve/{COMMIT}/")[2]
        self.server.is_down |= name in self.server.drops_at
        if name:
            body = files[name].read_bytes()
        elif "/tree/" in path:
            sizes = {name: file.stat().st_size for name, file in files.items()}
            entries = [{"type": "file", "path": n, "size": sizes[n], "oid": "0"} for n in files]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": "a/b", "sha": COMMIT}).encode()
        self.send_response(400 if self.server.is_down else 200)  # a 503 is retried for a minute
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return tmp_path / "cache/models--a--b"


@pytest.fixture
def hub(model, cache, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.drops_at, server.is_down = model, [], False
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_drops_fails_until_it_is_whole(hub, model):
    (model / "pytorch_model.bin").write_text("the same again")
    hub.drops_at = SHARDS[1:]
    for _ in range(2):
        with pytest.raises(UserError, match="a/b"):
            fetch("a/b", COMMIT, weights=True)
    hub.drops_at, hub.is_down = [], False
    folder, _ = fetch("a/b", COMMIT, weights=True)
    assert sorted(file.name for file in folder.glob("*model*") if file.suffix != ".json") == SHARDS


def test_a_sentence_models_further_layers_are_downloaded(hub, model):
    add_dense_layer(model)
    folder, _ = fetch("a/b", None, weights=True)
    assert (folder / "2_Dense/pytorch_model.bin").is_file()


@pytest.mark.parametrize("damage", [os.remove, cut_short])
def test_half_a_cache_is_not_taken_offline(model, cache, tmp_path, damage):
    snapshot = shutil.copytree(model, cache / "snapshots" / COMMIT)
    assert fetch("a/b", COMMIT, weights=True) == (snapshot, COMMIT)
    record = tmp_path / "fetched.json"
    write_record(record, {"source": "a/b", "revision": COMMIT, "files": ["config.json"]})
    assert still_holds(record)

    damage(snapshot / SHARDS[1])
    assert not still_holds(record)
    with pytest.raises(UserError, match=f"incomplete.*{SHARDS[1]}.*without HF_HUB_OFFLINE"):
        fetch("a/b", COMMIT, weights=True)
    with pytest.raises(UserError, match="incomplete"):
        check_can_fetch("a/b", COMMIT)


def test_offline_a_run_may_stay_at_an_older_commit(model, cache):
    older = shutil.copytree(model, cache / "snapshots" / ("a" * 40))
    shutil.copytree(model, cache / "snapshots" / COMMIT, ignore=lambda *_: SHARDS)
    (cache / "refs").mkdir()
    (cache / "refs/main").write_text(COMMIT)
    check_can_fetch("a/b", None)
    (older / SHARDS[0]).unlink()
    with pytest.raises(UserError, match="lacks 3 of the 3 weight files"):
        check_can_fetch("a/b", None)


@pytest.mark.parametrize("damage", [os.remove, cut_short])
@pytest.mark.parametrize(
    ("job", "file"),
    [
        ("fetch_weights/llama", SHARDS[2]),
        ("fetch_weights/llama", "model.safetensors.index.json"),
        ("fetch_sentence_model", "2_Dense/pytorch_model.bin"),
    ],
)
def test_half_a_local_folder_stops_the_run_before_its_first_job(model, job, file, damage):
    add_dense_layer(model)
    source = str(model)
    changes = {"models": {"llama": {"source": source}}, "spelling": {"sentence_model": source}}
    graph = tiny_graph(changes)
    check_jobs(graph, [graph[job]])
    damage(model / file)
    with pytest.raises(UserError, match=source):
        check_jobs(graph, [graph[job]])
