"""The glossary, and the links that explain its terms where they appear on the page."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

import yaml
from markupsafe import Markup

from tokengeo.paths import PROJECT

TERMS_FILE = PROJECT / "workflow/report/terms.yaml"
_LINK = Markup('<a class="term" href="#{}">{}</a>')


@dataclass(frozen=True)
class Term:
    """One entry of the glossary."""

    topic: str
    term: str
    meaning: str
    also: list[str] = field(default_factory=list)  # its other forms

    @property
    def anchor(self) -> str:
        """The id of its explanation on the page."""
        return re.sub(r"\W+", "-", f"term {self.topic} {self.term}").lower()


@dataclass(frozen=True)
class Topic:
    """Terms that mean the same in these studies, or everywhere if it names none."""

    name: str
    studies: tuple[str, ...]
    terms: tuple[Term, ...]


@cache
def glossary() -> list[Topic]:
    """Every topic."""
    return [
        Topic(
            name,
            tuple(topic.get("studies", ())),
            tuple(Term(name, **entry) for entry in topic["terms"]),
        )
        for name, topic in yaml.safe_load(TERMS_FILE.read_text(encoding="utf-8")).items()
    ]


def topics_of(studies: Collection[str]) -> list[Topic]:
    """Those that any of the studies needs."""
    return [t for t in glossary() if not t.studies or any(each in studies for each in t.studies)]


@cache
def _by_form(studies: tuple[str, ...]) -> dict[str, Term]:
    """The terms that hold in all of the studies."""
    topics = [t for t in glossary() if not t.studies or (studies and {*studies} <= {*t.studies})]
    forms = {}
    for term in (term for topic in topics for term in topic.terms):
        for form in (term.term, *term.also):
            forms[form] = term
            if len(form) > 2:  # a symbol has no plural, and keeps its case
                capital = form[0].upper() + form[1:]
                forms |= dict.fromkeys((f"{form}s", capital, f"{capital}s"), term)
    return forms


@cache
def _any_form(studies: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(_by_form(studies), key=len, reverse=True)
    return re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, longest_first))})(?![\w-])")


class Explainer:
    """Turns plain text into HTML, in which each term's first mention opens its explanation."""

    def __init__(self, *studies: str, within: Term | None = None) -> None:
        """The text is about these studies. It may be `within` a term's own definition."""
        self._studies = studies
        self._explained = {within.anchor} if within else set()

    def __call__(self, text: str) -> Markup:
        parts = _any_form(self._studies).split(text)  # every second one is a term
        parts[1::2] = map(self._mention, parts[1::2])
        return Markup().join(parts)

    def _mention(self, form: str) -> str:
        anchor = _by_form(self._studies)[form].anchor
        if anchor in self._explained:
            return form
        self._explained.add(anchor)
        return _LINK.format(anchor, form)
