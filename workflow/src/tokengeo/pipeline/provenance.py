"""What produced a run."""

import json
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from tokengeo.paths import PROJECT
from tokengeo.store.files import write_record


def software() -> dict[str, Any]:
    packages = {found.name: found.version for found in metadata.distributions()}
    return {
        "git_commit": git_commit(),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items(), key=lambda item: item[0].lower())),
    }


def git_commit() -> str | None:
    """The checkout's commit, or the one that pip installed from; None for a wheel."""
    try:
        if (PROJECT / ".git").exists():
            describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            found = subprocess.run(
                describe, cwd=PROJECT, capture_output=True, text=True, check=True
            )
            return found.stdout.strip()
        origin = json.loads(metadata.distribution("tokengeo").read_text("direct_url.json") or "{}")
    except (OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError):
        return None
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit


def invocation_path(folder: Path, name: str) -> Path:
    """The record of one call of Snakemake, which is named after the moment of its start."""
    return folder / "invocations" / f"{name}.json"


def invocation_files(folder: Path) -> list[Path]:
    """One file per call, the earliest first."""
    return sorted(folder.glob("invocations/[0-9]*Z.json"))


def log_invocation(folder: Path, name: str, config: dict[str, Any]) -> None:
    """A run may be built over several calls, by different commits; each leaves a record."""
    record = {"arguments": stored_arguments(sys.argv[1:]), "config": config, **software()}
    write_record(invocation_path(folder, name), record)


def stored_arguments(arguments: list[str]) -> list[str]:
    """A `--config` argument for vLLM may hold a secret."""
    return [re.sub(r"(?s)(\bvllm\W*[=:]).*", r"\1…", argument) for argument in arguments]
