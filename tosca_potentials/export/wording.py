"""The words that text, pictures and pages share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.values.data import Dependency, describe

_WAITS = {
    "input": "the input '{}'",
    "attribute": "the attribute '{}'",
    "choice": "the choice of a target ({})",
    "selection": "the selection of '{}'",
    "index": "the index of an instance ({})",
    "allocation": "what is left of '{}'",
    "function": "the function '{}'",
}


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int | None, total: int | None = None) -> str:
    """a, b, c and 7 more. `total` is for a list that is already cut short."""
    shown = names[:most]
    rest = (len(names) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def last_name(type_name: str) -> str:
    """HostedOn for tosca.relationships.HostedOn."""
    return type_name.rpartition(":")[2].rpartition(".")[2] or type_name


def waiting_for(waits: Iterable[Dependency]) -> str:
    reasons = list(dict.fromkeys(_WAITS.get(wait.kind, "{}").format(wait.name) for wait in waits if wait.name))
    return f"waits for {listed(reasons, 3) or 'a value that is not known yet'}"


def node_remarks(node: Node) -> Iterator[str]:
    """All that sets it apart from a template that is created once."""
    directives = node.template.directives
    if node.existing:
        yield "existing"
    if rules := node.matcher.service.counts.get(node.template):
        lower = max(rule.lower for rule in rules)
        upper = min((rule.upper for rule in rules if rule.upper is not None), default=None)
        if waits := [wait for rule in rules for wait in rule.dependencies]:
            yield f"its count {waiting_for(waits)}"
        elif lower != upper:
            yield f"{lower:,} {'or more' if upper is None else f'to {upper:,}'} instances"
        elif lower != 1:
            yield many(lower, "instance")
    if "select" in directives:
        yield "selected, or else created" if "create" in directives else "selected from an inventory"
    if "substitute" in directives and not node.substitutes:
        yield "abstract"


def requirement_remarks(requirement: Requirement, assignments: Sequence[Assignment]) -> Iterator[str]:
    """For all of its assignments, or for one."""
    graph = requirement.source.graph
    types = dict.fromkeys([each.relationship.type for each in assignments])
    yield from [last_name(graph.type_name(each)) for each in types if each][:2]
    if len(assignments) > 1:
        yield f"{len(assignments):,} {'alternatives' if requirement.alternatives else 'assignments'}"
    elif assignments and (count := assignments[0].count) != 1:
        yield f"count {describe(count, 40)}"
    if any(each.implicit for each in assignments):
        yield "implicit"
    if not any(each.is_required for each in assignments):
        yield "optional"
