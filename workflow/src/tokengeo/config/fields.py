"""Building blocks of the schema."""

import re
import sys
from collections.abc import Collection
from string import Formatter
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

# Snakemake plans every job in memory before it starts the first.
MAX_SHARDS = 10_000
NULL_WORDS = ("null", "Null", "NULL", "~")
THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")  # in much of the world, 20.000 is not twenty


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _null_as_text(cls, value: Any, info: ValidationInfo) -> Any:
        """Inside a section of `--config`, Snakemake makes text of every value."""
        if not (isinstance(value, str) and value in NULL_WORDS):
            return value
        allowed = get_args(cls.model_fields[str(info.field_name)].annotation)
        return None if type(None) in allowed and str not in allowed else value


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and THOUSANDS.fullmatch(value):
        raise ValueError("should be written without the point")
    if isinstance(value, str) and re.fullmatch(r"[\d.]+[eE][-+]?\d+", value):
        return float(value)
    return value


def _countable(number: int) -> int:
    if number > sys.maxsize:
        raise ValueError("is too large")
    return number


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _usable_as_folder(name: str) -> str:
    plain = name.isascii() and all(char.isalnum() or char in "._-" for char in name)
    if not (plain and name[:1].isalnum()):
        raise ValueError("names a folder, so use letters, digits, '.', '_' and '-'")
    return name


def check_placeholders(text: str, required: Collection[str], optional: Collection[str]) -> str:
    known = ", ".join(f"{{{name}}}" for name in (*required, *optional))
    advice = f"it may use {known}, and {{{{ or }}}} for a brace"
    try:
        fields = [field[1:] for field in Formatter().parse(text) if field[1] is not None]
    except ValueError as error:
        raise ValueError(f"has a stray brace; {advice}") from error
    for name, layout, conversion in fields:
        if layout or conversion or name not in (*required, *optional):
            raise ValueError(f"has the unknown placeholder {{{name}}}; {advice}")
    for name in required:
        if name not in [field[0] for field in fields]:
            raise ValueError(f"lacks the placeholder {{{name}}}")
    return text


# Numbers may arrive as text: those in a section of `--config` do, and so does YAML's 1e-3.
Number = Annotated[float, BeforeValidator(_number)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_number), AfterValidator(_countable)]
Shards = Annotated[int, Field(ge=1, le=MAX_SHARDS), BeforeValidator(_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_number)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Files = Annotated[list[str], BeforeValidator(_listed)]
Name = Annotated[str, AfterValidator(_usable_as_folder)]
