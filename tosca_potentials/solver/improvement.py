"""Large neighbourhood search: undo some decisions, have a sub-solver make them anew, and keep what is no worse.

Operators get work in proportion to their recent gains, as in Ropke and Pisinger (2006). While there is no feasible
solution, the same loop reduces the decisions that are stuck. Each weighs more the longer it has been so, as in
Christiaens and Vanden Berghe (2020).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import islice
from random import Random

from attrs import define, evolve, frozen

from tosca_potentials.solver.candidates import Spread, TargetOrder
from tosca_potentials.solver.construction import Constructor, Strategy
from tosca_potentials.solver.domains import Domain, DomainMap
from tosca_potentials.solver.ejection import Ejector
from tosca_potentials.solver.elements import Demand, Instance, Port, Targets, Template
from tosca_potentials.solver.modelling import model_neighbourhood
from tosca_potentials.solver.neighbourhoods import (
    Drawer,
    Neighbourhood,
    Sampler,
    clear_tied,
    is_seen_by_filters,
    undo_neighbourhood,
)
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.packing_view import ViewOptions
from tosca_potentials.solver.problem import MethodRun
from tosca_potentials.solver.pruning import prune
from tosca_potentials.solver.repacking import Repacker, highest, top_layer
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision, Remedy, RemedySource
from tosca_potentials.solver.work import Work

_SUB_SOLVER_SECONDS = 0.1
_REFRESHES_PER_WORK = 0.05
"""The share of the work that may go into listing what can be drawn."""
_IDLE_TURN = 0.005
"""An operator that finds nothing to undo waits as if it had worked this long."""
_REACH = 24
_ITEMS_PER_SHARE = 150
_LONGEST_CHAIN = 6
_WHEN_STUCK, _WHEN_FEASIBLE, _ALWAYS = (True,), (False,), (True, False)
_MOST_OPENED_TEMPLATES = 8
_MEMORY_SECONDS = 1.0
"""A gain counts half after about this much work of its operator."""


@frozen
class _Step:
    """A neighbourhood that has been undone."""

    decisions: Sequence[Decision]
    """Those that are to be made, in order."""
    ignored: Collection[Decision]
    """Those that were stuck before, and stay so."""
    nearby: Sequence[Instance]
    removed: Collection[Instance]
    domains: dict[Decision, tuple[tuple[DomainMap, Domain], ...]]
    appearances: dict[Decision, Hashable]
    score_before: Score
    was_stuck: bool


@define
class Operator:
    """A kind of neighbourhood with a sub-solver, and what it has done."""

    name: str
    draw: Drawer
    solve: Callable[[Improver, _Step, Work], None]
    sizes: tuple[int, int]
    serves: tuple[bool, ...] = _ALWAYS
    """Whether it serves a solution that has stuck decisions, and one that has none."""
    priority: float = 1.0
    """Its share of the work while it gains nothing."""
    seconds: float = 0.0
    gain: Score = 0
    recent_gains: float = 0.0
    turn: float = 0.0
    """The operator with the least goes next."""


class Improver:
    """Improves one solution in place. It can be called again to go on."""

    def __init__(self, solution: Solution, outlook: Outlook, methods: Collection[str], random: Random) -> None:
        self.solution = solution
        self._state = solution.state
        self._outlook = outlook
        self._random = random
        self._sampler = Sampler(solution, random)
        self._spread = Spread()
        self._stuck_for: Counter[Decision] = Counter()
        self._fullness: dict[tuple[Instance, Port], float] = {}
        self.operators = [operator for operator in _operators() if operator.name.partition(" ")[0] in methods]

    def run(self, work: Work, is_done: Callable[[], bool], on_gain: Callable[[], None]) -> None:
        """Goes on until the work is spent or `is_done`. Raises CutShort, and then leaves the solution as it was last."""
        next_refresh = 0.0
        while not work.is_spent and not is_done():
            if work.spent >= next_refresh:
                before = work.spent
                self._sampler.refresh()
                self.solution.charge(work)
                next_refresh = work.spent + (work.spent - before) / _REFRESHES_PER_WORK
            usable = [operator for operator in self.operators if bool(self._state.pending) in operator.serves]
            if not usable:
                return
            operator = min(usable, key=lambda candidate: candidate.turn)
            before, score, stuck = work.spent, self._state.score, len(self._state.pending)
            self._iterate(operator, work)
            has_gained = (len(self._state.pending), self._state.score) < (stuck, score)
            self._reward(operator, work.spent - before, has_gained, usable)
            if has_gained:
                operator.gain += 0 if stuck else score - self._state.score
                on_gain()

    def take_runs(self) -> list[MethodRun]:
        """Returns what each operator has done since the last call."""
        runs = [MethodRun(operator.name, operator.seconds, operator.gain, 0) for operator in self.operators]
        for operator in self.operators:
            operator.seconds, operator.gain = 0.0, 0
        return [run for run in runs if run.seconds]

    def _reward(self, operator: Operator, seconds: float, has_gained: bool, usable: Collection[Operator]) -> None:
        operator.seconds += seconds
        operator.recent_gains = operator.recent_gains * 0.5 ** (seconds / _MEMORY_SECONDS) + has_gained
        operator.turn += seconds / (operator.priority + operator.recent_gains**0.5)
        for waiting in self.operators:
            if waiting not in usable:
                waiting.turn = operator.turn

    def _iterate(self, operator: Operator, work: Work) -> None:
        state = self._state
        state.commit()
        state.effort += 60 + len(state.pending)
        stuck = list(state.pending)
        before = state.violations, self._weigh(stuck), state.score
        try:
            neighbourhood = operator.draw(self._sampler, self._random.randint(*operator.sizes))
            if not (neighbourhood.first or neighbourhood.decisions or neighbourhood.instances or state.unmet):
                operator.turn += _IDLE_TURN
                self.solution.charge(work)
                return
            step = self._undo(neighbourhood, stuck, keeps_domains=operator.solve is Improver._repack)
            operator.solve(self, step, work)
            prune(self.solution, self._outlook, self._new_and_touched(), work)
            self.solution.charge(work)
        except BaseException:
            state.undo(0)
            raise
        if not self._accepts(before):
            state.undo(0)
        self._stuck_for.update(decision for decision in neighbourhood.first if decision in state.pending)

    def _weigh(self, stuck: Collection[Decision]) -> int:
        return sum(map(self._weight, stuck))

    def _weight(self, decision: Decision) -> int:
        return self._state.stuck_weight(decision) + self._stuck_for[decision]

    def _accepts(self, before: tuple[int, int, Score]) -> bool:
        """Accepts what is better. What is only as good must leave the load more uneven, which helps to empty a host."""
        state = self._state
        after = state.violations, self._weigh(state.pending), state.score
        if after[:2] != before[:2]:
            is_accepted = after < before
        elif state.pending:
            is_accepted = state.score // state.objective.shortfall <= before[2] // state.objective.shortfall
        else:
            is_accepted = after <= before
        if not is_accepted:
            return False
        seats = dict.fromkeys((link.target, link.port) for link in state.links_since(0))
        fullness = {seat: state.fullness(*seat) for seat in seats}
        state.effort += 4 * len(seats)
        if (
            after == before
            and not state.pending
            and all(seat in self._fullness or not share for seat, share in fullness.items())
        ):
            gain = sum(share**2 - self._fullness.get(seat, 0) ** 2 for seat, share in fullness.items())
            if gain < -0.02 * self._random.random():
                return False
        self._fullness.update(fullness)
        return True

    def _undo(self, neighbourhood: Neighbourhood, stuck: Sequence[Decision], keeps_domains: bool) -> _Step:
        """With `keeps_domains`, the sub-solver is to keep what rules and filters see, so nothing else need be undone."""
        state, random = self._state, self._random
        score = state.score
        for decision in neighbourhood.decisions:
            for link in decision.links:
                if (link.target, link.port) not in self._fullness:
                    self._fullness[link.target, link.port] = state.fullness(link.target, link.port)
        domains = {decision: self._labelled_domains(decision) for decision in neighbourhood.decisions if decision.links}
        appearances = self._appearances(neighbourhood) if keeps_domains else {}
        undo_neighbourhood(self.solution, neighbourhood, with_ties=not keeps_domains and random.random() < 0.75)
        ignored = set(stuck).difference(neighbourhood.first)
        freed = [decision for decision in state.pending if decision not in ignored]
        random.shuffle(freed)
        bulk, depth = self._outlook.bulk, self._outlook.depth
        noise = random.choice((0.0, 0.3, 1.0, 100.0))
        sizes = {decision: bulk.get(decision.need, 0) * (1 + noise * random.random()) for decision in freed}
        direction = random.choice((1, 1, 1, -1))
        first = set(neighbourhood.first) if random.random() < 0.8 else set()
        freed.sort(
            key=lambda decision: (
                decision not in first,
                decision.need in state.filtered,
                direction * depth[decision.need.source],
                -sizes[decision] * (1 + self._stuck_for[decision]),
            )
        )
        targets = dict.fromkeys([*neighbourhood.nearby, *[link.target for link in state.links_since(0)]])
        removed = [
            instance
            for instance in dict.fromkeys([*targets, *neighbourhood.instances])
            if not state.is_present(instance)
        ]
        state.effort += 8 * len(freed)
        return _Step(
            freed,
            ignored,
            [target for target in targets if state.is_present(target)],
            dict.fromkeys(removed),
            domains,
            appearances,
            score,
            bool(stuck),
        )

    def _appearances(self, neighbourhood: Neighbourhood) -> dict[Decision, Hashable]:
        seen = [decision for decision in neighbourhood.decisions if is_seen_by_filters(self.solution, decision)]
        kept = {decision: self._state.appearance(link.port) for decision in seen for link in decision.links}
        return kept | neighbourhood.appearances

    def _labelled_domains(self, decision: Decision) -> tuple[tuple[DomainMap, Domain], ...]:
        """Returns the domains, other than machines, that a decision has led its instance to."""
        instance, demand = decision.instance, decision.links[0].demand
        return tuple(
            (domains, domains.of(instance))
            for domains in self.solution.domains.values()
            if not domains.scheme.is_by_machine
            and demand in domains.onward.get(instance.template, ())
            and any(guest.template in domains.observers for guest in domains.guests(instance))
        )

    def _new_and_touched(self) -> list[Instance]:
        state = self._state
        touched = [subject for _, subject, _ in state.changes_since(0) if isinstance(subject, Instance)]
        return [instance for instance in dict.fromkeys(touched) if not state.incoming(instance)]

    def _construct(self, step: _Step, work: Work) -> None:
        random = self._random
        order = TargetOrder.BEST_FIT if random.random() < 0.85 else TargetOrder.LEAST_USED
        strategy = Strategy(order, amortises=random.random() < 0.6, width=random.choice((2, 6, 12)), reach=_REACH)
        nearby = [*step.nearby, *step.removed]
        Constructor(self.solution, self._outlook, strategy, work, self._spread, nearby).complete(
            step.decisions, step.ignored
        )

    def _eject(self, step: _Step, work: Work) -> None:
        """Forces a stuck decision, makes anew those that gave way, and goes on with one of them that is now stuck."""
        state, random = self._state, self._random
        ejector = Ejector(self.solution, random, self._weight)
        forced: list[Decision] = []
        for _ in range(random.randint(1, _LONGEST_CHAIN)):
            stuck = [decision for decision in state.pending if decision not in step.ignored]
            if not stuck:
                return
            forced.append(max(stuck, key=self._weight))
            mark = state.mark()
            ejector.force(forced[-1], forced)
            ejected = [state.decision(link.source, link.demand) for link in state.links_since(mark)]
            if random.random() < 0.7:
                clear_tied(self.solution, [other for other in ejected if other.is_pending], forced)
            freed = [decision for decision in state.pending if decision not in step.ignored]
            freed.sort(
                key=lambda decision: (decision.need in state.filtered, -self._outlook.bulk.get(decision.need, 0))
            )
            nearby = [link.target for link in state.links_since(0)]
            self._construct(evolve(step, decisions=freed, nearby=list(dict.fromkeys(nearby))), work)

    def _offer(self, step: _Step, per_demand: int) -> tuple[dict[Template, int], list[Instance]]:
        """Returns how many new instances of which templates a sub-solver may have, and which present targets."""
        state, outlook = self._state, self._outlook
        removed = Counter(instance.template for instance in step.removed)
        targets = list(step.nearby)
        growth: dict[Template, int] = {}
        demands: list[Demand] = [demand for decision in step.decisions for demand in decision.need.demands]
        demands += [
            demand for template in removed for need in state.needs_of.get(template, ()) for demand in need.demands
        ]
        wanted = [
            *removed,
            *[template for remedies in state.unmet for remedy in _first(remedies) for template in remedy.templates],
        ]
        seen: set[Targets] = set()
        for demand in demands:
            if demand.targets not in seen and len(seen) < 4 * _MOST_OPENED_TEMPLATES:
                seen.add(demand.targets)
                targets += self._sampler.targets_for(demand, per_demand, tournament=4)
                for tier in demand.targets.tiers[:2]:
                    openings = outlook.openings(tier.port_list)
                    for position in self._random.sample(openings, min(len(openings), _MOST_OPENED_TEMPLATES)):
                        template = tier.port_list.ports[position].template
                        wanted.append(template)
                        demands += [own for need in state.needs_of.get(template, ()) for own in need.demands]
        for template in dict.fromkeys(wanted):
            if outlook.may_grow(template, state):
                most = state.network.most[template]
                number = removed[template] + max(len(step.removed) // 3, 1)
                growth[template] = number if most is None else min(number, most - state.count(template))
        return growth, list(dict.fromkeys(targets))

    def _repack(self, step: _Step, work: Work) -> None:
        """Packs the layers that were undone from the top. Unless decisions were stuck, all stay in their domains."""
        state = self._state
        undone, kept = state.links_since(0), dict(step.domains)
        tried, hardens = set(step.ignored), not step.was_stuck and self._random.random() < 0.8
        while layer := top_layer(state, [decision for decision in state.pending if decision not in tried]):
            decisions = highest(layer, self._outlook)
            tried.update(decisions)
            growth, hosts = self._offer(evolve(step, decisions=decisions), 4)
            options = ViewOptions(
                growth,
                hardens,
                hosts=hosts,
                kept_domains=None if step.was_stuck else kept,
                kept_appearances=step.appearances,
            )
            seconds = _SUB_SOLVER_SECONDS * (3 if step.was_stuck else max(len(decisions) / _ITEMS_PER_SHARE, 1))
            repacker = Repacker(self.solution, decisions, options)
            repacker.pack(work.share(seconds), start=undone)
            for decision in decisions:
                for link in decision.links:
                    if link.target in step.removed:
                        for lower in state.decisions(link.target):
                            kept.pop(lower, None)
            kept |= repacker.promised
        self._construct(step, work)

    def _model(self, step: _Step, work: Work) -> None:
        growth, targets = self._offer(step, 2)
        if model_neighbourhood(self.solution, growth, targets, step.score_before, work.share(2 * _SUB_SOLVER_SECONDS)):
            self._construct(step, work)
        else:
            self._state.undo(0)


def _first(remedies: RemedySource) -> list[Remedy]:
    return list(islice(remedies(), 1))


def _operators() -> list[Operator]:
    """Returns a new set of operators. The first word of each name is its sub-solver."""
    greedy, packing, model = Improver._construct, Improver._repack, Improver._model
    return [
        Operator("packing on whole machines", Sampler.whole_machines, packing, (40, 600), _WHEN_FEASIBLE, 1.5),
        Operator("greedy on the emptiest hosts", Sampler.emptiest_hosts, greedy, (2, 16), _WHEN_FEASIBLE),
        Operator("greedy on scattered links", Sampler.scattered_guests, greedy, (2, 12), _WHEN_FEASIBLE, 0.3),
        Operator("greedy on instances", Sampler.instances, greedy, (2, 12), priority=0.3),
        Operator("greedy where the trouble is", Sampler.trouble, greedy, (2, 10)),
        Operator("greedy by ejection", Sampler.stuck_decision, Improver._eject, (1, 1), _WHEN_STUCK, 2),
        Operator("packing where the trouble is", Sampler.around_stuck, packing, (60, 400), _WHEN_STUCK),
        Operator("packing on the emptiest hosts", Sampler.emptiest_hosts, packing, (30, 150), _WHEN_FEASIBLE, 0.5),
        Operator("cp-sat on the emptiest hosts", Sampler.emptiest_hosts, model, (8, 24), _WHEN_FEASIBLE, 0.3),
        Operator("cp-sat where the trouble is", Sampler.trouble, model, (6, 16), _WHEN_FEASIBLE, 0.3),
    ]
