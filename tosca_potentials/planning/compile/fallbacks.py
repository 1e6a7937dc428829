"""A target whose chain a member's Prefer lists is no fallback."""

from __future__ import annotations

from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.coverage import RuleFinder, covers
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.variants import Form, PlannedService, Variant
from tosca_potentials.policies.rules import Prefer, Via
from tosca_potentials.potentials.hosting_chains import follows
from tosca_potentials.solver.elements import Port, Targets
from tosca_potentials.solver.objective import Criterion, Score


class FallbackWaiver:
    """Takes the penalty for falling back off the targets that a source's Prefer lists."""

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
            if objective.units(penalty, Criterion.FALLBACK) and any(self._may_list(*rule, variant) for rule in rules):
                return penalty - objective.score(Criterion.FALLBACK, 1)
            return penalty

        return self._targets.changed(targets, rules, penalty_of)

    def _may_list(self, service: PlannedService, rule: Prefer, target: Variant) -> bool:
        """Whether a rule lists something that may be on a target's chain.

        Where the plan decides that chain, this may count too few fallbacks. `check` counts them anew, and a plan for
        which it finds more is not called optimal.
        """
        chain = dict.fromkeys([target])
        waiting = [target]
        for variant in waiting:
            for identity in (variant, *variant.service.owners()):
                if any(covers(selector, service, identity) for selector, _ in rule.ranks):
                    return True
            hosts = [host for host in self._possible_hosts(variant, rule.via) if host not in chain]
            chain.update(dict.fromkeys(hosts))
            waiting += hosts
        return False

    def _possible_hosts(self, variant: Variant, via: Via) -> list[Variant]:
        """Returns the variants that a chain may go on to."""
        inventory, analysis = self._inventory, variant.service.analysis
        if inventory.is_certain(variant):
            standing = inventory.relationships_from.get((variant.template, variant.index or 0), ())
            ends = [made.target for made in standing if made.assignment and follows(made.assignment, via)]
            return list(filter(None, (inventory.single(end.node) for end in ends if end)))
        if variant.form is Form.SELECTED:
            candidates = analysis.selections.get(variant.template, ())
            return [node for candidate in candidates for node in inventory.planned(candidate.node).variants]
        hosts = []
        for assignment in variant.template.assignments:
            if follows(assignment, via):
                targets = self._targets.of_match(variant.service, analysis.matcher.matches[assignment], False)
                hosts += [self._compilation.ports[port].variant for tier in targets.tiers for port in tier]
        return hosts
