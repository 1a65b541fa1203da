"""The config that a command's files hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tokengeo.config.command_line import check_arguments
from tokengeo.config.loading import merged, parse_config, read_yaml

if TYPE_CHECKING:
    from tokengeo.studies.registry import Config


def load(files: Sequence[Path]) -> "Config":
    """Later files override earlier ones."""
    from tokengeo.studies.registry import Config  # slow: it imports every stage

    check_arguments(["--configfile", *map(str, files)])
    raw: dict[str, object] = {}
    for file in files:
        raw = merged(raw, read_yaml(file, Config))
    return parse_config(raw, Config)
