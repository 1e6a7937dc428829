"""The stages of a plan hold each instance once, and put targets before their sources."""

from __future__ import annotations

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.topology.bound_records import BoundRelationship


def check_stages(context: CheckContext) -> None:
    """Reports an instance that is in no stage, or in one that is not after its target's.

    Instances that depend on each other may share a stage. A topology from another tool need not have any stages.
    """
    if not context.plan.stages:
        return
    findings, stage_of = context.findings, _stage_of_each(context)
    for instance in context.topology.planned_instances():
        if instance.name not in stage_of and "select" not in instance.template.directives:
            findings.add("plan-mismatch", findings.at_instance(instance), f"'{instance.name}' is in no stage")
    after_all = len(context.plan.stages)
    late = [
        relationship
        for relationship in context.topology.planned_relationships()
        if stage_of.get(relationship.record.target, -1) >= stage_of.get(relationship.record.source, after_all)
    ]
    if not late:
        return
    cycle_of = _cycle_of_each(context, late)
    for relationship in late:
        source, target = relationship.record.source, relationship.record.target
        if stage_of[source] != stage_of[target] or cycle_of.get(source, source) != cycle_of.get(target, target):
            message = f"'{source}' is in stage {stage_of[source] + 1}, so its target '{target}' cannot be in stage {stage_of[target] + 1}"
            findings.add("plan-mismatch", findings.at_relationship(relationship), message)


def _stage_of_each(context: CheckContext) -> dict[str, int]:
    plan, findings = context.plan, context.findings
    stage_of: dict[str, int] = {}
    for stage, names in enumerate(plan.stages):
        for position, name in enumerate(names):
            if name not in plan.instances:
                at = findings.at("stages", stage, position)
                findings.unknown("unknown-instance", at, f"there is no instance '{name}'", name, plan.instances)
            elif name in stage_of:
                findings.add(
                    "plan-mismatch", findings.at("stages", stage, position), f"'{name}' is in the stages twice"
                )
            stage_of[name] = stage
    return stage_of


def _cycle_of_each(context: CheckContext, relationships: list[BoundRelationship]) -> dict[str, str]:
    """Returns, for each instance on a cycle, the first of that cycle. A substituted instance depends on those inside it."""
    edges = [(relationship.record.source, relationship.record.target) for relationship in relationships]
    edges += ((owner, name) for name, owner in context.topology.nesting.owners.items())
    depends_on: dict[str, list[str]] = {name: [] for edge in edges for name in edge}
    for source, target in edges:
        depends_on[source].append(target)
    return {name: cycle[0] for cycle in topological_order(depends_on).cycles for name in cycle}
