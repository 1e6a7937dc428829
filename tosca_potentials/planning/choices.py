"""Works out what each potential of a requirement would be worth: the best plan in which it is used."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Literal

from attrs import frozen

from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import CompileRequest
from tosca_potentials.planning.conflict_wording import conflict_entries
from tosca_potentials.planning.planner import stated_objective
from tosca_potentials.planning.searching import SearchSettings, search_design
from tosca_potentials.solver.conflicts import find_conflict
from tosca_potentials.solver.constraints.uses import UsesConstraint
from tosca_potentials.solver.elements import Port
from tosca_potentials.solver.work import Work
from tosca_potentials.topology.plans import ConflictEntry


@frozen
class PotentialName:
    """A requirement and one of its potentials, by the names that a plan gives their templates."""

    source: str
    requirement: str
    node: str
    capability: str


@frozen
class PotentialWorth:
    verdict: Literal["possible", "impossible", "unknown"]
    objective: Mapping[str, float] | None = None
    is_proven: bool = False
    """No plan that uses the potential is better."""
    conflict: tuple[ConflictEntry, ...] = ()


def worth_of(request: CompileRequest, potential: PotentialName, work: Work) -> PotentialWorth:
    """Searches for the best plan in which some instance of the source uses the potential. Raises CannotPlan."""
    solved = search_design(request, work, SearchSettings(), partial(_uses, potential))
    result = solved.result
    if result.impossible is not None:
        statements = find_conflict(result.impossible, work).statements
        return PotentialWorth("impossible", conflict=conflict_entries(solved.design, result.impossible, statements))
    if result.status == "unknown":
        return PotentialWorth("unknown")
    return PotentialWorth("possible", stated_objective(request.objective, result.score), result.status == "optimal")


def _uses(potential: PotentialName, design: CompiledDesign) -> list[UsesConstraint]:
    compilation = design.compilation
    demands = [
        demand
        for demand, origin in compilation.demands.items()
        if (origin.variant.planned.name, demand.name) == (potential.source, potential.requirement)
    ]

    def is_the_potential(port: Port) -> bool:
        """A link to a substituted instance ends inside it, so each port on the way in counts."""
        current: Port | None = port
        while current is not None:
            if (current.template.name, current.name) == (potential.node, potential.capability):
                return True
            current = compilation.ports[current].entered_through
        return False

    ports = dict.fromkeys(port for demand in demands for _, port in demand.ends())
    return [UsesConstraint(demands, {port: None for port in ports if is_the_potential(port)})]
