"""What comes first on the card of an ETSI VDU: its size, and the networks that its ports are on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tosca_potentials.etsi.hook import uses_etsi
from tosca_potentials.export.page.content import PanelSection, Row, table_section
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph

if TYPE_CHECKING:
    from tosca_potentials.etsi.sol001.layout import ConnectionPoint, Vm


def vm_sections(graph: Graph) -> dict[NodeTemplate, list[PanelSection]]:
    """Returns the sections of each VDU of a graph."""
    if not uses_etsi(graph.analysis):
        return {}
    from tosca_potentials.etsi.sol001.layout import layout_of

    layout = layout_of(graph.analysis)
    if layout is None:
        return {}
    return {
        template: [*table_section("Size", _size_rows(vm)), *table_section("Ports", map(_port_row, vm.ports))]
        for template, vm in layout.vms.items()
    }


def _size_rows(vm: Vm) -> Iterator[Row]:
    yield "vCPUs", "not stated" if vm.cpus is None else str(vm.cpus)
    yield "memory", vm.memory or "not stated"
    if vm.local_disks:
        yield "local disks", ", ".join(vm.local_disks)
    for volume in vm.volumes:
        size = volume.size or "size not stated"
        yield f"volume {volume.template.name}", f"{size}, shared" if volume.is_shared else size
    if vm.least is not None and vm.most is not None:
        yield "VMs", str(vm.least) if vm.least == vm.most else f"{vm.least} to {vm.most}"


def _port_row(port: ConnectionPoint) -> Row:
    networks = [f"on {port.network.name}"] if port.network else []
    networks += [f"external, as {name}" for name in port.external_names]
    return port.template.name, "; ".join(networks) or "on no network"
