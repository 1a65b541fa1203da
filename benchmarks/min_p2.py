"""What `min_p2` buys, from a brute-force run.

./run snakemake answers --configfile benchmarks/brute_force.yaml
./run python benchmarks/min_p2.py results/brute-force/models/smollm2
"""

import sys
from pathlib import Path

from tokengeo.store.tables import read_table, read_tables

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    swaps = read_tables(sorted(folder.glob("completions/*.swaps.parquet")))
    swaps = swaps.merge(read_table(folder / "answers.parquet"))
    swaps["spent"] = swaps["tokens"].map(len) - swaps["step"]
    print(f"{swaps['significant'].sum()} of {len(swaps)} swaps are significant")
    print("| `min_p2` | Significant swaps kept | Branch tokens spent |\n|---|---|---|")
    for least in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3):
        kept = swaps[swaps["p2"] >= least]
        shares = (kept[name].sum() / swaps[name].sum() for name in ("significant", "spent"))
        print("| {:g} | {:.0%} | {:.0%} |".format(least, *shares))
