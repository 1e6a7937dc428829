"""Each template has as many instances as the design says, with no gaps where their indexes matter."""

from __future__ import annotations

from collections import Counter

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.model.templates.instance_counts import InstanceCount
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.topology.bound_records import BoundTemplate
from tosca_potentials.topology.numbering import numbered_templates


def check_counts(context: CheckContext) -> None:
    """Checks the number and the indexes of the instances of every template."""
    numbered: dict[Analysis, set[NodeTemplate]] = {}
    for service in context.topology.services:
        for bound_template in service.templates.values():
            if context.is_template_excluded(bound_template):
                continue
            count = _stated_count(context, bound_template)
            if count.follows is None:
                _check_range(context, bound_template, count)
            else:
                _check_one_on_each(context, bound_template, count, count.follows)
                _check_shared_target(context, bound_template, count.follows)
                _check_range(context, bound_template, _without_followed(count))
            gap = _first_gap(context, bound_template)
            if gap is None:
                continue
            if service.analysis not in numbered:
                numbered[service.analysis] = numbered_templates(service.analysis)
            if bound_template.template in numbered[service.analysis]:
                message = (
                    f"the instances of '{bound_template.stem}' go by their index, so index {gap} cannot be missing"
                )
                context.findings.add("instance-count", _place_of(context, bound_template), message)


def most_instances(context: CheckContext, bound_template: BoundTemplate) -> int | None:
    """Returns how many instances the design and the exclusions allow a template, or None if there is no limit."""
    count = _stated_count(context, bound_template)
    if count.follows is not None:
        followed = _followed(bound_template, count.follows)
        return len(followed.instances) if followed.template.existing else most_instances(context, followed)
    return _allowed_range(context, bound_template, count)[1]


def _stated_count(context: CheckContext, bound_template: BoundTemplate) -> InstanceCount:
    return context.instance_counts(bound_template.service.analysis).of(bound_template.template)


def _allowed_range(
    context: CheckContext, bound_template: BoundTemplate, count: InstanceCount
) -> tuple[int, int | None]:
    """A fixed count shrinks by one for each excluded instance. A range stays as it is."""
    if count.lower != count.upper:
        return count.lower, count.upper
    remaining = max(0, count.lower - len(context.excluded_indexes.get(bound_template.stem, ())))
    return remaining, remaining


def _check_range(context: CheckContext, bound_template: BoundTemplate, count: InstanceCount) -> None:
    name = bound_template.stem
    if unknown := [dependency.name for rule in count.rules for dependency in rule.dependencies]:
        message = (
            f"the count of '{bound_template.template.name}' is not checked, as it depends on {quoted_list(unknown)}"
        )
        context.findings.add("unverified", count.rules[0].at, message)
    lower, upper = _allowed_range(context, bound_template, count)
    unplaced = len(context.unplaced_indexes.get(name, ()))
    number = len(bound_template.instances) + unplaced
    if number >= lower and (upper is None or number <= upper):
        return
    wanted = str(lower) if lower == upper else f"at least {lower}" if number < lower else f"at most {upper}"
    notes = [f"the count is stated at {where(rule.at)}" for rule in count.rules]
    if lower != count.lower:
        notes.append(f"that is with {count.lower - lower} excluded")
    if unplaced:
        notes.append(f"{unplaced} unplaced are counted")
    message = f"'{name}' has {counted(number, 'instance')}, but must have {wanted}"
    context.findings.add("instance-count", _place_of(context, bound_template), message, *notes)


def _without_followed(count: InstanceCount) -> InstanceCount:
    """Returns what a template that follows another states of its own count."""
    lower = max((rule.lower for rule in count.rules), default=0)
    upper = min((rule.upper for rule in count.rules if rule.upper is not None), default=None)
    return InstanceCount(lower, upper, count.rules)


def _followed(bound_template: BoundTemplate, assignment: Assignment) -> BoundTemplate:
    assert isinstance(assignment.target, NodeTemplate)
    return bound_template.service.templates[assignment.target]


def _check_one_on_each(
    context: CheckContext, bound_template: BoundTemplate, count: InstanceCount, assignment: Assignment
) -> None:
    """Checks a template that has one instance on each instance of the template that the assignment names.

    Unplaced instances count on both sides. An excluded one is replaced, unless the count is fixed.
    """
    followed, instances, stem = _followed(bound_template, assignment), bound_template.instances, bound_template.stem
    followers = Counter(
        relationship.target
        for instance in instances
        for relationship in instance.outgoing.get(assignment.definition.name, ())
    )
    wanted = len(followed.instances) + len(context.unplaced_indexes.get(followed.stem, ()))
    if count.lower == count.upper and stem in context.excluded_indexes:
        wanted = min(wanted, _allowed_range(context, bound_template, count)[0])
    number = len(instances) + len(context.unplaced_indexes.get(stem, ()))
    crowded = next((host for host in followed.instances if followers[host] > 1), None)
    if crowded is not None:
        found = f"{followers[crowded]} on '{crowded.name}'"
    elif number != wanted:
        found = f"{number} for {wanted}"
    else:
        return
    message = f"'{stem}' must have one instance on each instance of '{followed.stem}', but has {found}"
    context.findings.add("instance-count", _place_of(context, bound_template), message)


def _check_shared_target(context: CheckContext, bound_template: BoundTemplate, following: Assignment) -> None:
    """Checks a template whose instances must have the same target for a requirement as the instances that they follow."""
    shared = bound_template.template.service.shares_target.get(bound_template.template)
    if shared is None:
        return
    name = shared.definition.name
    for instance in bound_template.instances:
        for to_followed in instance.outgoing.get(following.definition.name, ()):
            followed = to_followed.target
            allowed = [relationship.target for relationship in followed.outgoing.get(name, ())]
            for relationship in instance.outgoing.get(name, ()):
                if relationship.target not in allowed:
                    message = (
                        f"the '{name}' of '{instance.name}' must be that of '{followed.name}', "
                        f"and not '{relationship.target.name}'"
                    )
                    context.findings.add("not-a-potential", context.findings.at_relationship(relationship), message)


def _first_gap(context: CheckContext, bound_template: BoundTemplate) -> int | None:
    """Returns the lowest index below an instance's that is not there, not excluded and not unplaced."""
    instances, stem = bound_template.instances, bound_template.stem
    if not instances or instances[-1].record.index == len(instances) - 1:
        return None
    explained = {instance.record.index for instance in instances}
    explained.update(context.excluded_indexes.get(stem, ()), context.unplaced_indexes.get(stem, ()))
    return next((index for index in range(instances[-1].record.index) if index not in explained), None)


def _place_of(context: CheckContext, bound_template: BoundTemplate) -> Span:
    instances = bound_template.instances
    return context.findings.at_instance(instances[-1]) if instances else bound_template.template.at
