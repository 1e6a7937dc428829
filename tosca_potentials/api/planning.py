"""Planning instances and relationships from a potentials graph."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping

from attrs import evolve

from tosca_potentials.api.deployments import sized
from tosca_potentials.api.design import InvalidTemplate
from tosca_potentials.api.options import as_list
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.topologies import read_plan
from tosca_potentials.checking import audit
from tosca_potentials.diagnostics.findings import Finding, FindingError, Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.planning.exclusions import exclusions
from tosca_potentials.planning.planner import Request, plan_service
from tosca_potentials.planning.reading.values import CannotPlan
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.unpriced import unpriced
from tosca_potentials.potentials.graph import Graph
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
    time_limit: float = 30,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Plan:
    """The best plan, or the reason why there is none: see its `status`.

    `on_demand` defaults to that of the previous plan, or else of `load`. The time limit or a KeyboardInterrupt ends the
    search with the best plan so far. `progress` is called from another thread. Raises InvalidTemplate.

    `level` is an ETSI instantiation level, and `scale` has scale levels by aspect. Both default to the previous plan's.
    """
    first = parse_objective(objective)
    if not time_limit > 0 or (workers is not None and workers < 1):
        raise ValueError("the time limit and the number of workers must be above 0")
    before = previous if previous is None or isinstance(previous, Plan) else read_plan(previous)
    if on_demand is None:
        on_demand = graph.analysis.context.on_demand or (before is not None and before.on_demand)
    request = Request(Clock(time_limit), first, on_demand, workers or min(os.cpu_count() or 1, 8), progress)
    with large_input_settings():
        graph, record_size = sized(graph, before, level, scale)
        try:
            excluded = exclusions(graph, before, as_list(exclude), as_list(restore))
            planned = plan_service(request, graph, before, excluded, {})
        except FindingError as refusal:
            raise InvalidTemplate(diagnose([refusal.finding])) from None
        except CannotPlan as refusal:
            raise InvalidTemplate(diagnose(each for each in refusal.findings if each.is_mistake)) from None
        planned = record_size(planned)
        if not planned.objective:
            return planned
        warnings = diagnose([*_checked(graph, planned), *unpriced(graph, planned, first)])
        return evolve(planned, diagnostics=planned.diagnostics + warnings)


def parse_objective(objective: Iterable[str] | str) -> list[str]:
    """The names in a list, or in text such as `cost,preference`. Raises ValueError for one that is no objective."""
    names = [name.strip() for name in objective.split(",")] if isinstance(objective, str) else list(objective)
    for name in names:
        if name not in OBJECTIVES:
            raise ValueError(f"there is no objective {name!r}; the objectives are {', '.join(OBJECTIVES)}")
    return names


def _checked(graph: Graph, planned: Plan) -> Findings:
    """The check's warnings."""
    findings = audit(graph, planned).findings
    faults = [
        Finding(
            "internal-error",
            each.at,
            f"the plan fails its own check, which is a fault of ours: {each.message}",
            each.notes,
        )
        for each in findings
        if each.is_mistake
    ]
    if faults:
        raise InvalidTemplate(diagnose(faults))
    return findings
