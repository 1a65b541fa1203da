"""Runs that earlier releases stored. Each file is as its release wrote it, with its date.

Format 1 is config/tiny.yaml at 0e3bdeb. Left out, for size: the tiny models' weights, benchmarks/,
report.html, and every PNG and PDF but llama's layer_sweep.

Format 2 is config/tiny.yaml at 1ccd5ca without neox, and with `SECRET` under `vllm`. Its
completions were first made with `branching.max_new_tokens: 6`. Left out: report.html, and every
PNG and PDF.
"""

import tarfile
from pathlib import Path

SECRET = "hf_stored_in_clear"


def unpack_run(project, version=1):
    """Put the run in the folder `project`, and return its own folder."""
    with tarfile.open(Path(__file__).parent / f"data/format_{version}_run.tar.xz") as archive:
        archive.extractall(project / "results", filter="data")
    return project / "results/tiny"
