"""A plan uses nothing that it excludes, and no existing node that stands on an excluded one."""

from __future__ import annotations

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.topology.bound_records import BoundInstance

_MOST_LISTED = 50


def check_exclusions(context: CheckContext) -> None:
    """Reports each instance that is there, or in use, although it is excluded."""
    if not context.excluded:
        return
    findings = context.findings
    existing = [instance for instance in context.topology.inventory.instances.values() if instance in context.in_use]
    for instance in (*context.topology.planned_instances(), *existing):
        if instance in context.taken_out:
            message = f"'{instance.name}' stands on '{context.taken_out[instance].name}', which is excluded"
        elif context.is_excluded(instance) and not _only_carries_others(context, instance):
            message = f"'{instance.name}' is excluded"
        else:
            continue
        findings.add("instance-count", findings.at_instance(instance), f"{message}, but the plan uses it")


def _only_carries_others(context: CheckContext, instance: BoundInstance) -> bool:
    """True if what stands on an excluded node is in use, and so is reported in its place."""
    guests = (relationship.source for relationship in instance.incoming)
    return any(guest in context.taken_out and guest in context.in_use for guest in guests)


def exclusion_notice(context: CheckContext) -> list[Finding]:
    """Returns a finding that says what the plan excludes, if anything."""
    if not context.excluded:
        return []
    message = f"the plan excludes {quoted_list(context.plan.excluded, _MOST_LISTED)}"
    notes = []
    if context.taken_out:
        notes.append(
            f"that takes out {quoted_list(sorted(guest.name for guest in context.taken_out), _MOST_LISTED)} too"
        )
    return [Finding("excluded", context.findings.at("excluded"), message, tuple(notes))]
