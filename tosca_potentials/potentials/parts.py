"""Says where a substituted instance with no host of its own is: wherever the hosted instances inside it, its *parts*, are."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import TypeVar

from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.policies.rules import Via
from tosca_potentials.potentials.hosting_chains import follows

Node = TypeVar("Node")
"""An instance of a plan, or what the planner has in its place."""


def part_templates(outer: NodeTemplate, inner: Service, via: Via) -> list[NodeTemplate]:
    """Returns the templates of `inner` whose instances say where one of `outer` is. It has none if it has a host itself."""
    if _has_host(outer, via):
        return []
    templates = inner.nodes.values()
    return [template for template in templates if _has_host(template, via) or "substitute" in template.directives]


def _has_host(template: NodeTemplate, via: Via) -> bool:
    return any(follows(assignment, via) for assignment in template.assignments)


def parts_of(node: Node, inside: Callable[[Node], Iterable[Node] | None], without: Container[Node] = ()) -> list[Node]:
    """Returns the parts of a node at any depth, but for those in `without`. A node that has its own place is its only part.

    `inside` gives the nearest parts of a node, or None if it has its own place.
    """
    parts, waiting = [], [node]
    for outer in waiting:
        nearest = inside(outer)
        if nearest is None:
            parts.append(outer)
        else:
            waiting += [part for part in nearest if part not in without]
    return parts
