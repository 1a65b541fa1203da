"""`tokengeo export`: CSV for spreadsheets, and LaTeX."""

import csv
import shutil
import string
import subprocess

import pandas as pd
import pytest
from conftest import unavailable
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.cli import main
from tokengeo.cli.latex import escape, verdict_tables
from tokengeo.cli.spreadsheet import write_csv
from tokengeo.notebook import open_run


def cells(path):
    """Unquoted cells come as numbers."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))[1:]


def test_export_writes_the_swaps_and_verdicts(finished, tmp_path, capsys):
    copy = finished.clone(tmp_path)
    with copy.entered():
        main(["export", "results/tiny"])
    swap_files = ["swaps_llama.csv", "questions_swaps_llama.csv", "swaps_neox.csv"]
    names = [*swap_files, "verdicts.csv", "verdicts.tex"]
    written = [*names, "forks_llama.csv", "pairs_llama.jsonl"]
    assert set(capsys.readouterr().out.split()) == {f"results/tiny/export/{n}" for n in written}

    run = open_run(copy.results)
    swaps, asked, _, verdicts = (pd.read_csv(copy.results / "export" / name) for name in names[:4])
    assert list(asked) == list(run.swaps("llama", "questions")) != list(swaps)
    with pytest.raises(ValueError, match="neox has no swaps of questions, only of chess"):
        run.swaps("neox", "questions")
    columns = ["problem", "step", "p1", "significant", "evaluation_shift", "fen", "branch_answer"]
    swaps = swaps.astype({"significant": "boolean"})
    pd.testing.assert_frame_equal(swaps[columns], run.swaps("llama")[columns])
    assert list(swaps) == list(run.swaps("llama"))
    columns = ["model", "id", "measure", "value", "outcome", "reason", "adjusted_p"]
    pd.testing.assert_frame_equal(verdicts[columns], run.claims[columns])
    assert "verdict" not in verdicts
    assert (verdicts["value"] < 0).any()
    assert verdicts["interval_high"][0] == pytest.approx(run.claims["interval"][0][1])


def test_an_unfinished_run_exports_what_it_has_and_a_mixed_one_nothing(finished, tmp_path, capsys):
    copy, out = finished.clone(tmp_path), tmp_path / "for/paper"
    copy.run("parse_answers", changes={"run": "pilot"})
    copy.run("branch_games", changes={"seed": 1})
    with copy.entered():
        with pytest.raises(SystemExit, match="does not belong"):
            main(["export", "tiny", "--out", str(out)])
        with pytest.raises(SystemExit, match="Name one of: pilot, tiny"):
            main(["export", "--out", str(out)])
        assert not out.exists()
        main(["export", "pilot", "--out", str(out)])
    assert sorted(path.name for path in out.iterdir()) == ["swaps_llama.csv", "swaps_neox.csv"]
    assert "left out verdicts.csv" in capsys.readouterr().err


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "\n=1", "\x01\u200b\xa0=1", "＝1", "\tx"]
    texts = [" Nf3", "a=1", 'say "Δ", then\r\n=1', " ", "1. e4"]
    write_csv(tmp_path / "a.csv", pd.DataFrame({"text": formulas + texts, "number": -1.5}))
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    expected = [f"'{formula}" for formula in formulas] + texts
    assert cells(tmp_path / "a.csv") == [[text, -1.5] for text in expected]


@given(st.lists(st.text("=+-@ \t\r\n\x1b\",;'aΔ"), min_size=1))
def test_any_text_comes_back_and_is_no_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(path, pd.DataFrame({"text": texts, "number": range(len(texts))}))
    for (cell, _), text in zip(cells(path), texts, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip(" \t\r\n\x1b").startswith(tuple("=+-@"))


def test_the_verdicts_compile_alone_and_within_a_paper(finished, tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is absent")
    claims = open_run(finished.results).claims
    assert "U+" not in verdict_tables(claims), "a claim has a character that `escape` lacks"
    assert escape("|Δq| ± 5%") == r"$|$$\Delta$q$|$ $\pm$ 5\%"
    claims.loc[0, "claim"] = " ".join(string.punctuation) + r" \undefined ρ ≤ 中"
    (tmp_path / "verdicts.tex").write_text(verdict_tables(claims.replace("llama", "my_model")))
    paper = (
        r"\documentclass{article}\begin{document}\input{verdicts}\typeout{READ ON}\end{document}"
    )
    (tmp_path / "paper.tex").write_text(paper)
    for name in ("verdicts", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        for complaint in ("Missing character", "Overfull", "Float too large"):
            assert complaint not in log
        assert (tmp_path / f"{name}.pdf").stat().st_size
    assert "READ ON" in done.stdout
