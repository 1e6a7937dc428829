"""Tells each statement of a conflict in the user's names and numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.planning.capacity_wording import CapacityWording
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import SELECTION
from tosca_potentials.planning.compile.rules import names_in
from tosca_potentials.planning.compile.variants import PlannedTemplate
from tosca_potentials.policies.amounts import written_like
from tosca_potentials.policies.rules import Budget, Reserve
from tosca_potentials.solver.conflicts import Statement
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.elements import Assumption, Demand, Template
from tosca_potentials.solver.problem import Problem
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.plans import ConflictEntry
from tosca_potentials.values.data import describe


def conflict_entries(
    design: CompiledDesign, problem: Problem, statements: Sequence[Statement]
) -> tuple[ConflictEntry, ...]:
    """`problem` is the infeasible part of the design's problem."""
    wording = _ConflictWording(design, problem, statements)
    entries = [
        ConflictEntry(first.kind, first.name, wording.message(statement), first.at.source.name, first.at.line + 1)
        for statement in statements
        for first in statement[:1]
    ]
    return tuple(dict.fromkeys(entries))


def _range_text(lower: int, upper: int | None) -> str:
    if upper is None:
        return f"at least {counted(lower, 'instance')}"
    if lower == upper:
        return f"exactly {counted(upper, 'instance')}"
    return f"from {lower} to {counted(upper, 'instance')}" if lower else f"at most {counted(upper, 'instance')}"


class _ConflictWording:
    def __init__(self, design: CompiledDesign, problem: Problem, statements: Sequence[Statement]) -> None:
        self._design = design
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
            return self._requirement([demand for demand in self._demands if demand.assumption is first])
        return self._count(statement)

    def _planned(self, templates: Iterable[Template]) -> list[PlannedTemplate]:
        variants = self._compilation.variants
        return list(dict.fromkeys(variants[template].planned for template in templates if template in variants))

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
        return constraint.sentence(self._network) + self._exclusions()

    def _budget(self, rule: Budget, constraint: AtMostConstraint, assumption: Assumption) -> str:
        unit, amounts = self._design.rules.units[assumption], constraint.per_instance
        what = f"'{rule.property}'" if rule.property else "cost"
        limit = rule.max if isinstance(rule.max, str) else describe(rule.max)
        text = f"allows a total {what} of {limit}"
        if certain := sum(amount * self._network.least[template] for template, amount in amounts.items()):
            text += f"; at their least counts, the templates come to {describe(written_like(unit, certain))}"
        if further := [template for template in amounts if template in self._network.variable]:
            cheapest = min(further, key=amounts.__getitem__)
            least = describe(written_like(unit, amounts[cheapest]))
            text += f"; a further instance adds at least {least} ('{cheapest.name}')"
        return text

    def _exclusions(self) -> str:
        """Names the excluded instances of the templates that the conflict's needs may lead to."""
        history = self._compilation.history
        if not self._compilation.request.excluded:
            return ""
        targets = {tier.port_list for demand in self._demands for tier in demand.targets.tiers}
        stems = {planned.stem for port_list in targets for planned in self._planned(port_list.positions)}
        excluded = [
            instance_name(stem, index) for stem in sorted(stems) for index in sorted(history.excluded_indexes(stem))
        ]
        return f" without the excluded {quoted_list(excluded)}" if excluded else ""

    def _count(self, statement: Statement) -> str:
        wanted = set(statement)
        templates = [stated.template for stated in self._problem.ranges if stated.assumption in wanted]
        for constraint in self._problem.constraints:
            if isinstance(constraint, AtLeastConstraint | AtMostConstraint) and constraint.assumption in wanted:
                templates += (
                    constraint.templates if isinstance(constraint, AtLeastConstraint) else constraint.per_instance
                )
        planned = self._planned(templates)
        names = quoted_list(dict.fromkeys(one.name for one in planned)) or f"'{statement[0].name}'"
        excluded = sum(len(self._compilation.history.excluded_indexes(one.stem)) for one in planned)
        without = f", not counting {excluded} excluded" if excluded else ""
        if planned and planned[0].template.existing:
            stock = sum(self._network.most[variant.solver_template] or 0 for one in planned for variant in one.variants)
            return f"the inventory has {counted(stock, 'instance')} of {names}{without}"
        rules = [
            rule for one in planned for rule in one.count.rules if any(rule.at is stated.at for stated in statement)
        ]
        if not rules:
            return f"the counts that are stated for {names} contradict each other"
        if statement[0].kind == "policy":
            each_of = "each of " if len(planned) > 1 else ""
            return (
                f"'{statement[0].name}' gives {each_of}{names} {_range_text(rules[0].lower, rules[0].upper)}{without}"
            )
        if len(planned) > 1:
            uppers = [rule.upper for rule in rules]
            whole = _range_text(
                sum(rule.lower for rule in rules), None if None in uppers else sum(filter(None, uppers))
            )
            return f"{names} have {whole} in all{without}"
        return f"{names} has {_range_text(rules[0].lower, rules[0].upper)}{without}"

    def _requirement(self, demands: Sequence[Demand]) -> str:
        compilation, first = self._compilation, demands[0]
        origin = compilation.demands[first]
        planned = origin.variant.planned
        sources = planned.count.lower
        who = f"each of the {sources} instances of '{planned.name}'" if sources > 1 else f"'{planned.name}'"
        templates = dict.fromkeys(port.template for demand in demands for _, port in demand.ends())
        limits = [self._network.most[template] for template in templates]
        at_most = "" if None in limits else f" ({counted(sum(filter(None, limits)), 'instance')} at most)"
        names = quoted_list(dict.fromkeys(template.name for template in templates))
        among = f"among {names}{at_most}" if templates else "but nothing fits"
        if first.name == SELECTION:
            return f"{who} must be a different existing node, {among}"
        if first.is_unlimited:
            allowed = planned.template.requirements[first.name].assignments[0].definition.count
            return (
                f"{who} needs a relationship for '{first.name}' to every instance {among}; its count_range is {allowed}"
            )
        needs = origin.variant.needs[first.name]
        number = sum(need.demands[0].count for need in needs if not need.demands[0].is_optional)
        wanted = f"{number} different targets" if number > 1 else "a target"
        assignments = [compilation.demands[demand].assignment for demand in demands]
        if any(assignment is not None and assignment.index is not None for assignment in assignments):
            wanted += " with the index that it names"
            among = among if templates else "but there is no such instance"
        if any(demand in compilation.filters for demand in demands):
            wanted += " that passes its filter"
        text = f"{who} needs {wanted} for '{first.name}', {among}"
        is_hosting = origin.assignment is not None and origin.assignment.is_hosting
        return f"{text}; hosting cannot form a cycle" if is_hosting and self._may_host_itself(first) else text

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
