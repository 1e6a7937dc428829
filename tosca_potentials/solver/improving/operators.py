"""The operators of the improvement: which kind of neighbourhood goes with which sub-solver."""

from __future__ import annotations

from collections.abc import Callable

from attrs import define

from tosca_potentials.solver.improving.neighbourhoods import (
    Drawer,
    Sampler,
)
from tosca_potentials.solver.improving.remaking import Remaker
from tosca_potentials.solver.improving.undoing import Undone
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.work import Work

_WHEN_STUCK, _WHEN_FEASIBLE, _ALWAYS = (True,), (False,), (True, False)


@define
class Operator:
    """A kind of neighbourhood with a sub-solver, and what it has done."""

    name: str
    draw: Drawer
    solve: Callable[[Remaker, Undone, Work], None]
    sizes: tuple[int, int]
    serves: tuple[bool, ...] = _ALWAYS
    """Whether it serves a solution that has stuck decisions, and one that has none."""
    priority: float = 1.0
    """Its share of the work while it gains nothing."""
    seconds: float = 0.0
    gain: Score = 0
    recent_gains: float = 0.0
    turn: float = 0.0
    """The operator with the least goes next."""


def new_operators() -> list[Operator]:
    """Returns a new set of operators. The first word of each name is its sub-solver."""
    greedy, packing, model = Remaker.construct, Remaker.repack, Remaker.model
    return [
        Operator("packing on whole machines", Sampler.whole_machines, packing, (40, 600), _WHEN_FEASIBLE, 1.5),
        Operator("greedy on the emptiest hosts", Sampler.emptiest_hosts, greedy, (2, 16), _WHEN_FEASIBLE),
        Operator("greedy on scattered links", Sampler.scattered_guests, greedy, (2, 12), _WHEN_FEASIBLE, 0.3),
        Operator("greedy on instances", Sampler.instances, greedy, (2, 12), priority=0.3),
        Operator("greedy where the trouble is", Sampler.trouble, greedy, (2, 10)),
        Operator("greedy by ejection", Sampler.stuck_decision, Remaker.eject, (1, 1), _WHEN_STUCK, 2),
        Operator("packing where the trouble is", Sampler.around_stuck, packing, (60, 400), _WHEN_STUCK),
        Operator("packing on the emptiest hosts", Sampler.emptiest_hosts, packing, (30, 150), _WHEN_FEASIBLE, 0.5),
        Operator("cp-sat on the emptiest hosts", Sampler.emptiest_hosts, model, (8, 24), _WHEN_FEASIBLE, 0.3),
        Operator("cp-sat where the trouble is", Sampler.trouble, model, (6, 16), _WHEN_FEASIBLE, 0.3),
    ]
