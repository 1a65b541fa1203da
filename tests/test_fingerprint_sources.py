"""What lies outside a run counts in a fingerprint if it decides a result, and otherwise not."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from in_process import pending
from safetensors.torch import load_file, save_file
from small_runs import SEARCH, model_jobs, run_small, small_command, small_graph

from tokengeo.config.user_code import UserFunction
from tokengeo.errors import UserError
from tokengeo.notebook import open_run
from tokengeo.store.arrays import Arrays
from tokengeo.store.own_files import restated
from tokengeo.studies.chess.outputs import POOL_PAIRS, PROBES

LOCAL = {"models": {"m": {"source": "./weights"}}}
SECRET = "hf_not_to_be_stored"
WITH_SECRETS = {
    "environment": {"MY_PAT": SECRET},
    "engine": {"hf_token": SECRET, "hf_overrides": {"store": f"https://me:{SECRET}@example.org"}},
}


def test_weights_that_are_replaced_in_mid_run_give_no_mixed_result(fresh, tiny):
    file = shutil.copytree(tiny("llama"), fresh.folder / "weights") / "model.safetensors"
    first, weights = file.read_bytes(), load_file(file)

    def train(order, outputs):
        if order.name.startswith(SEARCH):
            save_file({name: 2 * x for name, x in weights.items()}, file, {"format": "pt"})

    with pytest.raises(UserError, match="weights has changed since this run started"):
        run_small(fresh, SEARCH, changes=LOCAL, on_computed=train)
    file.write_bytes(first)
    assert len(model_jobs(run_small(fresh, SEARCH, changes=LOCAL))) == 1

    for name in ("training.log", "trainer_state.json", "optimizer.pt", "training_args.bin"):
        file.with_name(name).write_text("step 2")
    assert run_small(fresh, SEARCH, changes=LOCAL) == []


def test_weights_that_are_replaced_while_a_job_computes_are_not_stored(fresh, tiny, monkeypatch):
    from tokengeo.forks.stages import shard_completions

    folder, search = (
        shutil.copytree(tiny("llama"), fresh.folder / "weights"),
        shard_completions.base_completions,
    )

    def search_while_training(*arguments):
        (folder / "adapter.safetensors").write_text("new")
        return search(*arguments)

    monkeypatch.setattr(shard_completions, "base_completions", search_while_training)
    with pytest.raises(UserError, match="has changed since"):
        run_small(fresh, SEARCH, changes=LOCAL)
    assert not list(fresh.results.glob("store/*/*swaps.parquet"))


@pytest.mark.parametrize(
    ("script", "helper"),
    [
        ("from marks import MARK", "own/marks.py"),
        ("def late():\n    import marks", "own/marks.py"),
        ("from library.marks import MARK", "library/marks.py"),
        ("import middle", "own/marks.py"),
        ('import sys\nsys.path.append("library")\nimport marks', "library/marks.py"),
    ],
)
def test_a_function_counts_with_the_files_that_it_imports(tmp_path, monkeypatch, script, helper):
    monkeypatch.chdir(tmp_path)
    for path, text in {
        "own/f.py": f"import numpy\n{script}",
        "own/middle.py": "import marks",
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    (tmp_path / "library").mkdir()
    versions = set()
    for text in ("MARK = 1", "MARK = 2", "MARK = 2"):
        (tmp_path / helper).write_text(text)
        (tmp_path / "own/unused.py").write_text(str(versions))
        versions.add(UserFunction.named("own/f.py:read"))
    assert len(versions) == 2


def test_an_edit_of_what_the_answer_function_imports_changes_the_forks(fresh, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (fresh.folder / "rule.py").write_text("from own_marks import read")
    changes, forks = {"questions": {"answer": "rule.py:read"}}, []
    for answer in ("text", "'always the same'"):
        (fresh.folder / "own_marks.py").write_text(f"def read(text):\n    return {answer}\n")
        sys.modules.pop("own_marks", None)  # as in a job's own process
        computed = run_small(fresh, "questions_parse_answers", changes=changes)
        forks.append(open_run(fresh.results).table("questions/answers", "m")["significant"].sum())
    assert forks[0] > 0 == forks[1]
    assert not model_jobs(computed)


def test_another_version_of_stockfish_scores_again_and_its_absence_does_not(finished, tmp_path):
    workspace, program = finished.clone(tmp_path), tmp_path / "bin/stockfish"
    program.parent.mkdir()
    program.write_text(
        f"#!/bin/sh\n'{finished.stockfish}' | sed -u 's/^id name .*/& and a half/'\n"
    )
    program.chmod(0o755)
    workspace.environment["PATH"] = f"{program.parent}:{workspace.environment['PATH']}"
    stale = workspace.survey()
    assert {"score_moves/neox", "score_legal_moves"} <= stale.keys()
    assert not model_jobs(stale)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tokengeo.studies.chess.games.stockfish.find_stockfish", lambda path: None)
        assert workspace.survey() == {}


@pytest.mark.parametrize(
    ("vllm", "counts"),
    [
        ({"engine": {"gpu_memory_utilization": 0.5}}, False),
        ({"environment": {"CC": "gcc"}}, False),
        ({"engine": {"hf_token": SECRET}}, False),
        ({"engine": {"kv_cache_dtype": "fp8"}}, True),
        ({"batch_invariant": False}, True),
    ],
    ids=str,
)
def test_of_vllms_settings_only_those_that_decide_a_result_count(vllm, counts):
    def settings(changes):
        graph = small_graph({"models": {"m": {"backend": "vllm"}}, "vllm": changes})
        job = graph[f"{SEARCH}/m/0000"]
        return job.stage.params(graph.config, job.wildcards)

    assert (settings(vllm) != settings({})) == counts


def test_deleting_a_record_of_cost_puts_nothing_out_of_date(fresh):
    run_small(fresh, SEARCH)
    costs = list(fresh.results.rglob("*cost.json"))
    assert len(costs) == 4  # two links, and their files
    for file in costs:
        file.unlink()
    assert pending(small_graph(), fresh.results, SEARCH) == {}
    assert run_small(fresh, SEARCH, changes={"run": "variant"}) == []


@pytest.mark.slow
def test_no_secret_is_stored_in_a_run(fresh):
    run_small(fresh, "report_page", changes={"vllm": WITH_SECRETS})
    (fresh.results / "report.html").unlink()
    given = ["--config", f"vllm={{environment: {{OTHER: {SECRET}}}}}"]
    fresh.call([*small_command(fresh, changes={"vllm": WITH_SECRETS}), *given])
    stored = [file for file in fresh.results.rglob("*") if file.is_file()]
    assert {"report.html", "manifest.json", "provenance.json"} <= {file.name for file in stored}
    stored += filter(lambda file: file.is_file(), fresh.folder.glob(".snakemake/tokengeo/**/*"))
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []


def test_the_users_own_files_are_read_as_a_stage_would_have_written_them(tmp_path):
    weight = np.arange(6.0).reshape(2, 3)
    own = xr.Dataset({"weight": (("label", "dim"), weight)}, {"label": ["a", "b"]}, {"layer": 2})
    own.to_zarr(tmp_path / "own.zarr", consolidated=False)
    store = Arrays(restated(tmp_path / "own.zarr", PROBES, tmp_path / "scratch"))
    np.testing.assert_array_equal(store["weight"], weight)
    assert (store["label"].tolist(), store.attrs["layer"]) == (["a", "b"], 2)

    pd.DataFrame({"label": [1]}).to_parquet(tmp_path / "own.parquet")
    with pytest.raises(UserError, match=r"own\.parquet cannot stand in .* lacks"):
        restated(tmp_path / "own.parquet", POOL_PAIRS, tmp_path / "scratch")
