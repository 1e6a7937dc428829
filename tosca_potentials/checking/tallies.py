"""The counts and loads that a plan states, against its instances and relationships."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from tosca_potentials.checking.capacity import Usage
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.model.evaluation.subjects import CapabilityAt
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.plans import Load
from tosca_potentials.topology.wiring import amount_of
from tosca_potentials.values.data import describe

_PRECISION = 10**6
"""Loads are written as decimals, which may round them."""


def check_tallies(topology: BoundPlan, usages: Iterable[Usage]) -> None:
    """What a plan leaves out of them is not missed."""
    plan, faults = topology.plan, topology.faults
    design = topology.graph.service.module.document.syntax.at
    counts = Counter(each.template for each in plan.instances.values())
    for name, stated in plan.counts.items():
        if stated != counts[name]:
            message = f"the plan states {counted(stated, 'instance')} of '{name}', but it has {counts[name]}"
            faults.add("plan-mismatch", faults.at(design, None, "counts", name), message)
    measured = {usage[:3]: usage for usage in usages}
    for position, load in enumerate(plan.loads):
        if mismatch := _mismatch(
            load, measured.get((load.instance, load.capability, load.property)) or _unused(topology, load)
        ):
            faults.add("plan-mismatch", faults.at(design, None, "loads", position), mismatch)


def _unused(topology: BoundPlan, load: Load) -> Usage | None:
    """None if there is no such capability."""
    node = topology.nodes.get(load.instance) or topology.inventory.nodes.get(load.instance)
    if node is None or load.capability not in node.template.capabilities:
        return None
    subject = CapabilityAt(node.at, node.template.capabilities[load.capability])
    read = topology.wiring(node.level).read
    totals = (read(subject, each, load.property) for each in ("get_property", "get_attribute") if load.property)
    return Usage(
        *(load.instance, load.capability, load.property),
        0,
        next((each for each in totals if amount_of(each) is not None), None),
    )


def _mismatch(load: Load, usage: Usage | None) -> str | None:
    label = f"'{'.'.join(filter(None, (load.capability, load.property)))}' of '{load.instance}'"
    if usage is None:
        return f"the plan states a load on {label}, which it does not have"
    stated = amount_of(load.used, usage.total)
    if load.used is None or (stated is not None and abs(Fraction(stated - usage.amount)) * _PRECISION <= usage.amount):
        return None
    return (
        f"the plan states a load of {describe(load.used)} on {label}, but it comes to {describe(usage.as_load().used)}"
    )
