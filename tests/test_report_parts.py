"""The report's terms and downloads, and the findings page."""

import base64
import re

from tokengeo.cli.findings import as_text, write_findings
from tokengeo.notebook import open_run
from tokengeo.report import downloads
from tokengeo.report.terms import Explainer, glossary


def explained(html):
    return re.findall(r'popovertarget="term-([^"]+)"[^>]*>([^<]+)<', html)


def test_a_term_is_explained_once_in_its_longest_form_and_only_as_a_whole_word():
    explain = Explainer()
    first = explain("Significant swaps <b>swap</b> a quiet token, and swap nearly.")
    assert explained(first) == [("significant-swap", "Significant swaps"), ("swap", "swap")]
    assert "&lt;b&gt;" in first
    assert explained(explain("A significant point has a branch.")) == [("branch", "branch")]


def test_no_form_belongs_to_two_terms():
    forms = [f for terms in glossary().values() for term in terms for f in (term.term, *term.also)]
    assert len(forms) == len(set(forms))


def test_the_files_beyond_the_budget_are_linked_and_not_embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "EMBEDDED_BYTES", 10)
    files = {size: tmp_path / f"size #{size}.pdf" for size in (7, 4, 5)}
    for size, file in files.items():
        file.write_bytes(b"x" * size)
    links = downloads.Downloads(tmp_path, files.values())
    assert links.address(files[7]) == "size%20%237.pdf"
    assert base64.b64decode(links.address(files[5]).split(",")[1]) == b"xxxxx"


def test_a_token_stays_text_in_the_findings():
    assert as_text("'<b>|*\\n'") == r"'\<b\>\|\*\\n'"


def test_the_findings_give_each_outcome_in_its_models_column_with_its_reason(finished, tmp_path):
    write_findings([finished.results], tmp_path)
    page = (tmp_path / "findings.md").read_text()
    rows = {
        line.split()[1]: re.split(r"(?<!\\)\|", line)[4:-1]
        for line in page.splitlines()
        if line.startswith("| ")
    }
    for claim in open_run(finished.results).claims.itertuples():
        cell = rows[claim.id][["llama", "neox"].index(claim.model)]
        assert cell.strip(" *").startswith(claim.outcome)
        assert claim.outcome == "descriptive" or as_text(claim.reason) in page
        assert claim.id != "S4" or f"{claim.value:.3g}" in cell
    pictures = re.findall(r"\]\((figures/[^)]+)\)", page)
    assert "figures/tiny_chess_ears_and_lines.png" in pictures
    assert "| | llama on chess, frozen charge | neox on chess, frozen charge |" in page
    assert all((tmp_path / picture).is_file() for picture in pictures)
