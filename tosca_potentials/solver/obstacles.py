"""Says what keeps one more instance of a template out of a solution, while everything else stays as it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from attrs import frozen

from tosca_potentials.solver.components import decompose
from tosca_potentials.solver.elements import Assumption, Demand, Port, Template
from tosca_potentials.solver.problem import Problem, Result
from tosca_potentials.solver.solution import Solution, restored_solution
from tosca_potentials.solver.state import Decision, Link

_MOST_TRIALS = 300_000
"""After so many links have been tried, the remaining templates get no answer."""


@frozen
class Obstacles:
    """Why a new instance cannot have the links of one need. Each target counts once, for the first thing in the way."""

    demand: Demand
    free: int
    """How many targets would take a link. They are fewer than the demand needs."""
    full: Counter[Port]
    """How many targets have no room, by their port."""
    forbidden: Counter[Assumption | None]
    """How many targets a constraint rules out, by its assumption if that is known."""
    has_stock: bool
    """The counts would allow a further target, so something else is in the way of that."""


def find_obstacles(problem: Problem, result: Result, templates: Iterable[Template]) -> dict[Template, Obstacles]:
    """Returns the obstacles of each template whose new instance would have a need with too few targets."""
    wanted, found, trials = set(templates), {}, 0
    for component in decompose(problem, problem.network()):
        own = [template for template in component.variable if template in wanted]
        if not own:
            continue
        solution = restored_solution(component, result.instances, result.links)
        state = solution.state
        for template in own:
            if trials < _MOST_TRIALS and state.has_stock(template):
                instance = state.next_instance(template)
                state.create(instance)
                for decision in state.decisions(instance):
                    if template not in found and not state.may_close(decision):
                        obstacles = _obstacles_of(solution, decision)
                        trials += obstacles.free + obstacles.full.total() + obstacles.forbidden.total()
                        if obstacles.free < obstacles.demand.count:
                            found[template] = obstacles
                state.undo(0)
    return found


def _obstacles_of(solution: Solution, decision: Decision) -> Obstacles:
    state, component = solution.state, solution.component
    about = set(solution.trackers_about([decision.instance.template]))
    rules = [pair for pair in zip(component.constraints, solution.trackers, strict=True) if pair[1] in about]
    free = 0
    full: Counter[Port] = Counter()
    forbidden: Counter[Assumption | None] = Counter()
    for link in _possible_links(solution, decision):
        gauge = state.gauges.get(link.demand)
        if gauge is not None and gauge(link.target, link.port) is None:
            full[link.port] += 1
            continue
        mark, violations, faults = state.mark(), state.violations, [tracker.faults for _, tracker in rules]
        state.link(link)
        if state.violations > violations:
            broken = (rule for (rule, tracker), before in zip(rules, faults, strict=True) if tracker.faults > before)
            forbidden[next((rule.assumption for rule in broken if not rule.is_soft), None)] += 1
        else:
            free += 1
        state.undo(mark)
    targets = {port.template for demand in decision.demands for _, port in demand.ends()}
    has_stock = any(template in state.variable and state.has_stock(template) for template in targets)
    return Obstacles(decision.need.demands[0], free, full, forbidden, has_stock)


def _possible_links(solution: Solution, decision: Decision) -> Iterator[Link]:
    """Yields a link to each port of a present instance that is among the targets."""
    source = decision.instance
    for demand in decision.demands:
        for tier in demand.targets.tiers:
            for target, port, position in list(solution.seats(tier.port_list)):
                is_allowed = tier.has(position) and port.template not in demand.excluded
                if is_allowed and (target is not source or demand.may_loop):
                    yield Link(source, demand, target, port, tier.penalty)
