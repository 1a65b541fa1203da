"""Check Snakemake's `--config` and `--configfile` arguments before it starts."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from tokengeo.config.loading import read_document, read_text
from tokengeo.errors import UserError


def check_arguments(arguments: Sequence[str]) -> None:
    """Refuse a config that would crash or hang Snakemake, which reads it before any Snakefile."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    known, _ = parser.parse_known_args(arguments)
    for file in known.configfile:
        read_document(read_text(file), str(file))
        try:
            file.expanduser().read_text(encoding="utf-8")
        except UnicodeDecodeError:
            raise UserError(f"Snakemake cannot read {file}: save it as UTF-8.") from None
    for argument in known.config:
        if not re.match(r"[a-zA-Z_][\w-]*\w=", argument):
            raise UserError(
                f"--config takes key=value or 'section={{key: value}}', not {argument[:80]!r}. "
                "A target goes before it."
            )
        key, _, value = argument.partition("=")
        if value.lstrip().startswith("{"):
            _, nodes = read_document(f"{{{key}: {value}}}", "--config")
            for place, node in nodes:
                if node.tag.endswith(":null") and not node.value:  # Snakemake would make it ""
                    raise UserError(f"--config gives no value for {'.'.join(place)}.")
