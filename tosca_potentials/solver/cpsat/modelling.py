"""The CP-SAT sub-solver: models a solution's pending decisions, solves the model, and makes the links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from attrs import frozen

from tosca_potentials.solver.constraints.base import Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.decode import create_instances, deal_links
from tosca_potentials.solver.cpsat.model import Extent
from tosca_potentials.solver.cpsat.patterns import add_patterns
from tosca_potentials.solver.cpsat.program import TooLarge
from tosca_potentials.solver.elements import Instance, Template, Tier
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

_MICROSECONDS_PER_TERM = 6
_TERMS_PER_SECOND = 12_000
"""A model may be as large as its work can load several times over."""
_SMALL_MODEL = 4000
_LARGEST_MODEL = 400_000


@frozen
class Goal:
    """What a model is asked for: a solution below a score, or with `any_solution` just one."""

    to_beat: Score | None = None
    known_bound: Score = 0
    any_solution: bool = False


@frozen
class ModelRun:
    """What a model has done to a solution, and what it proves."""

    has_solution: bool
    """Its instances and links are in the state. Those of a pooled model may leave decisions pending."""
    bound: Score | None
    """None if the model has no solution."""
    is_finished: bool
    """More work would give the same result."""


def countable_templates(solution: Solution) -> set[Template]:
    """Returns the templates whose instances an exact model need only count: nothing tells one from another."""
    state, network = solution.state, solution.state.network
    port_lists = {tier.port_list for need in state.needs for demand in need.demands for tier in demand.targets.tiers}
    targets = {template for port_list in port_lists for template in port_list.positions}
    countable = set()
    for template, needs in state.needs_of.items():
        is_plain = all(len(need.demands) == 1 and not network.is_optional(need.demands[0]) for need in needs)
        has_hosts = all(
            template in domains.onward or template not in domains.observers for domains in solution.domains.values()
        )
        if is_plain and has_hosts and not (template in targets or template in state.individual or template.known):
            countable.add(template)
    return countable


def model_whole(
    solution: Solution, growth: Mapping[Template, int], is_pooled: bool, goal: Goal, work: Work
) -> ModelRun | None:
    """Solves all that is pending. Returns None if the model is too large for the work. Raises CutShort."""
    extent = Extent(growth, is_pooled, () if is_pooled else countable_templates(solution))
    if _rough_size(solution, extent) > 2 * _size_limit(work):
        return None
    return _run(solution, extent, solution.trackers, goal, work)


def _size_limit(work: Work) -> int:
    return min(max(int(work.left * _TERMS_PER_SECOND), _SMALL_MODEL), _LARGEST_MODEL)


def _rough_size(solution: Solution, extent: Extent) -> int:
    """Returns about how many arcs a model would have, without building it."""
    state = solution.state
    widths: dict[Tier, int] = {}
    size = 0
    for need, sources in Counter(decision.need for decision in state.pending).items():
        for tier in (tier for demand in need.demands for tier in demand.targets.tiers):
            if tier not in widths:
                templates = [port.template for port in tier]
                numbers = [state.count(template) + extent.growth.get(template, 0) for template in templates]
                widths[tier] = sum(min(number, 1) for number in numbers) if extent.is_pooled else sum(numbers)
                state.effort += len(templates) / 2
            size += widths[tier] * (1 if extent.is_pooled or need.source in extent.countable else sources)
        if size > 2 * _LARGEST_MODEL:
            break
    return size


def model_neighbourhood(
    solution: Solution, growth: Mapping[Template, int], targets: Collection[Instance], to_beat: Score, work: Work
) -> bool:
    """Solves what is pending with only these present targets. Returns whether it found a lower score."""
    templates = dict.fromkeys(growth)
    for decision in solution.state.pending:
        templates[decision.instance.template] = None
        for domains in solution.domains.values():
            templates.update(dict.fromkeys(guest.template for guest in domains.guests(decision.instance)))
    run = _run(solution, Extent(growth, targets=targets), solution.trackers_about(templates), Goal(to_beat), work)
    return run is not None and run.has_solution


def _run(solution: Solution, extent: Extent, trackers: Collection[Tracker], goal: Goal, work: Work) -> ModelRun | None:
    """Builds and solves a model, and makes its links. Returns None if it is too large."""
    state = solution.state
    model = ChainModel(state, extent, _size_limit(work))
    try:
        model.add_links()
        for tracker in trackers:
            tracker.encode(model)
        patterns = add_patterns(model) if extent.is_pooled else {}
        model.program.size_limit *= 2
        solution.charge(work)
        from tosca_potentials.solver.cpsat.solve import find_any, solve_model

        result = (
            find_any(model, work) if goal.any_solution else solve_model(model, work, goal.to_beat, goal.known_bound)
        )
    except TooLarge:
        return None
    finally:
        state.effort += _MICROSECONDS_PER_TERM * min(model.program.size, model.program.size_limit)
    if result.values is not None:
        instances = create_instances(model, result.values)
        for link in list(deal_links(model, result.values, instances, patterns)):
            if extent.is_pooled:
                solution.try_link(link)
            else:
                state.link(link)
        if not extent.is_pooled:
            for decision in [decision for decision in state.pending if state.may_close(decision)]:
                state.close(decision)
    return ModelRun(result.values is not None, result.bound, result.is_finished)
