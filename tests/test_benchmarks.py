"""The speed benchmark runs and its baselines agree with us. No time is judged here."""

import compare_speed


def test_every_baseline_gives_our_answers():
    sizes = "--positions 2 --swaps 3 --tokens 6 --games 1 --points 20 --width 64"
    options = compare_speed.parse(["--model", "tiny:llama", "--vllm", "", *sizes.split()])
    rows = list(compare_speed.rows(options))
    assert len(rows) == 10
    assert [str(row) for row in rows if not row.agrees] == []
