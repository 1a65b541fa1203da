"""The speed benchmark runs and its baselines agree with us. No time is judged here."""

import compare_speed
from speed import bench

SIZES = "--positions 2 --swaps 3 --tokens 6 --games 1 --points 20 --width 64"


def test_every_baseline_gives_our_answers():
    options = compare_speed.parse(["--model", "tiny:llama", "--vllm", "", *SIZES.split()])
    rows = list(compare_speed.rows(options))
    assert len(rows) == 10
    assert [str(row) for row in rows if not row.agrees] == []


def test_the_random_model_of_the_gpu_benchmark(monkeypatch):
    narrow = {"hidden_size": 80, "intermediate_size": 64, "vocab_size": 2000}
    monkeypatch.setattr(bench, "QWEN_32B", bench.QWEN_32B | narrow)
    arguments = ["swap_search", "pushback", "--model", bench.RANDOM_32B, "--layers", "1"]
    rows = list(compare_speed.rows(compare_speed.parse([*arguments, *SIZES.split()])))
    assert [row.work for row in rows].count("Swap search") == 2
