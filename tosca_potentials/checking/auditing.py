"""Runs every check on a plan, and adds up its objective."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import evolve, field, frozen

from tosca_potentials.checking.capacity import check_capacity
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.counts import check_counts
from tosca_potentials.checking.directives import check_directives, count_fallback_relationships
from tosca_potentials.checking.exclusions import check_exclusions, exclusion_notice
from tosca_potentials.checking.hosting_cycles import check_hosting_cycles
from tosca_potentials.checking.idle_capacities import with_idle_capacities
from tosca_potentials.checking.moves import count_moves
from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.partial import check_unplaced, unplaced_notices
from tosca_potentials.checking.relationships import check_relationships
from tosca_potentials.checking.rules import check_rules
from tosca_potentials.checking.rules.cost import unpriced_templates
from tosca_potentials.checking.selection import check_selections
from tosca_potentials.checking.stages import check_stages
from tosca_potentials.checking.stated_figures import check_stated_figures
from tosca_potentials.checking.substitution import check_substitutions
from tosca_potentials.checking.values import check_values
from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.plans import Load, Plan, Unmade
from tosca_potentials.values.scalars import Amount


@frozen
class Audit:
    """What the checks found, and what the plan comes to. The figures mean nothing if `findings` has a mistake."""

    findings: Findings
    objective: Objective = NO_PENALTY
    """Without the previous plan, `moves` and `unplaced_previous` are 0."""
    loads: tuple[Load, ...] = ()
    """Of each capacity that some relationship takes from, or could."""
    unmade: tuple[Unmade, ...] = ()
    costs: Mapping[str, Amount] = field(factory=dict)
    """For each instance that has a price, also for the existing ones that the plan does not list."""
    unpriced: tuple[Finding, ...] = ()
    """About the inventory's templates that are used for free, though others of their type have a price."""
    notices: tuple[Finding, ...] = ()
    """About what the plan itself says it leaves out: the excluded and the unplaced."""


def check_plan(graph: Graph, plan: Plan, previous: Plan | None = None) -> list[Finding]:
    """Returns all that `check` says of a plan, and the mistakes in its runners-up."""
    result = audit(graph, plan, previous)
    findings = [*result.findings, *result.unpriced, *result.notices]
    if not result.findings.has_mistakes:
        for position, other in enumerate(plan.runners_up):
            placed = evolve(other, at=plan.at and plan.at.inside("runners_up", position))
            findings += [
                evolve(finding, message=f"in runner-up {position + 1}: {finding.message}")
                for finding in audit(graph, placed, previous).findings
                if finding.is_mistake
            ]
    return findings


def audit(graph: Graph, plan: Plan, previous: Plan | None = None) -> Audit:
    """Checks a plan against its design, and against the plan before it if that is given."""
    topology = bind_plan(graph, plan)
    findings = topology.findings
    if findings.has_mistakes:
        # What follows from a name that is not there would only bury it.
        return Audit(findings.collected())
    context = CheckContext(topology)
    check_exclusions(context)
    check_counts(context)
    relationships, unmade = check_relationships(context)
    check_substitutions(context)
    usages = check_capacity(context)
    check_values(context)
    parts = [relationships, check_unplaced(context, previous), check_selections(context), check_directives(context)]
    if check_hosting_cycles(context):
        check_stages(context)
        parts += check_rules(context), count_fallback_relationships(context)
    if previous is not None:
        parts.append(count_moves(context, previous))
    objective = Objective.total(parts)
    if not findings.has_mistakes:
        check_stated_figures(context, objective, usages, unmade, previous)
    return Audit(
        findings.collected(),
        objective,
        tuple(usage.as_load() for usage in with_idle_capacities(topology, usages)),
        unmade,
        {instance.name: cost for instance, cost in context.costs.items()},
        tuple(unpriced_templates(context)),
        (*exclusion_notice(context), *unplaced_notices(context)),
    )
