"""Continuing a run of format 1: what is adopted, and what never is."""

import json
import os
import re
import shutil
from datetime import UTC, datetime

import pytest
from format_1 import unpack_run
from in_process import tiny_graph
from transformers import AutoConfig
from workspace import assert_same_results

from tokengeo.config.loading import merged
from tokengeo.migration import corrections, format_1
from tokengeo.migration.format_1 import adopt
from tokengeo.migration.model_records import sampled_digest
from tokengeo.models.attention_survey import AttentionNeeds, attention_needs
from tokengeo.paths import PROMPTS
from tokengeo.pipeline.execute import execute, reuse
from tokengeo.pipeline.start import start_run
from tokengeo.pipeline.survey import Action, State, survey
from tokengeo.store.checksums import checksum, digest_of
from tokengeo.store.receipts import read_receipt, receipt_path
from tokengeo.store.tables import read_table
from tokengeo.studies.questions.study import STUDY as QUESTIONS

SEARCH = {"shard_completions", "branch_activations", "plan_steering", "steer"}
POOL = {"sweep_activations", "probe_activations", "untrained_activations"}
SPELLING = {"vocabulary", "letter_probes"}
# With the layer that the sweep picks.
LLAMA_CHESS = SEARCH | POOL | {"pick_layer"}
HOUR = 3600


def versioned(graph):
    jobs = [job for job in graph if job.stage.version == 1 and not job.stage.is_gate]
    return [job for job in jobs if job.stage not in QUESTIONS.stages]


def not_done(run, changes=None, quick=True):
    """The jobs with a version that the adoption leaves undone, and its notes."""
    graph = tiny_graph(changes)
    adoption = adopt(graph, run, quick=quick)
    statuses = survey(graph, run, adopted=adoption.receipts)
    jobs = {job.name for job in versioned(graph) if statuses[job.name].state is not State.DONE}
    return jobs, "\n".join(adoption.notes)


def rules(jobs):
    return {job.partition("/")[0] for job in jobs}


def edit(path, changes):
    """Change a JSON file, and keep its date."""
    written = path.stat().st_mtime
    path.write_text(json.dumps(merged(json.loads(path.read_text()), changes)))
    os.utime(path, (written, written))


def pretend_config(run, changes):
    for path in (run / "provenance.json", *run.glob("invocations/*")):
        edit(path, {"config": changes})


def call_again(run, changes, rewrites=()):
    """What a call an hour later leaves: its record, and a date on the files of these jobs."""
    latest = max(run.glob("invocations/*"))
    started = latest.stat().st_mtime + HOUR
    name = datetime.fromtimestamp(started, UTC).strftime("%Y%m%dT%H%M%S.%fZ.json")
    record = shutil.copy(latest, latest.with_name(name))
    edit(record, {"config": changes})
    os.utime(record, (started, started))
    graph = tiny_graph()
    for job in rewrites:
        for path in (*graph[job].outputs, f"logs/{job}.log"):
            os.utime(run / path, (started + 1, started + 1))


def lose_dates(run):
    """As `cp -r` does."""
    later = (run / "provenance.json").stat().st_mtime + 24 * HOUR
    for path in run.rglob("*"):
        os.utime(path, (later, later))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack_run(tmp_path_factory.mktemp("format 1"))


@pytest.fixture
def run(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "results/tiny")


@pytest.fixture
def same_process(monkeypatch):
    """Spare each test the seconds in which another process would import transformers."""
    monkeypatch.setattr(format_1, "_ask", corrections.answer)


class LocalModel:
    """Makes the run one of a local folder, which holds the tiny llama."""

    def __init__(self, run, folder):
        self.run, self.folder = run, folder
        self.changes = {"models": {"llama": {"source": str(folder)}}}

    def record(self):
        """As if the run had been made from the folder as it is."""
        record = {"source": str(self.folder), "contents": sampled_digest(self.folder)}
        pretend_config(self.run, self.changes)
        edit(self.run / "models/llama/model.json", record)
        edit(self.run / "provenance.json", {"models": {"llama": record}})

    def not_done(self):
        self.record()
        return not_done(self.run, self.changes, quick=False)


@pytest.fixture
def local(run, tiny, tmp_path, same_process):
    return LocalModel(run, shutil.copytree(tiny("llama"), tmp_path / "model"))


def test_every_model_output_that_is_still_right_is_adopted_and_nothing_is_written(
    run, same_process
):
    before = checksum(run)
    jobs, notes = not_done(run, quick=False)
    assert jobs == set()
    assert notes == f"{run} is in format 1. The outputs of 16 model jobs are adopted."
    assert checksum(run) == before
    assert not rules(adopt(tiny_graph(), run).receipts) & {"letter_prompts", "define_tokens"}


def test_an_unfinished_run_is_adopted_as_far_as_it_got(run):
    (run / "provenance.json").unlink()
    for path in tiny_graph()["shard_completions/neox/0001"].outputs:
        (run / path).unlink()
    shutil.rmtree(run / "models/neox/activations/branch/0001.zarr")
    assert not_done(run)[0] == {"shard_completions/neox/0001", "branch_activations/neox/0001"}


def test_only_a_run_of_format_1_is_looked_at(run, tmp_path):
    lost_manifest = shutil.copytree(run, tmp_path / "lost its manifest")
    call_again(lost_manifest, {})
    edit(max(lost_manifest.glob("invocations/*")), {"tokengeo_format": 2})
    (run / "manifest.json").write_text("{}")
    (tmp_path / "empty").mkdir()
    for folder in (run, lost_manifest, tmp_path / "empty", tmp_path / "absent"):
        adoption = adopt(tiny_graph(), folder)
        assert not adoption.receipts
        assert not adoption.notes


def test_outputs_that_another_config_replaces_are_kept_for_reuse(run):
    longer = tiny_graph({"branching": {"max_new_tokens": 11}})
    adoption = adopt(longer, run, quick=True)
    statuses = survey(longer, run, adopted=adoption.receipts)
    job = longer["shard_completions/neox/0000"]
    assert statuses[job.name].reason == "max_new_tokens was 10 and is 11"
    start_run(longer, run, statuses, [job], (), adoption)
    (run / job.outputs[0]).unlink()
    assert survey(tiny_graph(), run)[job.name].action is Action.REUSE


@pytest.mark.parametrize("deleted", ["before", "after"])
def test_a_model_record_that_is_made_again_changes_no_fingerprint(run, deleted):
    graph, record = tiny_graph(), run / "models/llama/model.json"
    if deleted == "before":
        record.unlink()
    adopt(graph, run, quick=True).store(run)
    record.unlink(missing_ok=True)
    execute(graph["fetch_model/llama"], graph, run, threads=1, forced=True, shares_gpus=False)
    statuses = survey(graph, run)
    assert {statuses[job.name].state for job in versioned(graph)} == {State.DONE}


def test_a_run_under_another_name_reuses_what_was_adopted(run):
    graph, other = tiny_graph(), run.with_name("variant")
    adopt(graph, run, quick=True).store(run)
    for job in versioned(graph):
        reuse(job, graph, other)
    statuses = survey(graph, other)
    assert {statuses[job.name].state for job in versioned(graph)} == {State.DONE}


def test_an_adoption_that_was_cut_short_is_taken_up_again(local):
    local.record()
    adopt(tiny_graph(local.changes), local.run, quick=True).store(local.run)
    shutil.rmtree(local.run / "fingerprints")
    assert not_done(local.run, local.changes)[0] == set()


@pytest.mark.parametrize("dates", ["kept", "lost"])
def test_games_asked_for_with_other_settings_cut_off_what_was_made_from_the_old_ones(run, dates):
    call_again(run, {"branching": {"max_ply": 11}}, ["branch_games/0000", "branch_games/0001"])
    if dates == "lost":
        lose_dates(run)
    for today in ({}, {"branching": {"max_ply": 11}}):
        adopted = adopt(tiny_graph(today), run, quick=True).receipts
        assert not rules(adopted) & SEARCH
        assert rules(adopted) >= POOL | SPELLING


def test_a_report_built_under_a_new_config_does_not_relabel_old_data(run):
    changes = {"models": {"neox": {"dtype": "bfloat16"}}}
    call_again(run, changes)
    edit(run / "provenance.json", {"config": changes})
    adopted = adopt(tiny_graph(changes), run, quick=True).receipts
    assert adopted["probe_activations/neox/0000"].settings["dtype"] == "float32"

    lose_dates(run)
    jobs, notes = not_done(run, changes)
    assert rules(jobs) == SEARCH | POOL - {"sweep_activations"}
    assert all("/neox" in job for job in jobs)
    assert "differ in its settings, and dates do not tell which" in notes


def test_a_job_that_was_run_again_is_adopted_with_its_later_settings(run):
    changes, job = {"claims": {"steering_sizes": [0.25]}}, "steer/neox/0000"
    call_again(run, changes, [job])
    assert not_done(run, changes)[0] == {"steer/llama/0000"}
    # An output that was only touched has an older log.
    os.utime(run / f"logs/{job}.log", (0, 0))
    assert job not in adopt(tiny_graph(changes), run, quick=True).receipts


@pytest.mark.parametrize(
    ("changes", "refused"),
    [
        ({"seed": 1}, {"probe_games", "branch_games"}),
        ({"games": {"count": 61}}, {"probe_games"}),
        ({"branching": {"min_ply": 12}}, {"branch_games"}),
        ({"branching": {"max_new_tokens": 9}}, {"shard_completions"}),
        ({"branching": {"max_new_tokens": 11}}, {"shard_completions"}),
        ({"branching": {"max_swaps_per_position": 7}}, {"shard_completions"}),
        ({"branching": {"noise_floor_share": 0.9}}, {"shard_completions"}),
        ({"models": {"neox": {"backend": "vllm"}}}, {"shard_completions"}),
        ({"models": {"neox": {"layer": 3}}}, {"probe_activations", "branch_activations"}),
        ({"models": {"neox": {"source": "tiny:llama"}}}, {"fetch_model"}),
    ],
)
def test_data_that_belies_the_recorded_config_is_not_adopted(run, changes, refused):
    pretend_config(run, changes)
    jobs, notes = not_done(run, changes)
    assert rules(jobs) >= refused
    assert all(re.search(rf"^{rule} .*is not adopted", notes, re.MULTILINE) for rule in refused)


def test_a_provenance_that_no_invocation_bears_out_is_doubted(run):
    changes = {"claims": {"steering_sizes": [0.25]}}
    edit(run / "provenance.json", {"config": changes})
    assert rules(not_done(run, changes)[0]) == rules(not_done(run)[0]) == {"steer"}


@pytest.mark.parametrize(
    ("path", "harm", "undone"),
    [
        ("completions/0001.swaps.parquet", "cut", {"shard_completions", "branch_activations"}),
        ("completions/0001.cost.json", "delete", {"shard_completions", "branch_activations"}),
        ("activations/probe/0000.zarr/y/c/0/0/0", "flip", {"probe_activations"}),
        ("activations/probe/0000.zarr/y/zarr.json", "flip", {"probe_activations"}),
    ],
)
def test_damaged_outputs_are_not_adopted(run, monkeypatch, path, harm, undone):
    monkeypatch.setattr(format_1, "_ask", lambda question: {"corrected": {}, "unchecked": []})
    file = run / "models/neox" / path
    data, written = bytearray(file.read_bytes()), file.stat().st_mtime
    data[50] ^= 1
    file.write_bytes(data[:100] if harm == "cut" else data)
    os.utime(file, (written, written))
    if harm == "delete":
        file.unlink()
    jobs, notes = not_done(run, quick=False)
    assert rules(jobs) == undone
    assert len(jobs) == len(undone)
    assert ("is missing" if harm == "delete" else "is damaged") in notes


def test_games_from_a_pgn_file_are_read_again_and_later_stages_wait_for_them(run, tmp_path):
    pgn = tmp_path / "games.pgn"
    pgn.write_text("1. e4 e5 *\n")
    changes = {"branching": {"pgn": [str(pgn)]}}
    pretend_config(run, changes)
    graph = tiny_graph(changes)
    adoption = adopt(graph, run, quick=True)
    statuses = survey(graph, run, adopted=adoption.receipts)
    job = "shard_completions/neox/0000"
    assert statuses["branch_games/0000"].action is Action.COMPUTE
    assert statuses[job].action is Action.COMPUTE_UNLESS_UNCHANGED
    assert any("PGN reader" in note for note in adoption.notes)

    call_again(run, {}, ["branch_games/0000"])  # as after an edit to the file
    assert job not in adopt(graph, run, quick=True).receipts


def test_an_edited_template_shows_in_the_stored_prompts(run, tmp_path, same_process):
    template = shutil.copy(PROMPTS / "chess.txt", tmp_path / "prompt.txt")
    changes = {"prompt": {"template": str(template)}}
    pretend_config(run, changes)
    assert not_done(run, changes, quick=False)[0] == set()
    template.write_text("Play well. " + template.read_text())
    jobs, notes = not_done(run, changes, quick=False)
    assert rules(jobs) == LLAMA_CHESS
    assert "the stored prompts are not those" in notes


def test_a_template_whose_prompts_are_not_stored_is_judged_by_its_date(run, tmp_path):
    template = shutil.copy(PROMPTS / "chess.txt", tmp_path / "prompt.txt")
    changes = {"prompt": {"template": str(template)}}
    pretend_config(run, changes)
    shutil.rmtree(run / "models/neox/completions")
    written = (run / "provenance.json").stat().st_mtime
    for hours, is_undone in ((-1, False), (1, True)):
        os.utime(template, (0, written + hours * HOUR))
        assert ("probe_activations/neox/0000" in not_done(run, changes)[0]) == is_undone


def test_the_built_in_templates_are_those_of_the_release():
    """Adoption takes them for those that format 1 used. If one changes, it must refuse its jobs."""
    texts = {path.name: path.read_text() for path in PROMPTS.glob("*.txt")}
    assert digest_of(texts) == "631822c23e233c5f2c262b7884eabaef"


def test_a_local_model_may_have_moved_but_not_changed(local, tmp_path):
    local.record()
    moved = local.folder.rename(tmp_path / "moved")
    jobs, notes = not_done(local.run, local.changes)
    assert rules(jobs) == LLAMA_CHESS | SPELLING | {"fetch_model"}
    assert "is not on this machine, so it could not be checked" in notes
    assert not_done(local.run, {"models": {"llama": {"source": str(moved)}}})[0] == set()

    moved.rename(local.folder)
    edit(local.folder / "config.json", {"rms_norm_eps": 0.1})
    jobs, notes = not_done(local.run, local.changes)
    assert rules(jobs) == LLAMA_CHESS | SPELLING | {"fetch_model"}
    assert "have changed" in notes


def test_the_sampled_digest_is_that_of_the_release(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "README.md").write_text("Left out.")
    (tmp_path / "model.safetensors").write_bytes(bytes(range(251)) * 140_000)
    assert sampled_digest(tmp_path) == "e2c37e634a233579"


def test_a_hub_model_that_cannot_be_had_is_adopted_with_a_warning(run, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    changes = {"models": {"neox": {"source": "nobody/absent"}}}
    record = {"source": "nobody/absent", "revision": "0" * 40}
    pretend_config(run, changes)
    edit(run / "models/neox/model.json", record)
    shutil.rmtree(run / "models/llama")
    jobs, notes = not_done(run, changes, quick=False)
    assert not any("/neox" in job for job in jobs)
    assert "neox is adopted without a check of its prompts" in notes


def test_an_end_token_after_a_prompt_puts_what_has_no_chat_template_out_of_date(local):
    file = local.folder / "tokenizer.json"
    text, end = {"Sequence": {"id": "A", "type_id": 0}}, "<|end|>"
    end_id = json.loads((local.folder / "config.json").read_text())["eos_token_id"]
    framing = {
        "type": "TemplateProcessing",
        "single": [text, {"SpecialToken": {"id": end, "type_id": 0}}],
        "pair": [text, {"Sequence": {"id": "B", "type_id": 0}}],
        "special_tokens": {end: {"id": end, "ids": [end_id], "tokens": [end]}},
    }
    file.write_text(json.dumps(json.loads(file.read_text()) | {"post_processor": framing}))
    assert local.not_done()[0] == set()
    local.changes["models"]["llama"]["chat_template"] = False
    jobs, notes = local.not_done()
    assert rules(jobs) == LLAMA_CHESS
    assert corrections.END_AFTER_PROMPT in notes


def test_a_missed_stop_token_puts_out_of_date_only_what_ran_past_it(local, monkeypatch):
    def written(shard):
        tables = local.run.glob(f"models/llama/completions/{shard}.*.parquet")
        return {int(t) for path in tables for tokens in read_table(path)["tokens"] for t in tokens}

    token = min(written("0001") - written("0000"))
    monkeypatch.setattr(corrections.Tokenizer, "_end_of_turn", lambda self: token)
    jobs, notes = local.not_done()
    assert "shard_completions/llama/0001" in jobs
    assert "shard_completions/llama/0000" not in jobs
    assert not rules(jobs) & (POOL | SPELLING)
    assert corrections.MISSED_STOP in notes


def test_a_space_mark_before_the_cue_puts_the_completions_out_of_date(local):
    # Like SentencePiece, put a space before any text but the chat template's.
    spacing = {"type": "Replace", "pattern": {"Regex": r"\A\n\nThe"}, "content": " \n\nThe"}
    edit(local.folder / "tokenizer.json", {"normalizer": spacing})
    jobs, notes = local.not_done()
    assert rules(jobs) == SEARCH
    assert "stray space mark" in notes


@pytest.mark.parametrize(
    ("model_type", "options", "needs"),
    [
        ("mistral", {"sliding_window": 4096}, AttentionNeeds()),
        ("gpt_oss", {}, AttentionNeeds(sinks=True)),
        ("phimoe", {"sliding_window": 4096}, AttentionNeeds(window_from_mask=True)),
    ],
)
def test_architectures_that_format_1_computed_wrongly_are_told_apart(model_type, options, needs):
    assert attention_needs(AutoConfig.for_model(model_type, **options)) == needs


@pytest.mark.parametrize(("window", "undone"), [(16, LLAMA_CHESS), (1024, set())])
def test_a_misapplied_window_matters_only_to_longer_sequences(local, monkeypatch, window, undone):
    needs = AttentionNeeds(window_from_mask=True)
    monkeypatch.setattr(corrections, "attention_needs", lambda config: needs)
    monkeypatch.setattr(corrections.ModelCheck, "_context", 1024)
    edit(local.folder / "config.json", {"sliding_window": window})
    assert rules(local.not_done()[0]) == undone


def test_nothing_that_a_refused_architecture_computed_is_adopted(local):
    edit(local.folder / "config.json", {"attention_chunk_size": 8})
    jobs, notes = local.not_done()
    assert rules(jobs) == LLAMA_CHESS | SPELLING
    assert "is not supported: it attends in chunks" in notes


@pytest.mark.slow
def test_a_stored_run_is_continued_with_no_adopted_job_computed_again(fresh, finished):
    run, graph = unpack_run(fresh.folder), tiny_graph()
    model_jobs = [job for job in versioned(graph) if job.stage.loads_model]
    written = {path: checksum(run / path) for job in model_jobs for path in job.outputs}
    logs = {job.name: (run / f"logs/{job.name}.log").stat().st_mtime for job in model_jobs}

    assert fresh.pending().isdisjoint(logs)
    assert "16 model jobs are adopted" in fresh.snakemake("answers")
    assert fresh.pending().isdisjoint(logs)
    assert logs.keys().isdisjoint(fresh.finish())
    assert {path: checksum(run / path) for path in written} == written
    assert {name: (run / f"logs/{name}.log").stat().st_mtime for name in logs} == logs
    assert (run / "report.html").is_file()

    # Another processor rounds otherwise, which shows in the fingerprints of all that follows.
    ours = {job.name: read_receipt(receipt_path(run, job.name)) for job in model_jobs}
    theirs = {name: read_receipt(receipt_path(finished.results, name)) for name in ours}
    for name in ours:
        if name.startswith(("shard_completions", "probe_activations", "vocabulary")):
            assert ours[name].fingerprint == theirs[name].fingerprint, name
    if all(contents(ours[name]) == contents(theirs[name]) for name in ours):
        assert_same_results(run, finished.results)
    else:
        for table in ("models/*/answers.parquet", "models/*/evals.parquet", "probe_set/*.parquet"):
            for path in finished.results.glob(table):
                assert read_table(run / path.relative_to(finished.results)).equals(read_table(path))


def contents(receipt):
    """Without the record of what a shard cost, which holds seconds."""
    return [output.contents for output in receipt.outputs if not output.path.endswith(".json")]
