"""Minimises a model's criteria one after the other, with CP-SAT."""

from __future__ import annotations

from math import ceil

from attrs import define, frozen
from ortools.sat.python import cp_model

from tosca_potentials.solver.cp_sat_calls import run_cp_sat
from tosca_potentials.solver.cpsat.model import Model
from tosca_potentials.solver.cpsat.program import Linear, Program, total
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.work import CutShort, Work

_SECONDS_PER_DETERMINISTIC_UNIT = 1.6
_SHARE_OF_A_CRITERION = 0.6
_LARGEST_FOR_PRESOLVE = 2**30
"""With larger coefficients, the presolve of CP-SAT 9.15 has called a feasible model infeasible."""
_MICROSECONDS_PER_CALL = 2500
_MICROSECONDS_PER_TERM = 12
"""For loading and presolving, which CP-SAT's own count of its work leaves out."""


@frozen
class ModelResult:
    """What CP-SAT has found for a model."""

    values: list[int] | None
    """Of the best solution found, if one was found that beats the score to beat."""
    bound: Score | None
    """No solution of the model is below both this and the score to beat. None if the model has no solution at all."""
    is_finished: bool
    """More work would give the same result."""


@frozen
class _Outcome:
    """The result of minimising one expression."""

    values: list[int] | None
    least: int | None
    """A lower bound, or None if there is no solution."""


def solve_model(model: Model, work: Work, to_beat: Score | None, known_bound: Score) -> ModelResult:
    """Finds the best solution that has a lower score than `to_beat`. Raises CutShort, and TooLarge."""
    if model.program.is_contradictory:
        return ModelResult(None, to_beat, True)
    objective = model.state.objective
    levels = [
        (criterion, total(model.objective.get(criterion, ())) + objective.units(model.state.score, criterion))
        for criterion in objective.order[1:]
    ]
    return _Lexicographic(model, _Solver(model.program), work, to_beat, known_bound).run(levels)


def find_any(model: Model, work: Work) -> ModelResult:
    """Finds some solution, whatever its score. Raises CutShort."""
    if model.program.is_contradictory:
        return ModelResult(None, None, True)
    return _any_solution(_Solver(model.program), work)


def _any_solution(solver: _Solver, work: Work) -> ModelResult:
    outcome = solver.minimise(Linear(), work, None, None)
    bound = None if outcome.least is None else 0
    return ModelResult(outcome.values, bound, outcome.values is not None or bound is None)


@define
class _Lexicographic:
    """Minimises the criteria in their order, and holds each at the value that it has reached.

    While it has no solution of its own, it asks at each criterion for less than the score to beat has there. If there is
    none such, it holds the criterion at that value and goes on to the next.
    """

    model: Model
    solver: _Solver
    work: Work
    to_beat: Score | None
    known_bound: Score
    values: list[int] | None = None
    bound: Score = 0
    is_proven: bool = True
    """Every criterion so far is at its proven minimum."""

    def run(self, levels: list[tuple[Criterion, Linear]]) -> ModelResult:
        previous = Criterion.SHORTFALL
        for position, (criterion, expression) in enumerate(levels):
            is_last = not any(later.terms for _, later in levels[position + 1 :])
            share = self.work.share(self.work.left * (1 if is_last else _SHARE_OF_A_CRITERION))
            if not self._settle(criterion, expression, self._floor(criterion, previous, expression), share):
                return ModelResult(None, self.to_beat if self.is_proven else self.bound, self.is_proven)
            previous = criterion
        if self.values is None and self.to_beat is None:
            found = _any_solution(self.solver, self.work)
            return ModelResult(found.values, None if found.bound is None else self.bound, found.is_finished)
        return ModelResult(self.values, self.bound, self.is_proven)

    def _floor(self, criterion: Criterion, previous: Criterion, expression: Linear) -> int:
        """Returns the least that a criterion can be. The known bound counts if all earlier criteria are at it."""
        objective, floor = self.model.state.objective, max(self.model.program.lower(expression), 0)
        if self.is_proven and objective.up_to(self.known_bound, previous) == self.bound:
            return max(floor, objective.units(self.known_bound, criterion))
        return floor

    def _reached(self, criterion: Criterion, expression: Linear, floor: int) -> int | None:
        """Returns the value of a criterion in the best solution known, or None if there is none to go by."""
        if self.values is not None:
            return expression.value(self.values)
        if self.to_beat is not None:
            return self.model.state.objective.units(self.to_beat, criterion)
        return None if expression.terms else floor

    def _settle(self, criterion: Criterion, expression: Linear, floor: int, work: Work) -> bool:
        """Minimises one criterion, and holds it there. Returns false if there is no point in going on."""
        program, reached = self.model.program, self._reached(criterion, expression, floor)
        if self.values is None and reached is not None and floor > reached:
            return False
        least: int | None = floor
        if reached is None or reached > floor:
            cutoff = expression - reached + 1 if reached is not None and self.values is None else None
            program.at_most(expression * -1, -floor)
            outcome = self.solver.minimise(expression, work, cutoff, self.values)
            if outcome.values is not None and (reached is None or expression.value(outcome.values) <= reached):
                self.values, reached = outcome.values, expression.value(outcome.values)
            least = None if outcome.least is None else max(outcome.least, floor)
        if reached is None:
            self._add_to_bound(criterion, floor if least is None else least)
            self.is_proven = least is None
            return False
        least = reached if least is None else min(least, reached)
        self._add_to_bound(criterion, least)
        self.is_proven = self.is_proven and least == reached
        program.at_most(expression, reached)
        return not program.is_contradictory

    def _add_to_bound(self, criterion: Criterion, units: int) -> None:
        if self.is_proven:
            self.bound += self.model.state.objective.of_units(criterion, units)


class _Solver:
    """Mirrors a program, which may grow between calls, as a CP-SAT model."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._model = cp_model.CpModel()
        self._variables: list[cp_model.IntVar] = []
        self._rows = self._equations = self._products = 0
        self._largest_weight = 0

    def minimise(self, expression: Linear, work: Work, cutoff: Linear | None, hint: list[int] | None) -> _Outcome:
        """Minimises an expression among the solutions in which `cutoff` is at most 0."""
        program = self._program
        parts = program.digits(expression)
        extra = [program.row(cutoff)] if cutoff else []
        least, values = program.lower(expression), None
        for part, weight in parts:
            outcome = self._solve(part, extra, values or hint, work)
            if outcome.least is None:
                return _Outcome(None, None) if values is None else _Outcome(values, least)
            least += outcome.least * weight
            values = values if outcome.values is None else outcome.values
            if outcome.values is None or part.value(outcome.values) > outcome.least:
                break
            extra.append(part - outcome.least)
        return _Outcome(values, least)

    def _solve(self, objective: Linear, extra: list[Linear], hint: list[int] | None, work: Work) -> _Outcome:
        """Minimises an expression with small coefficients that is never negative."""
        if any(not row.terms and row.constant > 0 for row in extra) or self._program.is_contradictory:
            return _Outcome(None, None)
        self._catch_up()
        model = self._model.clone()
        for row in extra:
            if row.terms:
                model.add(self._expression(row) <= 0)
        if objective.terms:
            model.minimize(self._expression(objective))
        for variable, value in zip(self._variables, hint or (), strict=False):
            model.add_hint(variable, value)
        solver = cp_model.CpSolver()
        solver.parameters.cp_model_presolve = self._largest_weight <= _LARGEST_FOR_PRESOLVE
        deterministic_time = max(work.left, 0.01) / _SECONDS_PER_DETERMINISTIC_UNIT
        status, _ = run_cp_sat(solver, model, deterministic_time, work)
        assert status != cp_model.MODEL_INVALID, model.validate()
        seconds = solver.response_proto.deterministic_time * _SECONDS_PER_DETERMINISTIC_UNIT
        try:
            work.spend(seconds * 1e6 + _MICROSECONDS_PER_CALL + _MICROSECONDS_PER_TERM * self._program.size)
        except CutShort:
            if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                raise
        if status == cp_model.INFEASIBLE:
            return _Outcome(None, None)
        values = list(solver.response_proto.solution) if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
        if values is not None and status == cp_model.OPTIMAL:
            return _Outcome(values, objective.value(values))
        return _Outcome(values, ceil(max(solver.best_objective_bound, 0) - 1e-4) if objective.terms else 0)

    def _catch_up(self) -> None:
        program, model = self._program, self._model
        self._variables += [
            model.new_int_var(lower, upper, "") for lower, upper in program.bounds[len(self._variables) :]
        ]
        for row in program.at_most_zero[self._rows :]:
            model.add(self._expression(row) <= 0)
        for row in program.zero[self._equations :]:
            model.add(self._expression(row) == 0)
        for result, first, second in program.products[self._products :]:
            model.add_multiplication_equality(
                self._expression(result), [self._expression(first), self._expression(second)]
            )
        self._rows, self._equations, self._products = (
            len(program.at_most_zero),
            len(program.zero),
            len(program.products),
        )

    def _expression(self, linear: Linear) -> cp_model.LinearExpr:
        variables = [self._variables[position] for position in linear.terms]
        weights = [int(weight) for weight in linear.terms.values()]
        self._largest_weight = max([self._largest_weight, *map(abs, weights)])
        return cp_model.LinearExpr.weighted_sum(variables, weights) + int(linear.constant)
