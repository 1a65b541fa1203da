"""Print how each geometry claim comes out when effects are planted in a finished run.

./run python benchmarks/power.py RUN --model NAME [--seeds 10] [--games N] [--claims C3 ...]
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from calibration.cases import CLAIMS, HARSHEST_LEVEL
from calibration.planting import PLANTINGS, Planting
from calibration.stored_run import stored_evidence
from threadpoolctl import threadpool_limits

from tokengeo.errors import UserError
from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts.claim import AnyClaim, Finding
from tokengeo.verdicts.verdict import judge

SIZES = [0, 0.3, 0.6, 1]
COUNTED = ["holds", "real but small", "contradicted"]


@dataclass(frozen=True)
class Trials:
    """One planting at one size, over the seeds."""

    outcomes: Counter[str]
    degrees: float  # the median by which it turns q, which shows whether it arrives
    lead: float  # the pattern's median
    margin: float


def outcome(claim: AnyClaim, finding: Finding, is_planted: bool) -> str:
    """An effect must pass the harshest correction to be found. An error needs to pass none."""
    alone = judge({claim: finding})[claim.id].outcome
    if not is_planted or alone not in ("holds", "real but small"):
        return alone
    if finding.p_value > HARSHEST_LEVEL:
        return "inconclusive"
    return "holds" if finding.margin_p <= HARSHEST_LEVEL else "real but small"


def trials(real: ChessEvidence, claim: str, plant: Planting, size: float, seeds: int) -> Trials:
    """A seed is one draw, whatever the size."""
    outcomes, degrees, patterns = Counter[str](), [], []
    for seed in range(seeds):
        planted, bare = (plant(real, each, np.random.default_rng(seed)) for each in (size, 0))
        found = CLAIMS[claim].find(planted)
        outcomes[outcome(CLAIMS[claim], found, size > 0)] += 1
        patterns += [found.pattern] if found.pattern else []
        if hasattr(planted, "points"):
            degrees.append(_degrees(bare.points.q, planted.points.q))
    leads, margins = [one.size for one in patterns], [one.margin for one in patterns]
    return Trials(
        outcomes, *(pd.Series(x, dtype=float).median() for x in (degrees, leads, margins))
    )


def _degrees(before: np.ndarray, after: np.ndarray) -> float:
    """The median angle, over the vectors that are planted in."""
    is_changed = (before != after).any(axis=-1)
    cosines = np.vecdot(unit(before), unit(after))[is_changed]
    return float(np.degrees(np.arccos(min(1, np.median(cosines))))) if len(cosines) else 0.0


def table(
    real: ChessEvidence, claims: Sequence[str], sizes: Sequence[float], seeds: int
) -> Iterator[str]:
    """The lines of a Markdown table, each as soon as it is known."""
    points = real.points
    yield (
        f"Outcomes of {seeds} seeds under the {real.charge_mode} charge, with "
        f"{len(points.games):,} points from {len(set(points.games)):,} games and "
        f"{len(points.rows_by_pair):,} token pairs:\n"
    )
    heading = ["Claim", "Planted in", "Size", "q turns by", "Lead", "Margin", *COUNTED]
    yield f"| {' | '.join(heading)} |"
    yield "|---" * len(heading) + "|"
    for claim in claims:
        for place, plant in PLANTINGS[claim].items():
            for size in sizes:
                found = trials(real, claim, plant, size, seeds)
                numbers = [f"{found.degrees:.0f}°", f"{found.lead:.2g}", f"{found.margin:.2g}"]
                cells = ["–" if cell.startswith("nan") else cell for cell in numbers]
                counts = [str(found.outcomes[name]) for name in COUNTED]
                yield f"| {' | '.join([claim, place, f'{size:g}', *cells, *counts])} |"


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="such as results/reference")
    parser.add_argument("--model", required=True)
    parser.add_argument("--claims", nargs="+", choices=PLANTINGS, default=list(PLANTINGS))
    parser.add_argument("--sizes", nargs="+", type=float, default=SIZES)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--games", type=int, help="use only so many of the run's first positions")
    given = parser.parse_args(arguments)
    if given.seeds < 1 or (given.games is not None and given.games < 1):
        parser.error("--seeds and --games must be at least 1")
    if not all(0 <= size < np.inf for size in given.sizes):
        parser.error("--sizes must be finite, and not negative")
    return given


if __name__ == "__main__":
    options = parse()
    try:
        with threadpool_limits(1):
            stored = stored_evidence(options.run, options.model, options.games)
            for line in table(stored, options.claims, options.sizes, options.seeds):
                print(line, flush=True)
    except UserError as error:
        sys.exit(str(error))
