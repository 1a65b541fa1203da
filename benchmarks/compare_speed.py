"""Time each piece of heavy work beside its baseline, and check that their answers agree.

./run python benchmarks/compare_speed.py [--device cuda] [PART ...]
"""

import argparse
import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from speed.rows import HEAD

from tokengeo.libraries import tune_libraries

PARTS = ["swap_search", "plain_search", "long_search", "sampling", "activations", "holonomy"]
PARTS += ["pushback", "busy"]


def holonomy_rows(options):
    return importlib.import_module("speed.holonomy").rows(
        options.points, options.width, options.rounds
    )


def unjudged(row):
    """In bfloat16 any change of batch changes answers, so a difference there proves no fault."""
    if row.agrees is not False:
        return row
    return row._replace(agreement=f"{row.agreement}; not judged in bfloat16", agrees=None)


def rows(options):
    bench = None
    for part in options.parts or PARTS:
        if part == "holonomy":  # JAX and torch never share a process
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                yield from pool.submit(holonomy_rows, options).result()
        elif part == "busy":
            if options.device == "cpu":
                yield from importlib.import_module("speed.busy").rows(options)
        else:
            bench = bench or importlib.import_module("speed.bench").Bench(options)
            for row in importlib.import_module(f"speed.{part}").rows(bench):
                yield row if bench.exact else unjudged(row)


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--model", help="a Llama-like model; default: SmolLM2, or random:qwen2.5-32b on cuda"
    )
    parser.add_argument("--layers", type=int, help="of the random model, if 64 do not fit")
    parser.add_argument(
        "--dtype",
        choices=["bfloat16", "float32"],
        default="bfloat16",
        help="of the random model; answers are judged only in float32",
    )
    parser.add_argument(
        "--vllm", default="resources/vllm-cpu/bin/python", help="built by .ci/vllm_cpu.py"
    )
    parser.add_argument("--cache-gb", type=float, help="default: as in a job")
    sizes = {"positions": 10, "swaps": 20, "tokens": 64, "games": 2, "points": 4000, "width": 5120}
    sizes |= {"questions": 4, "long-swaps": 12, "long-tokens": 256, "rounds": 3}
    sizes |= {"samples": 128, "sample-tokens": 48}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    defaults = {"cpu": "HuggingFaceTB/SmolLM2-135M-Instruct", "cuda": "random:qwen2.5-32b"}
    options.model = options.model or defaults[options.device]
    return options


if __name__ == "__main__":
    tune_libraries()  # as in the stages, and for every side
    options, agreed = parse(), True
    print(HEAD)
    for row in rows(options):
        print(row, flush=True)
        agreed = agreed and row.agrees is not False
    sys.exit(0 if agreed else "Some answers differ from their baseline's.")
