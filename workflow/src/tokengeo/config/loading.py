"""Turn what the user wrote into a checked config, or into a short error that names the cause."""

import difflib
import json
import re
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import JsonValue, ValidationError
from pydantic.fields import FieldInfo

from tokengeo.config.fields import NULL_WORDS, Section, check_placeholders
from tokengeo.config.yaml_text import Nodes, Place, all_nodes, faults
from tokengeo.errors import UserError
from tokengeo.paths import DEMO_CONFIG
from tokengeo.text_files import decoded, decompressed

Schema = TypeVar("Schema", bound=Section)
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 200, 2
_NUMBER_OR_BOOLEAN = re.compile(
    r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?|true|false|yes|no|on|off", re.IGNORECASE
)
_decoded = lru_cache(maxsize=16)(decoded)  # every shard's settings read the templates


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
        # Snakemake strips the quotes from `--config run='007'`.
        where = " in a config file" if len(place) == 1 else ""
        return f"{key}: should be text; put it in quotes{where} (got {given})"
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
        return _decoded(file.read())


def read_yaml(path: Path, schema: type[Section]) -> dict[str, Any]:
    """A config file's values as Snakemake reads them. One that it would misread is an error."""
    values, nodes = read_document(read_text(path), str(path))
    refuse_stray_text(leaves(values), nodes, schema)
    return values


def read_document(
    text: str, name: str, counts: Callable[[Place], bool] = lambda place: True
) -> tuple[dict[str, Any], Nodes]:
    """The values of a text, and its nodes. A fault is an error in any place that `counts`."""
    try:
        nodes = all_nodes(text)
        for place, node, problem in faults(nodes):
            if counts(place):
                line = node.start_mark.line + 1
                raise UserError(f"{name}, line {line}: {'.'.join(place) or 'config'}: {problem}.")
        values = load_text(text)
    except RecursionError:
        raise UserError(f"{name} is nested too deeply.") from None
    except yaml.YAMLError as error:
        message = f"{name} is not valid YAML: {_one_line(error)}."
        if "\N{NO-BREAK SPACE}" in text:
            message += " It holds no-break spaces, which YAML does not count as spaces."
        raise UserError(message) from None
    if not isinstance(values, dict):
        raise UserError(f"{name} should hold `key: value` lines.")
    return values, nodes


def load_text(text: str) -> Any:
    """As Snakemake loads a config: as JSON if that works, and else as YAML."""
    try:
        return json.loads(text)
    except ValueError:
        return yaml.full_load(text)


def _one_line(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} on line {error.problem_mark.line + 1}"
    return str(error).splitlines()[0]


def leaves(value: Any, place: Place = ()) -> list[tuple[Place, Any]]:
    """Each scalar with its place."""
    if isinstance(value, Mapping):
        return [leaf for key, inner in value.items() for leaf in leaves(inner, (*place, str(key)))]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, place)]
    return [(place, value)]


def refuse_stray_text(given: list[tuple[Place, Any]], nodes: Nodes, schema: type[Section]) -> None:
    """Refuse text that looks like another type, unless it has quotes in `nodes`.

    The schema makes numbers and booleans of text, but not among arguments that it only passes on.
    """
    untyped = (dict[str, Any], dict[str, JsonValue])
    fields = all_keys(schema)
    passed_on = {key.split(".")[-1] for key, field in fields if field.annotation in untyped}
    quoted = {(place[-1:], node.value) for place, node in nodes if getattr(node, "style", None)}
    for place, value in given:
        if not isinstance(value, str) or (place[-1:], value) in quoted:
            continue
        is_passed_on = not passed_on.isdisjoint(place[:-1])
        if value in NULL_WORDS or (is_passed_on and _NUMBER_OR_BOOLEAN.fullmatch(value)):
            raise UserError(
                f"{'.'.join(place)}: {value} would arrive as text. Set it in a config file: "
                "in quotes if it is text, and in plain digits if it is a number."
            )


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
