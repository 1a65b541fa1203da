"""What the config tells the readers about a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """The fields that are needed, and the keys of `questions` that settle an ambiguous file."""

    wanted: tuple[str, ...]  # the header is known by these
    columns: tuple[str, ...] | None = None
    separator: str | None = None
    quoted: bool | None = None
    sheet: str | None = None

    def wanted_among(self, names: list[str]) -> int:
        """How many of the wanted fields these names hold, in any letter case."""
        folded = {name.casefold() for name in names}
        return sum(field.casefold() in folded for field in self.wanted)
