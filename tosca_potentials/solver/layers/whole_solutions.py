"""Builds whole solutions with the packer, layer by layer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import frozen

from tosca_potentials.solver.bounds import counting_bound
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.solver.greedy.candidates import TargetOrder
from tosca_potentials.solver.greedy.construction import Constructor
from tosca_potentials.solver.greedy.whole_solutions import complete, strategy_for
from tosca_potentials.solver.incumbent import GAP, Incumbent
from tosca_potentials.solver.layers.packing_view import KeptDomains, ViewOptions
from tosca_potentials.solver.layers.repacking import Repacker, top_layer
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.solver.outlook import MANY_ITEMS, Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision
from tosca_potentials.solver.work import Work

_LEAST_UNDERSTOOD = 0.8
_FEW_ITEMS = 50
_MOST_CHOICES = 6
_DEEPEST_CHOICE = 8
_SECONDS_TO_LINK_AN_ITEM = 30e-6
"""The packer ends so much before the deadline for each item."""


@frozen
class Advice:
    """What another method has chosen, for the packer to keep to. A packing with any advice gives no bound."""

    guests: Sequence[Instance] = ()
    """Instances to have, such as those of one offer out of several."""
    counts: Mapping[Template, int] | None = None
    """The most instances of each variable template."""


def pack_layers(incumbent: Incumbent, work: Work, advice: Advice | None = None) -> None:
    """Packs with the soft rules made strict or, if that finds nothing, without them. Raises CutShort."""
    if not _pack(incumbent, advice, work, hardens=True):
        _pack(incumbent, advice, work, hardens=False)


def pack_each_choice(incumbent: Incumbent, work: Work) -> None:
    """Packs the instances that the best solution has chosen, and then those of the first, second and later choices.

    Where many instances each have a choice, as among offers, what is best often shows only if all choose alike.
    """
    tried: list[set[Instance]] = []
    guests = chosen_guests(incumbent.best) if incumbent.best else []
    for position in range(_MOST_CHOICES + 1):
        if not guests or incumbent.is_proven or incumbent.is_within_gap or work.is_spent:
            return
        if set(guests) not in tried:
            tried.append(set(guests))
            pack_layers(incumbent, work.share(work.left / 2), Advice(guests))
        elif position > 1:
            return
        guests = _guests_of_choice(Solution(incumbent.component), position, work)


def _guests_of_choice(solution: Solution, position: int, work: Work) -> list[Instance]:
    """Supplies each instance that a constraint lacks from the template at one position, or else from the last."""
    state = solution.state
    for _ in range(_DEEPEST_CHOICE):
        for remedy in (remedy for remedies in list(state.unmet) for remedy in remedies()):
            if templates := [template for template in remedy.templates if state.has_stock(template)]:
                state.create(state.next_instance(templates[min(position, len(templates) - 1)]))
            solution.charge(work)
    return chosen_guests(solution)


def chosen_guests(solution: Solution) -> list[Instance]:
    """Returns the instances that a solution has by choice and that give no room, if one of them takes some."""
    state = solution.state
    port_lists = {tier.port_list for demand in state.gauges for tier in demand.targets.tiers}
    hosts = {template for port_list in port_lists for template in port_list.positions}
    chosen = [
        instance
        for instance in solution.variable_instances()
        if state.is_removable(instance) and instance.template not in hosts
    ]
    takers = {demand.source for demand in state.gauges}
    return chosen if any(instance.template in takers for instance in chosen) else []


def _pack(incumbent: Incumbent, advice: Advice | None, work: Work, hardens: bool) -> bool:
    """Packs the layers of hosting from the top, of which the first gives a bound. False if hardening left no packing."""
    keeps_forced = incumbent.bound_if_moved is not None
    solution = Solution(incumbent.component)
    if keeps_forced:
        solution.keep_previous_links(only_forced=True)
    state, counted = solution.state, counting_bound(solution)
    for instance in (advice or Advice()).guests:
        if not state.is_present(instance) and state.has_stock(instance.template):
            state.create(instance)
    decisions = top_layer(state, state.pending)
    if not decisions or counted is None:
        return True
    with incumbent.recording("packing", work):
        growth, is_certain = incumbent.outlook.growth(state, None, len(decisions))
        has_guessed = _link_from_above(solution, incumbent.outlook, work) or advice is not None
        if advice is not None and advice.counts is not None:
            growth = {template: max(most - state.count(template), 0) for template, most in advice.counts.items()}
        repacker, mark = Repacker(solution, decisions, ViewOptions(growth, hardens)), state.mark()
        lacks_room = incumbent.best is not None and incumbent.best.lacks_room
        if repacker.understood_share < _LEAST_UNDERSTOOD and repacker.size > MANY_ITEMS and not lacks_room:
            # Mending such a packing would cost more than a construction, which keeps all the rules.
            return True
        # The packer gets most of the work only where it sees the whole problem.
        seen = repacker.understood_share * repacker.size / len(decisions) * (0.5 if repacker.has_lower_layers else 1)
        run = repacker.pack(_share(work, 0.15 + 0.75 * seen**4, repacker, _FEW_ITEMS if seen == 1 else MANY_ITEMS), GAP)
        if is_certain and not has_guessed:
            incumbent.raise_bound(None if run.is_infeasible else counted + run.price_bound, keeps_forced)
        if run.is_infeasible:
            return True
        if repacker.view.is_hardened and state.mark() == mark:
            return False
        _pack_lower_layers(solution, incumbent.outlook, set(decisions), repacker.promised, work)
        complete(incumbent, solution, work)
    return True


def _share(work: Work, part: float, repacker: Repacker, enough: int) -> Work:
    """Returns a part of the work, or less of it for fewer than `enough` items, which the exact model is better at."""
    seconds = work.left * part * min(1.0, repacker.size / enough)
    return work.share(seconds, reserve=repacker.size * _SECONDS_TO_LINK_AN_ITEM)


def _link_from_above(solution: Solution, outlook: Outlook, work: Work) -> bool:
    """Makes the links that take no room and lead a rule's members to items, so that the packer has that rule.

    Returns whether there are any.
    """
    state, mark = solution.state, solution.state.mark()
    onward = {demand for domains in solution.domains.values() for own in domains.onward.values() for demand in own}
    above = {demand for demand in onward if demand not in state.gauges and demand not in state.screens}
    decisions = [decision for decision in state.pending if decision.need.demands[0] in above]
    strategy = strategy_for(outlook, TargetOrder.LEAST_USED, may_create=False)
    Constructor(solution, outlook, strategy, work).decide(decisions)
    return state.mark() > mark


def _pack_lower_layers(
    solution: Solution, outlook: Outlook, tried: set[Decision], promised: KeptDomains, work: Work
) -> None:
    state = solution.state
    while decisions := top_layer(state, [decision for decision in state.pending if decision not in tried]):
        tried.update(decisions)
        growth, _ = outlook.growth(state, None, len(decisions))
        repacker = Repacker(solution, decisions, ViewOptions(growth, kept_domains=promised or None))
        repacker.pack(work.share(work.left / 10), GAP)
        promised = repacker.promised


def pack_with_fewest_moves(incumbent: Incumbent, work: Work) -> None:
    """Repairs the top layer of hosting, over the lower ones as they were. Raises CutShort."""
    solution = Solution(incumbent.component)
    state = solution.state
    solution.keep_previous_links()
    if not state.mark():
        return
    with incumbent.recording("fewest moves", work):
        everything = state.all_decisions()
        for decision in everything:
            if decision.need.demands[0] in state.gauges and not state.incoming(decision.instance):
                state.clear(decision)
        decisions = top_layer(state, state.pending)
        if not decisions:
            return
        growth, is_certain = incumbent.outlook.growth(state, None, len(decisions))
        repacker = Repacker(solution, decisions, ViewOptions(growth))
        gives_bound = is_certain and repacker.counts_moves_exactly
        result = repacker.repair(_share(work, 0.6, repacker, MANY_ITEMS))
        if gives_bound:
            moves = result.least_moves if len(decisions) == len(everything) else result.least_moves_for_capacity
            incumbent.raise_bound(incumbent.counting_bound + incumbent.objective.score(Criterion.MOVES, moves))
        complete(incumbent, solution, work)
