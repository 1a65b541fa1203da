"""What goes into the page, which is limited in bytes, and what stays in the run's folder."""

import base64
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from tokengeo.report.outline import ModelOutline, StudyOutline

PAGE_BYTES = 28_000_000
EXPLORER_SHARE = 0.4  # of the room, which pictures leave free if the explorer needs it
WRAPPING = 200  # more bytes than stand round an entry or a file on the page
Key = TypeVar("Key", bound=Hashable)
Queue = Mapping[Key, int]  # sizes in bytes, with the most wanted first


def fair_choice(queues: Iterable[Queue[Key]], room: float) -> dict[Key, int]:
    """The start of each queue. Short ones are taken whole, and the others get equal room."""
    waiting = [
        (total, number, key, queue[key])
        for number, queue in enumerate(queues)
        for key, total in zip(queue, accumulate(queue.values()), strict=True)
    ]
    chosen, closed = {}, set()
    for _, number, key, size in sorted(waiting, key=lambda each: each[:2]):
        if number in closed or size > room:
            closed.add(number)
        else:
            chosen[key] = size
            room -= size
    return chosen


class Packing:
    """Pictures come first, then the explorer's entries, and then the figures' tables and PDFs."""

    def __init__(self, folder: Path, studies: Sequence[StudyOutline], room: int) -> None:
        self._folder = folder
        shelves = [
            {(study.name, model.name, kind, key): len(text) + WRAPPING for key, text in own.items()}
            for study in studies
            for model in study.models
            for kind, own in model.packed.items()
        ]
        groups = [group for study in studies for group in study.figure_groups]
        figures = [figure for group in groups for figure in group]

        reserved = min(sum(sum(shelf.values()) for shelf in shelves), EXPLORER_SHARE * room)
        pictures = fair_choice((_sizes(f.png for f in group) for group in groups), room - reserved)
        room -= sum(pictures.values())
        self._entries = fair_choice(shelves, room)
        room -= sum(self._entries.values())
        files = (file for figure in figures for file in (figure.table, figure.pdf))
        self._files = pictures | fair_choice((_sizes([file]) for file in files), room)
        self._figures = figures

    def holds(self, file: Path) -> bool:
        """Whether the file is in the page."""
        return file in self._files

    def address(self, file: Path, media_type: str = "application/octet-stream") -> str:
        """The file itself, or else its place in the run's folder."""
        if not self.holds(file):
            return quote(file.relative_to(self._folder).as_posix())
        return f"data:{media_type};base64,{base64.b64encode(file.read_bytes()).decode()}"

    def name(self, file: Path) -> str:
        """To save it under. It tells one model's figure from another's."""
        parts = file.relative_to(self._folder).parts
        return "-".join(part for part in parts if part not in ("models", "figures"))

    def entries(self, study: StudyOutline, model: ModelOutline) -> dict[str, dict[str, str]]:
        """Those of a model that are in the page, by their shelf and key."""
        return {
            kind: {
                key: text
                for key, text in own.items()
                if (study.name, model.name, kind, key) in self._entries
            }
            for kind, own in model.packed.items()
        }

    def left_out(self, studies: Sequence[StudyOutline]) -> Iterator[str]:
        """A phrase for each thing that is only in the run's folder."""
        for study in studies:
            for model in study.models:
                for kind, kept in self.entries(study, model).items():
                    shelf = model.shelves[kind]
                    if missing := shelf.total - len(kept):
                        what = shelf.what.format(f"{missing:,} of {shelf.total:,}")
                        yield f"{study.declared.title}, {model.name}: {what}"
        for what, files in (
            ("The pictures", [figure.png for figure in self._figures]),
            ("The tables", [figure.table for figure in self._figures]),
            ("The PDFs", [figure.pdf for figure in self._figures]),
        ):
            if missing := sum(not self.holds(file) for file in files):
                yield f"{what} of {missing} of {len(files)} figures"


def _sizes(files: Iterable[Path]) -> Queue[Path]:
    """As base64."""
    return {file: 4 * math.ceil(file.stat().st_size / 3) + WRAPPING for file in files}
