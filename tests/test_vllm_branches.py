"""The real vLLM engine on the questions study, against the transformers backend in float32."""

import in_process
import pandas as pd
import pytest
from branching_study import QUESTIONS
from conftest import SMOL
from in_process import graph_for
from test_sampling import STARTS, check_frequencies, drawn
from test_vllm import ON_CPU, ON_CPU_SECTION, vllm_python
from tokengeo.forks.sampling.draws import Drawing

from tokengeo.config.loading import parse_config
from tokengeo.config.runtime import Runtime
from tokengeo.models.backends.protocol import Limits
from tokengeo.models.backends.vllm_backend import open_backend
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import Config

TABLES = ("completions/0000.greedy", "completions/0000.swaps", "answers", "sampling/0000.samples")


def run_questions(folder, source, backend):
    search = {"count": 2, "max_new_tokens": 16, "min_p2": 0.02, "top_k": 4, "cue_tokens": 4}
    sampling = {"continuations": 2, "flagged_share": 0.3, "unflagged_share": 0.3}
    model = {"source": str(source), "backend": backend, "device": "cpu", "studies": ["questions"]}
    config = {
        "models": {"m": model},
        "questions": QUESTIONS | search | {"noise_floor_share": 0.3, "sampling": sampling},
        "vllm": {"python": vllm_python(), **ON_CPU},
        "resources": {"batch_size": 16, "cache_gb": 1},
    }
    graph, run = graph_for(parse_config(config, Config)), folder / backend
    in_process.run(graph, run, "questions_compare_outcomes")
    return [read_table(run / f"models/m/questions/{name}.parquet") for name in TABLES]


@pytest.mark.slow
def test_same_forks_down_to_rank_four_on_a_real_model(tmp_path, pretrained):
    *expected, expected_samples = run_questions(tmp_path, pretrained(SMOL), "transformers")
    *found, samples = run_questions(tmp_path, pretrained(SMOL), "vllm")
    for table, expected_table in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(table, expected_table, rtol=2e-3)
    answers = found[-1]
    assert set(answers["rank"]) == {2, 3, 4}
    assert answers["significant"].any()
    # Each backend has its own random numbers.
    keys = ["question", "step", "token", "number"]
    pd.testing.assert_frame_equal(samples[keys], expected_samples[keys])
    assert samples["text"].nunique() > len(samples) / 2


@pytest.mark.slow
def test_vllm_samples_as_the_model_says_and_by_each_continuations_seed(tiny):
    runtime, limits = (
        Runtime(device="cpu", vllm_python=vllm_python(), vllm=ON_CPU_SECTION),
        Limits(3, frozenset()),
    )
    folder, starts = tiny("llama"), [STARTS[0], STARTS[2]]
    opening = open_backend(folder, "float32", limits, 64, runtime)
    with opening as backend:
        check_frequencies(backend, folder, 0.5)
        together = drawn(backend, starts, Drawing(0, 6, 1))
        alone = drawn(backend, starts[:1], Drawing(0, 3, 1))
    assert alone == {key: together[key] for key in alone}
    assert len({tuple(completion.tokens) for completion in alone.values()}) == 3
