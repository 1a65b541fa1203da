"""Find where YAML 1.1, which Snakemake reads, would not give what was typed."""

import re
from collections.abc import Iterator
from itertools import islice

import yaml

from tokengeo.config.fields import THOUSANDS

Place = tuple[str, ...]  # the keys that lead to a value; a list's items share its place
Nodes = list[tuple[Place, yaml.Node]]
MAX_REPEATED_VALUES = 100_000
_CONVERTED = (":int", ":float", ":timestamp")
_DECIMAL = re.compile(r"[-+]?(0|[1-9]\d*|[1-9]\d{0,2}(_\d{3})+)?(\.\d*)?([eE][-+]?\d+)?")


def all_nodes(text: str) -> Nodes:
    """Every section, list and scalar of a document, with its aliases spelled out."""
    # JSON may be indented with tabs, and YAML may not.
    root = yaml.compose(text.replace("\t", " ") if text.lstrip().startswith("{") else text)
    limit = len(text) + MAX_REPEATED_VALUES  # aliases of aliases would keep Snakemake busy for ever
    nodes = list(islice(_walk(root, ()), limit)) if root else []
    if len(nodes) == limit:
        raise yaml.YAMLError(f"its aliases repeat over {MAX_REPEATED_VALUES:,} values")
    return nodes


def _walk(node: yaml.Node, place: Place) -> Iterator[tuple[Place, yaml.Node]]:
    yield place, node
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _walk(item, place)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            inherits = key.tag.endswith(":merge")
            yield from _walk(value, place if inherits else (*place, str(key.value)))


def faults(nodes: Nodes) -> Iterator[tuple[Place, yaml.Node, str]]:
    """The misreadings that the schema could not notice afterwards, such as 8 for `010`."""
    for place, node in nodes:
        if isinstance(node, yaml.MappingNode):
            names = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    yield place, key, "text that opens with { or [ needs quotes"
                elif key.value in names and not key.tag.endswith(":merge"):
                    yield (*place, key.value), key, "appears a second time"
                names.add(str(key.value))
        elif isinstance(node, yaml.ScalarNode) and node.tag.endswith(_CONVERTED):
            is_plain = _DECIMAL.fullmatch(node.value) and not THOUSANDS.fullmatch(node.value)
            if not is_plain:
                advice = "put it in quotes if it is text, or else write a plain number"
                yield place, node, f"YAML may misread {node.value}; {advice}"
