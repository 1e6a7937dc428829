"""What the methods of one search share."""

from __future__ import annotations

from random import Random

from attrs import define

from tosca_potentials.solver.packing.arrays import ModelArrays
from tosca_potentials.solver.packing.incumbent import PackingIncumbent
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.patterns.prices import Prices
from tosca_potentials.solver.packing.turns import Turns
from tosca_potentials.solver.work import Work


@define
class PackingContext:
    """The problem, what is known of it, and the work that is left."""

    model: PackingModel
    arrays: ModelArrays
    incumbent: PackingIncumbent
    work: Work
    turns: Turns
    random: Random
    prices: Prices
    """The prices that have given the best bound so far."""
    prices_bound: float
    """That bound, as the weight of a score in multiples of the dearest bin."""
