"""Connects the boxes of a graph's picture: their ports, the lines between them, and junctions for shared targets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from tosca_potentials.export.pictures.graph_ports import DrawnTargets, SourcePort
from tosca_potentials.export.pictures.model import BoxPort, Junction, Line, LineEnd
from tosca_potentials.export.wording import RequirementState
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.graph import Node

# A junction is one more thing to read, so it has to save some lines; and more if it seems to lead back to a source.
_MIN_LINES_SAVED = 8
_MIN_LINES_SAVED_WITH_LOOPS = 50


class GraphLines:
    """Collects the ports, lines and junctions of boxes that each stand for one or more templates.

    Call `add_requirement_ports` for every box, and then `connect` once.
    """

    def __init__(self, nodes_by_box: Mapping[str, Sequence[Node]]) -> None:
        self.junctions: list[Junction] = []
        self._box_of = {node.template: box_id for box_id, nodes in nodes_by_box.items() for node in nodes}
        self._is_folded = {box_id: len(nodes) > 1 for box_id, nodes in nodes_by_box.items()}
        self._capability_ends: dict[str, dict[str, LineEnd]] = {}
        self._head = cache(self._new_head)
        self._tails: dict[DrawnTargets, dict[LineEnd, bool]] = {}
        """For each set of targets, the ports that lead to it, and whether each must skip its own box."""

    def add_requirement_ports(self, box_id: str, source_ports: Sequence[SourcePort]) -> list[BoxPort]:
        """Merges the ports of a box's templates by name, and notes where each leads."""
        by_name: dict[str, list[SourcePort]] = {}
        for source_port in source_ports:
            by_name.setdefault(source_port.name, []).append(source_port)
        ports = []
        for number, namesakes in enumerate(by_name.values()):
            port = _merged_port(f"{box_id}r{number}", namesakes)
            ports.append(port)
            tail = LineEnd(box_id, port.id)
            for source_port in namesakes:
                skips_own_box = source_port.excludes_self and not self._is_folded[box_id]
                for targets in source_port.targets:
                    self._tails.setdefault(targets, {})[tail] = skips_own_box
        return ports

    def connect(self, use_junctions: bool) -> list[Line]:
        """Returns the lines. One that stands for several potentials is conditional only if all of them are."""
        is_conditional: dict[tuple[LineEnd, LineEnd], bool] = {}
        for targets, tails in self._tails.items():
            for ends in self._ends_of_lines(tails, targets, use_junctions):
                is_conditional[ends] = targets.conditional and is_conditional.get(ends, True)
        return [Line(tail, head, conditional) for (tail, head), conditional in is_conditional.items()]

    def capability_ports(self, box_id: str) -> list[BoxPort]:
        """Returns the capabilities of a box that some line leads to."""
        return [BoxPort(end.id, name) for name, end in self._capability_ends.get(box_id, {}).items()]

    def _ends_of_lines(
        self, tails: Mapping[LineEnd, bool], targets: DrawnTargets, use_junctions: bool
    ) -> list[tuple[LineEnd, LineEnd]]:
        """Joins each tail to each target: directly, or through a new junction if that saves enough lines."""
        heads = list(dict.fromkeys(map(self._head, targets.members)))
        has_loops = any(tails.values())
        lines_saved = len(tails) * len(heads) - len(tails) - len(heads)
        if use_junctions and lines_saved > (_MIN_LINES_SAVED_WITH_LOOPS if has_loops else _MIN_LINES_SAVED):
            junction = LineEnd(f"j{len(self.junctions)}")
            exception = ", but not itself" if has_loops else ""
            self.junctions.append(Junction(junction.id, f"any of {len(targets.members):,}{exception}"))
            return [(tail, junction) for tail in tails] + [(junction, head) for head in heads]
        return [
            (tail, head)
            for tail, skips_own_box in tails.items()
            for head in heads
            if not (skips_own_box and head.owner == tail.owner)
        ]

    def _new_head(self, target: tuple[NodeTemplate, Capability | None]) -> LineEnd:
        """Returns where a line to a target ends. A capability gets its port when the first line reaches it."""
        node, capability = target
        box_id = self._box_of[node]
        if capability is None:
            return LineEnd(box_id)
        ends = self._capability_ends.setdefault(box_id, {})
        if capability.name not in ends:
            ends[capability.name] = LineEnd(box_id, f"{box_id}c{len(ends)}")
        return ends[capability.name]


def _merged_port(port_id: str, source_ports: Sequence[SourcePort]) -> BoxPort:
    """Makes one port of those of several templates, with the remarks that they share and the gravest state."""
    first = source_ports[0]
    if len(source_ports) == 1:
        return BoxPort(port_id, first.name, first.remarks, first.state)
    variants = {source_port.remarks for source_port in source_ports}
    remarks = [remark for remark in first.remarks if all(remark in variant for variant in variants)]
    states = [source_port.state for source_port in source_ports]
    gravest: RequirementState = "satisfied"
    if "unsatisfied" in states:
        gravest = "unsatisfied"
    elif "open" in states:
        gravest = "open"
    if gravest != "satisfied" and gravest not in remarks:
        remarks.append(f"{states.count(gravest):,} {gravest}")
    return BoxPort(port_id, first.name, remarks, gravest)
