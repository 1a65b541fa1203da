"""Print docs/columns.md: `python -m tokengeo.cli.column_reference > docs/columns.md`."""

import pyarrow as pa

from tokengeo.rules.written import written_rules
from tokengeo.store.outputs import Column, Table

_INTRODUCTION = """# Columns

Every table of a run, by its path below `results/<run>/`. [outputs.md](outputs.md) describes the
other files. `python -m tokengeo.cli.column_reference` prints this page from the declarations.
"""


def column_page() -> str:
    """A section for each table that some stage writes."""
    outputs = [(output, rule.stage.name) for rule in written_rules() for output in rule.outputs]
    tables = [(output, name) for output, name in outputs if isinstance(output, Table)]
    tables.sort(key=lambda entry: entry[0].path)
    return "\n".join([_INTRODUCTION, *(_section(table, rule) for table, rule in tables)])


def _section(table: Table, rule: str) -> str:
    lines = [
        f"## `{table.path.format(model='<name>', shard='NNNN')}`",
        "",
        f"{table.meaning.rstrip('.')}. Made by `{rule}`.",
        "",
        "| Column | Type | Meaning |",
        "|---|---|---|",
        *map(_row, table.columns),
    ]
    return "\n".join(lines) + "\n"


def _row(column: Column) -> str:
    meaning = column.meaning.replace("|", r"\|")
    if column.optional:
        meaning += " (not in every run)"
    return f"| `{column.name}` | {_type_name(column.type)} | {meaning} |"


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"list of {_type_name(kind.value_type)}"
    if pa.types.is_floating(kind):
        return f"float{kind.bit_width}"
    return "category" if pa.types.is_dictionary(kind) else str(kind)


if __name__ == "__main__":
    print(column_page(), end="")
