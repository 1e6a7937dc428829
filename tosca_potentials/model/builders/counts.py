"""Reads the ways in which a template states how many instances it has (TOSCA 2.0 §14.1)."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

from attrs import evolve

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.definitions import CountRange
from tosca_potentials.grammar.templates import NodeTemplateSyntax
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.evaluation.subjects import NodeAt, Subject
from tosca_potentials.model.templates.entities import Assignment, CountRule, Group, NodeTemplate, Policy, Service
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import INVALID, UNSET, Pending, Value, dependencies_of
from tosca_potentials.values.schemas import SCHEMAS

SCALABLE = ("tosca.capabilities.Scalable", "simple/Scalable")
_SCALABLE_RANGE = {"min_instances", "max_instances", "default_instances"}


def read_count(context: BuildContext, written: Node, subject: Subject) -> int | Pending:
    """Evaluates the `count` of a template or an assignment."""
    count = context.evaluator.typed(written, SCHEMAS["integer"], subject, "'count'")
    if count is UNSET:
        if pending := context.evaluator.pending_on_optional_input(written, subject):
            return pending
        context.findings.add("invalid-value", written.at, "'count' needs a number, but the function gives no value")
        return INVALID
    if type(count) is int and count < 0:
        context.findings.add("invalid-value", written.at, "'count' must be 0 or more")
        return INVALID
    return count if isinstance(count, int | Pending) else INVALID


def own_count_rule(context: BuildContext, node: NodeTemplate, syntax: NodeTemplateSyntax) -> CountRule | None:
    """Returns what a template says of its own count.

    A count or range on the template comes before a Scalable capability.
    """
    occurrences = syntax.occurrences
    if syntax.count is not None and not context.evaluator.is_left_out(syntax.count, NodeAt(node)):
        count = read_count(context, syntax.count, NodeAt(node))
        if occurrences and isinstance(count, int) and not CountRange(count, count).is_within(occurrences):
            message = f"the count {count} is outside the occurrences {occurrences}"
            context.findings.add("invalid-value", syntax.count.at, message)
        return _rule(context, "count", count, count, syntax.count.key_at)
    if occurrences:
        return CountRule("occurrences", occurrences.lower, occurrences.upper, syntax.at_of("occurrences"))
    for name in syntax.capabilities:
        capability = node.capabilities.get(name)
        if capability and capability.properties.written and capability.type.is_standard(*SCALABLE):
            written = context.without_left_out(capability.properties.written, NodeAt(node))
            if written:
                return evolve(_scalable_rule(context, node, capability.properties, written), is_followed=True)
    return None


def _scalable_rule(
    context: BuildContext, node: NodeTemplate, properties: Values, written: Mapping[str, Node]
) -> CountRule:
    """Reads a Scalable capability: its `count`, or else from its default or minimum to its maximum."""

    def read(name: str) -> Value:
        return context.evaluator.read(NodeAt(node), properties, name)

    at = next(iter(written.values())).key_at
    if "count" in properties.resolved and ("count" in written or _SCALABLE_RANGE.isdisjoint(written)):
        return _rule(context, "scalable", read("count"), read("count"), at)
    starts_at_default = "default_instances" in written or (
        "min_instances" not in written and read("default_instances") is not UNSET
    )
    lower = read("default_instances" if starts_at_default else "min_instances")
    upper = read("max_instances") if "max_instances" in written else lower
    return _rule(context, "scalable", lower, upper, at)


def scale_rule(context: BuildContext, policy: Policy) -> CountRule | None:
    """Returns the range that a `Scale` policy gives each of its targets. Returns None for any other policy."""
    if not policy.type.is_standard("potentials/Scale"):
        return None
    lower = context.evaluator.read(policy, policy.properties, "min")
    upper = context.evaluator.read(policy, policy.properties, "max")
    return evolve(_rule(context, "policy", lower, upper, policy.at), policy=policy)


def _rule(context: BuildContext, origin: str, lower: Value, upper: Value, at: Span) -> CountRule:
    """Makes a rule from two bounds. A bound that is unset or not known yet is the widest."""
    least = lower if type(lower) is int else 0
    most = upper if type(upper) is int else None
    if least < 0 or (most is not None and least > most):
        context.findings.add("invalid-value", at, f"a template cannot have from {least} to {most} instances")
    return CountRule(origin, least, most, at, dependencies_of((lower, upper)))


def find_followers(service: Service) -> dict[NodeTemplate, Assignment]:
    """Finds the templates that get an instance on each instance of a scaled host, as they do in 1.x.

    Such a template states no count, and names a template that is scaled or a follower as its host or binding.
    """
    leaders = [node for node, rules in service.counts.items() if any(rule.is_followed for rule in rules)]
    if not leaders or not service.module.dialect.follows_scaled_host or service.is_inventory:
        return {}
    guests: dict[NodeTemplate | Group | None, list[tuple[NodeTemplate, Assignment]]] = {}
    for node in service.nodes.values():
        if node in service.counts or node in service.follows:
            continue
        for assignment in node.assignments:
            is_choice = assignment.index is not None or node.requirements[assignment.definition.name].alternatives
            if not is_choice and (assignment.is_hosting or assignment.is_binding):
                guests.setdefault(assignment.target, []).append((node, assignment))
    followers: dict[NodeTemplate, Assignment] = {}
    unvisited = deque([*leaders, *service.follows])
    while unvisited:
        for node, assignment in guests.get(unvisited.popleft(), ()):
            if node not in followers:
                followers[node] = assignment
                unvisited.append(node)
    return followers
