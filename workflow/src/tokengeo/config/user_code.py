"""A function of the user's, which a config names as `FILE.py:FUNCTION`."""

import os
import re
import runpy
import site
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.paths import PACKAGE
from tokengeo.store.checksums import checksum, digest_of

_REFERENCE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")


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
        files = [path, *_own_imports(path)]
        return cls(match["file"], match["name"], digest_of([checksum(file) for file in files]))

    def load(self) -> Callable[..., Any]:
        """Run the file, once, and return the function."""
        return _load(self)

    def __call__(self, *arguments: Any) -> Any:
        function = self.load()
        try:
            return function(*arguments)
        except Exception as error:
            raise UserError(f"{self.file}:{self.name} raised {error!r}") from error


def _own_imports(script: Path) -> list[Path]:
    """The files that it imports, however indirectly, apart from installed libraries."""
    libraries = (*sysconfig.get_paths().values(), *site.getsitepackages(), str(PACKAGE.parent))
    own = [entry for entry in sys.path if not entry.startswith(libraries)]
    # A folder that the script names may be one that it adds to `sys.path`.
    texts = re.findall(r"""["']([\w./~-]{1,200})["']""", script.read_text(errors="replace"))
    named = (
        base / Path(os.path.expanduser(text)) for text in texts for base in (script.parent, Path())
    )
    finder = ModuleFinder([str(script.parent), ".", *own, *map(str, filter(Path.is_dir, named))])
    with suppress(SyntaxError):  # loading it says so
        finder.run_script(str(script))
    found = (
        getattr(module, "__file__", None)
        for name, module in finder.modules.items()
        if name != "__main__"
    )
    return [Path(file) for file in found if file]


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
