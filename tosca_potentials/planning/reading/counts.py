"""Gives each template of the service its family: how many instances it may have, and how they differ."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, CountRule, NodeTemplate, Policy, nodes_of
from tosca_potentials.planning.reading.history import History
from tosca_potentials.planning.reading.values import NODE_INDEX, ValueReader, indexed_values, report_unknown
from tosca_potentials.planning.search.problem import MOST_INSTANCES, TOO_MANY_INSTANCES, Cause, Family, Kind, Range
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.reached_targets import potential_targets
from tosca_potentials.values.data import dependencies_of
from tosca_potentials.values.expressions import calls_in

_BINDINGS = ("tosca.relationships.network.BindsTo", "tosca.relationships.nfv.VirtualBindsTo", "simple/BindsTo")
_DECIDED_BY_A_PLAN = ("choice", "selection", "index")


def is_coupled(match: Match) -> bool:
    """Its filter reads what the plan decides."""
    return bool(match.assignment.filters) and any(wait.kind in _DECIDED_BY_A_PLAN for wait in match.dependencies)


def _binds(assignment: Assignment) -> bool:
    of_type = assignment.relationship.type
    is_binding = assignment.definition.name in ("binding", "virtual_binding")
    return assignment.is_hosting or is_binding or (of_type is not None and of_type.is_standard(*_BINDINGS))


class Counts:
    """`room` is how many instances are considered of a template whose instances differ and whose range is wider."""

    def __init__(self, analysis: Analysis, values: ValueReader, history: History, on_demand: bool, room: int) -> None:
        self._analysis = analysis
        self._service = analysis.service
        self._values = values
        self._history = history
        self._room = room
        self._causes: dict[Policy, Cause] = {}
        self.followed: dict[NodeTemplate, Assignment] = dict(self._followers())
        self.cramped: list[Family] = []
        """Those that `room` limits."""
        self._on_demand = potential_targets(analysis.matcher) if on_demand else set()
        self.families = {template: self._family(template) for template in self._service.nodes.values()}
        for template, assignment in self.followed.items():
            assert isinstance(assignment.target, NodeTemplate)
            self.families[template].follows = self.families[assignment.target]
        self._check_limit()

    def _followers(self) -> Iterator[tuple[NodeTemplate, Assignment]]:
        counts = self._service.counts
        leaders = [each for each, rules in counts.items() if any(one.is_followed for one in rules)]
        if not leaders or not self._service.module.document.dialect.follows_scaled_host:
            return
        guests: dict[object, list[tuple[NodeTemplate, Assignment]]] = {}
        for template in self._service.nodes.values():
            for need in () if counts.get(template) else template.requirements.values():
                for each in () if need.alternatives else need.assignments:
                    if (
                        each.target
                        and each.index is None
                        and _binds(each)
                        and self._analysis.matcher.matches[each].size
                    ):
                        guests.setdefault(each.target, []).append((template, each))
        seen = set(leaders)
        for leader in leaders:
            for template, assignment in guests.get(leader, ()):
                if template not in seen:
                    seen.add(template)
                    leaders.append(template)
                    yield template, assignment

    def _family(self, template: NodeTemplate) -> Family:
        ranges = [self._range(template, rule) for rule in self._service.counts.get(template, ())]
        if not ranges and template not in self.followed and template not in self._on_demand:
            ranges = [Range(1, 1)]
        family = Family(template.name, ranges)
        barred, listed = self._history.barred.get(template.name), self._history.indexes.get(template.name)
        if barred or listed:
            lower, upper, _ = family.range()
            if lower == upper:
                lost = sum(index < lower for index in barred or ())
                family.ranges = [
                    each._replace(lower=lower - lost, upper=lower - lost) for each in ranges if lost
                ] or ranges
            family.barred = frozenset(barred or ())
            family.listed = sorted(index for index in listed or () if lower != upper or index < lower)
        return family

    def _range(self, template: NodeTemplate, rule: CountRule) -> Range:
        if rule.dependencies:
            report_unknown(
                self._values.findings, f"the number of instances of '{template.name}'", rule.at, rule.dependencies
            )
        if rule.policy is None:
            return Range(rule.lower, rule.upper, Cause("count", template.name, rule.at))
        cause = self._causes.setdefault(rule.policy, Cause("policy", rule.policy.name, rule.at))
        return Range(rule.lower, rule.upper, cause)

    def _check_limit(self) -> None:
        self._least: dict[Family, Range] = {}
        for template in (*(each for each in self.families if each not in self.followed), *self.followed):
            family = self.families[template]
            self._least[family] = self._least[family.follows] if family.follows else family.range()
        if sum(each.lower for each in self._least.values()) > MOST_INSTANCES:
            largest = max(self.families, key=lambda each: self._least[self.families[each]].lower)
            rules = self._service.counts.get(largest)
            note = f"'{largest.name}' has at least {self._least[self.families[largest]].lower:,}"
            raise FindingError("limit-exceeded", rules[0].at if rules else largest.at, TOO_MANY_INSTANCES, note)

    def add_kinds(self, decisive: Collection[str]) -> None:
        """`decisive` names the properties that rules and allocations read."""
        singled = set(self._differing(decisive))
        for template, family in self.families.items():
            variants = self._variants(template)
            if template in singled:
                indexes = self._indexes(template, family)
                family.singled = {index: [Kind(family, index, each) for each in variants] for index in indexes}
                family.kinds = [kind for kinds in family.singled.values() for kind in kinds]
            else:
                family.kinds = [Kind(family, None, each) for each in variants]

    def _variants(self, template: NodeTemplate) -> list[bool]:
        """Whether an instance is selected, in the order of the directives."""
        if template not in self._analysis.selections:
            return [False]
        ways = (each == "select" for each in template.directives if each in ("select", "create", "substitute"))
        return list(dict.fromkeys(ways))

    def _indexes(self, template: NodeTemplate, family: Family) -> Iterator[int]:
        lower, upper, _ = self._least[family]
        room = max(lower, len(family.listed)) + self._room
        for number, index in enumerate(
            islice(family.indexes(), max(room if upper is None else min(upper, room), len(family.listed)))
        ):
            if number >= lower and not self._values.has_values_at(template, index):
                return
            yield index
        if upper is None or upper > room:
            self.cramped.append(family)

    def _differing(self, decisive: Collection[str]) -> Iterator[NodeTemplate]:
        matches = self._analysis.matcher.matches
        has_filters = any(match.dependencies and is_coupled(match) for match in matches.values())
        for template in self.families:
            if any(has_filters or name in decisive for _, name in indexed_values(template)):
                yield template
            for assignment in (each for need in template.requirements.values() for each in need.assignments):
                if assignment.index is not None:
                    yield from (
                        nodes_of(assignment.target) if assignment.target else self._potentials(matches[assignment])
                    )
                if self._asks_by_index(template, assignment):
                    yield template

    def _potentials(self, match: Match) -> Iterator[NodeTemplate]:
        return (target.node for each in (match.targets, match.conditional_targets) for target in each)

    def _asks_by_index(self, template: NodeTemplate, assignment: Assignment) -> bool:
        if type(assignment.count) is not int and NODE_INDEX in dependencies_of(assignment.count):
            return True
        if self._analysis.matcher.matches[assignment].dependencies and any(
            call.name == "node_index" for each in assignment.filters for call in calls_in(each)
        ):
            return True
        if assignment.index is None and not assignment.allocation:
            return False
        link = RelationshipAt(NodeAt(template), assignment.relationship, assignment)
        written = filter(None, (assignment.index, *assignment.allocation.values()))
        return any(NODE_INDEX in dependencies_of(self._values.evaluator.evaluate(each, link)) for each in written)
