"""Compiles a design, with its offers and inventory, into one problem."""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.planning.compile.capacities import CapacityCompiler
from tosca_potentials.planning.compile.context import Compilation, CompileRequest
from tosca_potentials.planning.compile.filters import FilterCompiler
from tosca_potentials.planning.compile.history import History
from tosca_potentials.planning.compile.instances import InstanceCompiler
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.moves import moves_constraint
from tosca_potentials.planning.compile.needs import NeedCompiler
from tosca_potentials.planning.compile.prices import PriceCompiler
from tosca_potentials.planning.compile.rules import RuleCompiler
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.variants import PlannedService
from tosca_potentials.solver.constraints.capacity import CapacityConstraint
from tosca_potentials.solver.problem import Problem


@frozen(eq=False)
class CompiledDesign:
    """A problem, and what is needed to tell its solutions and conflicts in the design's words."""

    problem: Problem
    compilation: Compilation
    rules: RuleCompiler
    capacities: CapacityCompiler
    capacity: CapacityConstraint


def compile_design(request: CompileRequest) -> CompiledDesign:
    """Raises CannotPlan, or FindingError."""
    analysis = request.graph.analysis
    compilation = Compilation(request, History(request.graph, request.previous, request.excluded))
    compilation.services.append(PlannedService(analysis))
    compilation.inventory += [PlannedService(file) for file in analysis.context.inventory or ()]
    prices = PriceCompiler(compilation)
    inventory = InventoryCompiler(compilation, prices)
    InstanceCompiler(compilation, prices).compile()
    inventory.add_others()
    filters = FilterCompiler(compilation)
    NeedCompiler(compilation, inventory, TargetCompiler(compilation, inventory, prices), filters).compile()
    compilation.values.stop_at_mistakes()
    rules = RuleCompiler(compilation, inventory, prices)
    rules.compile()
    capacities = CapacityCompiler(compilation, inventory)
    capacity = capacities.compile(rules.bans)
    constraints = [capacity, *compilation.constraints, *filters.constraints()]
    if request.previous is not None:
        constraints.append(moves_constraint(compilation, request.previous))
    compilation.values.stop_at_mistakes()
    problem = Problem(request.objective, compilation.ranges, compilation.needs, constraints)
    return CompiledDesign(problem, compilation, rules, capacities, capacity)
