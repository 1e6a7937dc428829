"""Tells each statement of a conflict in the user's names and numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.planning.capacity_wording import CapacityWording
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.rules import names_in
from tosca_potentials.planning.compile.variants import PlannedTemplate
from tosca_potentials.policies.amounts import written_like
from tosca_potentials.policies.rules import Budget, DomainRule, Reserve
from tosca_potentials.solver.conflicts import Statement
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.constraints.domain_rule import DomainConstraint
from tosca_potentials.solver.domains import DomainMap
from tosca_potentials.solver.elements import Assumption, Demand, Template
from tosca_potentials.solver.objective import Amount
from tosca_potentials.solver.problem import Problem
from tosca_potentials.solver.state import State
from tosca_potentials.topology.assignments import distinctness_key
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.plans import ConflictEntry
from tosca_potentials.values.data import describe


def conflict_entries(
    design: CompiledDesign,
    problem: Problem,
    statements: Sequence[Statement],
    sufficient: Mapping[Assumption, Amount] | None = None,
) -> tuple[ConflictEntry, ...]:
    """Returns an entry for each statement.

    `problem` is the infeasible part of the design's problem, and `sufficient` has the amounts that budgets could be raised to.
    """
    wording = _ConflictWording(design, problem, statements, sufficient or {})
    entries = []
    for statement in statements:
        first, message = statement[0], wording.message(statement)
        entries.append(ConflictEntry(first.kind, first.name, message, first.at.source.name, first.at.line + 1))
    return tuple(dict.fromkeys(entries))


def without_the_excluded(compilation: Compilation, demands: Iterable[Demand]) -> str:
    """Returns " without the excluded 'a_0'" for what some demands could otherwise lead to, or else nothing."""
    if not compilation.request.excluded:
        return ""
    port_lists = {tier.port_list for demand in demands for tier in demand.targets.tiers}
    templates = {template for port_list in port_lists for template in port_list.positions}
    targets = _planned_templates(compilation, templates)
    # An existing node that is excluded leaves no trace among the targets.
    targets += [
        planned for file in compilation.inventory for planned in file.templates.values() if not planned.variants
    ]
    names = {name for planned in targets for name in (planned.name, planned.stem)}
    names.intersection_update(compilation.request.excluded)
    for planned in targets:
        names.update(instance_name(planned.stem, index) for index in compilation.history.excluded_indexes(planned.stem))
    return f" without the excluded {quoted_list(sorted(names))}" if names else ""


def _planned_templates(compilation: Compilation, templates: Iterable[Template]) -> list[PlannedTemplate]:
    """Returns the design's templates that some of the solver's come from."""
    variants = compilation.variants
    return list(dict.fromkeys(variants[template].planned for template in templates if template in variants))


def _range_text(lower: int, upper: int | None) -> str:
    if upper is None:
        return f"at least {counted(lower, 'instance')}"
    if lower == upper:
        return f"exactly {counted(upper, 'instance')}"
    return f"from {lower} to {counted(upper, 'instance')}" if lower else f"at most {counted(upper, 'instance')}"


class _ConflictWording:
    """Words the statements of one conflict."""

    def __init__(
        self,
        design: CompiledDesign,
        problem: Problem,
        statements: Sequence[Statement],
        sufficient: Mapping[Assumption, Amount],
    ) -> None:
        self._design = design
        self._sufficient = sufficient
        self._compilation = design.compilation
        self._problem = problem
        self._network = design.problem.network()
        self._demands = [demand for need in problem.needs for demand in need.demands]
        self._capacities = CapacityWording(design, self._network, self._demands, statements)

    def message(self, statement: Statement) -> str:
        first = statement[0]
        if first in self._design.rules.rules:
            return f"'{first.name}' {self._rule(first)}"
        if first.kind == "capacity":
            return self._capacities.message(statement)
        if first.kind == "requirement":
            origins = self._compilation.demands
            demands = [demand for demand in self._demands if demand.assumption is first]
            # Those that only follow the requirement's own demands share its assumption.
            own = [demand for demand in demands if origins[demand].leader is None and not origins[demand].is_standing]
            return self._requirement(own or demands)
        return self._count(statement)

    def _constraint(self, assumption: Assumption) -> Constraint:
        return next(constraint for constraint in self._problem.constraints if constraint.assumption is assumption)

    def _rule(self, assumption: Assumption) -> str:
        rule = self._design.rules.rules[assumption]
        if isinstance(rule, Reserve):
            guests = "instances" if rule.admitted is None else quoted_list(names_in(rule.admitted)) or "nobody"
            traits = f" with the traits {describe(rule.traits)}" if rule.traits else ""
            return f"keeps {quoted_list(names_in(rule.members))} for {guests}{traits}"
        constraint = self._constraint(assumption)
        if isinstance(rule, Budget):
            assert isinstance(constraint, AtMostConstraint)
            return self._budget(rule, constraint, assumption)
        text = constraint.sentence(self._network) + without_the_excluded(self._compilation, self._demands)
        if isinstance(rule, DomainRule) and (members := self._without_domain(constraint)):
            names = quoted_list(dict.fromkeys(member.name for member in members))
            text += f"; no chain of {names} has any {rule.domain.noun()}"
        return text

    def _without_domain(self, constraint: Constraint) -> list[Template]:
        """Returns the members of a rule that need a domain and have none, whichever hosts they are given."""
        assert isinstance(constraint, DomainConstraint)
        if constraint.scheme.is_by_machine or not constraint.needs_domain:
            return []
        domains = DomainMap(State(self._network, self._network.needs, ()), constraint.scheme)
        domains.include(constraint.members)
        return [member for member in constraint.members if domains.reachable([member]).number == 0]

    def _budget(self, rule: Budget, constraint: AtMostConstraint, assumption: Assumption) -> str:
        unit, amounts = self._design.rules.units[assumption], constraint.per_instance
        what = f"'{rule.property}'" if rule.property else "cost"
        limit = rule.max if isinstance(rule.max, str) else describe(rule.max)
        text = f"allows a total {what} of {limit}"
        if assumption in self._sufficient:
            return f"{text}; {describe(written_like(unit, self._sufficient[assumption]))} would be enough"
        if certain := sum(amount * self._network.least[template] for template, amount in amounts.items()):
            text += f"; at their least counts, the templates come to {describe(written_like(unit, certain))}"
        if further := [template for template in amounts if template in self._network.variable]:
            cheapest = min(further, key=amounts.__getitem__)
            least = describe(written_like(unit, amounts[cheapest]))
            text += f"; a further instance adds at least {least} ('{cheapest.name}')"
            too_large = [template for template in further if certain + amounts[template] > constraint.most]
            if too_large and cheapest not in too_large:
                names = quoted_list(dict.fromkeys(template.name for template in too_large))
                least = describe(written_like(unit, min(amounts[template] for template in too_large)))
                text += f"; one of {names} would add {least}{' or more' if len(too_large) > 1 else ''}"
        return text

    def _counted_templates(self, statement: Statement) -> list[PlannedTemplate]:
        """Returns the templates whose numbers a statement limits."""
        assumptions = set(statement)
        templates = [stated.template for stated in self._problem.ranges if stated.assumption in assumptions]
        for constraint in self._problem.constraints:
            if isinstance(constraint, AtLeastConstraint) and constraint.assumption in assumptions:
                templates += constraint.templates
            elif isinstance(constraint, AtMostConstraint) and constraint.assumption in assumptions:
                templates += constraint.per_instance
        return _planned_templates(self._compilation, templates)

    def _count(self, statement: Statement) -> str:
        first, templates = statement[0], self._counted_templates(statement)
        distinct_names = dict.fromkeys(planned.name for planned in templates)
        names = quoted_list(distinct_names) or f"'{first.name}'"
        excluded = sum(len(self._compilation.history.excluded_indexes(planned.stem)) for planned in templates)
        without = f", not counting {excluded} excluded" if excluded else ""
        if templates and templates[0].template.existing:
            variants = [variant for planned in templates for variant in planned.variants]
            stock = sum(self._network.most[variant.solver_template] or 0 for variant in variants)
            return f"the inventory has {counted(stock, 'instance')} of {names}{without}"
        places = {assumption.at for assumption in statement}
        rules = [rule for planned in templates for rule in planned.count.rules if rule.at in places]
        if not rules:
            return f"the counts that are stated for {names} contradict each other"
        stated = _range_text(rules[0].lower, rules[0].upper)
        if first.kind == "policy":
            each_of = "each of " if len(templates) > 1 else ""
            return f"'{first.name}' gives {each_of}{names} {stated}{without}"
        if len(templates) == 1:
            return f"{names} has {stated}{without}"
        uppers = [rule.upper for rule in rules]
        most = None if None in uppers else sum(filter(None, uppers))
        verb = "have" if len(distinct_names) > 1 else "has"
        return f"{names} {verb} {_range_text(sum(rule.lower for rule in rules), most)} in all{without}"

    def _requirement(self, demands: Sequence[Demand]) -> str:
        compilation, first = self._compilation, demands[0]
        origin = compilation.demands[first]
        planned = origin.variant.planned
        sources = planned.count.lower
        who = f"each of the {sources} instances of '{planned.name}'" if sources > 1 else f"'{planned.name}'"
        if first.name == SELECTION:
            return f"{who} must be a different existing node, {self._among(demands)}"
        wishes = [self._wish(alike) for alike in self._by_choice_of_targets(demands)]
        text = f"{who} needs {', and '.join(wishes)}"
        is_hosting = origin.assignment is not None and origin.assignment.is_hosting
        return f"{text}; hosting cannot form a cycle" if is_hosting and self._may_host_itself(first) else text

    def _by_choice_of_targets(self, demands: Sequence[Demand]) -> list[list[Demand]]:
        """Groups the demands of one requirement whose links must lead to different targets, or are alternatives."""
        groups: dict[Hashable, list[Demand]] = {}
        for demand in demands:
            origin = self._compilation.demands[demand]
            assert origin.assignment is not None
            is_alternative = origin.variant.template.requirements[demand.name].alternatives
            groups.setdefault(None if is_alternative else distinctness_key(origin.assignment), []).append(demand)
        return list(groups.values())

    def _wish(self, demands: Sequence[Demand]) -> str:
        """Says how many targets each instance needs for some demands, and among which."""
        compilation, first = self._compilation, demands[0]
        origin, among = compilation.demands[first], self._among(demands)
        if first.is_unlimited and origin.assignment is not None:
            text = f"a relationship for '{first.name}' to every instance {among}"
            allowed = origin.assignment.definition.count
            return text if allowed.upper is None and not allowed.lower else f"{text}; its count_range is {allowed}"
        own = set(demands)
        needs = [need for need in origin.variant.needs[first.name] if need.demands[0] in own]
        number = sum(need.demands[0].count for need in needs if not need.demands[0].is_optional)
        wanted = f"{number} different targets" if number > 1 else "a target"
        assignments = [compilation.demands[demand].assignment for demand in demands]
        if any(assignment is not None and assignment.index is not None for assignment in assignments):
            wanted += " with the index that it names"
            if not any(demand.targets.tiers for demand in demands):
                among = "but there is no such instance"
        if any(demand in compilation.filters for demand in demands):
            wanted += " that pass its filter" if number > 1 else " that passes its filter"
        return f"{wanted} for '{first.name}', {among}"

    def _among(self, demands: Sequence[Demand]) -> str:
        """Names the templates that some demands may lead to, and how many instances those can have."""
        templates = dict.fromkeys(port.template for demand in demands for _, port in demand.ends())
        without = without_the_excluded(self._compilation, demands)
        if not templates:
            return f"but nothing fits{without}"
        most = self._most_instances(templates)
        at_most = "" if most is None else f" ({counted(most, 'instance')} at most{without})"
        return f"among {quoted_list(dict.fromkeys(template.name for template in templates))}{at_most}"

    def _most_instances(self, templates: Iterable[Template]) -> int | None:
        """Returns how many instances some templates can have together. Several may be forms of the same instance."""
        by_planned: Counter[PlannedTemplate] = Counter()
        for template in templates:
            most = self._network.most[template]
            if most is None:
                return None
            by_planned[self._compilation.variants[template].planned] += most
        return sum(min(most, planned.count.upper or most) for planned, most in by_planned.items())

    def _may_host_itself(self, demand: Demand) -> bool:
        """Whether the source's template is among its own possible hosts, directly or through others."""
        compilation = self._compilation
        reached = dict.fromkeys(port.template for _, port in demand.ends())
        waiting = list(reached)
        for template in waiting:
            for need in self._network.needs_of.get(template, ()):
                assignment = compilation.demands[need.demands[0]].assignment
                if assignment is not None and assignment.is_hosting:
                    hosts = [port.template for _, port in need.demands[0].ends() if port.template not in reached]
                    reached.update(dict.fromkeys(hosts))
                    waiting += hosts
        return demand.source in reached
