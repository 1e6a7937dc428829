"""Turns requirement assignments and selections into demands."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from tosca_potentials.model import entities
from tosca_potentials.model.entities import Assignment, NodeTemplate
from tosca_potentials.model.subjects import CapabilityAt, Link, NodeAt
from tosca_potentials.planning.reading.counts import is_coupled
from tosca_potentials.planning.reading.design import Design, Origin
from tosca_potentials.planning.reading.filters import CoupledFilter, undecided_values, words_in
from tosca_potentials.planning.reading.policies import Prices
from tosca_potentials.planning.reading.values import RELATIONSHIP_INDEX, report_unknown
from tosca_potentials.planning.search.problem import (
    MOST_RELATIONSHIPS,
    SELECTION,
    ZERO,
    Cause,
    Demand,
    Kind,
    Level,
    Need,
    Port,
    Resource,
    Score,
    Targets,
    plus,
)
from tosca_potentials.planning.topology.wiring import amount_of
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import Target, TargetSet
from tosca_potentials.values.data import Value, waits_of
from tosca_potentials.values.expressions import calls_in
from tosca_potentials.values.scalars import Amount
from tosca_potentials.values.schemas import NOTHING, SCHEMAS

_ONE_RELATIONSHIP: Mapping[Resource, Amount] = {None: 1}
_WORTH_A_COPY = 64
_MOST_LISTED = 200_000
_SPARE_TARGETS = 8


class NeedReader:
    def __init__(self, design: Design, prices: Prices, may_shortlist: bool) -> None:
        self._may_shortlist = may_shortlist
        self.has_shortlists = False
        self._listed = self._dealt = 0
        self._design = design
        self._prices = prices
        self._values = design.values
        self._matches = design.analysis.matcher.matches
        self._of = design.objective.of
        self._targets: dict[Hashable, Targets] = {}
        self._fingerprints: dict[TargetSet, object] = {}
        self._by_index: dict[Targets, dict[int | None, dict[Port, Score]]] = {}
        self._causes: dict[tuple[NodeTemplate, str], Cause] = {}
        self._samples: dict[tuple[Targets, str], Value] = {}
        self._read: set[str] = set()

    def read(self) -> None:
        families = self._design.counts.families
        for template in self._design.analysis.selections:
            for kind in families[template].kinds:
                if kind.selects:
                    kind.needs.append(Need(kind, SELECTION, [self._selection(template, kind)]))
        for template, family in families.items():
            for kind in family.kinds if template.needs and family.range().upper != 0 else ():
                for name, assigned in template.needs.items():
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
        candidates = self._design.analysis.selections[template]
        key = id(candidates), self._prices.selection_key(template)
        if key not in self._targets:
            penalties = {}
            for node, penalty, waits in candidates:
                if any(wait.kind == "input" for wait in waits):
                    report_unknown(self._values.findings, f"the selection of '{template.name}'", template.at, waits)
                cost = self._prices.of_selecting(template, node)
                score = plus(
                    plus(self._of(Level.PREFERENCE, penalty), cost), self._of(Level.CONDITIONAL, int(bool(waits)))
                )
                for family in self._design.families(node):
                    penalties[self._design.port(family.kinds[0], SELECTION)] = score
            self._targets[key] = Targets(penalties)
        cause = self._cause(template, SELECTION, None)
        return Demand(kind, SELECTION, 0, 1, self._targets[key], {}, cause, exclusive=kind.family)

    def _needs(self, template: NodeTemplate, kind: Kind, name: str, need: entities.Need) -> Iterator[Need]:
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
        if match.waits and any(wait.kind == "input" for wait in (*match.waits, *assignment.target_waits)):
            report_unknown(self._values.findings, label, assignment.at, match.waits)
            return []
        if 1 < count <= MOST_RELATIONSHIPS and self._differs_by_number(source, match):
            return [self._demand(source, kind, position, match, number, 1) for number in range(first, first + count)]
        return [self._demand(source, kind, position, match, first, count)] if count else []

    def _differs_by_number(self, source: NodeAt, match: Match) -> bool:
        assignment = match.assignment
        if match.waits and any(
            call.name == "relationship_index" for each in assignment.filters for call in calls_in(each)
        ):
            return True
        link = Link(source, assignment.relationship, assignment)
        written = filter(None, (assignment.index, *assignment.allocation.values()))
        waits = [wait for each in written for wait in waits_of(self._values.evaluator.evaluate(each, link))]
        return RELATIONSHIP_INDEX in (*match.waits, *waits)

    def _demand(self, source: NodeAt, kind: Kind, position: int, match: Match, number: int, count: int) -> Demand:
        assignment, template = match.assignment, source.template
        name, link = assignment.definition.name, Link(source, assignment.relationship, assignment, None, number)
        targets = self._targets_of(match, template)
        if assignment.index is not None:
            targets = self._at_index(targets, link, assignment)
        demand = Demand(kind, name, position, count, targets, _ONE_RELATIONSHIP)
        demand.hosting, demand.excludes_self = assignment.is_hosting, match.excludes_self
        if self._design.counts.followed.get(template) is assignment:
            demand.exclusive = kind.family
        else:
            demand.cause, demand.is_optional = self._cause(template, name, assignment), not assignment.is_required
        if match.waits and is_coupled(match):
            words = dict.fromkeys([*words_in(assignment.filters), *self._words_behind])
            self._read.update(words)
            named = [self._design.analysis.service.nodes.get(word) for word in words]
            demand.filter = CoupledFilter(
                self._design, assignment, number, [self._design.counts.families[each] for each in named if each]
            )
        self._design.origins[demand] = (
            self._allocate(demand, link, assignment) if assignment.allocation else Origin(assignment, NOTHING)
        )
        return demand

    @cached_property
    def _words_behind(self) -> Sequence[str]:
        return list(dict.fromkeys(words_in(undecided_values(self._design))))

    def _targets_of(self, match: Match, source: NodeTemplate) -> Targets:
        assignment = match.assignment
        later = [each for each in assignment.directives if each in ("internal", "external")][1:2]
        is_conditional = (
            bool(match.waits)
            and not is_coupled(match)
            and any(
                wait.kind not in ("selection", "index", "choice") or assignment.target_waits for wait in match.waits
            )
        )
        if self._is_too_much(match):
            return self._shortlist(match, source)
        without = source if match.excludes_self and match.size <= _WORTH_A_COPY else None
        key = (
            self._fingerprint(match.targets),
            self._fingerprint(match.conditional_targets),
            is_conditional,
            without,
            *later,
        )
        if key not in self._targets:
            penalties: dict[Port, Score] = {}
            conditional = set(match.conditional_targets) if is_conditional else ()
            for target in _in_file_order(match):
                node = target.node
                penalty = self._of(Level.CONDITIONAL, 1) if target in conditional else ZERO
                if later and node.existing == (later[0] == "external"):
                    penalty = plus(penalty, self._of(Level.FALLBACK, 1))
                for family in () if node is without else self._design.families(node):
                    for kind in family.kinds:
                        penalties[self._port(kind, target.capability.name)] = penalty
            self._targets[key] = Targets(penalties)
            self._listed += len(penalties)
        return self._targets[key]

    def _is_too_much(self, match: Match) -> bool:
        """Thousands of sources that each have a large choice of their own would make sources times targets."""
        assignment = match.assignment
        is_plain = not (match.waits or assignment.directives or assignment.index or not assignment.is_required)
        return self._may_shortlist and self._listed > _MOST_LISTED and match.size > _WORTH_A_COPY and is_plain

    def _shortlist(self, match: Match, source: NodeTemplate) -> Targets:
        """A few of the targets, taken in turn from the whole set."""
        self.has_shortlists = True
        count = match.assignment.count if isinstance(match.assignment.count, int) else match.size
        wanted = min(count * self._design.counts.families[source].range().lower + _SPARE_TARGETS, len(match.targets))
        start = self._dealt % (len(match.targets) - wanted + 1)
        self._dealt += wanted
        chosen = islice(match.targets, start, start + wanted)
        ends = (
            (kind, each.capability.name)
            for each in chosen
            for family in self._design.families(each.node)
            for kind in family.kinds
        )
        return Targets({self._port(*end): ZERO for end in ends})

    def _fingerprint(self, targets: TargetSet) -> object:
        if targets not in self._fingerprints:
            self._fingerprints[targets] = targets.fingerprint()
        return self._fingerprints[targets]

    def _port(self, kind: Kind, name: str) -> Port:
        if kind.selects and name not in kind.ports:
            candidates = kind.needs[0].demands[0].targets
            if (candidates, name) not in self._targets:
                ports = [self._design.port(each.kind, name) for each in candidates.penalties]
                self._targets[candidates, name] = Targets(dict.fromkeys(ports, ZERO))
        return self._design.port(kind, name)

    def _at_index(self, targets: Targets, link: Link, assignment: Assignment) -> Targets:
        assert assignment.index is not None
        label = "the index of the target"
        index = self._values.evaluator.typed(assignment.index, SCHEMAS["integer"], link, label)
        self._values.is_known(index, label, assignment.index.at)
        if targets not in self._by_index:
            self._by_index[targets] = {}
            for port, penalty in targets.penalties.items():
                self._by_index[targets].setdefault(port.kind.index, {})[port] = penalty
        if (targets, index) not in self._targets:
            self._targets[targets, index] = Targets(self._by_index[targets].get(index, {}))
        return self._targets[targets, index]

    def _allocate(self, demand: Demand, link: Link, assignment: Assignment) -> Origin:
        evaluate = self._values.evaluator.evaluate
        amounts = {name: evaluate(written, link) for name, written in assignment.allocation.items()}
        if not any(wait.kind == "choice" for wait in waits_of(amounts)):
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
        return Origin(assignment, NOTHING, by_port)

    def _takes(self, demand: Demand, amounts: Mapping[str, Value], assignment: Assignment) -> dict[Resource, Amount]:
        takes = dict(_ONE_RELATIONSHIP)
        for name, value in amounts.items():
            at, label = assignment.allocation[name].at, f"the allocation of '{name}'"
            amount = (
                amount_of(value, self._sample(demand.targets, name)) if self._values.is_known(value, label, at) else 0
            )
            if amount is not None and amount < 0:
                self._values.findings.add("invalid-allocation", at, f"{label} must be 0 or more")
            takes[name] = amount or 0
        return takes

    def _sample(self, targets: Targets, name: str) -> Value:
        """A capacity that tells which units an amount is written in."""
        if (targets, name) not in self._samples:
            ports: list[Port] = []
            for port in targets.penalties:
                ports += (
                    self._targets[port.kind.needs[0].demands[0].targets, port.name].penalties
                    if port.kind.selects
                    else [port]
                )
            capacities = (self._design.capacity(port, name) for port in ports)
            self._samples[targets, name] = next((each for each in capacities if amount_of(each) is not None), None)
        return self._samples[targets, name]


def _in_file_order(match: Match) -> Iterator[Target]:
    if not match.conditional_targets:
        return iter(match.targets)
    return heapq.merge(
        match.targets, match.conditional_targets, key=lambda each: (each.node.existing, each.node.position)
    )
