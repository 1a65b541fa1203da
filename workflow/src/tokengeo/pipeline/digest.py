"""Content digests, since Snakemake sees neither imported modules nor a model folder."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from tokengeo.paths import PACKAGE

# They carry no part of a result, and nearly every stage imports them.
UNTRACKED = {"tokengeo.errors", "tokengeo.progress", "tokengeo.stages.job"}
SAMPLES, SAMPLE_BYTES = 16, 2**16


def _source(module: str) -> Path | None:
    path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return path if module.startswith("tokengeo.") and path.is_file() else None


@cache
def _imports(path: Path) -> frozenset[str]:
    names = set()
    waiting: list[ast.AST] = [ast.parse(path.read_bytes())]
    while waiting:
        node = waiting.pop()
        # Expressions hold no import, and are most of a file.
        waiting += (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr))
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return frozenset(names)


def sources(*modules: str) -> dict[str, Path]:
    """These modules and all that they import from tokengeo, without package `__init__` files."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and module not in UNTRACKED and (path := _source(module)):
            found[module] = path
            waiting += _imports(path)
    return found


@cache
def source_digest(*modules: str) -> str:
    return files_digest(*(path for _, path in sorted(sources(*modules).items())))


def files_digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def sampled_digest(*paths: Path) -> str:
    """Small files whole and large ones by samples, so that 60 GB of weights take no time."""
    digest = hashlib.sha256()
    for path in paths:
        size = path.stat().st_size
        digest.update(f"{path.name}:{size}".encode())
        stride = SAMPLE_BYTES if size < 2**25 else size // SAMPLES
        with path.open("rb") as file:
            for offset in range(0, size, stride):
                file.seek(offset)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def folder_digest(folder: Path) -> str:
    files = (path for path in sorted(folder.iterdir()) if path.is_file())
    return sampled_digest(*(f for f in files if not f.name.startswith(".") and f.suffix != ".md"))


def source_identity(source: str) -> dict[str, object]:
    """What decides a model's files: its name, a local folder's contents, or the tiny builder."""
    folder = Path(source).expanduser()
    return {
        "source": source,
        "contents": folder_digest(folder) if folder.is_dir() else None,
        "modules": ["tokengeo.models.tiny"] if source.startswith("tiny:") else [],
    }
