"""What produced a run."""

import json
import platform
import subprocess
import sys
from datetime import UTC, datetime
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


def log_invocation(folder: Path, config: dict[str, Any]) -> None:
    """A run may be built over several calls, by different commits; each leaves a record."""
    started = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
    record = {"arguments": sys.argv[1:], "config": config, **software()}
    write_record(folder / "invocations" / f"{started}.json", record)
