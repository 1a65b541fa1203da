import shutil

import pytest
from in_process import check_jobs, graph_for
from workspace import ROOT

from tokengeo.cli.config_reference import key_table
from tokengeo.config.loading import parse_config, read_yaml
from tokengeo.errors import UserError
from tokengeo.pipeline.stage import Wildcards
from tokengeo.setup import fetch_model
from tokengeo.studies.registry import Config

MODELS = {"models": {"m": {"source": "tiny:llama"}}}


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ({"seeed": 1}, "seeed: unknown key; did you mean seed?"),
        ({"epsilon": 1}, "did you mean holonomy.epsilon?"),
        ({"models": {"m": {"source": "x", "layr": 1}}}, "did you mean models.m.layer?"),
        ({"models": {"m": {}}}, "models.m.source: is required"),
        ({"models": ["gpt2"]}, "models: should hold `key: value` lines"),
        ({"models": {"a/b": {"source": "x"}}}, "names a folder"),
        ({"run": "../up"}, "run: names a folder"),
        ({"games": {"count": "many"}}, "games.count: should be a valid integer"),
        ({"games": {"count": True}}, "games.count: should be a number"),
        ({"games": {"count": 2.5}}, "games.count: should be a valid integer"),
        ({"models": {"m": {"source": "x", "revision": 1.1}}}, "revision: should be text; put it"),
        (
            {"branching": {"positions": 10**12}},
            "positions: should be less than or equal to 1000000",
        ),
        ({"branching": {"positions": 10**6}}, "over 10,000 shards, so raise positions_per_shard"),
        ({"branching": {"max_ply": 401}}, "max_ply: should be less than or equal to 400"),
        ({"games": {"count": 10**12}}, "count should be at most 1,000,000 for random games"),
        ({"games": {"plies": 10**12}}, "plies should be at most 10,000 for random games"),
        ({"games": {"count": 10**400, "pgn": "all.pgn"}}, "games.count: is too large"),
        ({"probe_set": {"shards": 10**12}}, "probe_set.shards: should be less"),
        ({"sweep": {"shards": 10**12}}, "sweep.shards: should be less"),
        ({"spelling": {"shards": 10**12}}, "spelling.shards: should be less"),
        ({"holonomy": {"epsilon": "nan"}}, "holonomy.epsilon"),
        ({"branching": {"min_ply": 90}}, "min_ply (90) is above max_ply"),
        ({"probe_set": {"games_per_label": 20}}, "no probe could be trained"),
        ({"prompt": {"cue": "For {colour}:"}}, "unknown placeholder {colour}"),
    ],
)
def test_mistakes_are_named(raw, message):
    with pytest.raises(UserError) as caught:
        parse_config(MODELS | raw, Config)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_huge_count_takes_all_of_a_file():
    games = {"pgn": "all.pgn", "count": 10**12, "plies": 10**12}
    assert parse_config(MODELS | {"games": games}, Config).games.count == 10**12


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_people_type_it(tmp_path, encoding):
    lines = ["run: '2026'", "models:", "  m: {source: my models/é}", "holonomy:", "  epsilon: 1e-2"]
    text = "\r\n".join([*lines, "sweep:", "stockfish: {nodes: 1e6}", ""])
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    config = parse_config(read_yaml(tmp_path / "c.yaml", Config), Config)
    assert (config.run, config.holonomy.epsilon, config.stockfish.nodes) == ("2026", 0.01, 10**6)
    assert config.models["m"].source == "my models/é"


def test_a_repeated_section_is_not_dropped_silently(tmp_path):
    (tmp_path / "c.yaml").write_text("games: {count: 5}\nseed: 1\ngames: {plies: 9}\n")
    with pytest.raises(UserError, match="line 3: games: appears a second time"):
        read_yaml(tmp_path / "c.yaml", Config)


@pytest.mark.parametrize(
    ("text", "message"),
    [("{pgn} {fen}", "unknown placeholder {fen}"), ("{side}", "lacks"), ("{pgn} }", "stray brace")],
)
def test_bad_templates_are_refused(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    config = parse_config(MODELS | {"prompt": {"template": str(tmp_path / "p.txt")}}, Config)
    graph = graph_for(config)
    with pytest.raises(UserError, match=message):
        check_jobs(graph, [graph["shard_completions/m/0000"]])


def test_a_local_model_is_tracked_by_its_contents(tiny, tmp_path):
    def tracked(name, change=lambda data: data):
        weights = shutil.copytree(tiny("gpt2"), tmp_path / name) / "model.safetensors"
        weights.write_bytes(change(weights.read_bytes()))
        config = parse_config({"models": {"m": {"source": str(weights.parent)}}}, Config)
        return fetch_model.STAGE.params(config, Wildcards("m")).contents

    assert tracked("a") == tracked("b") != tracked("c", lambda data: data[:-4] + b"1234")


def test_the_manual_lists_every_key():
    assert key_table() in (ROOT / "config/README.md").read_text(), (
        "run python -m tokengeo.cli.config_reference"
    )
