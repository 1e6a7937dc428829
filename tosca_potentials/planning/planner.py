"""Plans a design: compiles it, has it solved, and writes the result down as a plan."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import CompileRequest
from tosca_potentials.planning.compile.values import CannotPlan
from tosca_potentials.planning.decode import Decoder
from tosca_potentials.planning.objectives import objective_for, stated_objective
from tosca_potentials.planning.searching import SearchSettings, SolvedDesign, search_design
from tosca_potentials.planning.unpriced import warn_if_unpriced
from tosca_potentials.solver.elements import Template
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.solver.problem import MethodRun, Result
from tosca_potentials.solver.work import Work
from tosca_potentials.topology.changes import changes
from tosca_potentials.topology.plans import OBJECTIVES, Plan, Status, Unplaced

_MOST_ROUNDS_OF_OFFERS = 8
_SHARE_OF_A_PROBE = 0.25
"""Of the work, for asking whether anything must be left out."""
_SHARE_BEFORE_REASONS = 0.75
"""Of the work for a partial plan. The rest is for finding why each instance is left out."""


@frozen
class PlanRequest:
    """What is to be planned, and how."""

    design: CompileRequest
    settings: SearchSettings
    first: Sequence[str] = ()
    """The objectives that were asked for by name."""
    runners_up: int = 0
    may_leave_out: bool = False
    """If no plan has all instances, a partial one is made."""


@frozen(eq=False)
class PlanResult:
    """The plans that were found, before they are checked."""

    plans: Sequence[Plan]
    """The best first. There is always one, which may hold no topology."""
    findings: Findings
    runs: Sequence[MethodRun]
    is_exact: bool = True
    """The solver has seen the whole of the first plan, so the objective that it states is what the plan comes to."""
    last_resorts: tuple[int, int] = (0, 0)
    """The conditional relationships and the fallbacks that the solver counts in the first plan. There may be more."""


def make_plan(request: PlanRequest, work: Work) -> PlanResult:
    """Returns the best plan and its runners-up, or why there is none. Raises CannotPlan, or FindingError."""
    solved = _best(request, work.share(work.left / (1 + min(request.runners_up, 2) / 2)))
    runs = solved.result.runs
    findings = solved.design.compilation.values.findings
    if solved.result.status in ("infeasible", "unknown"):
        return PlanResult([_without_topology(solved, work)], findings, runs)
    results = _ranked_results(solved, request.runners_up, work) if request.runners_up else [solved.result]
    plans = [_with_topology(solved.design, result, work) for result in results]
    is_exact = not solved.design.compilation.has_unsettled_offers
    if not is_exact:
        plans = [_with_settled_offers(request, solved.design.compilation.request, plan, work) for plan in plans]
    warn_if_unpriced(solved.design.compilation, request.first, findings)
    if request.design.previous is not None:
        plans = [evolve(plan, changes=changes(request.design.previous, plan)) for plan in plans]
    objective, score = request.design.objective, results[0].score
    last_resorts = objective.units(score, Criterion.CONDITIONAL), objective.units(score, Criterion.FALLBACK)
    return PlanResult(plans, findings, runs, is_exact, last_resorts)


def _best(request: PlanRequest, work: Work) -> SolvedDesign:
    """Searches for a whole plan. Where that may fail, it then lets go of what does not run yet, and last of anything."""
    whole = request.design
    if not request.may_leave_out:
        return search_design(whole, work, request.settings)
    partial = evolve(whole, is_partial=True)
    stricter = [whole, evolve(partial, keeps_running=True)] if whole.previous else [whole]
    probing = evolve(request.settings, options=evolve(request.settings.options, any_solution=True), progress=None)
    for design in stricter:
        probed = search_design(design, work.share(work.left * _SHARE_OF_A_PROBE), probing)
        if _has_solution(probed.result):
            share = _SHARE_BEFORE_REASONS if design.is_partial else 1
            solved = search_design(design, work.share(work.left * share), request.settings)
            return solved if _has_solution(solved.result) else probed
    return search_design(partial, work.share(work.left * _SHARE_BEFORE_REASONS), request.settings)


def _has_solution(result: Result) -> bool:
    return result.status in ("optimal", "feasible")


def _described(plan: Plan, design: CompiledDesign) -> Plan:
    """Records in a plan what it was made for."""
    request = design.compilation.request
    return evolve(plan, on_demand=request.on_demand, excluded=request.excluded, graph=request.graph)


def _without_topology(solved: SolvedDesign, work: Work) -> Plan:
    """Returns the plan for a search that has found none, with the conflict if it has proven that there is none."""
    design, result = solved.design, solved.result
    not_enforced = tuple(policy.name for policy in design.compilation.graph.analysis.rules.not_enforced)
    plan = Plan({}, (), result.status, cut_short=result.cut_short, not_enforced=not_enforced)
    if result.impossible is not None:
        from tosca_potentials.planning.budgets import sufficient_budgets
        from tosca_potentials.planning.conflict_wording import conflict_entries
        from tosca_potentials.solver.conflicts import find_conflict

        conflict = find_conflict(result.impossible, work)
        cut_short = not conflict.is_minimal and work.must_stop()
        sufficient = sufficient_budgets(design, conflict.statements, work)
        entries = conflict_entries(design, result.impossible, conflict.statements, sufficient)
        plan = evolve(plan, conflict=entries, conflict_is_minimal=conflict.is_minimal, cut_short=cut_short)
    return _described(plan, design)


def _with_topology(design: CompiledDesign, result: Result, work: Work) -> Plan:
    """Writes a solution down as a plan, with its status and bounds."""
    compilation, objective = design.compilation, design.problem.objective
    decoder = Decoder(design, result)
    unplaced: tuple[Unplaced, ...] = ()
    if compilation.request.is_partial:
        from tosca_potentials.planning.partial import unplaced_instances

        unplaced = unplaced_instances(design, decoder, result, work)
    plan = decoder.plan(compilation.values.findings)
    compilation.values.stop_at_mistakes()
    bounds: Mapping[str, float] = {}
    if undecided := objective.first_difference(result.score, min(result.bound, result.score)):
        # A bound on a later criterion holds only for the plans that are at the bound on all earlier ones.
        bounds = stated_objective(objective, objective.up_to(result.bound, undecided))
    status: Status = "feasible" if bounds else "optimal"
    plan = evolve(
        plan,
        status="partial" if unplaced else status,
        objective=stated_objective(objective, result.score),
        bounds=bounds,
        cut_short=result.cut_short,
        unplaced=unplaced,
    )
    return _described(plan, design)


def _ranked_results(solved: SolvedDesign, number: int, work: Work) -> list[Result]:
    """Returns a result and so many runners-up, the best first. The bound of the first search holds for them all."""
    from tosca_potentials.solver.constraints.differs import Kinds
    from tosca_potentials.solver.runners_up import next_best

    problem, variants = solved.design.problem, solved.design.compilation.variants
    names: dict[Template, Hashable] = {stated.template: stated.template.name for stated in problem.ranges}
    with_offers = names | {template: (template.name, variant.offer) for template, variant in variants.items()}
    results, is_cut_short = next_best(problem, Kinds(with_offers, names), solved.result, number, work)
    is_cut_short |= solved.result.cut_short
    # Where the searches prove nothing, a later one may find what an earlier one has missed.
    ranked = sorted([solved.result, *results], key=lambda result: result.score)
    return [evolve(result, bound=solved.result.bound, cut_short=is_cut_short) for result in ranked]


def _with_settled_offers(request: PlanRequest, planned_for: CompileRequest, plan: Plan, work: Work) -> Plan:
    """Expands the offers whose inputs depend on the plan, with the values of that plan, and keeps all of it that it can."""
    objective = objective_for(["moves", *request.first], is_replanning=True)
    for _ in range(_MOST_ROUNDS_OF_OFFERS):
        design = evolve(planned_for, objective=objective, previous=plan, settles_offers=True, keeps_running=False)
        solved = search_design(design, work.share(work.left / 2), evolve(request.settings, progress=None))
        findings = solved.design.compilation.values.findings
        if solved.result.status in ("infeasible", "unknown"):
            break
        plan, before = _with_topology(solved.design, solved.result, work), plan
        if not solved.design.compilation.has_unsettled_offers and not changes(before, plan).moved:
            return evolve(plan, status="partial" if plan.unplaced else "feasible", bounds=dict.fromkeys(OBJECTIVES, 0))
    message = "cannot plan: an offer needs values that the plan decides, and has no plan with those that were chosen"
    at = request.design.graph.service.module.document.syntax.at
    findings.add("cannot-plan", at, message, "name the targets or nodes that those values come from")
    raise CannotPlan(findings)
