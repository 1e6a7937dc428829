"""The rules in the form that this planner reads."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tosca_potentials.model.templates.entities import NodeTemplate, Policy
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies import rule_sets
from tosca_potentials.policies import rules as new
from tosca_potentials.values.scalars import Amount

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


@lru_cache(maxsize=256)
def old_rules(rules: rule_sets.Rules) -> Rules:
    return Rules(
        [
            DomainRule(
                r.policy,
                r.members.templates,
                isinstance(r, new.Colocate),
                r.strict,
                r.domain.property,
                r.domain.node_type,
                r.domain.via,
                r.max_per_domain if isinstance(r, new.Separate) else 1,
                r.scope,
            )
            for r in rules.enforced
            if isinstance(r, new.Separate | new.Colocate)
        ],
        [
            PreferRule(
                r.policy,
                r.members.templates,
                {t: n for s, n in sorted(r.ranks, key=lambda p: -p[1]) for t in s.templates},
                r.unlisted_rank,
                r.strict,
                r.via,
            )
            for r in rules.of_type(new.Prefer)
        ],
        [
            ReserveRule(
                r.policy, r.members.templates, frozenset(r.admitted.templates) if r.admitted else None, r.traits, r.via
            )
            for r in rules.of_type(new.Reserve)
        ],
        [CostRule(r.policy, r.members.templates, r.per_instance, r.property) for r in rules.of_type(new.Cost)],
        list(rules.waiting),
        list(rules.not_enforced),
    )
