"""A plan as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from tosca_potentials.export.hosting import Hosting, Stack, every_stack
from tosca_potentials.export.plan_wording import conflict_heading, conflict_line, instance_names, summary, verdict
from tosca_potentials.export.terminal import Paint, Tone
from tosca_potentials.export.wording import last_name, listed, many
from tosca_potentials.potentials.reached_targets import potential_targets
from tosca_potentials.topology.changes import SELECTED
from tosca_potentials.topology.plans import Move, Plan, Relationship

_MOST_INSTANCES = 100
_MOST_LINES = 200
_MOST_RELATIONSHIPS = 40
_MOST_NAMES = 8
_MOST_APART = 4
_TONES: dict[str, Tone] = {"optimal": "good", "feasible": "good", "infeasible": "error", "unknown": "warning"}


def plan_text(plan: Plan, paint: Paint, focus: Sequence[str] = (), expand: bool = False) -> str:
    """A large plan is folded, unless `expand`."""
    status, meaning = verdict(plan)
    lines = [f"{paint(status, _TONES.get(status))}: {meaning}", *summary(plan)]
    hosting = Hosting.around(plan, focus)
    if focus:
        lines.append(paint(f"shown: what lies around {listed(focus, _MOST_NAMES)}"))
    writer = _Writer(hosting, paint, expand)
    sections = [
        (conflict_heading(plan), (paint(conflict_line(each)) for each in plan.conflict)),
        ("Changes", writer.changes()),
        ("Instances, inside their hosts" if hosting.host_of else "Instances", writer.instances()),
        ("Other relationships" if hosting.placed_by else "Relationships", writer.relationships()),
        ("Open, for someone else to fill", writer.open_requirements()),
        ("Stages of deployment", writer.stages()),
        ("Notes", map(paint, _notes(plan, None if expand else _MOST_NAMES))),
    ]
    for heading, content in sections:
        if body := [f"  {line}" for line in content]:
            lines += ["", paint(heading, "strong"), *body]
    return "".join([f"{line}\n" for line in lines])


def _notes(plan: Plan, most: int | None) -> Iterator[str]:
    if plan.status in ("optimal", "feasible"):
        if empty := [name for name, count in plan.counts.items() if not count]:
            yield f"no instances: {listed(empty, most)}"
        if unused := _passed_over(plan):
            yield f"passed over, and used by nothing: {listed(unused, most)}; --on-demand creates only what is needed"
    if plan.excluded:
        yield f"excluded: {instance_names(plan.excluded, most)}"
    yield from (f"policy '{name}' will need {need}" for name, need in plan.needs)
    if plan.not_enforced:
        yield f"policies that are not enforced: {listed(plan.not_enforced, most)}"


def _passed_over(plan: Plan) -> list[str]:
    """Templates that are created by default, and whose only purpose was a potential that went elsewhere."""
    graph = plan.graph
    if graph is None or plan.on_demand:
        return []
    templates = {name: each.template for name, each in plan.instances.items()}
    used = {templates.get(each.target, "") for each in plan.relationships}
    # A relationship to a substituted instance ends at one inside it.
    idle = set(templates.values()) - used - {name.partition("/")[0] for name in used}
    passed = {node for node in potential_targets(graph.analysis) if node.name in idle} if idle else set()
    service = graph.service
    return [node.name for node in service.nodes.values() if node in passed and node not in service.counts]


def _height(stacks: Iterable[Stack]) -> int:
    return sum(1 for _ in every_stack(stacks))


class _Writer:
    def __init__(self, hosting: Hosting, paint: Paint, expand: bool) -> None:
        self._hosting = hosting
        self._plan = hosting.plan
        self._paint = paint
        self._expand = expand

    def _names(self, names: Sequence[str], most: int = _MOST_NAMES) -> str:
        return self._paint(instance_names(names, None if self._expand else most))

    def _cut(self, lines: Iterable[str], total: int, most: int = _MOST_LINES) -> Iterator[str]:
        yield from islice(lines, None if self._expand else most)
        if total > most and not self._expand:
            yield self._paint(f"and {many(total - most, 'more line')}; --expand shows all, and --focus a part", "faint")

    def _aside(self, remarks: Iterable[str]) -> str:
        text = ", ".join(filter(None, remarks))
        return text and self._paint(f"  ({text})", "faint")

    def instances(self) -> Iterator[str]:
        hosting = self._hosting
        if self._expand or len(self._plan.instances) <= _MOST_INSTANCES:
            yield from self._one_by_one(hosting.stacks(str), "")
            return
        stacks = hosting.stacks(hosting.likeness.__getitem__)
        if not (are_alike := _height(stacks) <= _MOST_LINES):
            stacks = hosting.stacks(hosting.template_of)
        if _height(stacks) < len(self._plan.instances):
            how = "that hold the same" if are_alike else "of one template"
            yield self._paint(f"instances {how} share a line; --expand lists them one by one", "faint")
        yield from self._cut(self._stacks(stacks, 1, "", are_alike), _height(stacks))

    def _one_by_one(self, stacks: Iterable[Stack], indent: str) -> Iterator[str]:
        """Many neighbours of one template share a line if there is nothing else to say of them."""
        hosting = self._hosting

        def kind(stack: Stack) -> Hashable:
            name = stack.members[0]
            return name if stack.guests or self._expand else (hosting.template_of(name), self._facts([name]))

        for _, run in groupby(stacks, kind):
            alike = list(run)
            for together in [alike] if len(alike) > _MOST_APART else [[each] for each in alike]:
                names = [each.members[0] for each in together]
                yield self._line(indent, instance_names(names, None), self._facts(names))
                yield from self._one_by_one(together[0].guests, f"{indent}  ")

    def _stacks(self, stacks: Iterable[Stack], hosts: int, indent: str, are_alike: bool) -> Iterator[str]:
        for members, guests in stacks:
            if len(members) == 1:
                yield self._line(indent, members[0], self._facts(members))
            else:
                share = f", {len(members) // hosts:,} on each" if are_alike else " in all"
                title = f"{len(members):,} x {self._hosting.template_of(members[0])}{share * (hosts > 1)}"
                yield self._line(indent, title, self._facts(members, instance_names(members, 2)))
            yield from self._stacks(guests, len(members), f"{indent}  ", are_alike)

    def _line(self, indent: str, title: str, facts: str) -> str:
        return f"{indent}{self._paint(title, None if indent else 'strong')}{facts}"

    def _facts(self, members: Sequence[str], *remarks: str) -> str:
        loads = ", ".join(f"{each.name} {each.text}" for each in self._hosting.gauges(members))
        return (loads and self._paint(f"  [{loads}]", "name")) + self._aside(
            (*remarks, *self._hosting.remarks(members))
        )

    def relationships(self) -> Iterator[str]:
        """A line for each source; if those are many, for each target; and if those are too, for each template."""
        links, template_of = self._hosting.links, self._hosting.template_of
        groups = self._grouped(links, lambda each: each.source)
        if len(groups) > _MOST_NAMES * 2 and not self._expand:
            groups = min(groups, self._grouped(links, lambda each: (template_of(each.source), each.target)), key=len)
            if len(groups) > _MOST_RELATIONSHIPS:
                groups = self._grouped(links, lambda each: template_of(each.source))
        return self._cut(map(self._relationship, groups), len(groups))

    @staticmethod
    def _grouped(links: Iterable[Relationship], key: Callable[[Relationship], Hashable]) -> list[list[Relationship]]:
        groups: dict[Hashable, list[Relationship]] = {}
        for each in links:
            kind = key(each), each.requirement, each.capability, each.type, each.implicit, each.conditional
            groups.setdefault(kind, []).append(each)
        return list(groups.values())

    def _relationship(self, group: list[Relationship]) -> str:
        first, paint = group[0], self._paint
        sources = list(dict.fromkeys([each.source for each in group]))
        targets = list(dict.fromkeys([each.target for each in group]))
        remarks = [
            many(len(group), "relationship") * (len(sources) > 1),
            last_name(first.type or ""),
            "implicit" * first.implicit,
            "conditional" * first.conditional,
        ]
        name = paint(first.requirement, "name")
        tail = f"{name} of {self._names(sources, _MOST_APART)}" if len(sources) > 1 else f"{paint(first.source)} {name}"
        return f"{tail} -> {self._names(targets)}{self._aside(remarks)}"

    def open_requirements(self) -> Iterator[str]:
        by_name: dict[str, list[str]] = {}
        for instance, requirement in self._plan.open:
            by_name.setdefault(requirement, []).append(instance)
        lines = (f"{self._paint(name, 'name')} of {self._names(instances)}" for name, instances in by_name.items())
        return self._cut(lines, len(by_name))

    def stages(self) -> Iterator[str]:
        stages = [(number, stage) for number, stage in enumerate(self._plan.stages, 1) if stage]
        lines = (f"{number}. {self._names(stage)}" for number, stage in stages)
        return self._cut(lines, len(stages), _MOST_RELATIONSHIPS)

    def changes(self) -> Iterator[str]:
        changes = self._plan.changes
        if changes is None or self._plan.status not in ("optimal", "feasible"):
            return
        if not (changes.created or changes.removed or changes.moved):
            yield "none"
        if changes.created:
            yield f"{self._paint('create', 'good')} {self._names(changes.created)}"
        if changes.removed:
            yield f"{self._paint('remove', 'error')} {self._names(changes.removed)}"
        moves = sorted(changes.moved, key=lambda move: move.before is None or move.after is None)
        if len(moves) > _MOST_RELATIONSHIPS:
            counts = Counter(map(_verb, moves))
            yield f"relationships: {', '.join(f'{count:,} to {verb}' for verb, count in counts.items())}"
        yield from self._cut(map(self._move, moves), len(moves), _MOST_RELATIONSHIPS)

    def _move(self, move: Move) -> str:
        ends = f"{f' from {move.before}' if move.before else ''}{f' to {move.after}' if move.after else ''}"
        what = "the selection" if move.requirement == SELECTED else move.requirement
        why = self._aside(["forced by the exclusion, so not counted in moves"] * (move.before in self._plan.excluded))
        return self._paint(_verb(move), "warning") + self._paint(f" {what} of {move.source}{ends}") + why


def _verb(move: Move) -> str:
    return "connect" if move.before is None else "disconnect" if move.after is None else "move"
