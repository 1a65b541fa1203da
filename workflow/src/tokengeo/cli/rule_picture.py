"""Print the picture in the README: `python -m tokengeo.cli.rule_picture`."""

from functools import cache

from tokengeo.rules.written import written_rules
from tokengeo.setup.outputs import SERVER

LAST_RULES = ("chess_figures", "geometry_figures")


def rule_picture() -> str:
    """The chess study as a Mermaid graph, without gates, a server, or arrows that others imply."""
    rules = {rule.stage.name: rule for rule in written_rules()}
    maker = {output.path: name for name, rule in rules.items() for output in rule.outputs}
    reads = {
        name: {maker[each.path] for each in rule.reads if each != SERVER}
        for name, rule in rules.items()
    }

    @cache
    def ancestors(name: str) -> frozenset[str]:
        return frozenset(reads[name]).union(*map(ancestors, reads[name]))

    shown = [name for name in rules if name in set(LAST_RULES).union(*map(ancestors, LAST_RULES))]
    shown.sort(key=lambda name: len(ancestors(name)))
    lines = ["```mermaid", "flowchart TD"]
    for name in shown:
        if direct := sorted(reads[name].difference(*map(ancestors, reads[name]))):
            lines.append(f"    {' & '.join(direct)} --> {name}")
    with_model = ",".join(name for name in shown if rules[name].loads_model)
    lines += ["    classDef model fill:#fc8,color:#000", f"    class {with_model} model", "```"]
    return "\n".join(lines)


if __name__ == "__main__":
    print(rule_picture())
