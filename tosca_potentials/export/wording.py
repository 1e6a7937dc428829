"""The phrases that text, pictures and the page share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.values.data import Dependency, describe

RequirementState = Literal["satisfied", "open", "unsatisfied"]

_DEPENDENCY_PHRASES = {
    "input": "the input '{}'",
    "attribute": "the attribute '{}'",
    "choice": "the choice of a target ({})",
    "selection": "the selection of '{}'",
    "index": "the index of an instance ({})",
    "allocation": "what is left of '{}'",
    "function": "the function '{}'",
}
_MAX_TYPES_IN_A_REMARK = 2


def number_of(count: int, noun: str) -> str:
    """Returns "1 template" or "1,200 templates"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], limit: int | None, total: int | None = None) -> str:
    """Returns "a, b, c and 7 more", with at most `limit` names. `total` is for a list that is already cut short."""
    shown = names[:limit]
    rest = (len(names) if total is None else total) - len(shown)
    return f"{', '.join(shown)} and {rest:,} more" if rest > 0 else ", ".join(shown)


def shortened(text: str, max_length: int) -> str:
    """Cuts a long text in the middle, since long names tend to differ at their ends."""
    if len(text) <= max_length:
        return text
    half = max_length // 2
    return f"{text[: half - 1]}…{text[-half:]}"


def short_type_name(type_name: str) -> str:
    """Returns HostedOn for tosca.relationships.HostedOn."""
    return type_name.rpartition(":")[2].rpartition(".")[2] or type_name


def short_type_names(type_names: Iterable[str | None]) -> list[str]:
    """Returns the first few of several types, each once, for a remark."""
    distinct = [short_type_name(name) for name in dict.fromkeys(type_names) if name]
    return distinct[:_MAX_TYPES_IN_A_REMARK]


def base_name(file: str) -> str:
    """Returns a file's name without its folders."""
    return file.rpartition("/")[2]


def waiting_for(dependencies: Iterable[Dependency], limit: int | None = 3) -> str:
    """Says why something is conditional: "waits for the input 'size'"."""
    phrases = dict.fromkeys(
        _DEPENDENCY_PHRASES.get(dependency.kind, "{}").format(dependency.name)
        for dependency in dependencies
        if dependency.name
    )
    return f"waits for {listed(list(phrases), limit) or 'a value that is not known yet'}"


def node_remarks(node: Node) -> list[str]:
    """Returns all that sets a node apart from a template that is created once."""
    directives = node.template.directives
    remarks = []
    if node.existing:
        remarks.append("existing")
    if count := _count_remark(node):
        remarks.append(count)
    if "select" in directives:
        remarks.append("selected, or else created" if "create" in directives else "selected from an inventory")
    if "substitute" in directives and not node.substitutes:
        remarks.append("abstract")
    return remarks


def _count_remark(node: Node) -> str | None:
    """Says how many instances a template has, unless that is exactly one."""
    count = InstanceCounts().of(node.template)
    if dependencies := [dependency for rule in count.rules for dependency in rule.dependencies]:
        return f"its count {waiting_for(dependencies)}"
    lower, upper = count.lower, count.upper
    if upper is None:
        return f"{lower:,} or more instances"
    if lower != upper:
        return f"{lower:,} to {upper:,} instances"
    return None if lower == 1 else number_of(lower, "instance")


def requirement_state(requirement: Requirement) -> RequirementState:
    if requirement.unsatisfied:
        return "unsatisfied"
    return "open" if requirement.open else "satisfied"


def requirement_remarks(requirement: Requirement, matches: Sequence[Match]) -> list[str]:
    """Returns what is worth saying of some assignments of a requirement: their type, their number, and so on."""
    graph = requirement.source.graph
    assignments = [match.assignment for match in matches]
    types = dict.fromkeys([assignment.relationship.type for assignment in assignments])
    remarks = short_type_names([graph.type_name(relationship_type) for relationship_type in types if relationship_type])
    if len(assignments) > 1:
        remarks.append(number_of(len(assignments), "alternative" if requirement.alternatives else "assignment"))
    elif assignments and assignments[0].to_every_target:
        remarks.append("to every instance")
    elif assignments and assignments[0].count != 1:
        remarks.append(f"count {describe(assignments[0].count, 40)}")
    if any(assignment.implicit for assignment in assignments):
        remarks.append("implicit")
    if not any(assignment.is_required or assignment.to_every_target for assignment in assignments):
        remarks.append("optional")
    return remarks
