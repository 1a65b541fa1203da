import re
from importlib import metadata

import yaml
from workspace import ROOT

from tokengeo.cli.column_reference import column_page
from tokengeo.cli.glossary import glossary_page
from tokengeo.cli.rule_picture import rule_picture
from tokengeo.studies.registry import SECTIONS

PAGES = [*ROOT.glob("*.md"), ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_links_lead_somewhere():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([^):#]+)[)#]", p.read_text())]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_manual_lists_every_column():
    assert column_page() == (ROOT / "docs/columns.md").read_text(), (
        "run python -m tokengeo.cli.column_reference > docs/columns.md"
    )


def test_the_glossary_is_the_reports():
    assert glossary_page() == (ROOT / "docs/glossary.md").read_text(), (
        "run python -m tokengeo.cli.glossary > docs/glossary.md"
    )


def test_the_readme_and_the_citation_file_cite_the_reports_sources():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    sources = {(source.title, source.url) for study in SECTIONS for source in study.sources}
    assert {(cited["title"], cited["url"]) for cited in citation["references"]} == sources
    assert citation["version"] == metadata.version("tokengeo")
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert [title for title, url in sources if f"[{title}]({url})" not in readme] == []


def test_the_picture_of_the_rules_is_todays():
    assert rule_picture() in (ROOT / "README.md").read_text(), (
        "paste in what python -m tokengeo.cli.rule_picture prints"
    )
