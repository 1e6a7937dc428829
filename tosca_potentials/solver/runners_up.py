"""Finds the next best solutions: each is the best that differs from all before it, and has no instance to spare."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from attrs import evolve

from tosca_potentials.solver.components import Component, decompose
from tosca_potentials.solver.constraints.differs import DiffersConstraint, Kinds
from tosca_potentials.solver.constraints.needed import NeededConstraint
from tosca_potentials.solver.elements import Template
from tosca_potentials.solver.greedy.candidates import TargetOrder
from tosca_potentials.solver.greedy.construction import Constructor, Strategy
from tosca_potentials.solver.greedy.pruning import prune, take_out_unlinked
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.problem import Problem, Result
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.solution import Solution, restored_solution
from tosca_potentials.solver.state import Link
from tosca_potentials.solver.work import CutShort, Work

_MOST_DISCARDED = 100
"""The search gives up after so many solutions that have an instance to spare."""
_MOST_LINKS_SOLVED_AFRESH = 200
"""With more links than this, the next solution is first looked for near the best one."""
_MOST_LINKS_REMADE = 4
_TARGETS_LOOKED_AT = 64


class _UnnumberedNetwork(Network):
    """Lets any instance of a variable template be the one that is left out, and not only those with the last numbers."""

    def certain(self, template: Template) -> int:
        return 0 if template in self.variable else super().certain(template)


def next_best(problem: Problem, kinds: Kinds, best: Result, number: int, work: Work) -> tuple[list[Result], bool]:
    """Returns up to `number` further solutions, and whether the search for them was cut short."""
    needed = _needed_constraint(decompose(problem, problem.network()))
    components = decompose(problem, _UnnumberedNetwork(problem.objective, problem.ranges, problem.needs, ()))
    seen = [kinds.signature(best.instances, best.links)]
    found: list[Result] = []
    while len(found) < number and len(seen) - len(found) <= _MOST_DISCARDED:
        if work.must_stop():
            return found, True
        differing = evolve(problem, constraints=[*problem.constraints, needed, DiffersConstraint(kinds, list(seen))])
        result = _best_that_differs(differing, best, work.share(work.left / (number - len(found))))
        if result.status in ("infeasible", "unknown"):
            return found, result.cut_short
        seen.append(kinds.signature(result.instances, result.links))
        if not any(_has_spare_instance(component, result) for component in components):
            found.append(result)
    return found, any(result.cut_short for result in found)


def _needed_constraint(components: list[Component]) -> NeededConstraint:
    """Forbids the instances that nothing links to, of the templates for which no constraint gives another reason."""
    called_for = {
        template
        for component in components
        for tracker in Solution(component).trackers
        for call in tracker.calls_for_instances()
        for template in call.templates
    }
    variable = [template for component in components for template in component.variable]
    return NeededConstraint([template for template in variable if template not in called_for])


def _best_that_differs(problem: Problem, best: Result, work: Work) -> Result:
    """Solves a problem that `best` fails only by not differing."""
    if len(best.links) <= _MOST_LINKS_SOLVED_AFRESH:
        return solve(problem, work)
    nearby = _search_near(problem, best, work.share(work.left / 4))
    if nearby is not None and nearby.score <= best.score:
        return nearby
    afresh = solve(problem, work)
    if nearby is None or (afresh.status in ("optimal", "feasible") and afresh.score < nearby.score):
        return afresh
    return evolve(nearby, cut_short=afresh.cut_short)


def _search_near(problem: Problem, best: Result, work: Work) -> Result | None:
    """Makes a few decisions of `best` anew, again and again, until that gives as good a solution or the work is spent."""
    network = problem.network()
    # That a solution must differ ties all its decisions into one component.
    # Any other component is a rule about instances that every solution has, with no decision to make.
    component, *others = sorted(decompose(problem, network), key=lambda part: not (part.needs or part.variable))
    outlook = Outlook(Solution(component))
    solution = restored_solution(component, best.instances, best.links)
    state, random = solution.state, Random(0)
    settled = network.settled_score() + sum(Solution(other).state.score for other in others)
    fixed = [instance for instance in best.instances if instance.template not in network.variable]
    by_target: dict[Template, list[Link]] = {}
    for link in best.links:
        by_target.setdefault(link.target.template, []).append(link)
    groups = list(by_target.values())
    found: Result | None = None
    with suppress(CutShort):
        while not work.is_spent and (found is None or found.score > best.score):
            links = [random.choice(random.choice(groups)) for _ in range(random.randint(1, _MOST_LINKS_REMADE))]
            _make_anew(solution, outlook, links, work)
            score = settled + state.score
            if state.is_feasible and (found is None or score < found.score):
                found = Result("feasible", [*fixed, *solution.variable_instances()], list(solution.links()), score)
            state.undo(0)
    return found


def _make_anew(solution: Solution, outlook: Outlook, links: Sequence[Link], work: Work) -> None:
    """Undoes the decisions of some links, removes the targets that are left unused, and decides greedily."""
    state = solution.state
    decisions = [state.decision(link.source, link.demand) for link in links]
    for decision in decisions:
        state.clear(decision)
    take_out_unlinked(solution, 0)
    strategy = Strategy(TargetOrder.BEST_FIT, reach=_TARGETS_LOOKED_AT)
    Constructor(solution, outlook, strategy, work, nearby=[link.target for link in links]).complete(decisions)


def _has_spare_instance(component: Component, result: Result) -> bool:
    """Whether a result is no worse without one of its instances."""
    if not component.variable:
        return False
    solution = restored_solution(component, result.instances, result.links)
    instances = solution.variable_instances()
    prune(solution, Outlook(Solution(component)), instances, Work(float("inf")))
    return len(solution.variable_instances()) < len(instances)
