"""Asking why a candidate is, or is not, a potential."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.potentials.explanations import Explainer, Explanation
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.potentials.inner_graphs import opened
from tosca_potentials.source.packages import Origin

if TYPE_CHECKING:
    from tosca_potentials.topology.plans import Plan


def explain(
    graph: Graph,
    node: str,
    requirement: str | None = None,
    *,
    target: str | None = None,
    limit: int | None = 10,
    plan: Plan | Origin | None = None,
    previous: Plan | Origin | None = None,
    time_limit: float = 10,
) -> Explanation:
    """Tells who satisfies a requirement, and why each other candidate does not. Raises UnknownName.

    `node` may be `NODE.REQUIREMENT`. A node alone stands for its assigned requirements, its selection and its
    substitution. `limit` is how many different ways to fail are kept, the nearest first; None keeps all.

    With a `plan`, each answer also has up to `limit` `choices`, which say what its potentials are worth. They are
    searched for within `time_limit`. Moves count against `previous`, by default the plan that the plan's `changes`
    started from. Raises InvalidPlan for a plan that fails `check`.
    """
    if limit is not None and limit < 0:
        raise ValueError("limit must be 0 or more, or None")
    if plan is None:
        if previous is not None:
            raise ValueError("a previous plan is of use only with a plan")
        return _explain_design(graph, node, requirement, target, limit)
    if not time_limit > 0:
        raise ValueError("the time limit must be above 0")
    from tosca_potentials.api.deployments import sized
    from tosca_potentials.api.plan_questions import with_choices
    from tosca_potentials.api.topologies import as_plan

    with large_input_settings():
        topology = as_plan(plan)
        graph, _ = sized(graph, topology)
        explanation = _explain_design(graph, node, requirement, target, limit)
        return with_choices(explanation, graph, topology, None if previous is None else as_plan(previous), time_limit)


def _explain_design(
    graph: Graph, node: str, requirement: str | None, target: str | None, limit: int | None
) -> Explanation:
    graph = opened(graph, [node, node.rpartition(".")[0]], unasked=False)
    if requirement is None:
        node, requirement = _split_path(graph, node)
    source = _find_node(graph, node)
    if requirement is not None and requirement not in source.requirements:
        raise UnknownName.among(f"'{node}' has no requirement '{requirement}'", requirement, source.requirements)
    with large_input_settings():
        own = source.graph
        if target is not None and own.service.name_prefix + target in own.nodes:
            target = own.service.name_prefix + target
        # A mapped requirement of an inner template leads to the nodes around it.
        holder = graph if target not in own.nodes and target in graph.nodes else own
        explainer = Explainer(own, limit, None if target is None else _find_node(holder, target))
        return explainer.explain(source, None if requirement is None else source.requirements[requirement])


def _split_path(graph: Graph, path: str) -> tuple[str, str | None]:
    """Splits `NODE.REQUIREMENT`. Both names may hold dots, so the longest name of a node wins."""
    if path in graph.nodes or "." not in path:
        return path, None
    node = path
    while "." in node:
        node, _, _ = node.rpartition(".")
        if node in graph.nodes:
            return node, path.removeprefix(f"{node}.")
    node, _, requirement = path.rpartition(".")
    return node, requirement


def _find_node(graph: Graph, name: str) -> Node:
    if name in graph.nodes:
        return graph.nodes[name]
    if name in graph.groups:
        members = [member.name for member in graph.groups[name].nodes]
        raise UnknownName.among(f"'{name}' is a group, and not one of its node templates", name, members)
    raise UnknownName.among(f"there is no node template '{name}'", name, graph.nodes)
