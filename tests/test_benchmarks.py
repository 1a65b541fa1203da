"""The speed benchmark runs and its baselines agree with us. No time is judged here."""

import subprocess
import sys

import compare_speed
import pytest
from speed import activations, bench
from workspace import ROOT

SIZES = "--positions 2 --swaps 3 --tokens 6 --games 1 --points 20 --width 64"
SIZES += " --questions 2 --long-swaps 3 --long-tokens 9 --rounds 1"
SIZES += " --samples 4 --sample-tokens 3"
RANDOM_MODEL = ["--model", bench.RANDOM_32B, "--layers", "1"]


def rows_of(*arguments):
    return list(compare_speed.rows(compare_speed.parse([*arguments, *SIZES.split()])))


@pytest.fixture
def narrow_32b(monkeypatch):
    narrow = {"hidden_size": 80, "intermediate_size": 64, "vocab_size": 2000}
    monkeypatch.setattr(bench, "QWEN_32B", bench.QWEN_32B | narrow)


# An import of what a bare GPU machine lacks fails, and so does any use of the network.
ON_A_BARE_MACHINE = """
import os, runpy, sys
sys.modules.update(dict.fromkeys("snakemake zarr vllm pyarrow pandas chess jax".split()))
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
sys.path.insert(0, "benchmarks")
runpy.run_path("benchmarks/gpu.py", run_name="__main__")
"""


@pytest.mark.slow
def test_the_command_for_a_gpu_needs_only_the_model_libraries():
    command = [sys.executable, "-c", ON_A_BARE_MACHINE, "--device", "cpu", "--rounds", "1"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    lines = ran.stdout.splitlines()
    assert sum(line.startswith("ok ") for line in lines) == 8
    timed = {line.split("|")[1].strip() for line in lines if "reading the weights" in line}
    assert timed == {"Search", "Sampling", "Steering", "Activations"}


@pytest.mark.slow
def test_every_baseline_gives_our_answers():
    rows = rows_of("--model", "tiny:llama", "--vllm", "")
    # Without answers: the bounds (matrix products, and reading the inputs), and three samplings.
    verdicts = [row.agrees for row in rows]
    assert (len(rows), verdicts.count(True), verdicts.count(None)) == (17, 12, 5), rows


@pytest.mark.slow
@pytest.mark.usefixtures("narrow_32b")
def test_the_random_model_of_the_gpu_benchmark():
    rows = rows_of("swap_search", "pushback", *RANDOM_MODEL, "--dtype", "float32")
    assert [row.work for row in rows].count("Swap search") == 3
    assert [row.agrees for row in rows] == [None, *[True] * 5], rows


@pytest.mark.usefixtures("narrow_32b")
@pytest.mark.parametrize(
    ("dtype", "agrees", "shown"),
    [("float32", False, "DIFFERENT"), ("bfloat16", None, "not judged in bfloat16")],
)
def test_wrong_answers_never_count_as_agreeing(monkeypatch, dtype, agrees, shown):
    residuals = activations.last_token_residuals
    monkeypatch.setattr(activations, "last_token_residuals", lambda *given: 2 * residuals(*given))
    probe_row, _ = rows_of("activations", *RANDOM_MODEL, "--dtype", dtype)
    assert probe_row.agrees is agrees
    assert shown in str(probe_row)
