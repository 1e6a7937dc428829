"""How many instances of each variable template a best solution can have.

An instance beyond the least count is of use only if something links to it, or a constraint calls for it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.solver.elements import Template
from tosca_potentials.solver.solution import Solution


def most_useful(solution: Solution) -> dict[Template, int | None]:
    """Returns the bounds for a solution that has no links yet. None is for instances that may call for each other without end."""
    state, network = solution.state, solution.state.network
    callers: dict[Hashable, Counter[Hashable]] = {template: Counter() for template in state.variable}
    """Each step, a template or a list of them, with how many instances each instance of another step may call for."""
    constant: Counter[Hashable] = Counter()

    def add_call(step: Hashable, caller: Template, number: int) -> None:
        if caller in state.variable:
            callers[step][caller] += number
        else:
            constant[step] += number * state.count(caller)

    for demand in (demand for need in state.needs for demand in need.demands):
        for tier in demand.targets.tiers:
            templates = network.variable_in(tier.port_list)
            if templates and tier.port_list not in callers:
                callers[tier.port_list] = Counter()
                for template in templates:
                    callers[template][tier.port_list] = 1
            if templates and demand.count:
                add_call(tier.port_list, demand.source, demand.count)
    for call in (call for tracker in solution.trackers for call in tracker.calls_for_instances()):
        step = object()
        callers[step] = Counter()
        constant[step] = call.number
        for caller in call.callers:
            add_call(step, caller, 1)
        for template in call.templates:
            if template in state.variable:
                callers[template][step] = 1

    order = topological_order(callers)
    most: dict[Hashable, int | None] = {}
    if order.cycles:
        for step in (step for cycle in order.cycles for step in cycle):
            if isinstance(step, Template) and network.most[step] is not None:
                most[step] = network.most[step]
                callers[step] = Counter()
        order = topological_order(callers)
        most.update(dict.fromkeys(step for cycle in order.cycles for step in cycle))
    for step in sorted(order.depth, key=order.depth.__getitem__):
        if step not in most:
            sizes = [(most[caller], number) for caller, number in callers[step].items()]
            is_endless = any(size is None for size, _ in sizes)
            called = None if is_endless else constant[step] + sum((size or 0) * number for size, number in sizes)
            most[step] = _within_range(step, called, solution) if isinstance(step, Template) else called
    return {template: most[template] for template in state.variable}


def _within_range(template: Template, called: int | None, solution: Solution) -> int | None:
    network = solution.state.network
    limit = network.most[template]
    if called is None:
        return limit
    useful = max(called, network.least[template])
    return useful if limit is None else min(useful, limit)
