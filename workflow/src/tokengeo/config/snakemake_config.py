"""The checked config of a Snakemake run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokengeo.config import loading
from tokengeo.config.loading import Schema, leaves
from tokengeo.config.yaml_text import Nodes, Place
from tokengeo.disk import check_room_for_snakemake


def workflow_config(
    config: Mapping[str, Any], files: Sequence[Path], schema: type[Schema], *, over_default: bool
) -> Schema:
    """Check a Snakefile's `config`. The `files` behind it are read only to find faults."""
    check_room_for_snakemake()  # a Snakefile has no earlier chance
    nodes = [node for file in files if file.is_file() for node in _checked_nodes(file, config)]
    base = loading.read_yaml(loading.default_config(), schema) if over_default else {}
    checked = loading.parse_config(loading.merged(base, config), schema)
    kept = leaves(checked.model_dump())
    loading.refuse_stray_text([leaf for leaf in leaves(config) if leaf in kept], nodes, schema)
    return checked


def _checked_nodes(file: Path, config: Mapping[str, Any]) -> Nodes:
    """An importer's file has foreign keys, so a fault counts only where `config` has its values."""
    text = loading.read_text(file)
    values, given = loading.load_text(text), leaves(config)
    is_all_ours = values.keys() <= config.keys()
    ours = [
        place
        for place, value in leaves(values)
        if any((place[start:], value) in given for start in range(len(place)))
    ]

    def counts(fault: Place) -> bool:
        return is_all_ours or any(place[: len(fault)] == fault for place in ours)

    return loading.read_document(text, str(file), counts)[1]
