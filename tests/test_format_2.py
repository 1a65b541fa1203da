"""A run that release 1ccd5ca stored opens whole, and is continued at no needless cost."""

import json
import shutil
import sys
from dataclasses import replace

import in_process
import pytest
from reading import assert_all_opens
from small_runs import SEARCH, model_jobs, run_small
from stored_runs import SECRET, unpack_run

from tokengeo.cli import main
from tokengeo.config.loading import merged, parse_config
from tokengeo.migration.configs import upgraded_config
from tokengeo.migration.format_2 import older_results
from tokengeo.notebook import open_run
from tokengeo.pipeline.survey import Action
from tokengeo.store.checksums import digest_of, files_checksum
from tokengeo.store.receipts import all_receipts, receipt_path, write_receipt
from tokengeo.studies.registry import Config

# The model stages whose results this release corrects. CHANGELOG.md says why.
CORRECTED = {
    *("letter_prompts", "long_token_prompts", "define_tokens"),
    "remove_pieces",
    *("questions_shard_completions", "questions_sample_continuations", "questions_steer"),
}
KEPT = ("shard_completions", "probe_activations", "untrained_activations", "steer")


@pytest.fixture
def old(fresh):
    return unpack_run(fresh.folder, version=2)


def graph_of(run, changes=None):
    stored = upgraded_config(json.loads((run / "config.json").read_text()))
    return in_process.graph_for(
        parse_config(merged(stored, {"run": "tiny", **(changes or {})}), Config)
    )


def rules_of(jobs):
    return {job.partition("/")[0] for job in model_jobs(jobs)}


def test_it_opens_whole_with_its_own_verdicts(old, capsys):
    before = sorted(old.rglob("*"))
    run = open_run(old)
    assert_all_opens(run, old)
    assert {"verdict", "outcome", "reason"} <= set(run.claims)
    assert len(run.swaps("llama")) == 24
    sampled = run.swaps("llama", "questions").dropna(subset="confirmed")
    stored = run.table("questions/sampling/distances", "llama")
    assert sampled["chance_distance"].tolist() == stored["chance_distance"].tolist() != []
    main(["status", str(old)])
    assert "shard_completions" in capsys.readouterr().out.split("Done for llama")[1].splitlines()[0]
    assert sorted(old.rglob("*")) == before


def test_continuing_it_keeps_its_results_and_loses_its_secrets(fresh, old):
    (old / "report.html").write_text(SECRET)
    (old / "models/llama/completions/0000.cost.json").unlink()
    completions = open_run(old).table("completions/swaps", "llama")
    graph, shorter = graph_of(old), graph_of(old, {"branching": {"max_new_tokens": 6}})
    with fresh.entered():
        assert model_jobs(in_process.run(graph, old, *KEPT)) == set()
        assert open_run(old).table("completions/swaps", "llama").equals(completions)
        assert in_process.run(shorter, old, "shard_completions") == []
    assert not list(old.glob("superseded/*"))
    assert (old / "models/llama/activations/probe/0000.zarr").is_symlink()
    assert [f for f in old.rglob("*") if f.is_file() and SECRET.encode() in f.read_bytes()] == []


def test_another_run_reuses_it_as_it_stands(fresh, old):
    with fresh.entered():
        graph = graph_of(old, {"run": "variant"})
        pending = in_process.pending(graph, old.with_name("variant"), *KEPT)
        assert set(pending.values()) == {Action.REUSE}
        assert in_process.run(graph, old.with_name("variant"), "shard_completions") == []
    assert not (old / "store").exists()


@pytest.mark.slow
def test_its_own_config_continues_it_to_a_report_even_after_all_output_is_deleted(fresh, old):
    own = ["--configfile", "results/tiny/config.json", "--config", "run=tiny"]
    graph = graph_of(old)
    fresh.call([sys.executable, "-m", "snakemake", "--delete-all-output", *own])
    # Only format 2 has these tables. No rule makes them, so Snakemake leaves them.
    left = {file.name for file in old.glob("models/**/*.parquet")}
    assert left == {"0000.plan.parquet", "outcomes.parquet", "distances.parquet"}
    with fresh.entered():
        assert rules_of(in_process.run(graph, old, "report_page")) == {
            *CORRECTED,
            "questions_step_states",
        }
    assert "Nothing to be done" in fresh.call([sys.executable, "-m", "snakemake", *own])
    assert "verdict" not in open_run(old).claims


def test_a_local_model_with_a_trainers_files_keeps_its_fingerprints(fresh, tiny):
    """Format 2 counted every file of the folder, so its receipts are made here as it made them."""
    folder = shutil.copytree(tiny("llama"), fresh.folder / "weights")
    (folder / "training_args.bin").write_text("arguments")
    run_small(fresh, SEARCH, changes={"models": {"m": {"source": str(folder)}}})
    today, everything = all_receipts(fresh.results), files_checksum(folder, folder.iterdir())
    for job, receipt in today.items():
        if job.startswith("fetch_model"):
            receipt = replace(receipt, settings=receipt.settings | {"contents": everything})
        inputs = {
            p: digest_of(everything) if "model.json" in p else c for p, c in receipt.inputs.items()
        }
        write_receipt(
            receipt_path(fresh.results, job), replace(receipt, inputs=inputs, invocation="")
        )
    (fresh.results / ".writer").unlink()
    shard = f"{SEARCH}/m/0000"
    assert older_results(fresh.results)[shard].receipt.fingerprint == today[shard].fingerprint
    (folder / "config.json").write_text("{}")
    assert older_results(fresh.results)[shard].receipt.fingerprint != today[shard].fingerprint


def test_a_run_of_format_1_is_not_continued_and_loses_nothing(fresh):
    run = unpack_run(fresh.folder)
    before = sorted(run.rglob("*"))
    for flags in ([], ["--delete-all-output"]):
        assert "Continue it once with commit 1ccd5ca" in fresh.snakemake(*flags, check=False)
    assert sorted(run.rglob("*")) == before
