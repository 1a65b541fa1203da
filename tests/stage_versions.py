"""The record of what each stage with a version gives for config/tiny.yaml.

To compute those stages afresh and rewrite the record:
`PYTHONPATH=benchmarks python tests/stage_versions.py`.

Tokens, text and integers must be equal. Of floats the record keeps the norm and a few random
projections, which move by about the norm of any change, and may move a little.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from in_process import run, tiny_graph
from safetensors.numpy import load_file

from tokengeo.models.tiny import FAMILIES, build_tiny
from tokengeo.setup.identity import TINY_VERSION
from tokengeo.store.arrays import Arrays
from tokengeo.store.checksums import digest_of
from tokengeo.store.contents import INCIDENTAL_ATTRIBUTES
from tokengeo.store.files import read_record
from tokengeo.store.receipts import read_receipt, receipt_path

RECORD = Path(__file__).parent / "data/stage_versions.json"
REWRITE = "rewrite the record with `PYTHONPATH=benchmarks python tests/stage_versions.py`"
TINY_MODELS = "tiny models"
PROJECTIONS = 3

TOLERANCE = 3e-4  # as a share of the norm; without AVX, floats move by up to 4e-5
# An iterative fit stops near its optimum, at a point that depends on the processor's rounding.
FITS, FIT_TOLERANCE = {"pick_layer", "letter_probes"}, 5e-2
# These edit embeddings along fitted probes. If the fit is not the recorded one to the last bit, a
# few close calls may go the other way.
AFTER_A_FIT, FLIPPED_SHARE = {"letter_prompts", "long_token_prompts", "define_tokens"}, 0.03


def versioned_jobs(graph):
    return [job for job in graph if job.stage.version is not None and not job.stage.is_gate]


def compute(folder):
    """Run those jobs in this process, with the few others that they read."""
    graph = tiny_graph()
    run(graph, folder, *{job.stage.name for job in versioned_jobs(graph)})


def observe(folder):
    """The record that this run gives, by stage. A stage comes after those that it reads."""
    graph, entries = tiny_graph(), {}
    for job in versioned_jobs(graph):
        name, receipt = job.stage.name, read_receipt(receipt_path(folder, job.name))
        entry = entries.setdefault(name, _entry(job.stage.version))
        earlier = {link.maker.split("/")[0] for link in graph.inputs(job)}
        entry["reads"] = sorted({*entry["reads"], *earlier})
        entry["settings"] = _digest([entry["settings"], receipt.settings])
        entry["inputs"] = _digest([entry["inputs"], receipt.inputs])
        for path in job.outputs:
            parts = dict(_parts(folder / path))
            for part, values in parts.items():
                _add(entry, f"{path}:{part}", values)
            if name in AFTER_A_FIT:
                columns = [values for values in parts.values() if isinstance(values, list)]
                rows = zip(*columns, strict=True)
                entry["rows"][path] = "".join(digest_of(row)[:2] for row in rows)
    return entries


def observe_tiny_models(folder_of):
    """The like for the weights and tokenizer of each family, which `TINY_VERSION` stands for."""
    entry = _entry(TINY_VERSION)
    for family in FAMILIES:
        folder = folder_of(family)
        weights = dict(sorted(load_file(folder / "model.safetensors").items()))
        tokenizer = json.loads((folder / "tokenizer.json").read_bytes())["model"]
        templates = [file.read_text() for file in folder.glob("*.jinja")]
        _add(entry, f"{family}:tokenizer", [tokenizer["vocab"], tokenizer["merges"], templates])
        _add(entry, f"{family}:weights", np.concatenate([w.ravel() for w in weights.values()]))
    return {TINY_MODELS: entry}


def _entry(version):
    values = {"exact": {}, "floats": {}, "rows": {}}
    return {"version": version, "settings": "", "inputs": "", "reads": [], **values}


def _digest(value):
    return digest_of(value)[:10]


def _parts(path):
    """Each column, array or value of an output. Floats come as an array, and the rest as lists."""
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        for name, column in zip(table.column_names, table.columns, strict=True):
            flat = column.combine_chunks()
            flat = flat.flatten() if pa.types.is_list(flat.type) else flat
            is_float = pa.types.is_floating(flat.type)
            yield name, flat.to_numpy(zero_copy_only=False) if is_float else column.to_pylist()
    elif path.suffix == ".zarr":
        store = Arrays(path)
        for name in sorted({file.partition("/")[0] for file in store.attrs["files"]}):
            values = store[name]
            yield name, values if values.dtype.kind == "f" else values.tolist()
        yield from (
            (key, [value]) for key, value in store.attrs.items() if key not in INCIDENTAL_ATTRIBUTES
        )
    else:
        record = read_record(path)
        yield from (
            (key, [value]) for key, value in record.items() if key not in INCIDENTAL_ATTRIBUTES
        )


def _add(entry, name, values):
    if isinstance(values, list):
        entry["exact"][name] = _digest(values)
        return
    is_finite = np.isfinite(values)
    entry["exact"][name] = _digest([values.shape, np.flatnonzero(~is_finite).tolist()])
    flat = np.where(is_finite, values, 0).astype(float).ravel()
    # NumPy promises that this generator's stream never changes.
    directions = np.random.RandomState(0).standard_normal((PROJECTIONS, flat.size))
    sketch = [np.linalg.norm(flat), *directions @ flat]
    entry["floats"][name] = " ".join(f"{number:.7g}" for number in sketch)


def changed_parts(stage, recorded, found):
    """The parts of a stage's outputs that differ by more than rounding can explain."""
    is_refitted = stage in AFTER_A_FIT and recorded["inputs"] != found["inputs"]
    tolerance = FIT_TOLERANCE if stage in FITS or is_refitted else TOLERANCE
    changed = set(recorded["exact"]) ^ set(found["exact"])
    for name in set(recorded["exact"]) & set(found["exact"]):
        path = name.partition(":")[0]
        is_close_call = is_refitted and _few_flipped(recorded["rows"][path], found["rows"][path])
        if recorded["exact"][name] != found["exact"][name] and not is_close_call:
            changed.add(name)
    for name in set(recorded["floats"]) & set(found["floats"]):
        old, new = (np.array(entry["floats"][name].split(), float) for entry in (recorded, found))
        if np.abs(new - old).max() > tolerance * old[0]:
            changed.add(name)
    return sorted(changed)


def _few_flipped(recorded, found):
    if len(recorded) != len(found):
        return False
    old, new = (np.frombuffer(bytes.fromhex(rows), np.uint8) for rows in (recorded, found))
    return np.count_nonzero(old != new) <= max(1, FLIPPED_SHARE * len(old))


def compare(record, found):
    """Two lists of sentences: on stages that need a higher version, and on outdated entries."""
    unversioned, outdated = [], []
    # Stages that gave other outputs, so that those which read them cannot be judged.
    moved = set()
    for stage, entry in found.items():
        recorded = record.get(stage)
        version = "`TINY_VERSION`" if stage == TINY_MODELS else "the stage's `version`"
        if recorded is None:
            outdated.append(f"{stage} is not in the record: {REWRITE}.")
            moved.add(stage)
            continue
        changed = changed_parts(stage, recorded, entry)
        is_same_question = all(recorded[key] == entry[key] for key in ("settings", "reads"))
        if changed or recorded["exact"] != entry["exact"]:
            moved.add(stage)
        if entry["version"] > recorded["version"] or not is_same_question:
            outdated.append(f"{stage} has another version or other settings: {REWRITE}.")
        elif entry["version"] < recorded["version"]:
            unversioned.append(f"{stage} had version {recorded['version']}, which cannot go down.")
        elif changed and not moved.intersection(entry["reads"]):
            unversioned.append(
                f"{stage} gives other outputs under version {entry['version']} "
                f"({', '.join(changed[:4])}), so stored runs would be reused wrongly. If that is "
                f"meant, raise {version} and {REWRITE}."
            )
    return unversioned, outdated


def rewrite(found, path=RECORD):
    """Store the record, unless some stage's outputs changed and its version did not."""
    record = json.loads(path.read_text()) if path.exists() else {}
    unversioned, _ = compare(record, found)
    if unversioned:
        sys.exit("\n".join(["The record was not rewritten.", *unversioned]))
    path.write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compute(scratch / "results/tiny")
        models = observe_tiny_models(lambda family: build_tiny(family, scratch / family))
        rewrite(models | observe(scratch / "results/tiny"))
