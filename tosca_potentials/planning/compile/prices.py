"""Gives each variant its template in the solver, with what one instance adds to the score."""

from __future__ import annotations

from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.coverage import RuleFinder
from tosca_potentials.planning.compile.variants import Form, Variant
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.rules import Cost, Rule
from tosca_potentials.solver.elements import Template
from tosca_potentials.solver.objective import LARGEST_AMOUNT, Amount, Criterion, Score
from tosca_potentials.values.data import UNSET, describe

_NOT_CREATED = (Form.SELECTED, Form.UNSELECTED, Form.EXISTING)


class PriceCompiler:
    """Works out what instances cost, by the Cost rules that cover them."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._costs = RuleFinder(compilation, Cost)
        self._scores: dict[tuple[Amount, bool, int, int], Score] = {}

    def register(self, variant: Variant, fallback: int = 0, offer_position: int = 0) -> None:
        """`fallback` is the position of the directive that the variant follows."""
        compilation, planned = self._compilation, variant.planned
        for _, rule in self._costs.rules_for(variant):
            if rule.property is None:
                variant.cost += self._within_limit(rule.per_instance or 0, rule, variant)
            elif variant.form not in (Form.SELECTED, Form.UNSELECTED):
                variant.cost += self.amount(rule, rule.property, variant)
        previous = compilation.history.previous_names(planned.stem) if compilation.history.previous else {}
        known = [previous[index] for index in variant.first_indexes if index in previous]
        price = self._score(variant.cost, variant.form not in _NOT_CREATED, fallback, offer_position)
        if known and compilation.graph.offers:
            offers = (compilation.history.previous_offer(planned.stem, index) for index in variant.first_indexes)
            if any(offer not in (None, variant.offer) for offer in offers):
                price += compilation.objective.score(Criterion.MOVES, 1)
        variant.solver_template = Template(planned.name, price, len(known))
        compilation.variants[variant.solver_template] = variant
        planned.variants.append(variant)
        for number, name in enumerate(known):
            compilation.previous_instances.setdefault(name, []).append((variant, number))

    def by_selected_node(self, variant: Variant) -> tuple[Cost, ...]:
        """Returns the rules by which a selecting variant costs what a property of the selected node says."""
        return tuple(rule for _, rule in self._costs.rules_for(variant) if rule.property is not None)

    def of_selecting(self, rules: tuple[Cost, ...], node: Variant) -> Amount:
        return sum(self.amount(rule, rule.property, node) for rule in rules if rule.property)

    def amount(self, rule: Rule, path: str, variant: Variant) -> Amount:
        """Returns a variant's value for a rule that adds values up. Reports it if that is no amount of 0 or more."""
        values = self._compilation.values
        value = values.property(variant, path)
        amount = amount_of(value)
        if amount is not None and amount >= 0:
            return self._within_limit(amount, rule, variant)
        label = f"the '{path}' of '{variant.planned.name}'"
        if values.is_known(value, label, rule.policy.at):
            found = "it has no value" if value is UNSET else f"{describe(value)} is not an amount of 0 or more"
            message = f"cannot plan: policy '{rule.policy.name}' needs {label}, but {found}"
            values.findings.add("cannot-plan", rule.policy.at, message)
        return 0

    def _within_limit(self, amount: Amount, rule: Rule, variant: Variant) -> Amount:
        if amount <= LARGEST_AMOUNT:
            return amount
        message = f"policy '{rule.policy.name}' gives '{variant.planned.name}' an amount above {LARGEST_AMOUNT:.0e}, which is the limit"
        self._compilation.values.findings.add("limit-exceeded", rule.policy.at, message)
        return 0

    def _score(self, cost: Amount, is_created: bool, fallback: int, offer_position: int) -> Score:
        key = cost, is_created, fallback, offer_position
        if key not in self._scores:
            criteria = Criterion.COST, Criterion.INSTANCES, Criterion.FALLBACK, Criterion.OFFER_ORDER
            self._scores[key] = sum(map(self._compilation.objective.score, criteria, key))
        return self._scores[key]
