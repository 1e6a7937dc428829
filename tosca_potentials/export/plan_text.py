"""Writes a plan as text: its status, and then a section each for its changes, instances, relationships and so on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from tosca_potentials.export import plan_wording
from tosca_potentials.export.instance_groups import FoldedInstances, by_contents, count_groups, group_instances
from tosca_potentials.export.plan_tables import differences, ranking, ranking_table, totals_table
from tosca_potentials.export.plan_view import PlanView
from tosca_potentials.export.plan_wording import instance_names
from tosca_potentials.export.terminal import Paint, Tone, table_lines, text_of_lines
from tosca_potentials.export.wording import listed, number_of, short_type_names
from tosca_potentials.topology.plans import Move, Relationship

_MAX_UNFOLDED_INSTANCES = 100
_MAX_LINES = 200
_MAX_LINES_OF_A_SHORT_SECTION = 40
_MAX_LINES_BY_SOURCE = 16
_MAX_NAMES = 8
_MAX_SOURCES = 4
_MAX_ALIKE_LINES = 4
_STATUS_TONES: dict[str, Tone] = {
    "optimal": "good",
    "feasible": "good",
    "partial": "warning",
    "infeasible": "error",
    "unknown": "warning",
}


def plan_text(view: PlanView, paint: Paint, expand: bool = False) -> str:
    """Returns the text of a plan. A large one is folded, unless `expand`."""
    plan, containment = view.whole_plan, view.containment
    status = plan_wording.status_word(plan)
    lines = [f"{paint(status, _STATUS_TONES.get(status))}: {plan_wording.status_meaning(plan)}"]
    lines += map(paint, plan_wording.summary(plan))
    if view.focus:
        lines.append(paint(f"shown: what lies around {listed(view.focus, _MAX_NAMES)}"))
    writer = _PlanTextWriter(view, paint, expand)
    sections = {
        plan_wording.conflict_heading(plan): (paint(plan_wording.conflict_line(entry)) for entry in plan.conflict),
        "Left out": writer.unplaced(),
        "Runners-up": writer.runners_up(),
        "Size": map(paint, table_lines(totals_table(plan.totals) if plan.totals else [], left_columns=1)),
        "Changes": writer.changes(),
        "Instances, inside their hosts" if containment.parent else "Instances": writer.instances(),
        "Other relationships" if containment.hosted_by else "Relationships": writer.relationships(),
        "Open, for someone else to fill": writer.open_requirements(),
        "Optional relationships that are left out": writer.unmade(),
        "Stages of deployment": writer.stages(),
        "Notes": map(paint, plan_wording.plan_notes(plan, None if expand else _MAX_NAMES)),
    }
    for heading, content in sections.items():
        if body := [f"  {line}" for line in content]:
            lines += ["", paint(heading, "strong"), *body]
    return text_of_lines(lines)


class _PlanTextWriter:
    """Yields the lines of each section."""

    def __init__(self, view: PlanView, paint: Paint, expand: bool) -> None:
        self._view = view
        self._plan = view.plan
        self._paint = paint
        self._expand = expand

    def unplaced(self) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for entry in self._plan.unplaced:
            by_reason.setdefault(entry.reason, []).append(entry.instance)
        lines = (f"{self._names(names)}: {self._paint(reason)}" for reason, names in by_reason.items())
        return self._cut_short(lines, len(by_reason), _MAX_LINES_OF_A_SHORT_SECTION)

    def runners_up(self) -> Iterator[str]:
        """Yields a ranked table of the objectives, and of how each plan differs from this one."""
        plan = self._view.whole_plan
        if not plan.runners_up:
            return
        limit = None if self._expand else _MAX_NAMES
        remarks = [
            "this plan" if ranked is plan else listed(differences(plan, ranked), limit)
            for ranked in ranking(plan).values()
        ]
        heading, *rows = table_lines(ranking_table(plan))
        yield self._paint(f"{heading}  differences", "faint")
        for row, remark in zip(rows, remarks, strict=True):
            yield self._paint(f"{row}  {remark}".rstrip())

    def changes(self) -> Iterator[str]:
        changes, paint = self._plan.changes, self._paint
        if changes is None or not plan_wording.was_found(self._plan):
            return
        if not (changes.created or changes.removed or changes.moved):
            yield "none"
        if changes.created:
            yield f"{paint('create', 'good')} {self._names(changes.created)}"
        if changes.removed:
            yield f"{paint('remove', 'error')} {self._names(changes.removed)}"
        moves = plan_wording.moves_first(changes.moved)
        if len(moves) > _MAX_LINES_OF_A_SHORT_SECTION:
            counts = Counter(map(plan_wording.move_verb, moves))
            yield f"relationships: {', '.join(f'{count:,} to {verb}' for verb, count in counts.items())}"
        yield from self._cut_short(map(self._move, moves), len(moves), _MAX_LINES_OF_A_SHORT_SECTION)

    def _move(self, move: Move) -> str:
        paint = self._paint
        verb, remarks = plan_wording.move_verb(move), plan_wording.move_remarks(self._plan, move)
        what = " ".join(f"{words} {instance}" for words, instance in plan_wording.move_parts(move))
        return f"{paint(verb, 'warning')} {paint(what)}{paint.aside(remarks)}"

    def instances(self) -> Iterator[str]:
        """Yields a line for each instance; in a large plan, for those that hold the same, or else for each template."""
        view = self._view
        if self._expand or len(self._plan.instances) <= _MAX_UNFOLDED_INSTANCES:
            yield from self._one_by_one(view.containment.roots, "")
            return
        groups = group_instances(view, by_contents(view))
        hold_the_same = count_groups(groups) <= _MAX_LINES
        if not hold_the_same:
            groups = group_instances(view, view.template_of)
        line_count = count_groups(groups)
        if line_count < len(self._plan.instances):
            which = "that hold the same" if hold_the_same else "of one template"
            yield self._paint(f"instances {which} share a line; --expand lists them one by one", "faint")
        yield from self._cut_short(self._folded(groups, 1, "", hold_the_same), line_count, _MAX_LINES)

    def _one_by_one(self, names: Iterable[str], indent: str) -> Iterator[str]:
        """Yields a line for each instance. Many neighbours share one if there is nothing else to say of them."""
        children = self._view.containment.children

        def what_is_said(name: str) -> Hashable:
            return name if name in children or self._expand else (self._view.template_of(name), self._facts([name]))

        for _, neighbours in groupby(names, what_is_said):
            alike = list(neighbours)
            if len(alike) > _MAX_ALIKE_LINES:
                yield self._instance_line(indent, instance_names(alike, None), self._facts(alike))
                continue
            for name in alike:
                yield self._instance_line(indent, name, self._facts([name]))
                yield from self._one_by_one(children.get(name, ()), f"{indent}  ")

    def _folded(self, groups: Iterable[FoldedInstances], hosts: int, indent: str, hold_the_same: bool) -> Iterator[str]:
        """Yields a line for each group. `hosts` is how many instances the line above stands for."""
        for group in groups:
            members = group.members
            if len(members) == 1:
                yield self._instance_line(indent, members[0], self._facts(members))
            else:
                title = f"{len(members):,} x {self._view.template_of(members[0])}"
                if hosts > 1:
                    title += f", {len(members) // hosts:,} on each" if hold_the_same else " in all"
                yield self._instance_line(indent, title, self._facts(members, instance_names(members, 2)))
            yield from self._folded(group.children, len(members), f"{indent}  ", hold_the_same)

    def _instance_line(self, indent: str, title: str, facts: str) -> str:
        return f"{indent}{self._paint(title, None if indent else 'strong')}{facts}"

    def _facts(self, instances: Sequence[str], *first_remarks: str) -> str:
        """Returns what follows the name of some instances: their loads, and remarks."""
        remarks = self._paint.aside([*first_remarks, *self._view.remarks(instances)])
        loads = ", ".join(f"{gauge.name} {gauge.text}" for gauge in self._view.gauges(instances))
        return self._paint(f"  [{loads}]", "name") + remarks if loads else remarks

    def relationships(self) -> Iterator[str]:
        """Yields a line for each source; if those are many, for each target; and if those are too, for each template."""
        relationships, template_of = self._view.containment.other_relationships, self._view.template_of
        groups = _group_relationships(relationships, lambda relationship: relationship.source)
        if len(groups) > _MAX_LINES_BY_SOURCE and not self._expand:
            by_target = _group_relationships(
                relationships, lambda relationship: (template_of(relationship.source), relationship.target)
            )
            groups = min(groups, by_target, key=len)
            if len(groups) > _MAX_LINES_OF_A_SHORT_SECTION:
                groups = _group_relationships(relationships, lambda relationship: template_of(relationship.source))
        return self._cut_short(map(self._relationship_line, groups), len(groups), _MAX_LINES)

    def _relationship_line(self, relationships: Sequence[Relationship]) -> str:
        first, paint = relationships[0], self._paint
        sources = list(dict.fromkeys([relationship.source for relationship in relationships]))
        targets = list(dict.fromkeys([relationship.target for relationship in relationships]))
        requirement = paint(first.requirement, "name")
        remarks = short_type_names([first.type])
        if len(sources) > 1:
            subject = f"{requirement} of {self._names(sources, _MAX_SOURCES)}"
            remarks.insert(0, number_of(len(relationships), "relationship"))
        else:
            subject = f"{paint(first.source)} {requirement}"
        if first.implicit:
            remarks.append("implicit")
        if first.conditional:
            remarks.append("conditional")
        return f"{subject} -> {self._names(targets)}{paint.aside(remarks)}"

    def open_requirements(self) -> Iterator[str]:
        sources: dict[str, list[str]] = {}
        for instance, requirement in self._plan.open:
            sources.setdefault(requirement, []).append(instance)
        lines = (f"{self._paint(name, 'name')} of {self._names(instances)}" for name, instances in sources.items())
        return self._cut_short(lines, len(sources), _MAX_LINES)

    def unmade(self) -> Iterator[str]:
        sources: dict[tuple[str, int], list[str]] = {}
        for entry in self._plan.unmade:
            sources.setdefault((entry.requirement, entry.count), []).append(entry.instance)
        lines = []
        for (requirement, count), instances in sources.items():
            amount = number_of(count, "relationship") + (" each" if len(instances) > 1 else "")
            lines.append(f"{self._paint(requirement, 'name')} of {self._names(instances)}{self._paint.aside([amount])}")
        return self._cut_short(lines, len(lines), _MAX_LINES)

    def stages(self) -> Iterator[str]:
        stages = {number: stage for number, stage in enumerate(self._plan.stages, 1) if stage}
        lines = (f"{number}. {self._names(stage)}" for number, stage in stages.items())
        return self._cut_short(lines, len(stages), _MAX_LINES_OF_A_SHORT_SECTION)

    def _names(self, instances: Sequence[str], limit: int = _MAX_NAMES) -> str:
        return self._paint(instance_names(instances, None if self._expand else limit))

    def _cut_short(self, lines: Iterable[str], total: int, limit: int) -> Iterator[str]:
        """Yields the first `limit` of `total` lines, and says how to see the rest."""
        if self._expand or total <= limit:
            yield from lines
            return
        yield from islice(lines, limit)
        rest = number_of(total - limit, "more line")
        yield self._paint(f"and {rest}; --expand shows all, and --focus a part", "faint")


def _group_relationships(
    relationships: Iterable[Relationship], key: Callable[[Relationship], Hashable]
) -> list[list[Relationship]]:
    """Groups the relationships that have the same key, and differ in nothing but their ends."""
    groups: dict[Hashable, list[Relationship]] = {}
    for relationship in relationships:
        kind = (
            relationship.requirement,
            relationship.capability,
            relationship.type,
            relationship.implicit,
            relationship.conditional,
        )
        groups.setdefault((key(relationship), kind), []).append(relationship)
    return list(groups.values())
