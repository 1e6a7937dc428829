"""Works out which assignment each relationship is made for, which a plan need not say."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate, TemplateRequirement
from tosca_potentials.planning.reading.old_bound_records import LiveLink, LiveNode
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.pools import Target, TargetSet
from tosca_potentials.potentials.satisfies import TypeQuery, source_miss, type_misses
from tosca_potentials.values.data import Value
from tosca_potentials.values.schemas import SCHEMAS

Test = Callable[[LiveLink, Assignment, Capability], bool]


class Attribution:
    """Knows only what the design knows, so paths can be followed once it is done."""

    def __init__(self) -> None:
        self._is_member: dict[tuple[TargetSet, Target], bool] = {}
        self._evaluators: dict[Matcher, Evaluator] = {}

    def is_in(self, targets: TargetSet, node: NodeTemplate, capability: Capability) -> bool:
        key = targets, Target(node, capability)
        if key not in self._is_member:
            self._is_member[key] = key[1] in targets
        return self._is_member[key]

    def is_potential(self, link: LiveLink, assignment: Assignment, capability: Capability) -> bool:
        match, target = link.source.level.analysis.matcher.matches[assignment], link.target.template
        if self.is_in(match.targets, target, capability) or self.is_in(match.conditional_targets, target, capability):
            return True
        if not match.open:
            return False
        if link.origin is not None:
            return True
        demand, definition = TypeQuery.of(assignment), capability.definition
        return not (
            any(type_misses(demand, target.type, definition))
            or source_miss(demand, link.source.template.type, definition)
        )

    def count(self, node: LiveNode, assignment: Assignment) -> int | None:
        """None if it is not known."""
        count: Value = assignment.count
        if not isinstance(count, int) and assignment.count_expression is not None:
            subject = NodeAt(node.template, node.record.index)
            count = self._evaluator(node).typed(assignment.count_expression, SCHEMAS["integer"], subject, "'count'")
        return count if isinstance(count, int) else None

    def target_index(self, node: LiveNode, assignment: Assignment, number: int) -> int | None:
        """Which instance the relationship of that number must lead to. None if any will do, or it is not known."""
        if assignment.index is None:
            return None
        link = RelationshipAt(
            NodeAt(node.template, node.record.index), assignment.relationship, assignment, None, number
        )
        index = self._evaluator(node).typed(assignment.index, SCHEMAS["integer"], link, "the index of the target")
        return index if isinstance(index, int) else None

    def _evaluator(self, node: LiveNode) -> Evaluator:
        matcher = node.level.analysis.matcher
        return self._evaluators.get(matcher) or self._evaluators.setdefault(matcher, matcher.new_evaluator())

    def attribute(self, need: TemplateRequirement, links: list[LiveLink], fits: Test) -> None:
        """Gives each relationship its assignment, capability and number, and puts them in that order."""
        assignments = need.assignments
        if len(assignments) == 1 and assignments[0].index is None:
            only = assignments[0]
            for number, link in enumerate(links):
                link.number, link.assignment = number, None
                for capability in link.choices:
                    if fits(link, only, capability):
                        link.assignment, link.capability = only, capability
                        break
            return
        if need.alternatives:
            stated = links[0].record.assignment
            tries = sorted(enumerate(assignments), key=lambda each: each[0] != stated)
            best = max((_Matching(self, need, [each], links, fits) for _, each in tries), key=_Matching.score)
        else:
            best = _Matching(self, need, assignments, links, fits)
        best.apply()


class _Matching:
    """As many relationships as possible get an assignment with room, the required ones first."""

    def __init__(
        self,
        attribution: Attribution,
        need: TemplateRequirement,
        assignments: Sequence[Assignment],
        links: list[LiveLink],
        fits: Test,
    ) -> None:
        source = links[0].source
        self._links = links
        self._held: dict[Assignment, dict[LiveLink, None]] = {each: {} for each in assignments}
        self._room: dict[Assignment, int] = {}
        self._indexes: dict[Assignment, dict[int | None, int]] = {}
        self._required = [each for each in assignments if each.is_required]
        by_target: dict[NodeTemplate | None, list[Assignment]] = {}
        first_number = 0
        for each in assignments:
            count = attribution.count(source, each)
            self._room[each] = len(links) if count is None else count
            if each.index is not None:
                numbers = range(first_number, first_number + min(self._room[each], len(links)))
                self._indexes[each] = {attribution.target_index(source, each, number): number for number in numbers}
            first_number += self._room[each]
            by_target.setdefault(each.target if isinstance(each.target, NodeTemplate) else None, []).append(each)
        self._options = {
            link: dict(self._fitting(link, [*by_target.get(link.target.template, ()), *by_target.get(None, ())], fits))
            for link in links
        }
        self._holder: dict[LiveLink, Assignment] = {}
        for link in links:
            stated = link.record.assignment
            meant = need.assignments[stated] if stated is not None and 0 <= stated < len(need.assignments) else None
            if meant is not None and meant in self._options[link] and self._has_room(meant):
                self._give(link, meant)
        if len(self._holder) < len(links) or self._shortfall():
            self._match()

    def _fitting(
        self, link: LiveLink, assignments: list[Assignment], fits: Test
    ) -> Iterator[tuple[Assignment, Capability]]:
        for assignment in assignments:
            wanted = self._indexes.get(assignment)
            if wanted is None or None in wanted or link.target.record.index in wanted:
                capability = next((each for each in link.choices if fits(link, assignment, each)), None)
                if capability is not None:
                    yield assignment, capability

    def _has_room(self, assignment: Assignment) -> bool:
        return len(self._held[assignment]) < self._room[assignment]

    def _shortfall(self) -> int:
        return sum(self._room[each] - len(self._held[each]) for each in self._required)

    def _give(self, link: LiveLink, assignment: Assignment) -> None:
        if link in self._holder:
            del self._held[self._holder[link]][link]
        self._holder[link] = assignment
        self._held[assignment][link] = None

    def _match(self) -> None:
        self._holder.clear()
        for held in self._held.values():
            held.clear()
        for usable in (set(self._required), set(self._held)):
            full: set[Assignment] = set()
            for link in self._links:
                if link not in self._holder:
                    self._make_room_for(link, usable, full)

    def _make_room_for(self, start: LiveLink, usable: set[Assignment], full: set[Assignment]) -> None:
        """Searches for an augmenting path. Assignments that a failed search met stay full for good."""
        reached_by: dict[Assignment, LiveLink] = {}
        waiting = deque([start])
        while waiting:
            link = waiting.popleft()
            fresh = [
                each for each in self._options[link] if each in usable and each not in full and each not in reached_by
            ]
            reached_by |= dict.fromkeys(fresh, link)
            free = [each for each in fresh if self._has_room(each)]
            if free:
                without_target = (each for each in free if all(o.target is not link.target for o in self._held[each]))
                vacancy: Assignment | None = next(without_target, free[0]) if len(free) > 1 else free[0]
                while vacancy is not None:
                    link = reached_by[vacancy]
                    left = self._holder.get(link)
                    self._give(link, vacancy)
                    vacancy = left
                return
            waiting.extend(other for each in fresh for other in self._held[each])
        full.update(reached_by)

    def score(self) -> tuple[int, int]:
        return len(self._holder), -self._shortfall()

    def apply(self) -> None:
        """One that fits only assignments that are full goes to the last of them, which then has too many."""
        place = {each: position for position, each in enumerate(self._held)}
        for link in self._links:
            options = self._options[link]
            link.assignment = self._holder.get(link) or next(reversed(options), None)
            link.capability = options[link.assignment] if link.assignment else link.choices[0]

        def order(link: LiveLink) -> tuple[int, int]:
            if link.assignment is None:
                return len(place), 0
            return place[link.assignment], self._indexes.get(link.assignment, {}).get(link.target.record.index, 0)

        self._links.sort(key=order)
        for number, link in enumerate(self._links):
            link.number = number
