"""The pictures of a plan: instances inside their hosts, and lines for their other relationships."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from attrs import Factory, define, frozen

from tosca_potentials.export import plan_wording
from tosca_potentials.export.instance_groups import (
    FoldedInstances,
    all_groups,
    by_contents,
    count_groups,
    group_instances,
)
from tosca_potentials.export.pictures.folding import Folding, by_common_type, focus_note
from tosca_potentials.export.pictures.model import Box, BoxPort, BoxStyle, Line, LineEnd, Picture
from tosca_potentials.export.plan_view import PlanView
from tosca_potentials.export.wording import number_of, short_type_names
from tosca_potentials.topology.plans import Plan, Relationship

_MAX_CONFLICT_LINES = 12
_MAX_NAMES = 8


@frozen
class PlanPictures:
    """The `PictureSource` of a view of a plan."""

    view: PlanView
    expand: bool

    def pictures(self, max_boxes: int | None) -> Iterator[Picture]:
        """Yields a picture for each folding that has fewer boxes than the one before, and at most `max_boxes`."""
        view = self.view
        foldings: list[Folding[str]] = [
            Folding(lambda name: name, ""),
            Folding(by_contents(view), "where they hold the same"),
            Folding(view.template_of, "by template"),
            Folding(self._type_or_template, "by type"),
        ]
        allowed = len(view.plan.instances) if max_boxes is None else max_boxes
        for folding in foldings:
            groups = group_instances(view, folding.key)
            if count_groups(groups) <= allowed:
                allowed = count_groups(groups) - 1
                yield self._picture(groups, folding)
        coarsest = by_common_type(view.plan.instances, self._type_or_template)
        yield self._picture(group_instances(view, coarsest.key), coarsest)

    def _type_or_template(self, instance: str) -> str:
        return self.view.type_of(instance) or self.view.template_of(instance)

    def _picture(self, groups: list[FoldedInstances], folding: Folding[str]) -> Picture:
        view, graph = self.view, self.view.plan.graph
        notes = _caption_lines(view.whole_plan)
        if view.focus:
            notes.append(focus_note(view.focus))
        if count_groups(groups) < len(view.plan.instances):
            notes.append(folding.note(number_of(len(view.plan.instances), "instance")))
        box_of = {name: f"i{number}" for number, group in enumerate(all_groups(groups)) for name in group.members}
        builder = _PlanBoxBuilder(view, box_of)
        lines = builder.connect()
        title = f"Plan of {graph.name}" if graph else "Plan"
        return Picture(title, "relationship", builder.boxes(groups, 1), lines, (), notes)


def _caption_lines(plan: Plan) -> list[str]:
    """Returns the status, the objective, what is left out and any conflict, for the caption."""
    lines = [plan_wording.status_line(plan), *plan_wording.summary(plan)]
    if plan.unplaced:
        lines.append(
            f"left out: {plan_wording.instance_names([entry.instance for entry in plan.unplaced], _MAX_NAMES)}"
        )
    if plan.unmade:
        lines.append(f"{number_of(sum(entry.count for entry in plan.unmade), 'optional relationship')} left out")
    if plan.conflict:
        lines.append(f"{plan_wording.conflict_heading(plan)}:")
        lines += map(plan_wording.conflict_line, plan.conflict[:_MAX_CONFLICT_LINES])
    if len(plan.conflict) > _MAX_CONFLICT_LINES:
        lines.append(f"and {len(plan.conflict) - _MAX_CONFLICT_LINES} more")
    return lines


@define
class _RequirementOfBox:
    """What is known so far of one requirement of the instances in a box."""

    end: LineEnd
    relationships: list[Relationship] = Factory(list)
    is_open: bool = False


class _PlanBoxBuilder:
    """Builds the lines and the boxes of a plan. Call `connect` first, since a box has only the ports that are used."""

    def __init__(self, view: PlanView, box_of: dict[str, str]) -> None:
        self._view = view
        self._box_of = box_of
        self._requirements: dict[str, dict[str, _RequirementOfBox]] = {}
        self._capabilities: dict[str, dict[str, LineEnd]] = {}

    def connect(self) -> list[Line]:
        """Returns the lines. One that stands for several relationships is conditional only if all of them are."""
        is_conditional: dict[tuple[LineEnd, LineEnd], bool] = {}
        for relationship in self._view.containment.other_relationships:
            requirement = self._requirement(relationship.source, relationship.requirement)
            requirement.relationships.append(relationship)
            ends = requirement.end, self._capability(relationship.target, relationship.capability)
            is_conditional[ends] = relationship.conditional and is_conditional.get(ends, True)
        for instance, name in self._view.plan.open:
            if instance in self._box_of:
                self._requirement(instance, name).is_open = True
        return [Line(tail, head, conditional) for (tail, head), conditional in is_conditional.items()]

    def _requirement(self, instance: str, name: str) -> _RequirementOfBox:
        box_id = self._box_of[instance]
        requirements = self._requirements.setdefault(box_id, {})
        if name not in requirements:
            requirements[name] = _RequirementOfBox(LineEnd(box_id, f"{box_id}r{len(requirements)}"))
        return requirements[name]

    def _capability(self, instance: str, name: str) -> LineEnd:
        box_id = self._box_of[instance]
        ends = self._capabilities.setdefault(box_id, {})
        if name not in ends:
            ends[name] = LineEnd(box_id, f"{box_id}c{len(ends)}")
        return ends[name]

    def boxes(self, groups: Iterable[FoldedInstances], hosts: int) -> list[Box]:
        """Returns a box for each group. `hosts` is how many instances the box around them stands for."""
        return [self._box(group, hosts) for group in groups]

    def _box(self, group: FoldedInstances, hosts: int) -> Box:
        view, members = self._view, group.members
        box_id, remarks = self._box_of[members[0]], view.remarks(members)
        if len(members) > 1:
            remarks.insert(0, plan_wording.instance_names(members, 2))
        types = {view.type_of(name) for name in members}
        return Box(
            id=box_id,
            title=self._title(members, hosts),
            type=view.type_of(members[0]) if len(types) == 1 else number_of(len(types), "type"),
            members=members,
            remarks=remarks,
            style=self._style(members),
            requirements=[_port(name, found) for name, found in self._requirements.get(box_id, {}).items()],
            capabilities=[BoxPort(end.id, name) for name, end in self._capabilities.get(box_id, {}).items()],
            gauges=view.gauges(members),
            children=self.boxes(group.children, len(members)),
            substituted=view.plan.instances[members[0]].substitution is not None,
        )

    def _title(self, members: Sequence[str], hosts: int) -> str:
        if len(members) == 1:
            return members[0]
        templates = {self._view.template_of(name) for name in members}
        title = f"{len(members):,} x {templates.pop()}" if len(templates) == 1 else number_of(len(members), "instance")
        return f"{title} in all" if hosts > 1 else title

    def _style(self, members: Sequence[str]) -> BoxStyle:
        view = self._view
        if view.focus and any(name in view.focus or view.template_of(name) in view.focus for name in members):
            return "focused"
        return "existing" if all(view.plan.instances[name].existing for name in members) else "created"


def _port(name: str, requirement: _RequirementOfBox) -> BoxPort:
    relationships = requirement.relationships
    remarks = short_type_names(relationship.type for relationship in relationships)
    if relationships and all(relationship.implicit for relationship in relationships):
        remarks.append("implicit")
    if requirement.is_open:
        return BoxPort(requirement.end.id, name, [*remarks, "open"], "open")
    return BoxPort(requirement.end.id, name, remarks)
