"""The sub-solvers that make the decisions of a neighbourhood anew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import islice
from random import Random

from attrs import evolve

from tosca_potentials.solver.cpsat.modelling import model_neighbourhood
from tosca_potentials.solver.elements import Demand, Instance, Targets, Template
from tosca_potentials.solver.greedy.candidates import Spread, TargetOrder
from tosca_potentials.solver.greedy.construction import Constructor, Strategy
from tosca_potentials.solver.improving.ejection import Ejector
from tosca_potentials.solver.improving.neighbourhoods import (
    Sampler,
    clear_tied,
)
from tosca_potentials.solver.improving.undoing import Undone
from tosca_potentials.solver.layers.packing_view import ViewOptions
from tosca_potentials.solver.layers.repacking import Repacker, highest, top_layer
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision, Remedy, RemedySource
from tosca_potentials.solver.work import Work

_SUB_SOLVER_SECONDS = 0.1
_ITEMS_PER_SHARE = 150
_REACH = 24
_LONGEST_CHAIN = 6
_MOST_OPENED_TEMPLATES = 8


class Remaker:
    """Each public method is one sub-solver, and may leave decisions stuck. `weight` says how hard a decision has been."""

    def __init__(
        self, solution: Solution, outlook: Outlook, sampler: Sampler, random: Random, weight: Callable[[Decision], int]
    ) -> None:
        self._solution = solution
        self._state = solution.state
        self._outlook = outlook
        self._sampler = sampler
        self._random = random
        self._weight = weight
        self._spread = Spread()

    def construct(self, undone: Undone, work: Work) -> None:
        """Decides greedily, by a strategy that is drawn at random."""
        random = self._random
        order = TargetOrder.BEST_FIT if random.random() < 0.85 else TargetOrder.LEAST_USED
        strategy = Strategy(order, amortises=random.random() < 0.6, width=random.choice((2, 6, 12)), reach=_REACH)
        nearby = [*undone.nearby, *undone.removed]
        Constructor(self._solution, self._outlook, strategy, work, self._spread, nearby).complete(
            undone.decisions, undone.ignored
        )

    def eject(self, undone: Undone, work: Work) -> None:
        """Forces a stuck decision, makes anew those that gave way, and goes on with one of them that is now stuck."""
        state, random = self._state, self._random
        ejector = Ejector(self._solution, random, self._weight)
        forced: list[Decision] = []
        for _ in range(random.randint(1, _LONGEST_CHAIN)):
            stuck = [decision for decision in state.pending if decision not in undone.ignored]
            if not stuck:
                return
            forced.append(max(stuck, key=self._weight))
            mark = state.mark()
            ejector.force(forced[-1], forced)
            ejected = [state.decision(link.source, link.demand) for link in state.links_since(mark)]
            if random.random() < 0.7:
                clear_tied(self._solution, [other for other in ejected if other.is_pending], forced)
            freed = [decision for decision in state.pending if decision not in undone.ignored]
            freed.sort(
                key=lambda decision: (decision.need in state.filtered, -self._outlook.bulk.get(decision.need, 0))
            )
            nearby = [link.target for link in state.links_since(0)]
            self.construct(evolve(undone, decisions=freed, nearby=list(dict.fromkeys(nearby))), work)

    def _choices(self, undone: Undone, per_demand: int) -> tuple[dict[Template, int], list[Instance]]:
        """Returns how many new instances of which templates a sub-solver may have, and which present targets."""
        state, outlook = self._state, self._outlook
        removed = Counter(instance.template for instance in undone.removed)
        targets = list(undone.nearby)
        growth: dict[Template, int] = {}
        demands: list[Demand] = [demand for decision in undone.decisions for demand in decision.need.demands]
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
                number = removed[template] + max(len(undone.removed) // 3, 1)
                growth[template] = number if most is None else min(number, most - state.count(template))
        return growth, list(dict.fromkeys(targets))

    def repack(self, undone: Undone, work: Work) -> None:
        """Packs the layers that were undone from the top. Unless decisions were stuck, all stay in their domains."""
        state = self._state
        former_links, kept = state.links_since(0), dict(undone.domains)
        tried, hardens = set(undone.ignored), not undone.was_stuck and self._random.random() < 0.8
        while layer := top_layer(state, [decision for decision in state.pending if decision not in tried]):
            decisions = highest(layer, self._outlook)
            tried.update(decisions)
            growth, hosts = self._choices(evolve(undone, decisions=decisions), 4)
            options = ViewOptions(
                growth,
                hardens,
                hosts=hosts,
                kept_domains=None if undone.was_stuck else kept,
                kept_appearances=undone.appearances,
            )
            seconds = _SUB_SOLVER_SECONDS * (3 if undone.was_stuck else max(len(decisions) / _ITEMS_PER_SHARE, 1))
            repacker = Repacker(self._solution, decisions, options)
            repacker.pack(work.share(seconds), start=former_links)
            for decision in decisions:
                for link in decision.links:
                    if link.target in undone.removed:
                        for lower in state.decisions(link.target):
                            kept.pop(lower, None)
            kept |= repacker.promised
        self.construct(undone, work)

    def model(self, undone: Undone, work: Work) -> None:
        """Has CP-SAT find a lower score, or else puts back what was undone."""
        growth, targets = self._choices(undone, 2)
        if model_neighbourhood(
            self._solution, growth, targets, undone.score_before, work.share(2 * _SUB_SOLVER_SECONDS)
        ):
            self.construct(undone, work)
        else:
            self._state.undo(0)


def _first(remedies: RemedySource) -> list[Remedy]:
    return list(islice(remedies(), 1))
