"""Greedy construction: decides pending decisions one link at a time, each as the score advises.

A candidate is judged by making it and reading the score, so this knows no kind of constraint. It never makes a link
that violates one: a decision that has no other stays pending.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import islice

from attrs import frozen

from tosca_potentials.solver.elements import Demand, Instance, Need, Tier
from tosca_potentials.solver.greedy.candidates import Candidates, Spread, TargetOrder
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Change, Decision, Link, Remedy, RemedySource
from tosca_potentials.solver.work import Work

_DEEPEST = 8
"""A new instance gets its own links at once, as part of its trial, down to this depth. Deeper ones wait their turn."""
_MOST_TRIALS = 5000
"""Once the links of new instances have taken this many trials for one decision, each takes the first that works."""
_FEW_DECISIONS = 1000
_SHARE_WITHOUT_HURRY = 0.85
_GRACE_SECONDS = 0.4
_MOST_OPENINGS = 12
_MOST_SECOND_LOOKS = 40
_MOST_SUGGESTIONS = 16
_EFFORT_BETWEEN_CHARGES = 1000


@frozen
class Strategy:
    """How a construction chooses among targets."""

    order: TargetOrder = TargetOrder.LEAST_USED
    amortises: bool = False
    """A new target is judged by the share of its cost that the link uses, and not by all of it."""
    may_create: bool = True
    width: int = 24
    """How many more targets are tried after one that works, in the hope of a better one."""
    reach: int | None = None
    """How many targets are looked at before a new one is preferred. None is all."""


class _Choice:
    """The best way found so far to take one step from a state."""

    __slots__ = ("changes", "mark", "score", "value", "violations")

    def __init__(self, mark: int, score: Score, violations: int) -> None:
        self.mark = mark
        self.score = score
        self.violations = violations
        self.value: Score | None = None
        self.changes: list[Change] = []


class Constructor:
    """Decides the pending decisions of one solution. `nearby` are targets that it tries besides those that it samples."""

    def __init__(
        self,
        solution: Solution,
        outlook: Outlook,
        strategy: Strategy,
        work: Work,
        spread: Spread | None = None,
        nearby: Collection[Instance] = (),
    ) -> None:
        self._solution = solution
        self._state = solution.state
        self._outlook = outlook
        self._strategy = strategy
        self._work = work
        self._candidates = Candidates(solution, strategy.order, spread or Spread(), nearby)
        self._accepted: dict[Demand, Score] = {}
        """What the last link of each demand to a present target added, where that was more than the least."""
        self._dead_ends: dict[tuple[Demand, Hashable], int] = {}
        """For a demand and the appearance of a target, how many filtered decisions of the source then got stuck."""
        self._is_hurried = False
        """It is too slow to decide everything within its work, and so takes the first target that is possible."""
        self._trials = 0

    def complete(self, decisions: Iterable[Decision], ignored: Collection[Decision] = ()) -> None:
        """Decides these decisions in order, then supplies what constraints lack, and last makes the optional links.

        Other pending decisions, unless they are `ignored`, are decided after these. Raises CutShort.
        """
        state = self._state
        tried = set(ignored)
        self._decide_all(decisions, tried, optional=False)
        while True:
            mark = state.mark()
            self._decide_all(list(state.pending), tried, optional=False)
            followed = [decision for decision in self._least_bulky_first() if decision.need in state.decision_hooks]
            self._decide_all(followed, tried)
            self._supply(list(state.unmet), 0)
            if state.mark() == mark:
                self._decide_all(self._least_bulky_first(), tried)
            if state.mark() == mark:
                break
        self._solution.charge(self._work)

    def _least_bulky_first(self) -> list[Decision]:
        """Returns the pending decisions in the order that leaves out the fewest optional links."""
        bulk = self._outlook.bulk
        return sorted(self._state.pending, key=lambda decision: bulk.get(decision.need, 0.0))

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Decides only these, and only their required links. Raises CutShort."""
        self._decide_all(decisions, set(), optional=False)

    def _decide_all(self, decisions: Iterable[Decision], tried: set[Decision], optional: bool = True) -> None:
        """Gives each decision one try. Once one fails for lack of room, those like it are not tried."""
        state = self._state
        failed: set[Need] = set()
        listed, work = list(decisions), self._work
        start, affordable = work.spent, work.left * _SHARE_WITHOUT_HURRY
        for position, decision in enumerate(listed):
            if len(listed) > _FEW_DECISIONS:
                self._is_hurried = work.spent - start > _GRACE_SECONDS + affordable * position / len(listed)
            if decision not in state.pending or decision in tried or not (optional or not state.may_close(decision)):
                continue
            self._trials = 0
            if decision.need in failed or not self._decide(decision, 0):
                tried.add(decision)
                if decision.need.source not in state.individual and not state.incoming(decision.instance):
                    failed.add(decision.need)
            if state.effort > _EFFORT_BETWEEN_CHARGES:
                self._solution.charge(self._work)

    def _decide(self, decision: Decision, depth: int) -> bool:
        """Makes all the links of a decision, or closes it. Returns whether that succeeded."""
        state = self._state
        if decision.need.demands[0].is_unlimited:
            state.close(decision)
            return True
        taken = {link.target for link in decision.links}
        while decision in state.pending:
            if not self._take_any(decision, taken) and not self._take_best(decision, taken, depth):
                return False
            if decision.links:
                taken.add(decision.links[-1].target)
        return True

    def _take_any(self, decision: Decision, taken: Collection[Instance]) -> bool:
        """Links to the first target of the best tier, where no constraint could prefer another."""
        state, demands = self._state, decision.need.demands
        demand = demands[0]
        if len(demands) > 1 or demand in state.link_hooks or decision.need in state.decision_hooks:
            return False
        for tier in demand.targets.tiers[:1]:
            if not tier.penalty:
                for target, port, _ in self._candidates.with_room(demand, tier, None):
                    if target not in taken and (target is not decision.instance or demand.may_loop):
                        state.link(Link(decision.instance, demand, target, port, 0))
                        return True
        return False

    def _take_best(self, decision: Decision, taken: Collection[Instance], depth: int) -> bool:
        """Makes one link, or closes the decision, whichever adds least. Returns whether anything was possible."""
        state = self._state
        choice = _Choice(state.mark(), state.score, state.violations)
        state.effort += 6
        if state.may_close(decision):
            state.close(decision)
            self._judge(choice, state.score - choice.score, None)
        for link in islice(self._suggested(decision, taken), _MOST_SUGGESTIONS):
            if self._try_link(choice, link, depth, link.demand.targets.tiers[0].penalty):
                return True
        reach = self._strategy.reach
        for demand in decision.demands:
            for tier in demand.targets.tiers:
                if choice.value is not None and choice.value <= tier.penalty:
                    break
                is_sole = len(decision.demands) == 1
                if self._try_present(choice, decision, demand, tier, taken, depth, reach, is_sole):
                    return True
                may_create = self._strategy.may_create and not (self._is_hurried and choice.value is not None)
                if may_create and self._outlook.openings(tier.port_list):
                    present_value = choice.value
                    self._try_new(choice, decision, demand, tier, depth)
                    is_new_better = present_value is not None and choice.value != present_value
                    if is_new_better and self._try_newest(choice, decision, demand, tier, taken, depth):
                        return True
                has_looked_at_all = (
                    choice.value is not None or reach is None or len(self._solution.seats(tier.port_list)) <= reach
                )
                if not has_looked_at_all and self._try_present(
                    choice, decision, demand, tier, taken, depth, None, is_sole
                ):
                    return True
        state.redo(choice.changes)
        return choice.value is not None

    def _suggested(self, decision: Decision, taken: Collection[Instance]) -> Iterator[Link]:
        state, source = self._state, decision.instance
        suggesters = state.suggesters.get(source.template, ())
        for target in dict.fromkeys([target for suggest in suggesters for target in suggest(decision)]):
            may_be_had = state.is_present(target) or (self._strategy.may_create and state.has_stock(target.template))
            if may_be_had and target not in taken:
                for demand in decision.demands:
                    if target is not source or demand.may_loop:
                        for tier, port in demand.ends_on(target.template):
                            yield Link(source, demand, target, port, tier.penalty)

    def _try_present(
        self,
        choice: _Choice,
        decision: Decision,
        demand: Demand,
        tier: Tier,
        taken: Collection[Instance],
        depth: int,
        reach: int | None,
        is_sole: bool,
    ) -> bool:
        """Tries the present targets of a tier. Returns true once one is made that none could be expected to beat."""
        source, trials_left = decision.instance, self._strategy.width
        good_enough = max(tier.penalty, self._accepted.get(demand, 0)) if is_sole else None
        best_before = choice.value
        for target, port, _ in self._candidates.with_room(demand, tier, reach):
            if target in taken or (target is source and not demand.may_loop):
                continue
            if self._try_link(choice, Link(source, demand, target, port, tier.penalty), depth, good_enough):
                return True
            if choice.value is not None:
                trials_left -= 1
                if not trials_left or self._is_hurried or choice.value <= tier.penalty:
                    break
        is_typical = demand.source not in self._state.individual and not self._outlook.openings(tier.port_list)
        if is_typical and choice.value is not None and best_before != choice.value < self._state.objective.shortfall:
            self._accepted[demand] = choice.value
        return False

    def _try_new(self, choice: _Choice, decision: Decision, demand: Demand, tier: Tier, depth: int) -> None:
        """Tries a new instance of each of the templates that promise to add least."""
        state, present_value = self._state, choice.value
        for link, saving in self._openings(decision, demand, tier):
            least = tier.penalty + link.target.template.price - saving
            if choice.value is not None and (choice.value <= least or depth > 1 or self._trials > _MOST_TRIALS):
                break
            self._try_link(choice, link, depth, None, saving)
            takes_domain_from_below = link.target.template in state.needs_of and not depth
            if takes_domain_from_below and present_value is not None and choice.value == present_value:
                # The other templates would most likely end on the same targets, and do no better.
                break
        state.effort += 4

    def _try_newest(
        self, choice: _Choice, decision: Decision, demand: Demand, tier: Tier, taken: Collection[Instance], depth: int
    ) -> bool:
        """Looks for a present target that suits the rules as well as the new one that has beaten those tried so far."""
        seats = islice(self._candidates.newest_with_room(demand, tier), _MOST_SECOND_LOOKS)
        for target, port, _ in seats:
            is_allowed = target not in taken and (target is not decision.instance or demand.may_loop)
            link = Link(decision.instance, demand, target, port, tier.penalty)
            if is_allowed and self._try_link(choice, link, depth, choice.value):
                return True
        return False

    def _openings(self, decision: Decision, demand: Demand, tier: Tier) -> list[tuple[Link, Score]]:
        """Returns links to new instances, each with the part of its price that is left for later links to bear."""
        state, objective = self._state, self._state.objective
        gauge = state.gauges.get(demand)
        found = []
        for position in self._outlook.openings(tier.port_list):
            port = tier.port_list.ports[position]
            template = port.template
            state.effort += 1.5
            if not tier.has(position) or template in demand.excluded or not self._outlook.may_grow(template, state):
                continue
            target = state.next_instance(template)
            free = gauge(target, port) if gauge else 0.0
            if free is None:
                continue
            saving = 0
            if self._strategy.amortises:
                cost = objective.units(template.price, Criterion.COST)
                saving = objective.of_units(Criterion.COST, cost * int(free * 0.999e6) // 1_000_000)
            found.append((Link(decision.instance, demand, target, port, tier.penalty), saving))
            if len(found) >= _MOST_OPENINGS * (8 if self._strategy.amortises else 1):
                break
        found.sort(key=lambda opening: opening[0].target.template.price - opening[1])
        return found[:_MOST_OPENINGS]

    def _try_link(self, choice: _Choice, link: Link, depth: int, good_enough: Score | None, saving: Score = 0) -> bool:
        """Makes a link with all that follows from it. Keeps it and returns true if it is good enough, or else undoes it."""
        state = self._state
        self._trials += 1
        state.effort += 3
        unmet = None
        if not state.is_present(link.target):
            unmet = set(state.unmet)
            state.create(link.target)
        elif link.demand in state.screens and not state.screens[link.demand](link):
            return False
        state.link(link)
        if state.violations > choice.violations or (unmet is not None and not self._equip(link.target, unmet, depth)):
            state.undo(choice.mark)
            return False
        stuck = self._look_ahead(link, depth) if state.read_by_filters and depth < _DEEPEST else 0
        risk = stuck * state.objective.shortfall + self._link_companions(link, depth)
        return self._judge(choice, state.score - choice.score - saving + risk, good_enough)

    def _link_companions(self, link: Link, depth: int) -> Score:
        """Makes the links that constraints want with this one, and returns what those that do not fit may cost.

        Where the target has a host itself, another target on that host may do as well, so the decision is made at once.
        """
        state, risk = self._state, 0
        may_go_nearby = link.target.template in state.needs_of and not depth
        for companions in state.companions.get(link.demand, ()):
            for companion, cost in companions(link):
                if self._solution.try_link(companion):
                    continue
                if not (may_go_nearby and self._decide(state.decision(companion.source, companion.demand), depth + 1)):
                    risk += cost
        return risk

    def _judge(self, choice: _Choice, value: Score, good_enough: Score | None) -> bool:
        state = self._state
        if state.violations <= choice.violations and (choice.value is None or value < choice.value):
            if good_enough is not None and value <= good_enough:
                return True
            choice.value, choice.changes = value, state.changes_since(choice.mark)
        state.undo(choice.mark)
        return False

    def _equip(self, instance: Instance, unmet_before: Collection[object], depth: int) -> bool:
        """Gives a new instance its required links, and supplies what constraints lack because of it."""
        state = self._state
        if depth >= _DEEPEST:
            return True
        if self._trials > 4 * _MOST_TRIALS:
            return False
        decisions = [decision for decision in state.decisions(instance) if not state.may_close(decision)]
        decisions.sort(key=lambda decision: decision.need in state.filtered)
        if not all(self._decide(decision, depth + 1) for decision in decisions):
            return False
        self._supply([remedies for remedies in state.unmet if remedies not in unmet_before], depth + 1)
        return True

    def _look_ahead(self, link: Link, depth: int) -> int:
        """Decides those decisions of a link's source whose filters read it. Returns how many of them fail."""
        state = self._state
        decision = state.decision(link.source, link.demand)
        if decision.need not in state.read_by_filters or decision.need in state.filtered or decision in state.pending:
            return 0
        key = link.demand, link.target if link.target.template in state.needs_of else state.appearance(link.port)
        if key not in self._dead_ends:
            filtered = [other for other in state.decisions(link.source) if other.need in state.filtered]
            stuck = sum(not self._decide(other, depth + 1) for other in filtered if not state.may_close(other))
            if not stuck:
                return 0
            self._dead_ends[key] = stuck
        return self._dead_ends[key]

    def _supply(self, unmet: Iterable[RemedySource], depth: int) -> None:
        for remedies in unmet:
            if remedies in self._state.unmet:
                for remedy in remedies():
                    if not depth:
                        self._trials = 0
                        self._solution.charge(self._work)
                    self._apply(remedy, depth)

    def _apply(self, remedy: Remedy, depth: int) -> None:
        """Takes the best of a remedy's ways, if that lowers the score."""
        state = self._state
        choice = _Choice(state.mark(), state.score, state.violations)
        choice.value = 0
        for link in remedy.links:
            if self._try_link(choice, link, depth, link.penalty - state.objective.shortfall):
                return
        templates = [template for template in remedy.templates if self._outlook.may_grow(template, state)]
        if not self._strategy.may_create:
            templates = []
        for template in sorted(templates, key=lambda template: template.price)[:_MOST_OPENINGS]:
            instance, unmet = state.next_instance(template), set(state.unmet)
            state.create(instance)
            if state.violations <= choice.violations and self._equip(instance, unmet, depth):
                if self._judge(choice, state.score - choice.score, -1 if len(templates) == 1 else None):
                    return
            else:
                state.undo(choice.mark)
        state.redo(choice.changes)


def in_order(
    solution: Solution, outlook: Outlook, bulkiest_first: bool = False, sources_first: bool = False
) -> list[Decision]:
    """Returns the pending decisions with targets before their sources, so that chains are known, or the reverse."""
    state, depth, bulk = solution.state, outlook.depth, outlook.bulk

    def rank(need: Need) -> tuple[int, bool, float]:
        level = -depth[need.source] if sources_first else depth[need.source]
        return level, need in state.filtered, -bulk.get(need, 0.0) if bulkiest_first else 0.0

    ranks = {need: rank(need) for need in dict.fromkeys(decision.need for decision in state.pending)}
    state.effort += len(state.pending)
    return sorted(state.pending, key=lambda decision: ranks[decision.need])
