"""Reads affinity and anti-affinity rules, finds those that contradict each other, and states them as ordinary rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import evolve, frozen

from tosca_potentials.algorithms.union_find import UnionFind
from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import NodeTemplate, Policy, Service
from tosca_potentials.policies.rules import Colocate, ColocateParts, DomainKind, DomainRule, Separate, SeparateParts
from tosca_potentials.policies.selectors import Selector

SERVER_SCOPE = "nfvi_node"
_NESTED_SCOPES = (SERVER_SCOPE, "zone", "zone_group", "nfvi_pop")
"""Each lies within the next."""


@frozen
class Affinity:
    """A rule that keeps its members together, or apart, in the domains of one scope."""

    policy: Policy
    together: bool
    scope: str


def read_affinities(service: Service, evaluator: Evaluator) -> list[Affinity]:
    """Those whose scope is known."""
    affinities = []
    for policy in types.policies_of_type(service, (*types.AFFINITY, *types.ANTI_AFFINITY)):
        scope = stated(evaluator, policy, "scope")
        if not scope.dependencies:
            affinities.append(Affinity(policy, policy.type.is_standard(*types.AFFINITY), scope.text or SERVER_SCOPE))
    return affinities


def as_rules(affinity: Affinity, server_properties: Collection[str] | None) -> Iterator[DomainRule]:
    """Yields the rules for the planner. `server_properties` has the names that the servers state, or is None with none.

    For members that are on no server, or where the servers do not say which domain they are in, the plan can only list
    what the rule will need.
    """
    policy, scope = affinity.policy, affinity.scope
    domain = DomainKind(property=None if scope == SERVER_SCOPE else scope)
    rule_type = Colocate if affinity.together else Separate
    if server_properties is None:
        yield rule_type(policy, Selector(policy.nodes), domain=domain, scope=scope)
        return
    if scope != SERVER_SCOPE and scope not in server_properties:
        # No server tells its domain, so the members count as having no host.
        yield rule_type(policy, Selector(policy.nodes), domain=evolve(domain, via=()), scope=scope)
        return
    vdus = tuple(node for node in policy.nodes if node.type.is_standard(*types.VDU))
    parts = tuple(node for node in policy.nodes if node.type.is_standard(*types.VNF, *types.NETWORK_SERVICE))
    if others := tuple(node for node in policy.nodes if node not in vdus and node not in parts):
        yield rule_type(policy, Selector(others), domain=domain, scope=scope)
    if vdus:
        yield rule_type(policy, Selector(vdus), domain=domain)
    if parts:
        rule_of_parts = ColocateParts if affinity.together else SeparateParts
        yield rule_of_parts(policy, Selector(parts), domain=domain, scope=scope)


def check_affinities(affinities: Sequence[Affinity], repeated: Collection[NodeTemplate], findings: Findings) -> None:
    """Reports each rule that keeps apart what others keep together. `repeated` may have several instances each."""
    for apart in affinities:
        if apart.together:
            continue
        joining = [rule for rule in affinities if rule.together and _is_within(rule.scope, apart.scope)]
        joined = _joined_by(joining)
        first_in_group: dict[NodeTemplate, NodeTemplate] = {}
        for member in apart.policy.nodes:
            if member not in joined:
                continue
            other = first_in_group.setdefault(joined[member], member)
            if other is not member or member in repeated:
                what = f"the instances of '{member.name}'" if other is member else f"'{other.name}' and '{member.name}'"
                notes = [
                    f"'{rule.policy.name}' keeps them in one {rule.scope} ({where(rule.policy.at)})"
                    for rule in joining
                    if any(joined[node] is joined[member] for node in rule.policy.nodes)
                ]
                message = f"'{apart.policy.name}' keeps {what} in different {apart.scope}s, which cannot hold"
                findings.add("contradictory-rules", apart.policy.at, message, *notes)
                break


def _joined_by(rules: Iterable[Affinity]) -> dict[NodeTemplate, NodeTemplate]:
    """For each member of these affinity rules, one template that stands for all that it must be with."""
    groups: UnionFind[NodeTemplate] = UnionFind()
    members: list[NodeTemplate] = []
    for rule in rules:
        members += rule.policy.nodes
        for node in rule.policy.nodes:
            groups.union(rule.policy.nodes[0], node)
    return {node: groups.find(node) for node in members}


def _is_within(inner: str, outer: str) -> bool:
    if inner in _NESTED_SCOPES and outer in _NESTED_SCOPES:
        return _NESTED_SCOPES.index(inner) <= _NESTED_SCOPES.index(outer)
    return inner == outer
