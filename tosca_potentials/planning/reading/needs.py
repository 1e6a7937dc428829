# mypy: ignore-errors
"""Turns requirement assignments and selections into demands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates import entities
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.planning.reading.counts import is_coupled
from tosca_potentials.planning.reading.design import Design, Origin
from tosca_potentials.planning.reading.filters import CoupledFilter, undecided_values, words_in
from tosca_potentials.planning.reading.targets import TargetReader
from tosca_potentials.planning.reading.values import RELATIONSHIP_INDEX, report_unknown
from tosca_potentials.planning.search.problem import (
    MOST_RELATIONSHIPS,
    SELECTION,
    Cause,
    Demand,
    Kind,
    Need,
    Resource,
)
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.values.data import DependencyKind, Value, dependencies_of
from tosca_potentials.values.expressions import calls_in
from tosca_potentials.values.scalars import Amount
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS

_ONE_RELATIONSHIP: Mapping[Resource, Amount] = {None: 1}


class NeedReader:
    def __init__(self, design: Design, targets: TargetReader) -> None:
        self._targets = targets
        self._design = design
        self._values = design.values
        self._matches = design.analysis.matcher.matches
        self._causes: dict[tuple[NodeTemplate, str], Cause] = {}
        self._read: set[str] = set()

    def read(self) -> None:
        families = self._design.counts.families
        for template in self._design.analysis.selections:
            for kind in families[template].kinds:
                if kind.selects:
                    kind.needs.append(Need(kind, SELECTION, [self._selection(template, kind)]))
        for template, family in families.items():
            for kind in family.kinds if template.requirements and family.range().upper != 0 else ():
                for name, assigned in template.requirements.items():
                    kind.needs += self._needs(template, kind, name, assigned)
        for family in families.values() if self._read else ():
            for need in (need for kind in family.kinds for need in kind.needs):
                is_host = "HOST" in self._read and any(each.hosting for each in need.demands)
                need.is_read = is_host or need.name == SELECTION or need.name in self._read

    def _cause(self, template: NodeTemplate, name: str, assignment: Assignment | None) -> Cause:
        if (template, name) not in self._causes:
            label = f"{template.name}.{name}" if assignment else template.name
            self._causes[template, name] = Cause("requirement", label, assignment.at if assignment else template.at)
        return self._causes[template, name]

    def _selection(self, template: NodeTemplate, kind: Kind) -> Demand:
        cause = self._cause(template, SELECTION, None)
        return Demand(kind, SELECTION, 0, 1, self._targets.to_select(template), {}, cause, exclusive=kind.family)

    def _needs(
        self, template: NodeTemplate, kind: Kind, name: str, need: entities.TemplateRequirement
    ) -> Iterator[Need]:
        unnamed: list[Demand] = []
        has_alternative = need.alternatives and any(self._matches[each].size for each in need.assignments)
        if need.alternatives and not has_alternative and any(self._matches[each].open for each in need.assignments):
            self._design.open.setdefault(kind, []).append(name)
            return
        number = 0
        indexed: list[Assignment] = []
        for position, assignment in enumerate(need.assignments):
            match = self._matches[assignment]
            if kind.selects and assignment.implicit:
                continue
            if match.open and not has_alternative:
                opened = self._design.open.setdefault(kind, [])
                opened += [name] * (name not in opened)
            if match.open or (not match.size and (has_alternative or not assignment.is_required)):
                continue
            demands = self._demands(
                NodeAt(template, kind.index), kind, position, match, 0 if need.alternatives else number
            )
            number += sum(each.count for each in demands)
            indexed += [assignment] * (len(demands) > 1)
            if need.alternatives or not isinstance(assignment.target, NodeTemplate):
                unnamed += demands
            elif demands:
                yield Need(kind, name, demands)
        is_choice = need.alternatives and len({each.assignment for each in unnamed}) > 1
        if is_choice and indexed:
            message = f"cannot plan: an alternative for '{name}' of '{template.name}' uses $relationship_index"
            self._values.findings.add("cannot-plan", indexed[0].at, message, "give it a count of 1, or drop the others")
        if unnamed:
            yield Need(kind, name, unnamed, is_choice)

    def _demands(self, source: NodeAt, kind: Kind, position: int, match: Match, first: int) -> list[Demand]:
        """One for all its relationships, unless they differ by their index."""
        assignment, count = match.assignment, match.assignment.count
        label = f"requirement '{assignment.definition.name}' of '{source.template.name}'"
        if not isinstance(count, int):
            assert assignment.count_expression is not None
            count = self._values.evaluator.typed(assignment.count_expression, SCHEMAS["integer"], source, "'count'")
            if not self._values.is_known(count, f"the count of {label}", assignment.at):
                return []
            if type(count) is not int or count < 0:
                self._values.findings.add("invalid-value", assignment.count_expression.at, "'count' must be 0 or more")
                return []
        if match.dependencies and any(
            wait.kind is DependencyKind.INPUT for wait in (*match.dependencies, *assignment.target_dependencies)
        ):
            report_unknown(self._values.findings, label, assignment.at, match.dependencies)
            return []
        if 1 < count <= MOST_RELATIONSHIPS and self._differs_by_number(source, match):
            return [self._demand(source, kind, position, match, number, 1) for number in range(first, first + count)]
        return [self._demand(source, kind, position, match, first, count)] if count else []

    def _differs_by_number(self, source: NodeAt, match: Match) -> bool:
        assignment = match.assignment
        if match.dependencies and any(
            call.name == "relationship_index" for each in assignment.filters for call in calls_in(each)
        ):
            return True
        link = RelationshipAt(source, assignment.relationship, assignment)
        written = filter(None, (assignment.index, *assignment.allocation.values()))
        waits = [wait for each in written for wait in dependencies_of(self._values.evaluator.evaluate(each, link))]
        return RELATIONSHIP_INDEX in (*match.dependencies, *waits)

    def _demand(self, source: NodeAt, kind: Kind, position: int, match: Match, number: int, count: int) -> Demand:
        assignment, template = match.assignment, source.template
        name, link = (
            assignment.definition.name,
            RelationshipAt(source, assignment.relationship, assignment, None, number),
        )
        targets = self._targets.of(match, template)
        if assignment.index is not None:
            targets = self._targets.at_index(targets, link, assignment)
        demand = Demand(kind, name, position, count, targets, _ONE_RELATIONSHIP)
        demand.hosting, demand.excludes_self = assignment.is_hosting, match.excludes_self
        if self._design.counts.followed.get(template) is assignment:
            demand.exclusive = kind.family
        else:
            demand.cause, demand.is_optional = self._cause(template, name, assignment), not assignment.is_required
        if match.dependencies and is_coupled(match):
            words = dict.fromkeys([*words_in(assignment.filters), *self._words_behind])
            self._read.update(words)
            named = [self._design.analysis.service.nodes.get(word) for word in words]
            demand.filter = CoupledFilter(
                self._design, assignment, number, [self._design.counts.families[each] for each in named if each]
            )
        self._design.origins[demand] = (
            self._allocate(demand, link, assignment) if assignment.allocation else Origin(assignment, EMPTY_MAP)
        )
        return demand

    @cached_property
    def _words_behind(self) -> Sequence[str]:
        return list(dict.fromkeys(words_in(undecided_values(self._design))))

    def _allocate(self, demand: Demand, link: RelationshipAt, assignment: Assignment) -> Origin:
        evaluate = self._values.evaluator.evaluate
        amounts = {name: evaluate(written, link) for name, written in assignment.allocation.items()}
        if not any(wait.kind is DependencyKind.CHOICE for wait in dependencies_of(amounts)):
            demand.takes = self._takes(demand, amounts, assignment)
            return Origin(assignment, amounts)
        by_port = {}
        for port in demand.targets.penalties:
            node = self._design.at(port.kind)
            made = link._replace(target=CapabilityAt(node, node.template.capabilities[port.name]))
            by_port[port] = {name: evaluate(written, made) for name, written in assignment.allocation.items()}
        demand.takes_at = {port: self._takes(demand, each, assignment) for port, each in by_port.items()}
        demand.takes = {
            name: min((each[name] for each in demand.takes_at.values()), default=0) for name in (None, *amounts)
        }
        return Origin(assignment, EMPTY_MAP, by_port)

    def _takes(self, demand: Demand, amounts: Mapping[str, Value], assignment: Assignment) -> dict[Resource, Amount]:
        takes = dict(_ONE_RELATIONSHIP)
        for name, value in amounts.items():
            at, label = assignment.allocation[name].at, f"the allocation of '{name}'"
            amount = (
                amount_of(value, self._targets.sample(demand.targets, name))
                if self._values.is_known(value, label, at)
                else 0
            )
            if amount is not None and amount < 0:
                self._values.findings.add("invalid-allocation", at, f"{label} must be 0 or more")
            takes[name] = amount or 0
        return takes
