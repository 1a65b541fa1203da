"""Print docs/glossary.md: `python -m tokengeo.cli.glossary > docs/glossary.md`."""

from tokengeo.report.terms import glossary
from tokengeo.verdicts.tally import OUTCOMES

_INTRODUCTION = """# Glossary

The report explains these words in the same way. [One swap](walkthrough.md) shows most of them at
work. `python -m tokengeo.cli.glossary` prints this page from `workflow/report/terms.yaml`.
"""


def glossary_page() -> str:
    """A section for each topic, and one for the outcomes of a claim."""
    topics = {topic.name: {term.term: term.meaning for term in topic.terms} for topic in glossary()}
    sections = [_section(*each) for each in (topics | {"Outcomes of a claim": OUTCOMES}).items()]
    return "\n".join([_INTRODUCTION, *sections])


def _section(topic: str, meanings: dict[str, str]) -> str:
    rows = [f"| **{term}** | {meaning} |" for term, meaning in meanings.items()]
    return "\n".join([f"## {topic}", "", "| Term | Meaning |", "|---|---|", *rows]) + "\n"


if __name__ == "__main__":
    print(glossary_page(), end="")
