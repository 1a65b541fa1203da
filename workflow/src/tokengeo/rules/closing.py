"""The lines with which a run ends on the console."""

from pathlib import Path

from tokengeo.pipeline.inventory import FingerprintedInventory
from tokengeo.report.report_page import PAGE
from tokengeo.store.files import read_record
from tokengeo.studies.registry import STUDIES
from tokengeo.verdicts.tally import tally


def closing_lines(folder: Path) -> list[str]:
    """The outcomes that belong to the run's config so far, and where its report is."""
    inventory, lines = FingerprintedInventory(folder), []

    def is_current(path: str) -> bool:
        return path in inventory.makers and not inventory.faults([path], checksums=False)

    for study in STUDIES:
        for model in inventory.config["models"]:
            if is_current(path := study.verdicts.path.format(model=model)):
                lines.append(f"{study.sections.title}, {model}:")
                for outcome, claims in tally(read_record(folder / path)["claims"]).items():
                    ids = ", ".join(c["id"] + ("†" if c["flags"] else "") for c in claims)
                    lines.append(f"  {len(claims):>2} {outcome:<22}  {ids}")
    if any("†" in line for line in lines):
        lines.append("† The report has a warning about this outcome.")
    if is_current(PAGE.path):
        return [*lines, f"The report is {folder / PAGE.path}"]
    return [*lines, "This config has no report yet. A run with no target makes it."]
