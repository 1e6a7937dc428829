"""Describes a flavour as its engineers think of it: VMs with their sizes, ports and volumes, and networks."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.affinity import Affinity, read_affinities
from tosca_potentials.etsi.sol001.conventions import Sol001, is_for_one_vm
from tosca_potentials.etsi.sol001.scaling import read_scaling
from tosca_potentials.etsi.sol001.stated import Stated, stated
from tosca_potentials.etsi.sol001.vdus import (
    LINK_REQUIREMENTS,
    named_targets,
    ports_by_vdu,
    size_of,
    volume_size,
    volumes_of,
)
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis


@frozen
class ConnectionPoint:
    """A connection point."""

    template: NodeTemplate
    network: NodeTemplate | None
    """The virtual link that it is on."""
    external_names: tuple[str, ...]
    """The requirements of the VNF that expose it."""


@frozen
class Volume:
    """A volume that a VDU attaches."""

    template: NodeTemplate
    size: str | None
    is_shared: bool
    """One instance serves all the VMs that attach it."""


@frozen
class Vm:
    """One VDU. A figure is as it is written, or None if it is not stated."""

    template: NodeTemplate
    cpus: int | None
    memory: str | None
    local_disks: tuple[str, ...]
    ports: tuple[ConnectionPoint, ...]
    volumes: tuple[Volume, ...]
    least: int | None
    most: int | None
    """The bounds of its `vdu_profile`."""


@frozen
class FlavourLayout:
    """The VMs of one flavour, and what lies between them."""

    vms: Mapping[NodeTemplate, Vm]
    networks: tuple[NodeTemplate, ...]
    other_ports: tuple[ConnectionPoint, ...]
    """Those that are not on a VM, such as external CPs and virtual IP addresses."""
    affinities: tuple[Affinity, ...]


def layout_of(analysis: Analysis) -> FlavourLayout | None:
    """None for a service with no VDUs."""
    service, evaluator = analysis.service, analysis.matcher.new_evaluator()
    ports_of_vdus = ports_by_vdu(service)
    if not ports_of_vdus:
        return None
    ports = {node: _port(node) for node in types.nodes_of_type(service, types.CP)}
    vms = {}
    for vdu, own_ports in ports_of_vdus.items():
        size, profile = size_of(vdu, evaluator), stated(evaluator, vdu, "vdu_profile")
        vms[vdu] = Vm(
            vdu,
            size.cpus.integer,
            _text_of(size.memory),
            tuple(filter(None, map(_text_of, size.local_disks))),
            tuple(ports.pop(port) for port in own_ports),
            tuple(
                Volume(node, _text_of(volume_size(node, evaluator)), not is_for_one_vm(node))
                for node in volumes_of(vdu)
            ),
            profile["min_number_of_instances"].integer,
            profile["max_number_of_instances"].integer,
        )
    networks = tuple(types.nodes_of_type(service, types.VIRTUAL_LINK))
    return FlavourLayout(vms, networks, tuple(ports.values()), tuple(read_affinities(service, evaluator)))


def planned_level(analysis: Analysis) -> str | None:
    """The instantiation level that its counts are those of."""
    asked = analysis.conventions.size.level if isinstance(analysis.conventions, Sol001) else None
    return asked or read_scaling(analysis.service, analysis.matcher.new_evaluator()).usual_level


def _port(node: NodeTemplate) -> ConnectionPoint:
    mappings = node.service.substitution.requirements if node.service.substitution else ()
    exposing = tuple(mapping.name for mapping in mappings if any(inner is node for inner, _ in mapping.targets))
    return ConnectionPoint(node, next((link for _, link in named_targets(node, *LINK_REQUIREMENTS)), None), exposing)


def _text_of(size: Stated) -> str | None:
    return None if size.size is None else size.size.text
