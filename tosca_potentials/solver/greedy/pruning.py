"""Takes instances out of a solution, together with what cannot stay without them."""

from __future__ import annotations

from collections.abc import Iterable

from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.greedy.construction import Constructor, Strategy
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

_LARGEST_CLUSTER = 16
"""Instances that only need each other are looked for among at most this many."""


def take_out(solution: Solution, instances: Iterable[Instance]) -> None:
    """Removes instances, with those that constraints tie to them. The links that led to them become pending."""
    state = solution.state
    waiting = list(instances)
    for instance in waiting:
        if state.is_present(instance) and state.is_removable(instance):
            for tracker in solution.trackers_about([instance.template]):
                waiting += tracker.tied_instances(instance)
            state.remove(instance)


def take_out_unlinked(solution: Solution, mark: int) -> None:
    """Removes the targets that have lost their last link since a mark, and then theirs."""
    state = solution.state
    while links := state.links_since(mark):
        mark = state.mark()
        targets = dict.fromkeys(link.target for link in links)
        take_out(solution, [target for target in targets if not state.incoming(target)])


def take_out_stuck(solution: Solution) -> bool:
    """Removes the instances whose decisions are stuck, if the solution is feasible without them, and says whether it is."""
    state = solution.state
    mark = state.mark()
    while stuck := [decision.instance for decision in state.pending if state.is_removable(decision.instance)]:
        take_out(solution, stuck)
    if not state.is_feasible:
        state.undo(mark)
    return state.mark() > mark


def prune(solution: Solution, outlook: Outlook, instances: Iterable[Instance], work: Work) -> None:
    """Removes each of these instances that can simply be left out, and then those that only it needed."""
    state = solution.state
    waiting = list(instances)
    for instance in waiting:
        cluster = _cluster(solution, instance) if state.is_present(instance) else None
        if cluster is None:
            continue
        mark, score, violations, pending = state.mark(), state.score, state.violations, set(state.pending)
        take_out(solution, cluster)
        freed = [decision for decision in state.pending if decision not in pending]
        if freed and all(map(state.may_close, freed)):
            Constructor(solution, outlook, Strategy(may_create=False), work).complete(freed, pending)
        if state.score <= score and state.violations <= violations and pending.issuperset(state.pending):
            waiting += dict.fromkeys(link.target for link in state.links_since(mark))
        else:
            state.undo(mark)


def _cluster(solution: Solution, instance: Instance) -> list[Instance] | None:
    """Returns an instance with all that require it, or None if one of them cannot be removed."""
    state = solution.state
    cluster = [instance]
    state.effort += 2
    for member in cluster:
        if not state.is_removable(member) or len(cluster) > _LARGEST_CLUSTER:
            return None
        for link in state.incoming(member):
            if not state.network.is_optional(link.demand) and link.source not in cluster:
                if not state.is_removable(link.source):
                    return None
                cluster.append(link.source)
    return cluster
