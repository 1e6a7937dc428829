"""The pictures of a potentials graph, from a box for each template to a box for each common type."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import count

from attrs import evolve

from tosca_potentials.export.graph_view import GraphView
from tosca_potentials.export.pictures.folding import Folding, by_common_type, focus_note
from tosca_potentials.export.pictures.graph_lines import GraphLines
from tosca_potentials.export.pictures.graph_ports import DrawnTargets, SourcePort, source_ports
from tosca_potentials.export.pictures.model import Box, BoxPort, BoxStyle, Picture
from tosca_potentials.export.wording import base_name, listed, node_remarks, number_of
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Node

_MAX_FOCUSED_KEPT_APART = 8


class GraphPictures:
    """The `PictureSource` of a view of a graph."""

    def __init__(self, view: GraphView, expand: bool) -> None:
        self.view = view
        self.expand = expand

    def pictures(self, max_boxes: int | None) -> Iterator[Picture]:
        """Yields a picture for each folding that has fewer boxes than the one before, and at most `max_boxes`."""
        allowed = len(self._ports) if max_boxes is None else max_boxes
        for folding in self._foldings(max_boxes):
            groups = self._groups(folding)
            if len(groups) <= allowed:
                allowed = len(groups) - 1
                yield self._picture(groups, folding)
        coarsest = by_common_type(self._ports, lambda node: node.type_name)
        yield self._picture(self._groups(coarsest), coarsest)

    @cached_property
    def _ports(self) -> dict[Node, list[SourcePort]]:
        return source_ports(self.view)

    def _foldings(self, max_boxes: int | None) -> Iterator[Folding[Node]]:
        yield Folding(lambda node: node, "")
        # If the sources alone make too many boxes, the members of their sets need not be gone through.
        if max_boxes is None or len({(node.type, *ports) for node, ports in self._ports.items()}) <= max_boxes:
            yield Folding(self._type_and_target_sets, "by type and target set")
        yield Folding(self._type_and_target_types, "by type and by the types of their targets")
        yield Folding(lambda node: (node.type, node.existing), "by type")

    def _groups(self, folding: Folding[Node]) -> list[list[Node]]:
        """Returns the nodes of each box. A few focused nodes keep boxes of their own."""
        focused = self.view.focused or frozenset()
        kept_apart = focused if len(focused) <= _MAX_FOCUSED_KEPT_APART else frozenset()
        groups: dict[Hashable, list[Node]] = {}
        for node in self._ports:
            groups.setdefault(node if node.template in kept_apart else folding.key(node), []).append(node)
        return list(groups.values())

    def _type_and_target_sets(self, node: Node) -> Hashable:
        return node.type, node.existing, tuple(self._ports[node]), self._membership_classes.get(node.template)

    def _type_and_target_types(self, node: Node) -> Hashable:
        ports = [
            (port.name, port.state, frozenset([self._target_types[targets] for targets in port.targets]))
            for port in self._ports[node]
        ]
        return node.type, node.existing, tuple(ports)

    @cached_property
    def _target_sets(self) -> set[DrawnTargets]:
        return {targets for ports in self._ports.values() for port in ports for targets in port.targets}

    @cached_property
    def _target_types(self) -> dict[DrawnTargets, Hashable]:
        """For each set of targets, a key that is equal for sets whose members have the same types."""
        return {
            targets: (targets.conditional, frozenset({node.type for node, _ in targets.members}))
            for targets in self._target_sets
        }

    @cached_property
    def _membership_classes(self) -> dict[NodeTemplate, int]:
        """Numbers that are equal for templates that are in the same target sets, found by partition refinement."""
        class_of: dict[NodeTemplate, int] = {}
        unused_numbers = count()
        for targets in self._target_sets:
            refined: dict[int | None, int] = {}
            for node, _ in targets.members:
                old_class = class_of.get(node)
                if old_class not in refined:
                    refined[old_class] = next(unused_numbers)
                class_of[node] = refined[old_class]
        return class_of

    def _picture(self, groups: list[list[Node]], folding: Folding[Node]) -> Picture:
        nodes_by_box = {f"n{number}": nodes for number, nodes in enumerate(groups)}
        graph_lines = GraphLines(nodes_by_box)
        requirements = {
            box_id: graph_lines.add_requirement_ports(box_id, [port for node in nodes for port in self._ports[node]])
            for box_id, nodes in nodes_by_box.items()
        }
        lines = graph_lines.connect(use_junctions=not self.expand)
        boxes = [
            self._box(box_id, nodes, requirements[box_id], graph_lines.capability_ports(box_id))
            for box_id, nodes in nodes_by_box.items()
        ]
        boxes = self._nested(boxes)
        notes = []
        if self.view.focus:
            notes.append(focus_note(self.view.focus))
        if len(groups) < len(self._ports):
            notes.append(folding.note(number_of(len(self._ports), "template")))
        if not groups:
            notes.append("It has no node templates.")
        return Picture(self.view.graph.name, "potential", boxes, lines, graph_lines.junctions, notes)

    def _nested(self, boxes: list[Box]) -> list[Box]:
        """Moves the boxes of inner templates into that of the node which they substitute, unless that one is folded."""
        inner_graphs = self.view.graph.inner
        if not inner_graphs:
            return boxes
        outer_of = {
            node.name: outer.name for outer, inner in inner_graphs.items() for node in inner.service.nodes.values()
        }
        alone = {box.members[0] for box in boxes if not box.is_folded}
        children: dict[str | None, list[Box]] = {}
        # A node comes before those inside it, so going backwards finds each box's children complete.
        for box in reversed(boxes):
            inside = [] if box.is_folded else children.get(box.members[0], [])
            outers = {outer_of.get(name) for name in box.members}
            outer = outers.pop() if len(outers) == 1 and outers <= alone else None
            children.setdefault(outer, []).append(evolve(box, children=inside[::-1], substituted=bool(inside)))
        return children.get(None, [])[::-1]

    def _box(
        self, box_id: str, nodes: list[Node], requirements: Sequence[BoxPort], capabilities: Sequence[BoxPort]
    ) -> Box:
        names = [node.name for node in nodes]
        if len(nodes) == 1:
            title, remarks = names[0], _remarks(nodes[0])
        else:
            title, remarks = number_of(len(nodes), "template"), [listed(names, 2)]
        types = {node.type for node in nodes}
        type_name = nodes[0].type_name if len(types) == 1 else number_of(len(types), "type")
        return Box(box_id, title, type_name, names, remarks, self._style(nodes), requirements, capabilities)

    def _style(self, nodes: list[Node]) -> BoxStyle:
        if self.view.focused and all(node.template in self.view.focused for node in nodes):
            return "focused"
        return "existing" if all(node.existing for node in nodes) else "created"


def _remarks(node: Node) -> list[str]:
    """Returns the remarks of a box that stands for one template. A conditional substitute has a question mark."""
    remarks = node_remarks(node)
    files = [
        base_name(substitute.offer.name) + ("?" if substitute.dependencies else "") for substitute in node.substitutes
    ]
    if files:
        remarks.append(f"substituted by {listed(files, 2)}")
    return remarks
