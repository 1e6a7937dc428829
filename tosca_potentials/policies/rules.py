"""Reads the policies that the planner enforces, those of potentials:1.0 and ETSI's affinity rules, as data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.templates.entities import NodeTemplate, Policy, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.source.tree import Map, Scalar
from tosca_potentials.values.data import FrozenMap, dependencies_of, describe, is_invalid
from tosca_potentials.values.narrowing import (
    as_boolean,
    as_integer,
    as_map,
    as_number,
    as_optional_string,
    as_string,
    as_strings,
)
from tosca_potentials.values.scalars import Amount, BadValue, exact

_ETSI_AFFINITY, _ETSI_ANTI_AFFINITY = "tosca.policies.nfv.AffinityRule", "tosca.policies.nfv.AntiAffinityRule"
_OURS = tuple(f"potentials/{name}" for name in ("Cost", "Colocate", "Separate", "Prefer", "Reserve"))

Via = tuple[str, ...] | None
"""The requirements that a chain follows. None for the hosting ones."""


class DomainRule(NamedTuple):
    """Colocate or Separate. With neither `property` nor `node_type`, the domain is the machine."""

    policy: Policy
    members: tuple[NodeTemplate, ...]
    together: bool
    strict: bool = True
    property: str | None = None
    node_type: Type | None = None
    via: Via = None
    max_per_domain: int = 1
    scope: str | None = None
    """Of an ETSI rule. Members with no hosts do not break it: the plan says what it will need."""


class PreferRule(NamedTuple):
    policy: Policy
    members: tuple[NodeTemplate, ...]
    ranks: Mapping[NodeTemplate, int]
    """With groups opened, and the best rank of each template."""
    unlisted_rank: int
    strict: bool
    via: Via


class ReserveRule(NamedTuple):
    policy: Policy
    hosts: tuple[NodeTemplate, ...]
    admitted: frozenset[NodeTemplate] | None
    traits: tuple[str, ...]
    via: Via


class CostRule(NamedTuple):
    """Has `per_instance` or `property`. Several on one template add up."""

    policy: Policy
    members: tuple[NodeTemplate, ...]
    per_instance: Amount | None
    property: str | None


class Rules(NamedTuple):
    """Those of one service or inventory file. Scale policies are in `Service.counts`."""

    domains: list[DomainRule]
    preferences: list[PreferRule]
    reservations: list[ReserveRule]
    costs: list[CostRule]
    waiting: list[Policy]
    """Rules with a property that is not known yet, such as an input with no value."""
    not_enforced: list[Policy]


def read_rules(matcher: Matcher, findings: Findings) -> Rules:
    rules = Rules([], [], [], [], [], [])
    reader = _RuleReader(matcher, findings, rules)
    for policy in matcher.service.policies:
        values = tuple(policy.properties.values())
        if not policy.type.is_standard(*_OURS, _ETSI_AFFINITY, _ETSI_ANTI_AFFINITY):
            if not policy.type.is_standard("potentials/Scale"):
                rules.not_enforced.append(policy)
        elif not dependencies_of(values):
            reader.read(policy)
        elif not is_invalid(values):
            rules.waiting.append(policy)
    return rules


class _RuleReader:
    def __init__(self, matcher: Matcher, findings: Findings, rules: Rules) -> None:
        self._service = matcher.service
        self._matcher = matcher
        self._findings = findings
        self._rules = rules
        self._existing: dict[str, NodeTemplate] | None = None
        self._declared: dict[str, set[str]] = {}

    def read(self, policy: Policy) -> None:
        is_a, values = policy.type.is_standard, policy.properties
        if is_a(_ETSI_AFFINITY, _ETSI_ANTI_AFFINITY):
            scope = as_string(values.get("scope", "nfvi_node"))
            named = None if scope == "nfvi_node" else scope
            self._rules.domains.append(
                DomainRule(policy, policy.nodes, is_a(_ETSI_AFFINITY), property=named, scope=scope)
            )
        elif is_a("potentials/Cost"):
            self._cost(policy)
        elif is_a("potentials/Prefer"):
            self._prefer(policy)
        elif is_a("potentials/Reserve"):
            listed = values.get("for")
            admitted = (
                None
                if listed is None
                else frozenset(node for name in as_strings(listed) for node in self._named(policy, "for", name))
            )
            self._rules.reservations.append(
                ReserveRule(policy, policy.nodes, admitted, as_strings(values.get("traits", ())), self._via(policy))
            )
        else:
            self._domain(policy)

    def _domain(self, policy: Policy) -> None:
        values, node_type = policy.properties, None
        if "property" in values and "node_type" in values:
            self._findings.add(
                "invalid-policy", policy.at, f"policy '{policy.name}' takes 'property' or 'node_type', not both"
            )
        if "node_type" in values:
            at = _at(policy, "node_type")
            node_type = self._service.module.resolve(
                "node", Scalar(as_string(values["node_type"]), False, at, at), self._findings
            )
            if node_type.mistake:
                self._findings.keep(node_type.mistake)
        if "property" in values:
            self._check_declared(policy, "property", "property", as_string(values["property"]))
        together = policy.type.is_standard("potentials/Colocate")
        limit = as_integer(values.get("max_per_domain", 1))
        self._rules.domains.append(
            DomainRule(
                policy,
                policy.nodes,
                together,
                as_boolean(values["strict"]),
                as_optional_string(values.get("property")),
                node_type,
                self._via(policy),
                limit,
            )
        )

    def _prefer(self, policy: Policy) -> None:
        listed = {name: as_integer(rank) for name, rank in as_map(policy.properties.get("nodes", FrozenMap())).items()}
        ranks: dict[NodeTemplate, int] = {}
        for name, rank in listed.items():
            for node in self._named(policy, "nodes", name):
                ranks[node] = min(rank, ranks.get(node, rank))
        unlisted = max(listed.values(), default=0) + 1
        self._rules.preferences.append(
            PreferRule(
                policy, policy.nodes, ranks, unlisted, as_boolean(policy.properties["strict"]), self._via(policy)
            )
        )

    def _cost(self, policy: Policy) -> None:
        amount, name = policy.properties.get("per_instance"), as_optional_string(policy.properties.get("property"))
        try:
            if (amount is None) == (name is None):
                raise BadValue("it needs either 'per_instance' or 'property'")
            self._rules.costs.append(
                CostRule(policy, policy.nodes, None if amount is None else exact(as_number(amount)), name)
            )
        except BadValue as error:
            self._findings.add("invalid-policy", policy.at, f"policy '{policy.name}' gives no cost: {error}")
        if name is not None:
            self._check_declared(policy, "property", "property", name)

    def _via(self, policy: Policy) -> Via:
        via = as_strings(policy.properties["via"]) if "via" in policy.properties else None
        for name in via or ():
            self._check_declared(policy, "via", "requirement", name)
        return via

    def _named(self, policy: Policy, keyname: str, name: str) -> tuple[NodeTemplate, ...]:
        """A template, a group or a node of the inventory. An inventory's rule may name what only some services have."""
        if self._existing is None:
            self._existing = {node.name: node for node in self._matcher.inventory_nodes}
        named = self._service.named(name) or self._existing.get(name)
        is_elsewhere = self._service.prefix is not None or ("/" in name and self._matcher.inventory is None)
        if named is None and name not in self._service.broken and not is_elsewhere:
            message = f"there is no node template or group {describe(name)}"
            known = JoinedNames(self._service.names, self._existing)
            self._findings.unknown(
                "unknown-node", _at(policy, keyname, name), message, describe(name).strip("'"), known
            )
        return nodes_of(named) if named else ()

    def _check_declared(self, policy: Policy, keyname: str, noun: str, name: str) -> None:
        if not self._declared:
            modules = [self._service.module, *(each.service.module for each in self._matcher.inventory or ())]
            bodies = {
                each.body
                for module in modules
                for kind in ("node", "group", "capability")
                for each in module.visible_types(kind)
            }
            self._declared["property"] = {each for body in bodies for each in (*body.properties, *body.attributes)}
            self._declared["requirement"] = {each for body in bodies for each in body.requirements}
        if name not in self._declared[noun] and not self._service.module.failed_import:
            message = f"no type has a {noun} {describe(name)}"
            self._findings.unknown(
                f"unknown-{noun}",
                _at(policy, keyname),
                message,
                describe(name).strip("'"),
                sorted(self._declared[noun]),
            )


def _at(policy: Policy, keyname: str, entry: str | None = None) -> Span:
    written = policy.properties.expression(keyname)
    if isinstance(written, Map) and entry in written.entries:
        return written.entries[entry].key_at
    return written.at if written else policy.at
