"""A target whose chain a member's Prefer lists is no fallback."""

from __future__ import annotations

from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.coverage import RuleFinder, covers
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.variants import PlannedService, Variant
from tosca_potentials.policies.rules import Prefer
from tosca_potentials.potentials.hosting import follows
from tosca_potentials.solver.elements import Port, Targets
from tosca_potentials.solver.objective import Criterion, Score


class FallbackWaiver:
    def __init__(self, compilation: Compilation, inventory: InventoryCompiler, targets: TargetCompiler) -> None:
        self._compilation = compilation
        self._inventory = inventory
        self._targets = targets
        self._preferences = RuleFinder(compilation, Prefer)

    def without_preferred(self, targets: Targets, source: Variant, assignment: Assignment) -> Targets:
        """Returns the targets with no penalty for falling back on those that the source prefers."""
        rules = tuple(
            (service, rule) for service, rule in self._preferences.rules_for(source) if follows(assignment, rule.via)
        )
        if not rules:
            return targets
        objective = self._compilation.objective

        def penalty_of(port: Port, penalty: Score) -> Score:
            variant = self._compilation.ports[port].variant
            if objective.units(penalty, Criterion.FALLBACK) and any(self._lists(*rule, variant) for rule in rules):
                return penalty - objective.score(Criterion.FALLBACK, 1)
            return penalty

        return self._targets.changed(targets, rules, penalty_of)

    def _lists(self, service: PlannedService, rule: Prefer, target: Variant) -> bool:
        """Whether a rule lists something on the part of a target's chain that is known before planning."""
        chain = [target, *target.service.owners()]
        for variant in chain:
            if any(covers(selector, service, variant) for selector, _ in rule.ranks):
                return True
            for relationship in self._inventory.relationships_from.get((variant.template, variant.index or 0), ()):
                if variant.index is not None and relationship.assignment and relationship.target:
                    host = (
                        self._inventory.single(relationship.target.node)
                        if follows(relationship.assignment, rule.via)
                        else None
                    )
                    if host is not None and host not in chain:
                        chain.append(host)
        return False
