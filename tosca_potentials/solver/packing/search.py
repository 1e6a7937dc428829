"""Runs the methods until the problem is settled. The first of them need no library, so easy problems load none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from tosca_potentials.solver.packing.bounds import cannot_place, simple_covers
from tosca_potentials.solver.packing.first_fit import first_fit
from tosca_potentials.solver.packing.incumbent import PackingIncumbent
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking, packing_of
from tosca_potentials.solver.packing.problem import Bin, PackingStep
from tosca_potentials.solver.packing.turns import Turns
from tosca_potentials.solver.work import Work

if TYPE_CHECKING:
    from tosca_potentials.solver.packing.portfolio import PackingMethod

_SUSPECTS = 50
"""How many of the item types that first fit leaves over are examined for a proof that they fit nowhere."""
_LONGEST_DELAY = 1 / 20
"""No method waits for more than this share of the work, so that a short search tries them all."""


class PackingSearch:
    """One search, with a record of its steps. Each of its stages may raise `CutShort`."""

    def __init__(self, model: PackingModel, incumbent: PackingIncumbent, work: Work) -> None:
        self._model, self._incumbent, self._work = model, incumbent, work
        self._turns = Turns(work, known=lambda: (incumbent.score, incumbent.bound))
        self.steps: list[PackingStep] = []

    def begin(self, start: Sequence[Bin] = ()) -> None:
        """Finds the simple bounds and a first packing, however little work is left."""
        model, incumbent, work = self._model, self._incumbent, self._work
        if not model.items:
            incumbent.offer(PartialPacking(model, work))
            return
        if start:
            with self._step("start"):
                packing = packing_of(model, start, work)
                incumbent.offer(packing)
                first_fit(packing)
                incumbent.offer(packing)
        with self._step("simple bounds"):
            for cover in simple_covers(model, work):
                incumbent.require(cover)
        if incumbent.is_proven:
            return
        with self._step("first fit"):
            packing = PartialPacking(model, work)
            first_fit(packing)
            incumbent.offer(packing)
            unplaced = islice((item for item, left in enumerate(packing.left) if left), _SUSPECTS)
            incumbent.is_infeasible = any(cannot_place(model, item, work) for item in unplaced)

    def improve(self, gap: float, names: Collection[str] | None) -> None:
        """Runs the methods of these names, or all, until the score is near enough to the bound or the search stalls."""
        incumbent, turns = self._incumbent, self._turns
        if not self._can_go_on():
            return
        from tosca_potentials.solver.packing.portfolio import DIVING, METHODS

        self._add([method for method in METHODS if names is None or method.name in names])
        while not incumbent.is_proven and (name := turns.next_method()):
            # Where diving applies, it mostly finds the one bin that is missing for a proof.
            is_near_proof = incumbent.ceiling == self._model.weigh(incumbent.bound) and DIVING.name in turns.methods
            if incumbent.score is not None and (turns.has_stalled or (incumbent.gap <= gap and not is_near_proof)):
                return
            with self._step(name):
                turns.run(name)

    def raise_bound(self) -> None:
        """Runs only the methods that raise the bound."""
        if not self._can_go_on():
            return
        from tosca_potentials.solver.packing.portfolio import BOUNDING_METHODS

        self._add(BOUNDING_METHODS)
        while not self._incumbent.is_proven and (name := self._turns.next_method()):
            self._turns.run(name)

    def _can_go_on(self) -> bool:
        return not self._incumbent.is_proven and not self._work.is_spent and self._model.suits_floats

    def _add(self, methods: Sequence[PackingMethod]) -> None:
        from tosca_potentials.solver.packing.portfolio import prepare

        with self._step("linear bound"):
            context = prepare(self._model, self._incumbent, self._turns, self._work)
        for method in methods:
            self._turns.add(method.name, method.run(context), min(method.delay, self._work.allowance * _LONGEST_DELAY))

    @contextmanager
    def _step(self, method: str) -> Iterator[None]:
        """Records what is done inside, as part of the last step if that is of the same method."""
        spent_before = self._work.spent
        try:
            yield
        finally:
            seconds = self._work.spent - spent_before
            if self.steps and self.steps[-1].method == method:
                seconds += self.steps.pop().seconds
            self.steps.append(PackingStep(method, seconds, self._incumbent.score, self._incumbent.bound))
