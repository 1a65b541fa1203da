"""Print how each claim comes out where it is true, where it is false, and where its test is blind.

./run python benchmarks/calibrate.py [--seeds 100] [CLAIM ...]
"""

import argparse
from collections.abc import Iterator

import numpy as np
from calibration.blind_worlds import BLIND, verdict_with_premises
from calibration.cases import CASES, CLAIMS, SAME_RULE_AS
from threadpoolctl import threadpool_limits


def rows(claims: set[str], seeds: int) -> Iterator[list[str]]:
    """A true or a blind world gets a fifth as many seeds as a false one."""
    few = max(1, seeds // 5)
    for case in CASES:
        if case.claim.id in claims:
            tried = few if case.true else seeds
            count = f"{sum(map(case.passes, range(tried)))} of {tried}"
            result = f"true: holds in {count}" if case.true else f"false: real in {count}"
            yield [case.claim.id, case.world, result]
    for claim, world in BLIND:
        if claim in claims:
            draws = (world(np.random.default_rng(seed)) for seed in range(few))
            outcomes = [verdict_with_premises(CLAIMS[claim], draw).outcome for draw in draws]
            result = f"blind: inconclusive in {outcomes.count('inconclusive')} of {few}"
            yield [claim, world.__name__.replace("_", " "), result]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", nargs="*", default=list(CLAIMS))
    parser.add_argument("--seeds", type=int, default=100, help="per false world")
    arguments = parser.parse_args()
    wanted = {SAME_RULE_AS.get(claim, claim) for claim in arguments.claims}
    print("| Claim | World | Result |\n|---|---|---|")
    with threadpool_limits(1):
        for row in rows(wanted, arguments.seeds):
            print(f"| {' | '.join(row)} |", flush=True)
