"""Prefer: each member's chain should hold a listed node, the best ranked first."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.chains import ChainFold
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.policies.rules import Prefer
from tosca_potentials.topology.bound_records import BoundInstance, BoundTemplate
from tosca_potentials.values.narrowing import as_map


def check_prefer(scope: RuleScope, rule: Prefer) -> Objective:
    """Returns the members' preference and, if the rule is strict, reports those whose chain has no listed node.

    Each member adds the best rank on its chain, less 1. A chain with no listed node ranks one below the worst.
    """
    best_rank = scope.remember(("ranks", rule.ranks, rule.via), lambda: _rank_fold(scope, rule))
    chains, unlisted = scope.chains(rule.via), rule.unlisted_rank
    preference = 0
    for member in scope.members(rule.members):
        rank, to_host = best_rank.of(member), chains.to_host(member)
        preference += rank - 1
        if to_host is not None and best_rank.of(to_host.end) < unlisted:
            scope.context.preferred.add(to_host)
        if rule.strict and rank == unlisted:
            listed = quoted_list(map(str, as_map(rule.policy.properties["nodes"]))) or "nothing"
            scope.report(rule, member, f"allows '{member.name}' only on {listed}, and it is elsewhere")
    return Objective(preference=preference) if preference else NO_PENALTY


def _rank_fold(scope: RuleScope, rule: Prefer) -> ChainFold[int]:
    unlisted = rule.unlisted_rank
    ranks: dict[BoundTemplate, int] = {}
    for selector, rank in rule.ranks:
        for bound_template in scope.templates(selector):
            ranks[bound_template] = min(rank, ranks.get(bound_template, rank))

    def best(instance: BoundInstance, below: int | None) -> int:
        own = min(ranks.get(identity.bound_template, unlisted) for identity in scope.identities(instance))
        return own if below is None else min(own, below)

    return ChainFold(scope.chains(rule.via), best)
