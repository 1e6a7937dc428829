"""Says how many instances a template may have, from all that bears on it."""

from __future__ import annotations

from collections.abc import Collection

from attrs import frozen

from tosca_potentials.model.templates.entities import Assignment, CountRule, NodeTemplate


@frozen
class InstanceCount:
    """The bounds on the number of a template's instances, and where they come from."""

    lower: int
    upper: int | None
    """None if there is no limit. It is below `lower` if the rules contradict each other."""
    rules: tuple[CountRule, ...] = ()
    """What is stated of the template itself. All of these hold."""
    follows: Assignment | None = None
    """If set, it has one instance on each instance of the template that this assignment names."""
    on_demand: bool = False
    """It has only as many instances as others need."""

    @property
    def may_be_several(self) -> bool:
        return self.upper is None or self.upper > 1


_ONE = InstanceCount(1, 1)
_ON_DEMAND = InstanceCount(0, None, on_demand=True)


class InstanceCounts:
    """The counts of templates and of the nodes of inventories.

    A template has what its rules state, within the count of the host that it follows. With neither, it has one instance,
    or any number if it is in `on_demand`.
    """

    def __init__(self, on_demand: Collection[NodeTemplate] = ()) -> None:
        self._on_demand = on_demand
        self._known: dict[NodeTemplate, InstanceCount] = {}

    def of(self, template: NodeTemplate) -> InstanceCount:
        service = template.service
        if template not in service.counts and template not in service.follows:
            return _ON_DEMAND if template in self._on_demand and not template.existing else _ONE
        # A chain of followers may be long, so it is worked out from its end, without recursion.
        unknown = []
        current: NodeTemplate | None = template
        while current is not None and current not in self._known:
            unknown.append(current)
            current = _followed(current)
        for current in reversed(unknown):
            self._known[current] = self._work_out(current)
        return self._known[template]

    def _work_out(self, template: NodeTemplate) -> InstanceCount:
        rules = tuple(template.service.counts.get(template, ()))
        bounds: list[CountRule | InstanceCount] = [*rules]
        if followed := _followed(template):
            bounds.append(self._known[followed])
        if not bounds:
            return self.of(template)
        lower = max(bound.lower for bound in bounds)
        upper = min((bound.upper for bound in bounds if bound.upper is not None), default=None)
        return InstanceCount(lower, upper, rules, template.service.follows.get(template))


def _followed(template: NodeTemplate) -> NodeTemplate | None:
    assignment = template.service.follows.get(template)
    return assignment.target if assignment and isinstance(assignment.target, NodeTemplate) else None
