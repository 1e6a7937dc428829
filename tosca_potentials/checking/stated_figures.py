"""The figures that a plan states of itself are what it comes to. Those that it leaves out are not missed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from tosca_potentials.checking.capacity import Usage, capacity_of
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.objective import Objective
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.changes import changes
from tosca_potentials.topology.plan_findings import PlanFindings
from tosca_potentials.topology.plans import VERSION, Changes, Load, Plan, Totals, Unmade
from tosca_potentials.values.data import describe

_LOAD_PRECISION = 10**6
"""Loads are written as decimals, which may round them."""


def check_stated_figures(
    context: CheckContext,
    objective: Objective,
    usages: Sequence[Usage],
    unmade: Sequence[Unmade],
    previous: Plan | None,
) -> None:
    """Compares the objective, the counts, the loads, the unmade relationships and the changes."""
    if context.plan.scored_by_version == VERSION:
        _check_objective(context, objective, previous)
    _check_counts(context)
    _check_loads(context, usages)
    _check_unmade(context, unmade)
    if previous is not None and context.plan.changes is not None:
        _check_changes(context, context.plan.changes, changes(previous, context.plan))


def check_totals(graph: Graph, plan: Plan, actual: Totals | None) -> list[Finding]:
    """Compares the size that an ETSI plan states with what its instances add up to."""
    findings = PlanFindings(plan, graph.service.module.document.syntax.at)
    if plan.totals is None:
        return []
    if actual is None:
        return [Finding("plan-mismatch", findings.at("totals"), "the plan states totals, but it has no VDUs")]
    _compare_totals(findings, plan.totals, actual, "in all", ("totals",))
    for name, stated in plan.totals.by_template.items():
        steps = ("totals", "by_template", name)
        if name in actual.by_template:
            _compare_totals(findings, stated, actual.by_template[name], f"for '{name}'", steps)
        else:
            findings.add("plan-mismatch", findings.at(*steps), f"the plan states totals for '{name}', which is no VDU")
    return list(findings.collected())


def _compare_totals(findings: PlanFindings, stated: Totals, actual: Totals, of_what: str, steps: Sequence[str]) -> None:
    for name in ("vms", "vcpus", "memory", "storage", "ports"):
        figure, measured = getattr(stated, name), getattr(actual, name)
        if None not in (figure, measured) and figure != measured:
            message = f"the plan states {figure} for '{name}' {of_what}, but it comes to {measured}"
            findings.add("plan-mismatch", findings.at(*steps, name), message)


def _check_objective(context: CheckContext, objective: Objective, previous: Plan | None) -> None:
    measured = objective.numbers()
    if previous is None:
        del measured["moves"], measured["unplaced_previous"]
    for name, stated in context.plan.objective.items():
        if name in measured and not math.isclose(stated, measured[name], rel_tol=1e-9, abs_tol=1e-9):
            message = f"the plan states {stated} for the objective '{name}', but it comes to {measured[name]}"
            context.findings.add("plan-mismatch", context.findings.at("objective", name), message)


def _check_counts(context: CheckContext) -> None:
    counts = Counter(instance.template for instance in context.plan.instances.values())
    for name, stated in context.plan.counts.items():
        if stated != counts[name]:
            message = f"the plan states {counted(stated, 'instance')} of '{name}', but it has {counts[name]}"
            context.findings.add("plan-mismatch", context.findings.at("counts", name), message)


def _check_loads(context: CheckContext, usages: Sequence[Usage]) -> None:
    measured = {(usage.instance, usage.capability, usage.property): usage for usage in usages}
    for position, load in enumerate(context.plan.loads):
        usage = measured.get((load.instance, load.capability, load.property)) or _unused(context, load)
        if usage is None:
            message = f"the plan states a load on {_label(load)}, which it does not have"
        elif load.used is None or _is_close(load, usage):
            continue
        else:
            actual = describe(usage.as_load().used)
            message = f"the plan states a load of {describe(load.used)} on {_label(load)}, but it comes to {actual}"
        context.findings.add("plan-mismatch", context.findings.at("loads", position), message)


def _unused(context: CheckContext, load: Load) -> Usage | None:
    """Returns the usage of a capacity that nothing takes from, or None if there is no such capability."""
    instance = context.topology.instance(load.instance)
    capability = None if instance is None else instance.real.template.capabilities.get(load.capability)
    if instance is None or capability is None:
        return None
    total = None if load.property is None else capacity_of(context.topology, instance.real, capability, load.property)
    return Usage(load.instance, load.capability, load.property, 0, total)


def _is_close(load: Load, usage: Usage) -> bool:
    stated = amount_of(load.used, usage.total)
    if stated is None:
        return False
    return stated == usage.amount or abs(Fraction(stated - usage.amount)) * _LOAD_PRECISION <= usage.amount


def _label(load: Load) -> str:
    capacity = load.capability if load.property is None else f"{load.capability}.{load.property}"
    return f"'{capacity}' of '{load.instance}'"


def _check_unmade(context: CheckContext, unmade: Sequence[Unmade]) -> None:
    measured = {(entry.instance, entry.requirement): entry.count for entry in unmade}
    for position, entry in enumerate(context.plan.unmade):
        actual = measured.get((entry.instance, entry.requirement), 0)
        if entry.count > actual:
            stated = (
                f"{counted(entry.count, 'relationship')} of requirement '{entry.requirement}' of '{entry.instance}'"
            )
            message = f"the plan lists {stated} as unmade, but it leaves out {actual}"
            context.findings.add("plan-mismatch", context.findings.at("unmade", position), message)


def _check_changes(context: CheckContext, stated: Changes, actual: Changes) -> None:
    for key, stated_entries, actual_entries in (
        ("created", Counter(stated.created), Counter(actual.created)),
        ("removed", Counter(stated.removed), Counter(actual.removed)),
        ("moved", _moved_ends(stated), _moved_ends(actual)),
    ):
        at = context.findings.at("changes", key)
        if missing := actual_entries - stated_entries:
            context.findings.add("plan-mismatch", at, f"the changes lack {quoted_list(missing)} under '{key}'")
        if surplus := stated_entries - actual_entries:
            message = f"the changes have {quoted_list(surplus)} under '{key}', which the two plans do not show"
            context.findings.add("plan-mismatch", at, message)


def _moved_ends(of_plan: Changes) -> Counter[str]:
    """Returns each end that a move leaves or reaches. Which of them are paired up makes no difference."""
    ends: Counter[str] = Counter()
    for move in of_plan.moved:
        if move.before is not None:
            ends[f"{move.requirement} of {move.source} from {move.before}"] += 1
        if move.after is not None:
            ends[f"{move.requirement} of {move.source} to {move.after}"] += 1
    return ends
