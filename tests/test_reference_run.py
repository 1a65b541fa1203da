"""config/reference.yaml at a tiny size, from training to the last stage."""

import shutil

import pytest
from in_process import check_jobs, pending, run, tiny_graph
from scipy.spatial.distance import cosine

from tokengeo.cli.plan import describe_plan
from tokengeo.pipeline.survey import Action
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.identity import ModelSource
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table

SMALL = {
    "seed": 100,
    "reference": {
        "games": 150,
        "plies": 8,
        "width": 32,
        "heads": 2,
        "steps": 120,
        "games_per_step": 4,
    },
    "games": {"count": 80, "plies": 8},
    "probe_set": {"games_per_label": 20, "min_train_games": 8, "min_test_games": 2},
    "branching": {
        "positions": 8,
        "min_ply": 4,
        "max_ply": 6,
        "max_swaps_per_position": 3,
        "min_p2": 0,
    },
    "stockfish": {"nodes": 100},
    "claims": {"steering_sizes": [0.5], "untrained_model": False},
}


@pytest.mark.slow
def test_the_reference_models_are_trained_and_studied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, folder = tiny_graph(SMALL, "reference"), tmp_path / "results/reference"
    check_jobs(graph, graph)
    assert describe_plan(graph.config, None).count("tokens of training") == 2
    assert not folder.exists()

    run(graph, folder, "gather_claims")
    identities = set()
    for name in graph.config.models:
        record_path = folder / f"models/{name}/model.json"
        assert str(tmp_path) not in record_path.read_text()
        as_local_folder = ModelSource.of(str(model_folder(record_path)), None)
        assert read_record(record_path)["identity"] == as_local_folder.contents
        identities.add(as_local_folder.contents)
    assert len(identities) == 3

    # With no edit the model repeats its greedy completion, whose move chose the piece.
    board = folder / "models/board"
    greedy = read_table(board / "completions/0000.greedy.parquet").set_index("game")["text"]
    unedited = read_table(board / "removal/0000.parquet").query("direction == 'zero'")
    assert len(unedited) > 0
    for game, square, text in unedited[["game", "square", "text"]].itertuples(index=False):
        assert text == greedy[game]
        assert text.partition("Answer: ")[2].lstrip("NBRQ").startswith(square)

    # The edit points against the very probe that the run stores.
    plan, probes = Arrays(board / "removal/0000.zarr"), Arrays(board / "probes.zarr")
    kind, labels = probes["negatives"].tolist().index("random"), probes["label"].tolist()
    for label, vectors in zip(plan["label"], plan["vector"], strict=True):
        weight = probes["weight"][kind, labels.index(label)]
        assert cosine(vectors[0], -weight) == pytest.approx(0, abs=1e-5)

    # A copy of the run needs nothing, and a run beside it trains nothing.
    moved = shutil.copytree(folder, tmp_path / "elsewhere/reference")
    assert pending(graph, moved, "gather_claims") == {}
    beside = folder.with_name("again")
    assert set(pending(graph, beside, "fetch_model").values()) == {Action.REUSE}
    assert run(graph, beside, "fetch_model") == []
