"""What a partial plan says of the instances that it leaves out is true."""

from __future__ import annotations

from collections import Counter

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.potentials.catalog import least_size
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_records import BoundTemplate
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.topology.plans import Plan
from tosca_potentials.topology.still_running import still_running, stopped_with_each

_MOST_NOTICES = 100


def check_unplaced(context: CheckContext, previous: Plan | None) -> Objective:
    """Checks that each unplaced instance could be one of the plan, and counts them. `counts.py` adds them to the counts."""
    plan, findings = context.plan, context.findings
    if plan.status is not None and (plan.status == "partial") != bool(plan.unplaced):
        has = "has unplaced instances" if plan.unplaced else "has no unplaced instance"
        findings.add("plan-mismatch", findings.at("status"), f"the plan's status is '{plan.status}', but it {has}")
    if not plan.unplaced:
        return NO_PENALTY
    templates = [bound for service in context.topology.services for bound in service.templates.values()]
    stems = {bound.stem: bound for bound in templates if not context.is_template_excluded(bound)}
    names: set[str] = set()
    missing: Counter[BoundTemplate] = Counter()
    for position, entry in enumerate(plan.unplaced):
        name, at = entry.instance, findings.at("unplaced", position)
        instance_id = InstanceId.parse(name)
        if instance_id is None or instance_id.stem not in stems:
            findings.add("unknown-instance", at, f"'{name}' is unplaced, but no template has such an instance")
        elif name in plan.instances:
            findings.add("plan-mismatch", at, f"'{name}' is unplaced, but it is among the instances")
        elif name in context.excluded:
            findings.add("plan-mismatch", at, f"'{name}' is both unplaced and excluded")
        elif name in names:
            findings.add("plan-mismatch", at, f"'{name}' is listed twice")
        else:
            missing[stems[instance_id.stem]] += 1
        names.add(name)
    running = still_running(bind_plan(context.topology.graph, previous), context.excluded) if previous else set()
    stopped = stopped_with_each(running)
    offers = context.topology.graph.offers
    unplaced = sum(
        number * least_size(bound.service.analysis, bound.template, offers) for bound, number in missing.items()
    )
    return Objective(unplaced=unplaced, unplaced_previous=sum(stopped[name] for name in names))


def unplaced_notices(context: CheckContext) -> list[Finding]:
    """Returns a finding for each unplaced instance, up to a limit."""
    unplaced = context.plan.unplaced
    notices = []
    for position, entry in enumerate(unplaced[:_MOST_NOTICES]):
        notes = [entry.reason] if entry.reason else []
        if position + 1 == _MOST_NOTICES < len(unplaced):
            notes.append(f"and {len(unplaced) - _MOST_NOTICES} more of this kind")
        message = f"the plan is partial: it leaves out '{entry.instance}'"
        notices.append(Finding("unplaced", context.findings.at("unplaced", position), message, tuple(notes)))
    return notices
