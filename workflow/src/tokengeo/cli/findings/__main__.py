"""Write the findings page of finished runs: `python -m tokengeo.cli.findings RUN… docs`."""

import argparse
import sys
from pathlib import Path

from tokengeo.cli.findings.page import write_findings
from tokengeo.errors import UserError

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("runs", type=Path, nargs="+")
parser.add_argument("docs", type=Path)
arguments = parser.parse_args()
try:
    write_findings(arguments.runs, arguments.docs)
except UserError as error:
    sys.exit(f"tokengeo: {error}")
