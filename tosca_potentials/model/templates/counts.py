"""The ways in which a template states how many instances it has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from attrs import evolve

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.templates import NodeTemplateSyntax
from tosca_potentials.model.evaluation.subjects import NodeAt, Subject
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import CountRule, NodeTemplate, Policy
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import INVALID, UNSET, Pending, Value, dependencies_of
from tosca_potentials.values.schemas import SCHEMAS

_SCALABLE = ("tosca.capabilities.Scalable", "simple/Scalable")


def count_of(context: BuildContext, node: NodeTemplate, written: Node, keyname: str) -> int | Pending:
    count = context.early.typed(written, SCHEMAS["integer"], NodeAt(node), f"'{keyname}'")
    if count is UNSET or (type(count) is int and count < 0):
        context.findings.add("invalid-value", written.at, f"'{keyname}' must be 0 or more")
        return INVALID
    return count if isinstance(count, int | Pending) else INVALID


def count_rules(context: BuildContext, node: NodeTemplate, syntax: NodeTemplateSyntax) -> list[CountRule]:
    """A count or range on the template comes before a Scalable capability, and that before ETSI's vdu_profile."""
    occurrences = syntax.occurrences
    if syntax.count is not None:
        count = count_of(context, node, syntax.count, "count")
        if (
            occurrences
            and isinstance(count, int)
            and not occurrences.lower <= count <= (count if occurrences.upper is None else occurrences.upper)
        ):
            context.findings.add(
                "invalid-value", syntax.count.at, f"the count {count} is outside the occurrences {occurrences}"
            )
        return [_rule(context, "count", count, count, syntax.count.key_at)]
    if occurrences:
        return [CountRule("occurrences", occurrences.lower, occurrences.upper, syntax.at_of("occurrences"))]
    for name in syntax.capabilities:
        capability = node.capabilities.get(name)
        if capability and capability.properties.written and capability.type.is_standard(*_SCALABLE):
            return [_scalable(context, node, capability.properties)]
    if "vdu_profile" in node.properties.resolved:
        profile = context.early.read(NodeAt(node), node.properties, "vdu_profile")
        if isinstance(profile, dict) and "min_number_of_instances" in profile:
            bounds = profile["min_number_of_instances"], profile.get("max_number_of_instances", UNSET)
        elif isinstance(profile, Pending):
            bounds = profile, profile
        else:
            return []
        return [
            _rule(context, "vdu_profile", *bounds, (node.properties.expression("vdu_profile") or syntax.written).key_at)
        ]
    return []


def _scalable(context: BuildContext, node: NodeTemplate, properties: Values) -> CountRule:
    def read(name: str) -> Value:
        return context.early.read(NodeAt(node), properties, name)

    written = properties.written
    at = next(iter(written.values())).key_at
    if "count" in properties.resolved and (
        "count" in written or not written.keys() & {"min_instances", "max_instances", "default_instances"}
    ):
        return _rule(context, "scalable", read("count"), read("count"), at)
    has_default = "default_instances" in written or (
        "min_instances" not in written and "default_instances" in properties.resolved
    )
    lower = read("default_instances" if has_default else "min_instances")
    return _rule(context, "scalable", lower, read("max_instances") if "max_instances" in written else lower, at)


def scale_rules(context: BuildContext, policy: Policy) -> Iterator[tuple[NodeTemplate, CountRule]]:
    if policy.type.is_standard("potentials/Scale"):
        subject: Subject = policy
        lower, upper = (context.early.read(subject, policy.properties, name) for name in ("min", "max"))
        rule = evolve(_rule(context, "policy", lower, upper, policy.at), policy=policy)
        yield from ((node, rule) for node in policy.nodes)


def _rule(
    context: BuildContext,
    origin: Literal["count", "scalable", "vdu_profile", "policy"],
    lower: Value,
    upper: Value,
    at: Span,
) -> CountRule:
    low, high = lower if type(lower) is int else 0, upper if type(upper) is int else None
    if low < 0 or (high is not None and low > high):
        context.findings.add("invalid-value", at, f"a template cannot have from {low} to {high} instances")
    return CountRule(origin, low, high, at, dependencies_of((lower, upper)))
