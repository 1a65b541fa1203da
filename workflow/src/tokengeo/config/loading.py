"""Turn what the user wrote into a checked config, or into a short error that names the cause."""

import difflib
import reprlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from tokengeo.config.fields import Section, check_placeholders
from tokengeo.config.values import plain_values
from tokengeo.config.yaml_text import Tree, parse_file
from tokengeo.errors import UserError
from tokengeo.paths import DEMO_CONFIG
from tokengeo.text_files import decoded, decompressed

Schema = TypeVar("Schema", bound=Section)
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 200, 2


def parse_config(raw: Mapping[str, Any], schema: type[Schema]) -> Schema:
    """Check plain values against the schema. The error has a line for each problem."""
    # A section whose keys are all commented out reads as null.
    given = {k: v for k, v in raw.items() if v is not None or k not in schema.model_fields}
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        problems = [_explain(problem, schema) for problem in error.errors()]
        gap = "\n  " if len(problems) > 1 else " "
        raise UserError(gap.join(["The config is not valid:", *problems])) from None


def _explain(problem: Mapping[str, Any], schema: type[Section]) -> str:
    place = [str(part) for part in problem["loc"] if part != "[key]"]
    key = ".".join(place) or "config"
    given = _SHORT.repr(problem["input"])
    if problem["type"] == "extra_forbidden":
        known = [name for name, _ in all_keys(schema)]
        if place[0] == "models":
            known = [name.replace("NAME", place[1]) for name in known]
        moved = [name for name in known if name.endswith(f".{place[-1]}")]
        close = difflib.get_close_matches(key, known, n=1, cutoff=0.8) or moved
        return f"{key}: unknown key" + (f"; did you mean {close[0]}?" if close else "")
    if problem["type"] == "missing":
        return f"{key}: is required"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key}: should hold `key: value` lines (got {given})"
    if problem["type"] == "string_type":
        return f"{key}: should be text; put it in quotes (got {given})"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    got = "" if isinstance(problem["input"], Mapping) else f" (got {given})"
    return f"{key}: {message}{got}"


def all_keys(section: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every dotted key of the schema, sections included."""
    for name, field in section.model_fields.items():
        yield prefix + name, field
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Section):
                keyed = "NAME." if name == "models" else ""
                yield from all_keys(inner, f"{prefix}{name}.{keyed}")


def read_text(path: Path) -> str:
    """A user's text file, with or without a byte-order mark and with any line ends."""
    with decompressed(path) as file:
        return decoded(file.read())


def read_tree(path: Path) -> Tree:
    """A config file, with each scalar's text."""
    tree = parse_file(read_text(path), str(path))
    if not isinstance(tree, dict):
        raise UserError(f"{path} should hold `key: value` lines.")
    return tree


def read_yaml(path: Path, schema: type[Section]) -> dict[str, Any]:
    """A config file as plain values, with text as typed wherever the schema calls for text."""
    values: dict[str, Any] = plain_values(read_tree(path), schema)
    return values


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result


def default_config() -> Path:
    """The folder's own config, as `tokengeo init` writes it, or else the demo."""
    own = Path("config/config.yaml")
    return own if own.is_file() else DEMO_CONFIG


def read_template(path: Path, required: Collection[str], optional: Collection[str] = ()) -> str:
    """A prompt template, which must have the `required` placeholders and no unknown one."""
    text = read_text(path).rstrip("\n")
    try:
        return check_placeholders(text, required, optional)
    except ValueError as error:
        raise UserError(f"The prompt template {path} {error}.") from error
