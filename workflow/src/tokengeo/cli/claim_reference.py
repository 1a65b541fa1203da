"""Print docs/claims.md: `python -m tokengeo.cli.claim_reference MEASURED.yaml > docs/claims.md`."""

import sys
from pathlib import Path
from typing import Any

import jinja2
import yaml

from tokengeo.studies.chess import claims as chess
from tokengeo.studies.questions import claims as questions
from tokengeo.studies.spelling import claims as spelling
from tokengeo.verdicts.claim import Claim, claims_in
from tokengeo.verdicts.tally import OUTCOMES


def claim_page(measured: dict[str, Any]) -> str:
    """An entry for each claim. `measured` is as `benchmarks/calibration/measured.yaml`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["worst"] = lambda counts: max(counts, key=lambda one: one[0] / one[1])
    packages = {"chess": chess, "questions": questions, "spelling": spelling}
    claims = {study: claims_in(package, Claim) for study, package in packages.items()}
    template = environment.get_template("claims.md.jinja")
    return template.render(claims, outcomes=OUTCOMES, measured=measured)


if __name__ == "__main__":
    print(claim_page(yaml.safe_load(Path(sys.argv[1]).read_text(encoding="utf-8"))), end="")
