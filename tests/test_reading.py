"""`open_run` serves only what is whole and belongs together."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from reading import assert_all_opens

from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.notebook.datasets import open_shards
from tokengeo.store.arrays import write_arrays
from tokengeo.store.files import FORMAT_VERSION


@pytest.fixture
def copy(finished, tmp_path):
    return finished.clone(tmp_path)


def flip_a_bit(path, place=0.5):
    data = bytearray(path.read_bytes())
    data[int(place * (len(data) - 1))] ^= 1
    path.write_bytes(data)


def test_every_name_opens_in_a_renamed_copy_without_its_configs_files(finished, tmp_path):
    folder = shutil.copytree(finished.results, tmp_path / "from the cluster")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["config"]["prompt"]["template"] = "absent.txt"
    manifest["config"]["a_later_section"] = {}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    shutil.copy(folder / "games/probe.parquet", folder / "games/mine.parquet")

    run = open_run(folder)
    assert run.config["run"] == "from the cluster"
    assert "games/mine" not in run.names()
    assert_all_opens(run, finished.results)


def test_array_shards_are_joined(finished):
    run = open_run(finished.results)
    joined = run.arrays("activations/branch", "llama")
    shards = [run.arrays(f"activations/branch/000{number}", "llama") for number in (0, 1)]
    for name in ("z", "game", "entropy", "embedding_volume"):
        np.testing.assert_array_equal(joined[name], np.concatenate([s[name] for s in shards]))
    for shard in shards:
        xr.testing.assert_equal(joined["embedding"].sel(token=shard["token"]), shard["embedding"])
    assert joined.attrs["layer"] == shards[0].attrs["layer"]


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    """Three shards, one of them empty, and what they hold together."""
    folder, embedding = tmp_path_factory.mktemp("shards"), np.arange(30.0).reshape(10, 3)
    z = -embedding[:7]
    parts = [(z[:4], [2, 5, 9]), (z[:0], []), (z[4:], [1, 5])]
    for number, (rows, tokens) in enumerate(parts):
        with write_arrays(folder / f"{number}.zarr", {"layer": 2, "device": f"{number}"}) as store:
            store.put("z", ["swap", "dim"], rows)
            store.put("token", ["token"], np.array(tokens, int))
            store.put("embedding", ["token", "dim"], embedding[tokens])
    tokens = [1, 2, 5, 9]
    variables = {"z": (("swap", "dim"), z), "embedding": (("token", "dim"), embedding[tokens])}
    whole = xr.Dataset(
        variables, {"token": tokens}, {"layer": 2, "tokengeo_format": FORMAT_VERSION}
    )
    return open_shards(sorted(folder.glob("*.zarr"))), whole


def indices(size):
    index = st.integers(-size, size - 1)
    # xarray fails on an empty backward slice of any lazy array.
    slices = st.slices(size).filter(lambda found: range(size)[found] or (found.step or 1) > 0)
    return index | slices | st.lists(index, min_size=1, max_size=4)


@given(swap=indices(7), token=indices(4), dim=indices(3))
def test_any_selection_of_joined_shards_is_that_of_the_whole(overlapping, swap, token, dim):
    found, expected = (dataset.isel(swap=swap, token=token, dim=dim) for dataset in overlapping)
    xr.testing.assert_identical(found, expected)


def test_new_games_are_not_served_beside_old_answers(copy):
    copy.run("probe_games", "branch_games", changes={"seeds": {"games": 1}})
    run = open_run(copy.results)
    assert len(run.table("games/branch")) == 4
    assert "answers" not in run.names("llama")
    assert "spelling/tokens" in run.names("llama")
    refusal = r"does not belong with the rest .* its input games/\S+ has since been made anew"
    for read in (lambda: run.table("evals", "llama"), lambda: run.swaps("neox")):
        with pytest.raises(UserError, match=refusal):
            read()
    with pytest.raises(UserError, match=r"claims\.json does not belong"):
        _ = run.claims


def test_an_output_of_other_settings_is_refused_with_the_setting(copy):
    copy.run("branch_games", changes={"holonomy": {"epsilon": 0.01}, "branching": {"positions": 5}})
    run = open_run(copy.results)
    with pytest.raises(UserError, match=r"holonomy\.zarr does not belong .* was 0.001 and is 0.01"):
        run.arrays("holonomy", "llama")
    with pytest.raises(UserError, match=r"0002\.swaps\.parquet has not been made"):
        run.table("completions/swaps", "llama")
    with pytest.raises(UserError, match="other files"):
        run.table("answers", "llama")
    assert run.arrays("probes", "llama")["weight"].size


def test_leftover_shards_are_neither_listed_nor_joined(copy):
    copy.run("parse_answers", changes={"branching": {"positions": 2}})
    run = open_run(copy.results)
    assert (copy.results / "models/llama/activations/branch/0001.zarr").is_dir()
    assert [name for name in run.names("llama") + run.names() if "0001" in name] == []
    assert set(run.table("completions/greedy", "llama")["game"]) == {0, 1}


@pytest.mark.parametrize(
    "file",
    [
        "completions/0001.swaps.parquet",
        "activations/branch/0001.zarr/z/zarr.json",
        "activations/branch/0001.zarr/z/c/0/0",
        "activations/branch/0000.zarr/zarr.json",
    ],
)
def test_damage_anywhere_is_an_error_with_the_command(copy, file):
    path = copy.results / "models/neox" / file
    original = path.read_bytes()
    with copy.entered():
        run = open_run("results/tiny")
        command = "tokengeo run --configfile results/tiny/config.json --config run=tiny"
        for place in (0, 0.3, 0.97, 1, None):
            path.write_bytes(original)
            path.unlink() if place is None else flip_a_bit(path, place)
            with pytest.raises(UserError, match=f"is damaged .*`{command}`"):
                run.swaps("neox")
        assert len(run.swaps("llama"))
    assert (copy.results / "config.json").is_file()


def test_swaps_agree_with_the_tables_row_by_row(finished):
    run = open_run(finished.results)
    swaps, key = run.swaps("llama"), ["game", "step"]
    branches, answers, holonomy, evals = (
        run.table(name, "llama").set_index(key)
        for name in ("completions/swaps", "answers", "holonomy", "evals")
    )
    greedy = run.table("completions/greedy", "llama").set_index("game")
    shifts = run.table("figures/evaluation_shift", "llama").set_index(key)["centipawns"]
    entropy = run.arrays("activations/branch", "llama")[[*key, "entropy"]].to_dataframe()
    entropy, fens = entropy.set_index(key)["entropy"], run.table("games/branch").set_index("game")
    assert len(swaps) == len(branches) > len(evals) > 0
    for swap in swaps.itertuples():
        at, own = (swap.problem, swap.step), greedy.loc[swap.problem]
        assert swap.greedy_token == own["pieces"][swap.step]
        assert swap.branch_token == own["runner_up_pieces"][swap.step]
        assert (swap.greedy_text, swap.branch_text) == (own["text"], branches["text"][at])
        assert (swap.p1, swap.p2) == (branches["p1"][at], branches["p2"][at])
        assert swap.greedy_answer == answers["greedy_move"][at]
        assert swap.branch_answer == answers["branch_move"][at]
        assert swap.significant == answers["significant"][at]
        assert (swap.entropy, swap.blurriness) == (entropy[at], holonomy["blurriness"][at])
        assert swap.fen == fens["fen"][swap.problem]
        np.testing.assert_equal(swap.evaluation_shift, shifts.get(at, np.nan))


def test_an_unfinished_run_gives_what_it_has(finished, copy):
    other = {"run": "pilot"}
    copy.run("branch_games", changes=other)
    run = open_run(copy.folder / "results/pilot")
    assert run.names("llama") == []
    with pytest.raises(UserError, match="has not been made"):
        run.swaps("llama")
    with pytest.raises(UserError, match=r"claims\.json has not been made"):
        _ = run.claims

    copy.run("parse_answers", changes=other)
    assert run.names("llama") == ["answers", "completions/greedy", "completions/swaps"]
    early, late = run.swaps("llama"), open_run(finished.results).swaps("llama")
    assert {"entropy", "blurriness", "evaluation_shift"} <= set(late) - set(early)
    assert {"significant", "fen"} <= set(early)
    pd.testing.assert_frame_equal(early, late[early.columns])


def test_unknown_names_and_folders_are_plain_errors(finished, tmp_path):
    run = open_run(finished.results)
    with pytest.raises(UserError, match="has no answers"):
        run.table("answers")
    with pytest.raises(UserError, match="has no model qwen"):
        run.swaps("qwen")
    with pytest.raises(UserError, match="is not a run"):
        open_run(tmp_path)
