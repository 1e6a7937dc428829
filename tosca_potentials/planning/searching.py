"""Compiles and solves a design, with more indexes each time that too few may have been tried."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from attrs import Factory, evolve, frozen

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.planning.compile.compiler import CompiledDesign, compile_design
from tosca_potentials.planning.compile.context import CompileRequest
from tosca_potentials.planning.compile.coverage import with_inner_variants
from tosca_potentials.planning.compile.instances import TOO_MANY_INSTANCES
from tosca_potentials.planning.compile.variants import Form, PlannedTemplate
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.constraints.beside import BesideConstraint
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.problem import Problem, Result, SearchOptions, TooManyInstances
from tosca_potentials.solver.search import ProgressListener, solve
from tosca_potentials.solver.work import Work

_SECONDS_FOR_A_PART = 15e-6
_SPARE_INDEXES = (8, 64, 512, 4096)


@frozen
class SearchSettings:
    """How the solver is to run. None of it changes the problem."""

    options: SearchOptions = Factory(SearchOptions)
    workers: int = 1
    progress: ProgressListener | None = None


@frozen(eq=False)
class SolvedDesign:
    """A result whose status speaks of every plan of the design, and not only of those that its problem can hold."""

    design: CompiledDesign
    result: Result


def search_design(
    request: CompileRequest,
    work: Work,
    settings: SearchSettings,
    extra: Callable[[CompiledDesign], Sequence[Constraint]] = lambda design: (),
) -> SolvedDesign:
    """`extra` gives further constraints. Raises CannotPlan, or FindingError."""
    best: SolvedDesign | None = None
    for spare in _SPARE_INDEXES:
        design = compile_design(evolve(request, spare_indexes=spare))
        design = evolve(
            design, problem=evolve(design.problem, constraints=[*design.problem.constraints, *extra(design)])
        )
        work.add(_seconds_to_compile(design.problem))
        truncated = [planned for planned in design.compilation.truncated if not _has_enough(planned, design)]
        is_last = spare == _SPARE_INDEXES[-1] or not truncated
        try:
            share = work.share(work.left if is_last else work.left / 2)
            result = solve(design.problem, share, settings.options, settings.progress, settings.workers)
        except TooManyInstances:
            at = request.graph.service.module.document.syntax.at
            raise FindingError("limit-exceeded", at, TOO_MANY_INSTANCES) from None
        widened = _for_all_indexes(design, result, truncated)
        if best is None or not _is_better(best.result, widened):
            earlier_runs = best.result.runs if best else ()
            best = SolvedDesign(design, evolve(widened, runs=[*earlier_runs, *result.runs]))
        if is_last or widened is result or work.is_spent or work.must_stop():
            break
    assert best is not None
    is_open = best.result.status in ("feasible", "unknown")
    return evolve(best, result=evolve(best.result, cut_short=True)) if is_open and work.must_stop() else best


def _seconds_to_compile(problem: Problem) -> float:
    return _SECONDS_FOR_A_PART * (len(problem.ranges) + 2 * len(problem.needs) + len(problem.constraints))


def _is_better(first: Result, second: Result) -> bool:
    if first.status in ("infeasible", "unknown"):
        return False
    return second.status in ("infeasible", "unknown") or first.score < second.score


def _has_enough(planned: PlannedTemplate, design: CompiledDesign) -> bool:
    """Whether the instances of a template are all alike, and more are tried than anything could link to."""
    if planned.differs_by_index:
        return False
    problem = design.problem
    templates = {variant.solver_template for variant in with_inner_variants(planned.variants)}
    if any(
        isinstance(rule, BesideConstraint) and not templates.isdisjoint(rule.others) for rule in problem.constraints
    ):
        return False
    truncated = {variant.solver_template for other in design.compilation.truncated for variant in other.variants}
    network, links = problem.network(), 0
    for demand in (demand for need in network.needs for demand in need.demands):
        if any(not templates.isdisjoint(tier.port_list.positions) for tier in demand.targets.tiers):
            sources = network.most[demand.source]
            if sources is None or demand.source in truncated:
                return False
            links += sources * demand.count
    return links <= len({variant.index for variant in planned.variants})


def _for_all_indexes(design: CompiledDesign, result: Result, truncated: Sequence[PlannedTemplate]) -> Result:
    """Returns the result itself if the indexes that were not tried cannot change it, and otherwise with a weaker claim."""
    if not truncated:
        return result
    if result.impossible is not None:
        return Result("unknown") if _involves(result.impossible, truncated) else result
    floor = design.problem.network().settled_score() + min(map(_price_of_all_indexes, truncated))
    if result.status != "unknown" and result.score <= floor:
        return result
    status = "feasible" if result.status == "optimal" else result.status
    return evolve(result, status=status, bound=min(result.bound, floor))


def _involves(problem: Problem, truncated: Sequence[PlannedTemplate]) -> bool:
    """Whether more instances of some templates could make a difference to an infeasible problem."""
    templates = {variant.solver_template for planned in truncated for variant in with_inner_variants(planned.variants)}
    demands = [demand for need in problem.needs for demand in need.demands]
    return not templates.isdisjoint(problem.templates) or any(
        not demand.targets.tiers
        or any(not templates.isdisjoint(tier.port_list.positions) for tier in demand.targets.tiers)
        for demand in demands
    )


def _price_of_all_indexes(planned: PlannedTemplate) -> Score:
    """Returns the least that the spare indexes add to a plan that goes beyond them. Indexes have no gaps, so it has all."""
    prices: dict[int | None, list[Score]] = {}
    for variant in planned.variants:
        if variant.form is not Form.EXISTING:
            prices.setdefault(variant.index, []).append(variant.solver_template.price)
    return sum(min(alternatives) for alternatives in list(prices.values())[planned.count.lower :])
