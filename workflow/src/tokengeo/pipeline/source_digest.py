"""A digest of the source that a stage runs, since Snakemake does not see imported modules."""

import ast
import hashlib
import importlib.util
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import platformdirs

from tokengeo.paths import PACKAGE
from tokengeo.store.checksums import checksum, digest_of

# These reach a result only through a stage's settings, which have their own place in a fingerprint.
UNTRACKED = (
    "*.config",
    "*.config.*",
    "tokengeo.pipeline.*",
    "tokengeo.errors",
    "tokengeo.progress",
)


@dataclass(frozen=True)
class _Module:
    digest: str
    imports: frozenset[str]


def source_digest(*modules: str, package: Path = PACKAGE) -> str:
    """Changes with the code of these modules and of all that they import from `package`.

    Comments, docstrings and layout do not count. `name.*` stands for all modules of a package.
    """
    files = source_files(*modules, package=package)
    return digest_of({name: _read(path, name).digest for name, path in files.items()})


def source_files(*modules: str, package: Path = PACKAGE) -> dict[str, Path]:
    """These modules and all that they import from `package`, however indirectly."""
    found: dict[str, Path] = {}
    waiting = [name for pattern in modules for name in _expand(pattern, package)]
    while waiting:
        name = waiting.pop()
        if name in found or any(fnmatch(name, pattern) for pattern in UNTRACKED):
            continue
        if path := _path_of(name, package):
            found[name] = path
            waiting += _read(path, name).imports
    return found


def _expand(pattern: str, package: Path) -> list[str]:
    name = pattern.removesuffix(".*")
    path = _path_of(name, package)
    if path is None:
        raise ValueError(f"There is no module {name}.")
    if name == pattern:
        return [name]
    modules = (file.relative_to(package.parent) for file in path.parent.rglob("[!_]*.py"))
    return [name, *(".".join(file.with_suffix("").parts) for file in modules)]


@cache
def _path_of(module: str, package: Path) -> Path | None:
    top, *parts = module.split(".")
    if top != package.name:
        return None
    base = package.joinpath(*parts)
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


@cache
def _read(path: Path, module: str) -> _Module:
    """Parsing every stage takes seconds, so the user's cache remembers each file's contents."""
    name = digest_of([module, path.name, checksum(path), _own_checksum()])
    memo = platformdirs.user_cache_path("tokengeo") / "sources" / name
    with suppress(OSError, ValueError):
        digest, imports = json.loads(memo.read_bytes())
        return _Module(digest, frozenset(imports))
    found = _parse(path, module)
    with suppress(OSError):  # a read-only home folder costs only time
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(json.dumps([found.digest, sorted(found.imports)]))
    return found


@cache
def _own_checksum() -> str:
    return checksum(Path(__file__))


def _parse(path: Path, module: str) -> _Module:
    tree = ast.parse(path.read_bytes())
    parent = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imports: set[str] = set()
    words: list[str] = []
    for node in _walk(tree):
        words.append(type(node).__name__ if isinstance(node, ast.AST) else repr(node))
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
            # A name is a submodule, or else something that the origin defines or re-exports.
            imports.update([origin, *(f"{origin}.{alias.name}" for alias in node.names)])
    return _Module(hashlib.sha256("\n".join(words).encode()).hexdigest(), frozenset(imports))


def _walk(tree: ast.AST) -> Iterator[object]:
    """Every node and value, with enough of their nesting that no two programs give the same.

    Empty fields are left out, because each version of Python adds some.
    """
    waiting: list[object] = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, ast.AST):
            continue
        for name, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [] if value is None else [value]
            if children := [child for child in children if not _is_docstring(child)]:
                yield name, len(children)
                waiting += children


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
