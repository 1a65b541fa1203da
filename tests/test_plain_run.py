"""Whole runs of models that cannot share prefixes, or for which some claims have no meaning."""

import json
import re

import pytest
from in_process import SIZE, check_jobs, graph_for, run, tiny_graph
from workspace import ROOT

from tokengeo.cli.plan import describe_plan
from tokengeo.config.loading import merged, parse_config, read_yaml
from tokengeo.config.schema import Size
from tokengeo.forks.spaces import NO_Q
from tokengeo.models.tiny import FAMILIES, build_tiny
from tokengeo.pipeline.resources import SLOWDOWN_OF_PATHS, work_minutes
from tokengeo.pipeline.rule import WithModel
from tokengeo.studies.registry import Config

NARROW = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
QWEN_3_5 = {
    **NARROW,
    **dict.fromkeys(("head_dim", "linear_key_head_dim", "linear_value_head_dim"), 16),
    **dict.fromkeys(("num_key_value_heads", "linear_num_key_heads", "linear_num_value_heads"), 2),
    "intermediate_size": 32,
    "layer_types": ["linear_attention", "full_attention"],
}
OPT_350M = {**NARROW, "ffn_dim": 32, "word_embed_proj_dim": 16, "do_layer_norm_before": False}
GEMMA_4 = {
    **NARROW,
    "intermediate_size": 32,
    "num_key_value_heads": 2,
    "hidden_size_per_layer_input": 8,
    "vocab_size_per_layer_input": 2048,
}
SMALLER = {
    "games": {"count": 30, "plies": 12},
    "probe_set": {"games_per_label": 10, "min_train_games": 4},
    "branching": {"positions": 2},
    "questions": {"count": 2, "sampling": {"budget": 16}},
    "spelling": {"sentence_model": "tiny:llama"},
}


def finish(workspace, monkeypatch, model_type, options, studies, *rules):
    """The verdicts by claim, once these rules have run on a tiny model of that type."""
    monkeypatch.setitem(FAMILIES, model_type, options)
    source = build_tiny(model_type, workspace.folder / "model")
    raw = merged(read_yaml(ROOT / "config/tiny.yaml", Config), SMALLER)
    raw["models"] = {"m": {"source": str(source), "studies": studies, "layer": 1}}
    with workspace.entered():
        graph = graph_for(parse_config(raw, Config))
        check_jobs(graph, graph)
        run(graph, workspace.results, *rules)
    claims = json.loads((workspace.results / "claims.json").read_text())
    return {claim["id"]: claim for claim in claims}


def not_applicable(verdicts, words):
    ruled_out = (each for each in verdicts.values() if each["outcome"] == "not applicable")
    return {each["id"] for each in ruled_out if words in each["reason"]}


@pytest.mark.slow
def test_a_hybrid_goes_through_all_three_studies_to_a_report(fresh, monkeypatch, capsys):
    studies = ["chess", "questions", "spelling"]
    verdicts = finish(fresh, monkeypatch, "qwen3_5_text", QWEN_3_5, studies, "report_page")
    assert {name[0] for name in verdicts} == {"C", "Q", "S"}
    assert not not_applicable(verdicts, "embeddings")
    page = re.sub("<[^>]+>", "", (fresh.results / "report.html").read_text())
    assert "Steering along the holonomy changes the move" in page
    assert capsys.readouterr().err.count("cannot share prefixes") == 1


@pytest.mark.slow
def test_claims_about_q_do_not_apply_to_narrower_embeddings(fresh, monkeypatch):
    verdicts = finish(fresh, monkeypatch, "opt", OPT_350M, ["chess", "questions"], "report_page")
    about_q = {f"C{number}" for number in range(3, 13)} | {"Q4", "Q5", "Q11", "Q12"}
    assert not_applicable(verdicts, NO_Q[1:]) == about_q
    assert verdicts["C2"]["value"] is not None


@pytest.mark.slow
def test_claims_about_prompts_do_not_apply_if_layers_have_their_own_embeddings(fresh, monkeypatch):
    verdicts = finish(fresh, monkeypatch, "gemma4_text", GEMMA_4, ["spelling"], "gather_claims")
    ruled_out = not_applicable(verdicts, "token embeddings of its own")
    assert set(verdicts) - ruled_out == {"S1", "S2", "S4", "S11"}


def test_the_plan_and_the_time_limits_allow_for_the_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = {"llama": {"size": SIZE | {"path": "plain"}, "backend": "vllm"}, "neox": {"size": SIZE}}
    config = tiny_graph({"models": sizes}).config
    assert describe_plan(config, None).count("plain, so work in transformers is allowed") == 1

    def slowdown(job):
        fast, plain = (Size(**SIZE, path=path) for path in ("fast", "plain"))
        return work_minutes(job, config, "llama", plain) / work_minutes(job, config, "llama", fast)

    assert slowdown(WithModel(lambda _: 1000)) == pytest.approx(SLOWDOWN_OF_PATHS["plain"])
    assert slowdown(WithModel(lambda _: 1000, uses_backend=True)) == 1
