"""The tiny config through the real entry point."""

import json
import re

import chess
import in_process
import numpy as np
import pytest
import xarray as xr
from in_process import check_jobs
from reading import outputs
from workspace import ROOT, assert_same_results, loading_jobs

from tokengeo.config.loading import read_yaml
from tokengeo.errors import UserError
from tokengeo.geometry import holonomy
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table, read_tables
from tokengeo.studies.chess.games.labels import LABELS
from tokengeo.studies.registry import Config

CONFIGS = [path.stem for path in sorted((ROOT / "config").glob("*.yaml"))]


def open_store(path):
    return xr.open_zarr(path, consolidated=False).load()


@pytest.mark.parametrize("config", CONFIGS)
def test_every_config_is_planned_offline(fresh, config):
    with fresh.entered():
        graph = in_process.tiny_graph(config=config)
        assert "report_page" in in_process.pending(graph, fresh.results, "report_page")


@pytest.mark.slow
def test_the_papers_config_dry_runs_offline(fresh):
    planned = fresh.snakemake("--dry-run", "--profile", "slurm", config="paper")
    assert "logs/shard_completions/qwen/0019.log" in planned
    assert "shard_completions/qwen/0000" in loading_jobs(planned)
    assert len(loading_jobs(planned)) == len(re.findall(r"\bgpu=[1-9]", planned)) <= 32


@pytest.mark.slow
def test_the_demo_is_the_default_and_leaks_into_no_other_config(fresh):
    bare = fresh.command()[:3]
    assert "results/other/models/smollm2" in fresh.call([*bare, "-n", "--config", "run=other"])
    assert "smollm2" not in fresh.snakemake("-n")


@pytest.mark.parametrize(
    ("target", "has", "lacks"),
    [
        ("games", "branch_games/0001", "select_pool"),
        ("probe_set", "coverage_figure", "fetch_model/llama"),
        ("completions", "shard_completions/neox/0001", "probe_games"),
        ("answers", "parse_answers/llama", "score_moves/llama"),
        ("evals", "score_moves/llama", "select_pool"),
        ("activations", "branch_activations/llama/0000", "train_probes/llama"),
        ("probes", "pick_layer/llama", "shard_completions/llama/0000"),
        ("holonomy", "transport/neox", "score_moves/neox"),
        ("chess", "judge_chess/neox", "vocabulary/llama"),
        ("spelling", "spelling_figures/llama", "probe_games"),
        ("claims", "judge_spelling/llama", "chess_figures/neox"),
        ("figures", "chess_figures/neox", "report_page"),
    ],
)
def test_named_targets(fresh, target, has, lacks):
    with fresh.entered():
        needed = in_process.scheduled(in_process.tiny_graph(), fresh.results, target)
    assert has in needed
    assert lacks not in needed


@pytest.mark.slow
def test_snakemake_runs_it_all_to_the_same_results_with_a_log_for_each_job(finished, fresh):
    config = read_yaml(ROOT / "config/tiny.yaml", Config)
    del config["models"]["neox"]  # which would only repeat the other model's rules
    (fresh.folder / "config/llama.yaml").write_text(json.dumps(config))
    jobs = fresh.pending(config="llama")
    assert {job.split("/")[0] for job in jobs} == {job.split("/")[0] for job in fresh.pending()}
    fresh.snakemake(config="llama")
    assert_same_results(fresh.results / "models/llama", finished.results / "models/llama")
    for job in jobs:
        assert (fresh.results / f"logs/{job}.log").is_file()
        assert (fresh.results / f"benchmarks/{job}.tsv").is_file()


def test_every_figure_has_its_table(finished):
    figures = outputs(finished.results, "*.png")
    assert len(figures) >= 44
    assert all(f.with_suffix(s).is_file() for f in figures for s in (".pdf", ".parquet"))


def test_stored_couplings_follow_from_the_stored_activations(finished):
    own = finished.results / "models/llama"
    result, probes = open_store(own / "holonomy.zarr"), open_store(own / "probes.zarr")
    games = read_tables(sorted(finished.results.glob("games/branch/*"))).set_index("game")
    assert result.sizes["point"] == read_table(own / "answers.parquet")["significant"].sum() > 0
    for index in range(result.sizes["point"]):
        point = result.isel(point=index)
        game = int(point["game"])
        shard = open_store(own / f"activations/branch/{game // 2:04d}.zarr")
        swap = shard.isel(
            swap=int(((shard["game"] == game) & (shard["step"] == point["step"])).argmax("swap"))
        )
        v1, v2 = (shard["embedding"].sel(token=swap[name]) for name in ("token1", "token2"))
        for mode, g in (("varying", [swap["g"]]), ("frozen", None)):
            rotation = holonomy([swap["z"]], [v1], [v2], [float(4 * swap["p1"] * swap["p2"])], g)
            (q,) = rotation.displace([swap["y_branch"]])
            stored = point.sel(charge_mode=mode, residual="branch", negatives="matched")
            np.testing.assert_allclose(stored["q"], q, rtol=1e-4)
            w = probes["weight"].sel(negatives="matched", label=LABELS[:-1]).values
            cosines = np.abs(w @ q) / np.linalg.norm(w, axis=1) / np.linalg.norm(q)
            np.testing.assert_allclose(stored["coupling"], cosines, atol=1e-5)
            assert 0 < np.isfinite(cosines).sum() < 736
        assert int(point["active"].sum()) == len(chess.Board(games["fen"][game]).piece_map())


def test_the_generator_and_the_activations_agree_and_there_is_no_noise(finished):
    for own in finished.results.glob("models/*"):
        swaps = read_tables(sorted(own.glob("completions/*.swaps.parquet")))
        geometry, answers = (
            read_table(own / f"{name}.parquet") for name in ("holonomy", "answers")
        )
        np.testing.assert_allclose(geometry[["p1", "p2"]], swaps[["p1", "p2"]], rtol=2e-3)
        assert geometry["top_pair_agrees"].all()
        assert answers["noise_checked"].any()
        assert not answers["noise_changed"].any()
        assert len(read_table(own / "evals.parquet")) == answers["significant"].sum()


def test_the_sweep_picks_the_layer_unless_the_config_fixes_it(finished):
    models = finished.results / "models"
    best = (
        read_table(models / "llama/figures/layer_sweep.parquet")
        .groupby("layer")["accuracy"]
        .mean()
        .idxmax()
    )
    assert open_store(models / "llama/activations/probe/0000.zarr")["layer"].values.tolist() == [
        best
    ]
    assert open_store(models / "llama/activations/branch/0000.zarr").attrs["layer"] == best
    assert open_store(models / "neox/probes.zarr").attrs["layer"] == 2
    assert not (models / "neox/activations/sweep").exists()


def test_a_run_records_what_produced_it(finished):
    record = read_record(finished.results / "provenance.json")
    assert record["config"]["holonomy"]["epsilon"] == 1e-3
    assert record["models"]["neox"]["source"] == "tiny:gpt_neox"
    assert record["stockfish"]["llama"]["version"].startswith("Stockfish")
    assert {"torch", "transformers", "snakemake"} <= record["packages"].keys()
    assert list((finished.results / "invocations").iterdir())


@pytest.mark.slow
def test_a_run_with_no_swap_finishes_and_says_so(finished, tmp_path):
    workspace = finished.clone(tmp_path)
    changes = {
        "models": {"llama": {"studies": ["spelling"]}},
        "branching": {"min_p2": 0.9, "positions": 2, "target_points": 7},
        "prompt": {"cue": "</pre><script>x</script>"},
    }
    workspace.run_up_to_the_report(changes)
    output = workspace.snakemake(changes=changes)
    page = (workspace.results / "report.html").read_text()
    for text in (output, page):
        assert "neox: no significant swap was found among 0 tried, short of the target of 7" in text
    assert "<script>x" not in page


@pytest.mark.slow
def test_snakemakes_own_report(finished, tmp_path):
    finished.snakemake("--report", str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text()
    assert "q_pca.png" in page
    assert "The first two principal components of q" in page


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"branching": {"min_p": 0}}, "did you mean branching.min_p2?"),
        ({"games": {"pgn": "absent.pgn"}}, "absent.pgn does not exist"),
        pytest.param(
            {"stockfish": {"path": "no/fish"}}, "stockfish.path: no/fish", marks=pytest.mark.slow
        ),
    ],
)
def test_mistakes_stop_the_run_before_any_job(fresh, changes, message):
    output = fresh.snakemake(changes=changes, check=False)
    assert message in output
    assert "Traceback" not in output
    assert not list(fresh.folder.glob("results/**/*.log"))
    assert not list(fresh.folder.glob(".snakemake/locks/*"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"branching": {"max_new_tokens": 1000}},
            "context is 1024. Lower branching.max_new_tokens",
        ),
        ({"models": {"llama": {"layer": 9}}}, "models.llama: layer is 9, and the model has layers"),
        ({"games": {"plies": 400}}, "context is 1024. Lower games.plies"),
        ({"models": {"llama": {"source": "not a model"}}}, "not a model cannot be found"),
        ({"branching": {"pgn": str(ROOT / "config/tiny.yaml")}}, "tiny.yaml has no usable game"),
        ({"stockfish": {"path": "no/fish"}}, "stockfish.path: no/fish"),
        (
            {"models": {"llama": {"backend": "vllm"}}, "vllm": {"python": "no/python"}},
            "vllm.python",
        ),
    ],
)
def test_what_else_is_checked_then(fresh, changes, message):
    with fresh.entered(), pytest.raises(UserError, match=message):
        check_jobs(graph := in_process.tiny_graph(changes), graph)
