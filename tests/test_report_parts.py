"""The report's terms and opening sentences, and the findings page."""

import re

import pytest

from tokengeo.cli.findings.page import as_text, write_findings
from tokengeo.notebook import open_run
from tokengeo.report.outcome_sentences import outcome_sentences
from tokengeo.report.terms import Explainer, glossary, topics_of
from tokengeo.studies.registry import SECTIONS

STUDIES = [study.study for study in SECTIONS]


def explained(html):
    return re.findall(r'href="#term-([^"]+)">([^<]+)<', html)


def test_a_term_is_explained_once_in_its_longest_form_and_only_as_a_whole_word():
    explain = Explainer("chess")
    first = explain("Significant swaps <b>swap</b> a quiet token, and swap nearly.")
    assert explained(first) == [
        ("chess-significant-swap", "Significant swaps"),
        ("swaps-swap", "swap"),
    ]
    assert "&lt;b&gt;" in first
    assert explained(explain("A significant point has a branch.")) == [("swaps-branch", "branch")]


def test_a_term_opens_only_in_its_own_study():
    text = "The negatives of a probe, by k."
    forms = {study: [form for _, form in explained(Explainer(study)(text))] for study in STUDIES}
    assert forms == {
        "chess": ["negatives", "probe"],
        "questions": ["probe"],
        "spelling": ["probe", "k"],
    }


@pytest.mark.parametrize("study", STUDIES)
def test_no_form_belongs_to_two_terms_of_a_study(study):
    terms = [term for topic in topics_of([study]) for term in topic.terms]
    forms = [form for term in terms for form in (term.term, *term.also)]
    assert len(forms) == len(set(forms))


def test_a_definition_uses_no_term_that_it_cannot_open():
    for topic in glossary():
        for term in topic.terms:
            opens = explained(Explainer(*topic.studies)(term.meaning))
            for study in topic.studies or STUDIES:
                assert explained(Explainer(study)(term.meaning)) == opens, term.term


def test_the_opening_sentences_name_what_holds_and_count_the_rest():
    def sentences(*outcomes):
        claims = [{"claim": f"Claim {n}", "outcome": each} for n, each in enumerate(outcomes)]
        return outcome_sentences("chess", claims)

    assert sentences("inconclusive", "descriptive", "contradicted", "inconclusive") == (
        "No claim about chess holds on this model. "
        "Of 3 tested, 1 is contradicted and 2 are inconclusive."
    )
    assert sentences("holds", "real but small", "holds") == (
        "2 of 3 tested claims about chess hold on this model: “Claim 0” and “Claim 2”. "
        "Of the rest, 1 is real but small."
    )
    assert sentences(*["holds"] * 4) == "4 of 4 tested claims about chess hold on this model."
    assert sentences("not applicable") == "No claim about chess could be tested on this model."


def test_the_page_says_that_the_default_games_are_random(finished):
    assert "from games of random legal moves" in (finished.results / "report.html").read_text()


def test_a_token_stays_text_in_the_findings():
    assert as_text("'<b>|*\\n'") == r"'\<b\>\|\*\\n'"


def test_the_findings_give_each_outcome_in_its_models_column(finished, tmp_path):
    write_findings([finished.results], tmp_path)
    page, run = (tmp_path / "findings.md").read_text(), open_run(finished.results)
    rows = {
        first.partition("](")[0].lstrip("["): cells
        for line in page.splitlines()
        if line.startswith("| ")
        for first, *cells in [[cell.strip(" *") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]]
    }
    for claim in run.claims.query("outcome != 'descriptive'").itertuples():
        wording, *outcomes = rows[claim.id]
        assert wording == claim.claim
        assert outcomes[["llama", "neox"].index(claim.model)].startswith(claim.outcome)

    vectors = run.table("figures/ears_and_lines", "neox").query("charge_mode == 'frozen'")
    expected = [f"{len(vectors) // 2}", f"{vectors['share'].iloc[0]:.1%}"]
    assert rows[r"tiny:gpt\_neox on chess"][:2] == expected
    named = run.table("spelling/figures/confusion", "llama")["said"].mean()
    assert rows["First letters that the model names when asked"] == ["96.7%", f"{named:.1%}"]
    curves = run.table("questions/curve", "llama").query("step == 0")
    own = curves.merge(run.table("questions/settled", "llama")[["question", "answer"]].dropna())
    assert rows["Median chance of the answer that it ends in"][0] == (
        f"{own['probability'].median():.2f}"
    )
    pictures = re.findall(r"\]\((figures/[^)]+)\)", page)
    assert "figures/chess_ears_and_lines.png" in pictures
    assert all((tmp_path / picture).is_file() for picture in pictures)
