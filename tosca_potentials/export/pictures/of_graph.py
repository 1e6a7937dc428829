"""The picture of a potentials graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from attrs import frozen

from tosca_potentials.export.focus import view_of
from tosca_potentials.export.pictures.model import (
    Box,
    End,
    Junction,
    Line,
    Look,
    Picture,
    Port,
    State,
    common_types,
    folded_note,
)
from tosca_potentials.export.set_names import SetNames
from tosca_potentials.export.wording import listed, many, node_remarks, requirement_remarks
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.pools import TargetSet

SELECTION = "(selects)"
_Member = tuple[NodeTemplate, Capability | None]
# A junction is one more thing to read, so it has to save some lines; and more if it seems to lead back to a source.
_LEAST_SAVING, _LEAST_SAVING_WITH_LOOPS = 8, 50


@frozen(eq=False)
class _Fan:
    """A target set, or the candidates of a selection, as far as the picture shows it."""

    members: Sequence[_Member]
    conditional: bool


class _Ask(NamedTuple):
    """What leaves one port of one template."""

    name: str
    remarks: tuple[str, ...]
    state: State
    fans: tuple[_Fan, ...]
    excludes_self: bool = False


class GraphSubject:
    def __init__(self, graph: Graph, focus: Sequence[str], expand: bool) -> None:
        self.expand = expand
        self.view = view_of(graph, focus)
        self._sets = SetNames()
        self._fans: dict[Hashable, _Fan] = {}
        self._asks = {
            node: [*(self._ask(node, each) for each in requirements), *self._selection(node)]
            for node, requirements in self.view.requirements.items()
        }

    def _fan(self, key: Hashable, members: Iterable[_Member], conditional: bool, source: Node) -> _Fan:
        """The neighbours of a focus show only what leads to it."""
        focused = None if self.view.is_central(source) else self.view.focused
        key = key, conditional, focused is None
        if key not in self._fans:
            shown = members if focused is None else (each for each in members if each[0] in focused)
            self._fans[key] = _Fan(tuple(shown), conditional)
        return self._fans[key]

    def _set_fan(self, targets: TargetSet, conditional: bool, source: Node) -> _Fan:
        name = self._sets.name(targets) or ""
        return self._fan(name, self._sets.sets[name], conditional, source)

    def _ask(self, node: Node, requirement: Requirement) -> _Ask:
        matches = requirement.assignments
        fans = dict.fromkeys(
            [
                self._set_fan(targets, conditional, node)
                for match in matches
                for targets, conditional in ((match.targets, False), (match.conditional_targets, True))
                if targets and match.size
            ]
        )
        state: State = "unsatisfied" if requirement.unsatisfied else "open" if requirement.open else ""
        remarks = list(requirement_remarks(requirement, [match.assignment for match in matches]))
        if state or not fans:
            remarks.append(state or "no potentials")
        elif not self.view.is_central(node) and sum(m.size for m in matches) > sum(len(f.members) for f in fans):
            remarks.append("has other potentials")
        return _Ask(requirement.name, tuple(remarks), state, tuple(fans), any(each.excludes_self for each in matches))

    def _selection(self, node: Node) -> Iterator[_Ask]:
        if (candidates := node.candidates) is None:
            return

        def members(conditional: bool) -> Iterator[_Member]:
            return ((each.node, None) for each in candidates if bool(each.dependencies) == conditional)

        fans = [self._fan(id(candidates), members(conditional), conditional, node) for conditional in (False, True)]
        if candidates:
            yield _Ask(SELECTION, (), "", tuple(fan for fan in fans if fan.members))
        else:
            is_fault = set(node.template.directives) == {"select"}
            yield _Ask(SELECTION, ("no candidates",), "unsatisfied" if is_fault else "", ())

    def pictures(self, most_boxes: int | None) -> Iterator[Picture]:
        common = self._common_types
        foldings: list[tuple[Callable[[Node], Hashable], str]] = [
            (id, ""),
            (self._by_target_sets, "by type and target set"),
            (self._by_target_types, "by type and by the types of their targets"),
            (lambda node: (node.type, node.existing), "by type"),
            (lambda node: node.type_name in common and node.type_name, "by type, and the rarer types into one box"),
        ]
        if most_boxes is not None and len({(node.type, *asks) for node, asks in self._asks.items()}) > most_boxes:
            # The sources alone make too many boxes, so the members of their sets need not be gone through.
            del foldings[1]
        # A few focused nodes keep their own boxes.
        apart = self.view.focused if self.view.focused and len(self.view.focused) <= 8 else frozenset()
        fewest = len(self._asks) + 1
        for key, how in foldings:
            is_last = key is foldings[-1][0]
            groups: dict[Hashable, list[Node]] = {}
            for node in self._asks:
                groups.setdefault(node if node.template in apart else key(node), []).append(node)
            if is_last or (len(groups) < fewest and (most_boxes is None or len(groups) <= most_boxes)):
                fewest = len(groups)
                yield self._picture(list(groups.values()), how)

    @cached_property
    def _common_types(self) -> set[str]:
        return common_types(node.type_name for node in self._asks)

    @cached_property
    def _memberships(self) -> dict[NodeTemplate, int]:
        """Equal for templates that are in the same sets."""
        numbers: dict[NodeTemplate, int] = {}
        issued = 0
        for fan in self._fans.values():
            fresh: dict[int, int] = {}
            for node, _ in fan.members:
                numbers[node] = fresh.setdefault(numbers.get(node, 0), issued + len(fresh) + 1)
            issued += len(fresh)
        return numbers

    def _by_target_sets(self, node: Node) -> Hashable:
        return node.type, node.existing, tuple(self._asks[node]), self._memberships.get(node.template)

    @cached_property
    def _target_types(self) -> dict[_Fan, Hashable]:
        return {
            fan: (fan.conditional, frozenset({node.type for node, _ in fan.members})) for fan in self._fans.values()
        }

    def _by_target_types(self, node: Node) -> Hashable:
        asks = [(ask.name, ask.state, frozenset(map(self._target_types.get, ask.fans))) for ask in self._asks[node]]
        return node.type, node.existing, tuple(asks)

    def _picture(self, groups: list[list[Node]], how: str) -> Picture:
        view = self.view
        wiring = _Wiring(groups, self._asks, self.expand)
        boxes = [self._box(f"n{number}", group, wiring) for number, group in enumerate(groups)]
        notes = [f"Only {listed(view.names, 4)} and the neighbours are shown."] if view.names else []
        if len(groups) < len(self._asks):
            notes.append(folded_note(many(len(self._asks), "template"), how))
        if not groups:
            notes.append("It has no node templates.")
        lines = [Line(*ends, conditional) for ends, conditional in wiring.lines.items()]
        return Picture(view.graph.name, "potential", boxes, lines, wiring.junctions, notes)

    def _box(self, box_id: str, group: list[Node], wiring: _Wiring) -> Box:
        first, names = group[0], [node.name for node in group]
        look: Look = "existing" if all(node.existing for node in group) else "created"
        if self.view.focused and all(map(self.view.is_central, group)):
            look = "focused"
        if len(group) == 1:
            title, type_name, remarks = first.name, first.type_name, list(node_remarks(first))
            if substitutes := first.substitutes:
                files = [each.offer.name.rpartition("/")[2] + "?" * bool(each.dependencies) for each in substitutes]
                remarks.append(f"substituted by {listed(files, 2)}")
        else:
            types = {node.type for node in group}
            type_name = first.type_name if len(types) == 1 else many(len(types), "type")
            title, remarks = many(len(group), "template"), [listed(names, 2)]
        capabilities = [Port(end.id, name) for name, end in wiring.capabilities.get(box_id, {}).items()]
        return Box(box_id, title, type_name, names, remarks, look, wiring.requirements[box_id], capabilities)


class _Wiring:
    """The ports, lines and junctions between boxes that each stand for a group of templates."""

    def __init__(self, groups: list[list[Node]], asks: dict[Node, list[_Ask]], expand: bool) -> None:
        self._box_of = {node.template: f"n{number}" for number, group in enumerate(groups) for node in group}
        self.requirements: dict[str, list[Port]] = {}
        self.capabilities: dict[str, dict[str, End]] = {}
        self.junctions: list[Junction] = []
        self.lines: dict[tuple[End, End], bool] = {}
        """Whether each is conditional."""
        tails: dict[_Fan, dict[End, bool]] = {}
        for number, group in enumerate(groups):
            by_name: dict[str, list[_Ask]] = {}
            for node in group:
                for ask in asks[node]:
                    by_name.setdefault(ask.name, []).append(ask)
            ports = self.requirements[f"n{number}"] = []
            for same in by_name.values():
                ports.append(_port(f"n{number}r{len(ports)}", same))
                for ask in same:
                    for fan in ask.fans:
                        tails.setdefault(fan, {})[End(f"n{number}", ports[-1].id)] = (
                            ask.excludes_self and len(group) == 1
                        )
        head_of = cache(self._head)
        for fan, users in tails.items():
            self._connect(users, list(dict.fromkeys(map(head_of, fan.members))), fan, expand)

    def _head(self, member: _Member) -> End:
        box, capability = self._box_of[member[0]], member[1]
        if capability is None:
            return End(box)
        ports = self.capabilities.setdefault(box, {})
        return ports.setdefault(capability.name, End(box, f"{box}c{len(ports)}"))

    def _connect(self, tails: dict[End, bool], heads: list[End], fan: _Fan, expand: bool) -> None:
        """Each tail comes with whether its own box is no target of it."""
        has_loops = any(tails.values())
        saving = len(tails) * len(heads) - len(tails) - len(heads)
        if expand or saving <= (_LEAST_SAVING_WITH_LOOPS if has_loops else _LEAST_SAVING):
            pairs = [
                (tail, head) for tail, shy in tails.items() for head in heads if not shy or head.owner != tail.owner
            ]
        else:
            junction = End(f"j{len(self.junctions)}")
            but = ", but not itself" if has_loops else ""
            self.junctions.append(Junction(junction.id, f"any of {len(fan.members):,}{but}"))
            pairs = [(tail, junction) for tail in tails] + [(junction, head) for head in heads]
        for pair in pairs:
            self.lines[pair] = fan.conditional and self.lines.get(pair, True)


def _port(port_id: str, asks: list[_Ask]) -> Port:
    """For several templates, the remarks that they share and the gravest state."""
    first = asks[0]
    if len(asks) == 1:
        return Port(port_id, first.name, first.remarks, first.state)
    variants = {ask.remarks for ask in asks}
    remarks = [remark for remark in first.remarks if all(remark in each for each in variants)]
    states = [ask.state for ask in asks]
    state: State = "unsatisfied" if "unsatisfied" in states else "open" if "open" in states else ""
    if state and state not in remarks:
        remarks.append(f"{states.count(state):,} {state}")
    return Port(port_id, first.name, remarks, state)
