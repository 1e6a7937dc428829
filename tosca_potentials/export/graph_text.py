"""The potentials graph as text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from tosca_potentials.diagnostics import counted
from tosca_potentials.export.terminal import Paint
from tosca_potentials.potentials.graph import Graph, Node, Requirement

_SHOWN = 8


def graph_text(graph: Graph, paint: Paint, expand: bool = False) -> str:
    """Long lists of potentials are cut short, unless `expand`."""
    lines = [line for node in graph.nodes.values() if not node.existing for line in _node(node, paint, expand)]
    return "".join(f"{line}\n" for line in lines or [f"{paint(graph.name)} has no node templates"])


def _node(node: Node, paint: Paint, expand: bool) -> Iterator[str]:
    yield f"{paint(node.name, 'strong')} {paint(f'({node.type_name})', 'faint')}"
    for requirement in node.requirements.values():
        if requirement.assignments:
            yield f"  {paint(requirement.name, 'name')} -> {_targets(requirement, paint, expand)}"


def _targets(requirement: Requirement, paint: Paint, expand: bool) -> str:
    potentials = requirement.potentials
    shown = [
        paint(f"{node.name}.{capability.name}") + (paint("?", "warning") if conditional else "")
        for node, capability, conditional in islice(potentials, None if expand else _SHOWN)
    ]
    if len(shown) == _SHOWN and (rest := len(potentials) - _SHOWN):
        shown.append(f"and {counted(rest, 'other')}")
    if requirement.open:
        shown.append(paint("open", "warning"))
    if requirement.unsatisfied:
        shown.append(paint("unsatisfied", "error"))
    return ", ".join(shown) or "nothing"
