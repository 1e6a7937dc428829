"""The picture of ETSI flavours, as their engineers draw them: VMs with their sizes and ports, networks, and affinity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from attrs import evolve

from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.affinity import Affinity
from tosca_potentials.etsi.sol001.flavours import flavour_id_of
from tosca_potentials.etsi.sol001.layout import ConnectionPoint, FlavourLayout, Vm, layout_of, planned_level
from tosca_potentials.etsi.sol001.vdus import named_targets
from tosca_potentials.export.graph_view import GraphView
from tosca_potentials.export.pictures.model import Box, BoxPort, BoxStyle, LegendSymbol, Line, LineEnd, Picture
from tosca_potentials.export.pictures.of_graph import GraphPictures
from tosca_potentials.export.wording import number_of, short_type_name
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.inner_graphs import OpenedGraph, inner_graph, own_nodes

_MEANINGS: dict[LegendSymbol, str] = {
    "requirement": "internal port",
    "capability": "external port",
    "open": "not connected",
    "host": "affinity group, flavour or VNF",
    "existing": "external connection",
}


class FlavourPictures:
    """The `PictureSource` of a graph with VDUs. Where it is too large, the ordinary pictures take over."""

    expand = False

    def __init__(self, view: GraphView) -> None:
        self._view = view

    def pictures(self, max_boxes: int | None) -> Iterator[Picture]:
        picture = _FlavourDrawer(self._view.graph).picture()
        if picture is not None and (max_boxes is None or sum(1 for _ in picture.all_boxes()) <= max_boxes):
            yield picture
        yield from GraphPictures(self._view, expand=False).pictures(max_boxes)


class _FlavourDrawer:
    """Makes the boxes first, and then the lines, when every template has its place.

    A VM has its external ports on the left, where the connections to the outside are, and its other ports on the right.
    """

    def __init__(self, graph: OpenedGraph) -> None:
        self._graph = graph
        self._numbers = count()
        self._ends: dict[NodeTemplate, LineEnd] = {}
        self._links: list[tuple[NodeTemplate | LineEnd, NodeTemplate | LineEnd]] = []
        self._has_vms = False

    def picture(self) -> Picture | None:
        """Returns the picture of the flavours, or None if they have no VDU."""
        outermost = self._graph.outermost
        nodes, note = own_nodes(outermost), ""
        if len(nodes) == 1 and nodes[0].substitutes:
            # A top-level descriptor is drawn as its flavour, or as all of them if none is chosen.
            flavours = [inner_graph(nodes[0], substitute.offer) for substitute in nodes[0].substitutes]
            if len(flavours) == 1:
                boxes, note = self._boxes_of(flavours[0], None), _size_note(flavours[0])
            else:
                boxes = [self._frame(_size_note(flavour), "", self._boxes_of(flavour, None)) for flavour in flavours]
        else:
            boxes, note = self._boxes_of(outermost, None), _size_note(outermost)
        if not self._has_vms:
            return None
        ends = [[end if isinstance(end, LineEnd) else self._ends.get(end) for end in link] for link in self._links]
        lines = [Line(tail, head) for tail, head in ends if tail is not None and head is not None]
        return Picture(outermost.name, "connection", boxes, lines, notes=[note] if note else [], meanings=_MEANINGS)

    def _boxes_of(self, graph: Graph, outer: NodeTemplate | None) -> list[Box]:
        """Returns the boxes of one descriptor. `outer` is the node of a network service that it substitutes."""
        layout = layout_of(graph.analysis) or FlavourLayout({}, (), (), ())
        self._has_vms = self._has_vms or bool(layout.vms)
        boxes = self._in_affinity_groups(
            {vdu: self._vm(graph, vm) for vdu, vm in layout.vms.items()}, layout.affinities
        )
        for template in graph.service.nodes.values():
            if template in self._graph.inner:
                inner = self._graph.inner[template]
                instances = number_of(graph.analysis.instance_counts().of(template).lower, "instance")
                boxes.append(
                    self._frame(template.name, instances, self._boxes_of(inner, template), [_size_note(inner)])
                )
            elif template not in self._ends and not types.is_described_node(template):
                boxes.append(self._other(template))
        ports = [*layout.other_ports, *(port for vm in layout.vms.values() for port in vm.ports)]
        return [*self._external_connections(ports, outer), *boxes]

    def _vm(self, graph: Graph, vm: Vm) -> Box:
        box_id = self._new_id()
        self._ends[vm.template] = LineEnd(box_id)
        external: list[BoxPort] = []
        internal: list[BoxPort] = []
        for port in vm.ports:
            end = self._ends[port.template] = LineEnd(box_id, self._new_id())
            if port.network is not None:
                self._links.append((end, port.network))
                internal.append(BoxPort(end.id, _own_name(port.template)))
            elif port.external_names:
                external.append(BoxPort(end.id, _own_name(port.template)))
            else:
                internal.append(BoxPort(end.id, _own_name(port.template), state="open"))
        remarks = [_sizes(vm)]
        for volume in vm.volumes:
            self._ends.setdefault(volume.template, LineEnd(box_id))
            noun = "shared volume" if volume.is_shared else "volume"
            remarks.append(" ".join(filter(None, (volume.size, noun, _own_name(volume.template)))))
        name = _own_name(vm.template)
        return Box(box_id, name, _instances(graph, vm), [vm.template.name], remarks, "created", internal, external)

    def _external_connections(self, ports: Sequence[ConnectionPoint], outer: NodeTemplate | None) -> list[Box]:
        """Links each exposed port to the service's network, or else to a box with the name that exposes it."""
        boxes: dict[str, Box] = {}
        for port in ports:
            for name in port.external_names:
                networks = [target for _, target in named_targets(outer, name)] if outer else []
                self._links += [(network, port.template) for network in networks]
                if not networks:
                    box = boxes.setdefault(name, self._plain_box(name, "", "existing"))
                    self._links.append((LineEnd(box.id), port.template))
        return list(boxes.values())

    def _other(self, template: NodeTemplate) -> Box:
        """Returns the box of a network, or of whatever else is not a part of a VM."""
        is_network = template.type.is_standard(*types.VIRTUAL_LINK)
        kind = "" if is_network else short_type_name(template.type.name)
        box = self._plain_box(_own_name(template), kind, "network" if is_network else "created")
        self._ends[template] = LineEnd(box.id)
        self._links += [(template, target) for _, target in named_targets(template, *template.requirements)]
        return box

    def _in_affinity_groups(self, vms: dict[NodeTemplate, Box], affinities: Sequence[Affinity]) -> list[Box]:
        """Puts a frame around the VMs of each rule. Frames cannot cross, so a rule that would need that gets a box."""
        rules_by_members: dict[tuple[NodeTemplate, ...], list[Affinity]] = {}
        for affinity in affinities:
            if members := tuple(vdu for vdu in vms if vdu in affinity.policy.nodes):
                rules_by_members.setdefault(members, []).append(affinity)
        # Each outermost box is filed under its first VDU.
        boxes, vdus_in = dict(vms), {vdu: {vdu} for vdu in vms}
        unframed = []
        for members in sorted(rules_by_members, key=len):
            first, *others = rules_by_members[members]
            remarks = [f"{rule.policy.name}: {_meaning(rule)}" for rule in others]
            inside = [vdu for vdu in boxes if vdus_in[vdu] <= set(members)]
            if {member for vdu in inside for member in vdus_in[vdu]} == set(members):
                children = [boxes[inside[0]], *(boxes.pop(vdu) for vdu in inside[1:])]
                boxes[inside[0]] = self._frame(first.policy.name, _meaning(first), children, remarks)
                vdus_in[inside[0]] = set(members)
            else:
                remarks.insert(0, ", ".join(map(_own_name, members)))
                unframed.append(self._plain_box(first.policy.name, _meaning(first), "created", remarks))
        return [*boxes.values(), *unframed]

    def _frame(self, title: str, kind: str, children: Sequence[Box], remarks: Sequence[str] = ()) -> Box:
        return evolve(self._plain_box(title, kind, "created", remarks), children=children)

    def _plain_box(self, title: str, kind: str, style: BoxStyle, remarks: Sequence[str] = ()) -> Box:
        return Box(self._new_id(), title, kind, [title], remarks, style, (), ())

    def _new_id(self) -> str:
        return f"n{next(self._numbers)}"


def _own_name(template: NodeTemplate) -> str:
    return template.name.removeprefix(template.service.name_prefix)


def _instances(graph: Graph, vm: Vm) -> str:
    """Says how many there are at the level that is drawn, and how many the profile allows."""
    instances = graph.analysis.instance_counts().of(vm.template)
    if instances.lower != instances.upper:
        return (
            f"{instances.lower} or more VMs"
            if instances.upper is None
            else f"{instances.lower} to {instances.upper} VMs"
        )
    may_scale = vm.least is not None and vm.most is not None and vm.least != vm.most
    return number_of(instances.lower, "VM") + (f" (scales from {vm.least} to {vm.most})" if may_scale else "")


def _sizes(vm: Vm) -> str:
    sizes = [] if vm.cpus is None else [number_of(vm.cpus, "vCPU")]
    if vm.memory is not None:
        sizes.append(f"{vm.memory} memory")
    sizes += [f"{disk} disk" for disk in vm.local_disks]
    return ", ".join(sizes) or "size not stated"


def _meaning(affinity: Affinity) -> str:
    return f"all in one {affinity.scope}" if affinity.together else f"each in its own {affinity.scope}"


def _size_note(graph: Graph) -> str:
    named = {"flavour": flavour_id_of(graph.analysis).text, "level": planned_level(graph.analysis)}
    return ", ".join(f"{noun} {name}" for noun, name in named.items() if name is not None)
