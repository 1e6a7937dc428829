"""Large neighbourhood search: undo some decisions, have a sub-solver make them anew, and keep what is no worse.

Operators get work in proportion to their recent gains, as in Ropke and Pisinger (2006). While there is no feasible
solution, the same loop reduces the decisions that are stuck. Each weighs more the longer it has been so, as in
Christiaens and Vanden Berghe (2020).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from random import Random

from tosca_potentials.solver.elements import Instance, Port
from tosca_potentials.solver.greedy.pruning import prune
from tosca_potentials.solver.improving.neighbourhoods import (
    Neighbourhood,
    Sampler,
)
from tosca_potentials.solver.improving.operators import Operator, new_operators
from tosca_potentials.solver.improving.remaking import Remaker
from tosca_potentials.solver.improving.undoing import Undoer
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.problem import MethodRun
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision
from tosca_potentials.solver.work import Work

_REFRESHES_PER_WORK = 0.05
"""The share of the work that may go into listing what can be drawn."""
_IDLE_TURN = 0.005
"""An operator that finds nothing to undo waits as if it had worked this long."""
_MEMORY_SECONDS = 1.0
"""A gain counts half after about this much work of its operator."""


class Improver:
    """Improves one solution in place. It can be called again to go on."""

    def __init__(self, solution: Solution, outlook: Outlook, methods: Collection[str], random: Random) -> None:
        self.solution = solution
        self._state = solution.state
        self._outlook = outlook
        self._random = random
        self._sampler = Sampler(solution, random)
        self._stuck_for: Counter[Decision] = Counter()
        self._fullness: dict[tuple[Instance, Port], float] = {}
        self._undoer = Undoer(solution, outlook, random, self._stuck_for)
        self._remaker = Remaker(solution, outlook, self._sampler, random, self._weight)
        self.operators = [operator for operator in new_operators() if operator.name.partition(" ")[0] in methods]

    def run(self, work: Work, is_done: Callable[[], bool], on_gain: Callable[[], None]) -> None:
        """Goes on until the work is spent or `is_done`. Raises CutShort, and then leaves the solution as it was last."""
        next_refresh = 0.0
        while not work.is_spent and not is_done():
            if work.spent >= next_refresh:
                before = work.spent
                self._sampler.refresh()
                self.solution.charge(work)
                next_refresh = work.spent + (work.spent - before) / _REFRESHES_PER_WORK
            usable = [operator for operator in self.operators if bool(self._state.pending) in operator.serves]
            if not usable:
                return
            operator = min(usable, key=lambda candidate: candidate.turn)
            before, score, stuck = work.spent, self._state.score, len(self._state.pending)
            self._iterate(operator, work)
            has_gained = (len(self._state.pending), self._state.score) < (stuck, score)
            self._reward(operator, work.spent - before, has_gained, usable)
            if has_gained:
                operator.gain += 0 if stuck else score - self._state.score
                on_gain()

    def take_runs(self) -> list[MethodRun]:
        """Returns what each operator has done since the last call."""
        runs = [MethodRun(operator.name, operator.seconds, operator.gain, 0) for operator in self.operators]
        for operator in self.operators:
            operator.seconds, operator.gain = 0.0, 0
        return [run for run in runs if run.seconds]

    def _reward(self, operator: Operator, seconds: float, has_gained: bool, usable: Collection[Operator]) -> None:
        operator.seconds += seconds
        operator.recent_gains = operator.recent_gains * 0.5 ** (seconds / _MEMORY_SECONDS) + has_gained
        operator.turn += seconds / (operator.priority + operator.recent_gains**0.5)
        for waiting in self.operators:
            if waiting not in usable:
                waiting.turn = operator.turn

    def _iterate(self, operator: Operator, work: Work) -> None:
        """Undoes one neighbourhood and makes it anew. Keeps the result if it is accepted."""
        state = self._state
        state.commit()
        state.effort += 60 + len(state.pending)
        stuck = list(state.pending)
        before = state.violations, self._weigh(stuck), state.score
        try:
            neighbourhood = operator.draw(self._sampler, self._random.randint(*operator.sizes))
            if not (neighbourhood.first or neighbourhood.decisions or neighbourhood.instances or state.unmet):
                operator.turn += _IDLE_TURN
                self.solution.charge(work)
                return
            self._note_fullness(neighbourhood)
            undone = self._undoer.undo(neighbourhood, keeps_domains=operator.solve is Remaker.repack)
            operator.solve(self._remaker, undone, work)
            prune(self.solution, self._outlook, self._new_and_touched(), work)
            self.solution.charge(work)
        except BaseException:
            state.undo(0)
            raise
        if not self._accepts(before):
            state.undo(0)
        self._stuck_for.update(decision for decision in neighbourhood.first if decision in state.pending)

    def _weigh(self, stuck: Collection[Decision]) -> int:
        return sum(map(self._weight, stuck))

    def _weight(self, decision: Decision) -> int:
        return self._state.stuck_weight(decision) + self._stuck_for[decision]

    def _accepts(self, before: tuple[int, int, Score]) -> bool:
        """Accepts what is better. What is only as good must leave the load more uneven, which helps to empty a host."""
        state = self._state
        after = state.violations, self._weigh(state.pending), state.score
        if after[:2] != before[:2]:
            is_accepted = after < before
        elif state.pending:
            is_accepted = state.score // state.objective.shortfall <= before[2] // state.objective.shortfall
        else:
            is_accepted = after <= before
        if not is_accepted:
            return False
        seats = dict.fromkeys((link.target, link.port) for link in state.links_since(0))
        fullness = {seat: state.fullness(*seat) for seat in seats}
        state.effort += 4 * len(seats)
        if (
            after == before
            and not state.pending
            and all(seat in self._fullness or not share for seat, share in fullness.items())
        ):
            gain = sum(share**2 - self._fullness.get(seat, 0) ** 2 for seat, share in fullness.items())
            if gain < -0.02 * self._random.random():
                return False
        self._fullness.update(fullness)
        return True

    def _note_fullness(self, neighbourhood: Neighbourhood) -> None:
        """Remembers how full the targets are that are about to lose links."""
        for link in (link for decision in neighbourhood.decisions for link in decision.links):
            if (link.target, link.port) not in self._fullness:
                self._fullness[link.target, link.port] = self._state.fullness(link.target, link.port)

    def _new_and_touched(self) -> list[Instance]:
        state = self._state
        touched = [subject for _, subject, _ in state.changes_since(0) if isinstance(subject, Instance)]
        return [instance for instance in dict.fromkeys(touched) if not state.incoming(instance)]
