"""Values as a summary stores them."""

import json
from typing import Any

import pandas as pd


def number(value: Any) -> float | None:
    """A float, or None where nothing supports one."""
    return None if pd.isna(value) else float(value)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as JSON objects."""
    rows: list[dict[str, Any]] = json.loads(table.to_json(orient="records"))
    return rows


def percent(share: float | None) -> str:
    """For a sentence."""
    return "n/a" if share is None else f"{share:.0%}"
