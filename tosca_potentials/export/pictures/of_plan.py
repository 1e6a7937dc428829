"""The picture of a plan: instances inside their hosts, and their other relationships."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from tosca_potentials.export.hosting import Hosting, Stack, every_stack
from tosca_potentials.export.pictures.model import Box, End, Line, Look, Picture, Port, common_types, folded_note
from tosca_potentials.export.plan_wording import conflict_heading, conflict_line, instance_names, summary, verdict
from tosca_potentials.export.wording import last_name, listed, many
from tosca_potentials.topology.plans import Plan, Relationship

_MOST_CONFLICT_LINES = 12


class PlanSubject:
    def __init__(self, plan: Plan, focus: Sequence[str], expand: bool) -> None:
        self.expand = expand
        self.hosting = Hosting.around(plan, focus)
        self._plan = plan
        self._focus = focus

    def pictures(self, most_boxes: int | None) -> Iterator[Picture]:
        hosting = self.hosting
        common = common_types(map(self._kind, hosting.plan.instances))
        foldings: list[tuple[Callable[[str], Hashable], str]] = [
            (str, ""),
            (lambda name: hosting.likeness[name], "where they hold the same"),
            (hosting.template_of, "by template"),
            (self._kind, "by type"),
            (lambda name: self._kind(name) in common and self._kind(name), "by type, and the rarer types into one box"),
        ]
        fewest = len(hosting.plan.instances) + 1
        for key, how in foldings:
            stacks = hosting.stacks(key)
            size = sum(1 for _ in every_stack(stacks))
            if key is foldings[-1][0] or (size < fewest and (most_boxes is None or size <= most_boxes)):
                fewest = size
                yield self._picture(stacks, how if size < len(hosting.plan.instances) else "")

    def _kind(self, name: str) -> str:
        return self.hosting.type_of(name) or self.hosting.template_of(name)

    def outcome(self) -> Iterator[str]:
        """The status, the objective and any conflict, as lines of text."""
        plan = self._plan
        yield from (": ".join(verdict(plan)), *summary(plan))
        if plan.conflict:
            yield f"{conflict_heading(plan)}:"
            yield from map(conflict_line, plan.conflict[:_MOST_CONFLICT_LINES])
        if len(plan.conflict) > _MOST_CONFLICT_LINES:
            yield f"and {len(plan.conflict) - _MOST_CONFLICT_LINES} more"

    def _picture(self, stacks: list[Stack], how: str) -> Picture:
        plan, notes = self._plan, list(self.outcome())
        if self._focus:
            notes.append(f"Only {listed(self._focus, 4)} and the neighbours are shown.")
        if how:
            notes.append(folded_note(many(len(self.hosting.plan.instances), "instance"), how))
        drawing = _Drawing(self.hosting, stacks, self._focus)
        title = f"Plan of {plan.graph.name}" if plan.graph else "Plan"
        return Picture(title, "relationship", drawing.boxes(stacks, 1), drawing.lines, (), notes)


class _Drawing:
    def __init__(self, hosting: Hosting, stacks: list[Stack], focus: Sequence[str]) -> None:
        self._hosting = hosting
        self._focus = set(focus)
        self._box_of = {name: f"i{n}" for n, stack in enumerate(every_stack(stacks)) for name in stack.members}
        self._requirements: dict[str, dict[str, tuple[End, list[Relationship]]]] = {}
        self._capabilities: dict[str, dict[str, End]] = {}
        self._open: set[End] = set()
        conditional: dict[tuple[End, End], bool] = {}
        for link in hosting.links:
            tail, made = self._requirement(link.source, link.requirement)
            made.append(link)
            ends = tail, self._capability(link.target, link.capability)
            conditional[ends] = link.conditional and conditional.get(ends, True)
        for instance, requirement in hosting.plan.open:
            if instance in self._box_of:
                self._open.add(self._requirement(instance, requirement)[0])
        self.lines = [Line(*ends, each) for ends, each in conditional.items()]

    def _requirement(self, instance: str, name: str) -> tuple[End, list[Relationship]]:
        box = self._box_of[instance]
        ports = self._requirements.setdefault(box, {})
        return ports.get(name) or ports.setdefault(name, (End(box, f"{box}r{len(ports)}"), []))

    def _capability(self, instance: str, name: str) -> End:
        box = self._box_of[instance]
        ports = self._capabilities.setdefault(box, {})
        return ports.get(name) or ports.setdefault(name, End(box, f"{box}c{len(ports)}"))

    def boxes(self, stacks: Iterable[Stack], hosts: int) -> list[Box]:
        return [self._box(stack, hosts) for stack in stacks]

    def _box(self, stack: Stack, hosts: int) -> Box:
        hosting, members = self._hosting, stack.members
        box_id, remarks = self._box_of[members[0]], list(hosting.remarks(members))
        templates = {hosting.template_of(name) for name in members}
        types = {hosting.type_of(name) for name in members}
        if len(members) == 1:
            title = members[0]
        else:
            title = f"{len(members):,} x {min(templates)}" if len(templates) == 1 else many(len(members), "instance")
            title += " in all" if hosts > 1 else ""
            remarks.insert(0, instance_names(members, 2))
        look: Look = "existing" if "existing" in remarks else "created"
        if not self._focus.isdisjoint((*members, *templates)):
            look = "focused"
        return Box(
            box_id,
            title,
            min(types) if len(types) == 1 else many(len(types), "type"),
            members,
            remarks,
            look,
            [self._port(name, *each) for name, each in self._requirements.get(box_id, {}).items()],
            [Port(end.id, name) for name, end in self._capabilities.get(box_id, {}).items()],
            list(hosting.gauges(members)),
            self.boxes(stack.guests, len(members)),
            hosting.plan.instances[members[0]].substitution is not None,
        )

    def _port(self, name: str, end: End, made: list[Relationship]) -> Port:
        remarks = [last_name(each) for each in dict.fromkeys([each.type for each in made]) if each][:2]
        if made and all(each.implicit for each in made):
            remarks.append("implicit")
        return Port(end.id, name, [*remarks, "open"], "open") if end in self._open else Port(end.id, name, remarks)
