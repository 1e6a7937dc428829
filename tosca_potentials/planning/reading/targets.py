# mypy: ignore-errors
"""Gives each demand its choice of targets, shared by all that have the same."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterator
from itertools import chain, islice

from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.planning.reading.counts import is_coupled
from tosca_potentials.planning.reading.design import Design
from tosca_potentials.planning.reading.policies import Prices
from tosca_potentials.planning.reading.values import report_unknown
from tosca_potentials.planning.search.problem import (
    SELECTION,
    ZERO,
    Kind,
    Level,
    Port,
    Score,
    Targets,
    plus,
)
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import Pool, Target, TargetSet
from tosca_potentials.values.data import DependencyKind, Value
from tosca_potentials.values.schemas import SCHEMAS

_WORTH_A_COPY = 64
_MOST_LISTED = 200_000
_SPARE_TARGETS = 8


class TargetReader:
    def __init__(self, design: Design, prices: Prices, may_shortlist: bool) -> None:
        self._design = design
        self._prices = prices
        self._values = design.values
        self._may_shortlist = may_shortlist
        self.left_out = 0
        """How many targets the shortlists lack, in all."""
        self._listed = 0
        self._next_position: dict[Pool, int] = {}
        self._of = design.objective.of
        self._targets: dict[Hashable, Targets] = {}
        self._fingerprints: dict[TargetSet, object] = {}
        self._by_index: dict[Targets, dict[int | None, dict[Port, Score]]] = {}
        self._samples: dict[tuple[Targets, str], Value] = {}

    def to_select(self, template: NodeTemplate) -> Targets:
        candidates = self._design.analysis.selections[template]
        key = id(candidates), self._prices.selection_key(template)
        if key not in self._targets:
            penalties = {}
            for candidate in candidates:
                node, penalty, waits = candidate.node, candidate.penalty, candidate.dependencies
                if any(wait.kind is DependencyKind.INPUT for wait in waits):
                    report_unknown(self._values.findings, f"the selection of '{template.name}'", template.at, waits)
                cost = self._prices.of_selecting(template, node)
                score = plus(
                    plus(self._of(Level.PREFERENCE, penalty), cost), self._of(Level.CONDITIONAL, int(bool(waits)))
                )
                for family in self._design.families(node):
                    penalties[self._design.port(family.kinds[0], SELECTION)] = score
            self._targets[key] = Targets(penalties)
        return self._targets[key]

    def of(self, match: Match, source: NodeTemplate) -> Targets:
        assignment = match.assignment
        later = [each for each in assignment.directives if each in ("internal", "external")][1:2]
        is_conditional = (
            bool(match.dependencies)
            and not is_coupled(match)
            and any(
                wait.kind not in ("selection", "index", "choice") or assignment.target_dependencies
                for wait in match.dependencies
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
        is_plain = not (match.dependencies or assignment.directives or assignment.index or not assignment.is_required)
        return self._may_shortlist and self._listed > _MOST_LISTED and match.size > _WORTH_A_COPY and is_plain

    def _shortlist(self, match: Match, source: NodeTemplate) -> Targets:
        """A few of the targets, taken in turn from the whole set, unless sharing them saves instances and takes no room."""
        count = match.assignment.count if isinstance(match.assignment.count, int) else match.size
        wanted = min(count * self._design.counts.families[source].range().lower + _SPARE_TARGETS, len(match.targets))
        pool, bits = match.targets.pool, match.targets.bits()
        self.left_out += len(match.targets) - wanted
        start = self._next_position.get(pool, 0)
        onward = (start + each for each in positions_of(bits >> start))
        positions = list(islice(chain(onward, positions_of(bits & (1 << start) - 1)), wanted))
        spans = (family.range() for family in self._design.families(pool.targets[positions[0]].node))
        if match.assignment.allocation or all(each.lower == each.upper for each in spans):
            self._next_position[pool] = positions[-1] + 1
        chosen = map(pool.targets.__getitem__, sorted(positions))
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

    def at_index(self, targets: Targets, link: RelationshipAt, assignment: Assignment) -> Targets:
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

    def sample(self, targets: Targets, name: str) -> Value:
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
