"""States the relationships of the previous plan as links that the solver is to keep."""

from __future__ import annotations

from collections import Counter

from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.variants import Form, Variant
from tosca_potentials.solver.constraints.moves import MovesConstraint, PreviousLink
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.topology.changes import targets_by_requirement
from tosca_potentials.topology.plans import Plan


def moves_constraint(compilation: Compilation, previous: Plan) -> MovesConstraint:
    """A relationship with an end that is excluded, or that the design no longer has, is left out: losing it is no move."""
    located = compilation.previous_instances
    links: dict[tuple[Template, str], list[PreviousLink]] = {}
    ends = {
        name: (_instances(places), _excusing(places[0][0], places, compilation)) for name, places in located.items()
    }
    for (source, requirement), targets in targets_by_requirement(previous).items():
        for variant, number in located.get(source, ()):
            if _could_keep(variant, requirement, compilation):
                for target, count in Counter(targets).items() if len(targets) > 1 else [(targets[0], 1)]:
                    if target in ends:
                        instances, excusing = ends[target]
                        if variant.template.service.is_paired(variant.template, requirement):
                            excusing = None
                        link = PreviousLink(variant.solver_template.instance(number), instances, count, excusing)
                        links.setdefault((variant.solver_template, requirement), []).append(link)
    return MovesConstraint(links)


def _instances(places: list[tuple[Variant, int]]) -> tuple[Instance, ...]:
    return tuple(variant.solver_template.instance(number) for variant, number in places)


def _could_keep(variant: Variant, requirement: str, compilation: Compilation) -> bool:
    if requirement == SELECTION:
        return "select" in variant.template.directives
    if variant.form is Form.EXISTING:
        needs = variant.needs.get(requirement, ())
        return any(not compilation.demands[need.demands[0]].is_standing for need in needs)
    return requirement in variant.template.requirements


def _excusing(
    variant: Variant, places: list[tuple[Variant, int]], compilation: Compilation
) -> tuple[Instance, ...] | None:
    """Returns the instance whose removal by scaling in excuses the links to a target: itself, or one that it is inside."""
    if variant.planned.is_scaled_in:
        return _instances(places)
    service = variant.service
    while service.owner is not None:
        if service.owner.planned.is_scaled_in and service.owner_name in compilation.previous_instances:
            return _instances(compilation.previous_instances[service.owner_name])
        service = service.owner.service
    return None
