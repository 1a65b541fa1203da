"""Check decoding on the visible GPUs, and time it with random weights at Qwen2.5-32B's shape.

python benchmarks/gpu.py [--layers N]
python benchmarks/gpu.py --device cpu    # at a tiny size

It needs only the model libraries, and no network. It fails if any check does.
"""

import argparse
import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "workflow/src"))  # tokengeo need not be installed
# The libraries read these on import.
os.environ.update(HF_HUB_OFFLINE="1", USE_HUB_KERNELS="NO", TORCH_DISABLE_NATIVE_JIT="1")

import torch
from on_gpu import checks
from on_gpu.random_models import (
    QWEN_32B,
    SMALL,
    devices_of,
    layers_that_fit,
    random_twins,
    weight_bytes,
)
from on_gpu.works import Sizes, Works
from speed.rows import HEAD, NO_ANSWERS, Row, interleaved, paired

from tokengeo.models.cache_budget import free_bytes

FULL = Sizes(prompts=8, prompt_tokens=150, new_tokens=64, branches=16, batch=64)
# Few enough choices of a token that a tie within float32's rounding is unlikely.
CHECKED = Sizes(prompts=3, prompt_tokens=150, new_tokens=16, branches=5, batch=64)
TINY = Sizes(prompts=2, prompt_tokens=12, new_tokens=5, branches=2, batch=3)
PAPER_LENGTHS, TINY_LENGTHS = (1650, 1040), (12, 3)  # of a prefix and a row, in steering


def passes(findings):
    """Print each, and say whether all are in order."""
    verdicts = []
    for name, finding, is_right in findings:
        print(f"{'ok' if is_right else 'FAILED':7}{name}: {finding}", flush=True)
        verdicts.append(is_right)
    return all(verdicts)


def seconds_to_read_the_weights(plain):
    """At the best rate at which the first device sums a large block."""
    block = torch.ones(2**28 if plain.device.type == "cuda" else 2**20, device=plain.device)
    (timed,) = interleaved({"sum": lambda: block.sum().item()}, 10).values()
    rate = block.nbytes / min(timed.seconds)
    read = weight_bytes(plain) - weight_bytes(plain.get_input_embeddings())
    print(f"\n{read / 1e9:.3g} GB of weights, read at {rate / 1e9:,.0f} GB/s.\n")
    return read / rate


def print_timings(twins, sizes, rounds):
    one_pass, bounded = seconds_to_read_the_weights(twins.plain), set()
    print(HEAD)
    for work in Works(twins, sizes).all():
        ours, theirs = paired(work.ours, work.theirs, rounds)
        agreement = work.compare(ours.result, theirs.result)[0] if work.compare else ""
        print(Row(work.name, work.baseline, ours.seconds, theirs.seconds, "", agreement, None))
        if work.name not in bounded:
            bounded.add(work.name)
            name, limit = f"{work.passes} × reading the weights", [work.passes * one_pass] * rounds
            print(Row(work.name, name, ours.seconds, limit, "", *NO_ANSWERS), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--layers", type=int, help="default: 64, or as many as fit")
    parser.add_argument("--rounds", type=int, default=2)
    options, started = parser.parse_args(), time.perf_counter()
    on_gpu = options.device == "cuda"
    if on_gpu and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU. `--device cpu` runs at a tiny size.")
    devices = devices_of(options.device)
    names = [torch.cuda.get_device_name(each) if on_gpu else "a CPU" for each in devices]
    print(f"torch {torch.__version__} on {', '.join(names)}\n")

    verdicts = [
        passes(checks.fused_attention(devices)),
        passes(checks.on_loading(devices)),
        passes(checks.answers_in_float32(devices, CHECKED if on_gpu else TINY)),
    ]
    shape, dtype = (QWEN_32B, torch.bfloat16) if on_gpu else (SMALL, torch.float32)
    layers = options.layers or shape["num_hidden_layers"]
    if on_gpu and not options.layers:
        layers = layers_that_fit(shape, dtype, len(devices) * min(map(free_bytes, devices)))
    print(f"\n{layers} layers of width {shape['hidden_size']} in {dtype}")
    twins = random_twins(shape | {"num_hidden_layers": layers}, dtype, devices)
    lengths = PAPER_LENGTHS if on_gpu else TINY_LENGTHS
    verdicts.append(passes(checks.full_cache(twins.model, *lengths)))
    print_timings(twins, FULL if on_gpu else TINY, options.rounds)
    print(f"\nIn all, {time.perf_counter() - started:.0f} s.")
    return 0 if all(verdicts) else "Some checks failed."


if __name__ == "__main__":
    sys.exit(main())
