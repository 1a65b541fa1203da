"""Turn what the user wrote into a `Config`, or into a short error that names the cause."""

import codecs
import difflib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from tokengeo.config.fields import Section, check_placeholders
from tokengeo.config.schema import Config
from tokengeo.errors import UserError


def parse_config(raw: Mapping[str, Any]) -> Config:
    # A section whose keys are all commented out reads as null.
    given = {k: v for k, v in raw.items() if v is not None or k not in Config.model_fields}
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        problems = "".join(f"\n  {_explain(problem)}" for problem in error.errors())
        raise UserError(f"The config is not valid:{problems}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    place = [str(part) for part in problem["loc"] if part != "[key]"]
    key = ".".join(place) or "config"
    if problem["type"] == "extra_forbidden":
        known = [name for name, _ in all_keys()]
        if place[0] == "models":
            known = [name.replace("NAME", place[1]) for name in known]
        moved = [name for name in known if name.endswith(f".{place[-1]}")]
        close = difflib.get_close_matches(key, known, n=1, cutoff=0.8) or moved
        return f"{key}: unknown key" + (f"; did you mean {close[0]}?" if close else "")
    if problem["type"] == "missing":
        return f"{key}: is required"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key}: should hold `key: value` lines (got {problem['input']!r})"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    got = "" if isinstance(problem["input"], Mapping) else f" (got {problem['input']!r})"
    return f"{key}: {message}{got}"


def all_keys(section: type[Section] = Config, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every dotted key of the schema, sections included."""
    for name, field in section.model_fields.items():
        yield prefix + name, field
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Section):
                keyed = "NAME." if name == "models" else ""
                yield from all_keys(inner, f"{prefix}{name}.{keyed}")


def read_text(path: Path) -> str:
    """A user's text file, with or without a byte-order mark and with any line ends."""
    try:
        data = path.expanduser().read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"Cannot read {path}: save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # YAML would keep the last of two equal keys, and silently drop a whole section.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"`{key.value}` appears a second time on line {line}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        raw = yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(raw, dict):
        raise UserError(f"{path} should hold `key: value` lines.")
    return raw


def read_template(path: Path, required: Collection[str], optional: Collection[str] = ()) -> str:
    text = read_text(path).rstrip("\n")
    try:
        return check_placeholders(text, required, optional)
    except ValueError as error:
        raise UserError(f"The prompt template {path} {error}.") from error
