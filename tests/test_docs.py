import re
from collections import Counter
from importlib import metadata
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import yaml
from markdown_it import MarkdownIt
from workspace import ROOT

from tokengeo.cli.column_reference import column_page
from tokengeo.cli.glossary import glossary_page
from tokengeo.cli.rule_picture import rule_picture
from tokengeo.studies.registry import SECTIONS

PAGES = [*ROOT.glob("*.md"), ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def headings_and_links(text):
    """A page's anchors as GitHub makes them, and where its links and pictures lead."""
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    anchors, links, seen = set(), [], Counter()
    for before, block in pairwise(blocks):
        parts = block.children or []
        links += [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs]
        if before.type == "heading_open":
            title = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
            slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return anchors, links


def broken_links(pages):
    read = {page.resolve(): headings_and_links(page.read_text()) for page in pages}
    broken = []
    for page, (_, links) in read.items():
        for link in links:
            url = urlsplit(link)
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            anchors, _ = read.get(target, (set(), []))
            lacks_anchor = url.fragment and unquote(url.fragment) not in anchors
            if not url.scheme and (lacks_anchor or not target.exists()):
                broken.append(f"{page.name}: {link}")
    return broken


def test_links_lead_to_a_file_and_a_heading():
    assert broken_links(PAGES) == []


def test_a_broken_link_is_found(tmp_path):
    (tmp_path / "a.md").write_text(
        "# The paper's `min_p2`, again\n## Twice\n## Twice\n```sh\n# comment\n```\n"
        "[x](#the-papers-min_p2-again) [x](a.md#twice-1) [x](https://example.org/a#b)\n\n"
        "| [x](#twice-2) | [x](a.md#comment) | ![x](b.png) |\n|---|---|---|\n"
    )
    assert broken_links([tmp_path / "a.md"]) == [
        "a.md: #twice-2",
        "a.md: a.md#comment",
        "a.md: b.png",
    ]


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
    sources = {(study.source.title, study.source.url) for study in SECTIONS}
    assert {(cited["title"], cited["url"]) for cited in citation["references"]} == sources
    assert citation["version"] == metadata.version("tokengeo")
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert [title for title, url in sources if f"[{title}]({url})" not in readme] == []


def test_the_picture_of_the_rules_is_todays():
    assert rule_picture() in (ROOT / "README.md").read_text(), (
        "paste in what python -m tokengeo.cli.rule_picture prints"
    )
