"""Planning instances and relationships from a potentials graph."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping

from attrs import evolve

from tosca_potentials.api.deployments import sized
from tosca_potentials.api.options import as_list
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.searches import as_invalid_template, limited_work
from tosca_potentials.api.topologies import as_plan
from tosca_potentials.checking import Audit, audit
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.planning.compile.context import CompileRequest
from tosca_potentials.planning.exclusions import exclusions
from tosca_potentials.planning.objectives import objective_for, stated_objective
from tosca_potentials.planning.planner import PlanRequest, PlanResult, make_plan
from tosca_potentials.planning.run_log import run_log
from tosca_potentials.planning.searching import SearchSettings
from tosca_potentials.potentials.errors import InvalidTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.solver.objective import Score
from tosca_potentials.source.packages import Origin
from tosca_potentials.topology.plans import OBJECTIVES, Plan, Progress


def plan(
    graph: Graph,
    *,
    on_demand: bool | None = None,
    objective: Iterable[str] | str = (),
    previous: Plan | Origin | None = None,
    exclude: Iterable[str] | str = (),
    restore: Iterable[str] | str = (),
    level: str | None = None,
    scale: Mapping[str, int] | None = None,
    partial: bool = False,
    runners_up: int = 0,
    pick: int = 1,
    time_limit: float = 30,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    log: Callable[[str], None] | None = None,
) -> Plan:
    """Returns the best plan, or the reason why there is none: see its `status`. Raises InvalidTemplate.

    `on_demand` defaults to that of the previous plan, or else of `load`. With `partial`, the fewest instances are left
    out if not all can be placed. `runners_up` asks for so many next best plans, and `pick` for the one of that rank in
    place of the best. The time limit or Ctrl-C ends the search with the best plan so far. `progress` may be called from
    another thread. `log` is given a line for each method that has run.

    `level` is an ETSI instantiation level, and `scale` has scale levels by aspect. Both default to the previous plan's.
    """
    first = parse_objective(objective)
    if not time_limit > 0 or (workers is not None and workers < 1):
        raise ValueError("the time limit and the number of workers must be above 0")
    if runners_up < 0 or pick < 1:
        raise ValueError("runners_up must be 0 or more, and pick 1 or more")
    before = None if previous is None else as_plan(previous)
    if on_demand is None:
        on_demand = graph.analysis.context.on_demand or (before is not None and before.on_demand)
    order = objective_for(first, before is not None)

    def report(best: Score | None, bound: Score) -> None:
        if progress is not None:
            progress(Progress(None if best is None else stated_objective(order, best), stated_objective(order, bound)))

    settings = SearchSettings(workers=workers or 1, progress=report if progress else None)
    with large_input_settings():
        graph, record_size = sized(graph, before, level, scale)
        with as_invalid_template(), limited_work(time_limit) as work:
            excluded = exclusions(graph, before, as_list(exclude), as_list(restore))
            design = CompileRequest(graph, order, on_demand, before, excluded)
            result = make_plan(PlanRequest(design, settings, first, max(runners_up, pick - 1), partial), work)
        if log is not None:
            for line in run_log(result.runs, order):
                log(line)
        plans = [evolve(record_size(planned), minimised_first=tuple(first)) for planned in result.plans]
        if not plans[0].has_topology:
            return plans[0]
        return _picked(evolve(result, plans=plans), pick, runners_up, before)


def parse_objective(objective: Iterable[str] | str) -> list[str]:
    """Returns the names in a list, or in text such as `cost,preference`. Raises ValueError for one that is no objective."""
    names = [name.strip() for name in objective.split(",")] if isinstance(objective, str) else list(objective)
    for name in names:
        if name not in OBJECTIVES:
            raise ValueError(f"there is no objective {name!r}; the objectives are {', '.join(OBJECTIVES)}")
    return names


def _picked(search: PlanResult, pick: int, runners_up: int, previous: Plan | None) -> Plan:
    """Returns the plan of one rank with the others as its runners-up, all of them checked. Raises InvalidTemplate."""
    plans = search.plans
    if pick > len(plans):
        assert plans[0].graph is not None
        at = plans[0].graph.service.module.document.syntax.at
        found = "1 was" if len(plans) == 1 else f"{len(plans)} were"
        raise InvalidTemplate(diagnose([Finding("cannot-plan", at, f"cannot pick plan {pick}: only {found} found")]))
    picked = _checked(plans[pick - 1], previous, search, is_written=True)
    others = [other for rank, other in enumerate(plans, 1) if rank != pick][:runners_up]
    return evolve(
        picked,
        rank=pick,
        runners_up=tuple(_checked(other, previous, search, is_written=False) for other in others),
        diagnostics=diagnose(search.findings) + picked.diagnostics,
    )


def _checked(planned: Plan, previous: Plan | None, search: PlanResult, is_written: bool) -> Plan:
    """Has the checker pass a plan, and returns it with the checker's figures and warnings. Raises InvalidTemplate."""
    assert planned.graph is not None
    result = audit(planned.graph, evolve(planned, objective={}, bounds={}, changes=None), previous)
    failures = [
        finding if finding.code == "invalid-policy" else _internal_error(finding)
        for finding in result.findings
        if finding.is_mistake
    ]
    if is_written:
        failures += [evolve(finding, code="cannot-plan") for finding in result.unpriced]
    if failures:
        raise InvalidTemplate(diagnose(failures))
    if search.is_exact and not _is_weighed_alike(planned, result, search):
        # The plan is valid, but the search proves nothing about it.
        status = "feasible" if planned.status == "optimal" else planned.status
        planned = evolve(planned, status=status, bounds=dict.fromkeys(OBJECTIVES, 0))
    figures = result.objective.numbers()
    return evolve(
        planned,
        objective={name: figures[name] for name in OBJECTIVES},
        loads=result.loads,
        unmade=result.unmade,
        diagnostics=diagnose([*result.findings, *result.unpriced]),
    )


def _is_weighed_alike(planned: Plan, result: Audit, search: PlanResult) -> bool:
    """Whether the search and the checker agree on what a plan comes to."""
    figures = result.objective.numbers()
    agrees = all(math.isclose(figures[name], planned.objective[name], rel_tol=1e-12) for name in OBJECTIVES)
    if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
        assert agrees, f"the search counts {planned.objective}, and check {figures}"
    if planned is search.plans[0]:
        return agrees and (result.objective.conditional, result.objective.fallbacks) == search.last_resorts
    return agrees


def _internal_error(finding: Finding) -> Finding:
    message = f"the plan fails its own check, which is a fault of ours: {finding.message}"
    return Finding("internal-error", finding.at, message, finding.notes)
