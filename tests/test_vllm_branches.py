"""The real vLLM engine on the questions study, against the transformers backend in float32."""

import in_process
import pandas as pd
import pytest
from branching_study import QUESTIONS
from conftest import SMOL
from in_process import graph_for
from test_vllm import ON_CPU, vllm_python

from tokengeo.config.loading import parse_config
from tokengeo.models.slot import SLOT
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

TABLES = (
    "completions/0000.greedy",
    "completions/0000.swaps",
    "answers",
    "sampling/0000.steps",
    "sampling/0000.samples",
)


def run_questions(folder, source, backend):
    search = {"count": 2, "max_new_tokens": 16, "min_p2": 0.02, "top_k": 4, "cue_tokens": 4}
    model = {"source": str(source), "backend": backend, "device": "cpu", "studies": ["questions"]}
    config = {
        "models": {"m": model},
        "questions": QUESTIONS | search | {"noise_floor_share": 0.3, "sampling": {"budget": 4}},
        "vllm": {"python": vllm_python(), **ON_CPU},
        "resources": {"batch_size": 16, "cache_gb": 1},
    }
    graph, run = graph_for(parse_config(config, Config)), folder / backend
    with SLOT.keeping():
        in_process.run(graph, run, "questions_parse_answers")
        in_process.run(graph, run, "questions_sample_continuations")
    return [read_table(run / f"models/m/questions/{name}.parquet") for name in TABLES]


@pytest.mark.slow
def test_same_forks_down_to_rank_four_on_a_real_model(tmp_path, pretrained):
    *expected, _ = run_questions(tmp_path, pretrained(SMOL), "transformers")
    *found, samples = run_questions(tmp_path, pretrained(SMOL), "vllm")
    for table, expected_table in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(table, expected_table, rtol=2e-3)
    answers = found[2]
    assert set(answers["rank"]) == {2, 3, 4}
    assert answers["significant"].any()
    assert samples["text"].nunique() > len(samples) / 2 > 1  # by vLLM's own random numbers
