"""A function of the user's, which a config names as `FILE.py:FUNCTION`."""

import ast
import re
import runpy
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.paths import PACKAGE
from tokengeo.store.checksums import checksum, digest_of

_REFERENCE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")
_IMPORTS: dict[Path, tuple[list[Path], str]] = {}  # every shard asks


def names_a_function(text: str) -> bool:
    """Whether the text has the form `FILE.py:FUNCTION`."""
    return _REFERENCE.fullmatch(text) is not None


@dataclass(frozen=True)
class UserFunction:
    """As a stage's setting, it reruns the stage when its file or one of its own imports changes."""

    file: str
    name: str
    contents: str  # a checksum

    @classmethod
    def named(cls, reference: str) -> "UserFunction":
        """Find the file, and run none of it."""
        match = _REFERENCE.fullmatch(reference)
        if not match:
            raise UserError(f"{reference} should name a function, as in my_code.py:my_function.")
        path = Path(match["file"]).expanduser()
        if not path.is_file():
            raise UserError(f"{reference} names the file {match['file']}, which does not exist.")
        return cls(match["file"], match["name"], _contents(path.resolve()))

    def load(self) -> Callable[..., Any]:
        """Run the file, once, and return the function."""
        return _load(self)

    def __call__(self, *arguments: Any) -> Any:
        function = self.load()
        try:
            return function(*arguments)
        except Exception as error:
            raise UserError(f"{self.file}:{self.name} raised {error!r}") from error


def _contents(script: Path) -> str:
    """A digest of the script and of its own imports, which are looked for again after an edit."""
    files, digest = _IMPORTS.get(script, ([], ""))
    if digest != _digest(files):
        files = _with_own_imports(script)
        _IMPORTS[script] = files, _digest(files)
    return _IMPORTS[script][1]


def _digest(files: list[Path]) -> str:
    return digest_of([checksum(file) for file in files if file.is_file()])


def _with_own_imports(script: Path) -> list[Path]:
    """The script and all that it imports, however indirectly, apart from installed libraries."""
    libraries = (*sysconfig.get_paths().values(), *site.getsitepackages(), str(PACKAGE.parent))
    folders = [script.parent, Path(), *(Path(p) for p in sys.path if not p.startswith(libraries))]
    # A folder that the script names may be one that it adds to `sys.path`.
    for text in re.findall(r"""["']([\w./-]{1,200})["']""", script.read_text(errors="replace")):
        folders += [script.parent / text, Path(text)]
    found = [script]
    for file in found:  # which grows
        for module in _imported_names(file):
            for folder in (file.parent, *folders):
                base = folder.joinpath(*module)
                candidates = (base.with_name(f"{base.name}.py"), base / "__init__.py")
                found += [
                    path for c in candidates if c.is_file() and (path := c.resolve()) not in found
                ]
    return found


def _imported_names(file: Path) -> Iterator[list[str]]:
    """Each module that the file may import, and each package above one, as the parts of a path."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # loading it says so
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            above = [".."] * (getattr(node, "level", 0) - 1)
            for alias in node.names:
                parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                yield from ([*above, *parts[:end]] for end in range(1, len(parts) + 1))


@cache
def _load(wanted: UserFunction) -> Callable[..., Any]:
    sys.path.append(str(Path(wanted.file).expanduser().parent))  # as Python does for a script
    try:
        names = runpy.run_path(str(Path(wanted.file).expanduser()))
    except Exception as error:
        raise UserError(f"{wanted.file} cannot be run: {error!r}") from error
    function: Callable[..., Any] | None = names.get(wanted.name)
    if not callable(function):
        raise UserError(f"{wanted.file} has no function {wanted.name}.")
    return function
