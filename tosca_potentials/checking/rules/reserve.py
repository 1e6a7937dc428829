"""Reserve: the members directly host only instances that are admitted, and that have all the traits."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.policies.rules import Reserve
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.values.data import dependencies_of, describe
from tosca_potentials.values.narrowing import as_strings


def check_reserve(scope: RuleScope, rule: Reserve) -> Objective:
    """Reports each instance on a member that is not admitted, or lacks a trait.

    Existing nodes may stay where they are. A reservation of a selecting instance binds only what leads to that.
    """
    chains = scope.chains(rule.via)
    for host in scope.members(rule.members):
        for relationship in host.real.incoming:
            guest = relationship.source
            if guest.template.existing or not chains.follows(relationship):
                continue
            if host.has_selected and all(end is not host for end, _ in relationship.ends()):
                continue
            if not _is_admitted(scope, rule, guest):
                wanted = quoted_list(as_strings(rule.policy.properties["for"])) or "nobody"
            elif not _may_have_traits(scope, rule, guest):
                wanted = f"instances with the traits {describe(rule.traits)}"
            else:
                continue
            scope.report(rule, guest, f"keeps '{host.real.name}' for {wanted}, but it hosts '{guest.name}'")
    return NO_PENALTY


def _is_admitted(scope: RuleScope, rule: Reserve, guest: BoundInstance) -> bool:
    """Whether a reservation admits an instance, or one that it is inside."""
    selector = rule.admitted
    if selector is None:
        return True
    admitted = scope.remember(("templates", selector), lambda: scope.templates(selector))
    return guest.bound_template in admitted or any(owner.bound_template in admitted for owner in guest.service.owners())


def _may_have_traits(scope: RuleScope, rule: Reserve, guest: BoundInstance) -> bool:
    if not rule.traits:
        return True
    traits = scope.context.value_of(guest, "traits")
    if isinstance(traits, tuple) and all(trait in traits for trait in rule.traits):
        return True
    if dependencies_of(traits):
        scope.report_unverified(rule, f"a trait of '{guest.template.name}'")
        return True
    return False
