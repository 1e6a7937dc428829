"""What a flavour says of its VDUs: their sizes, and the ports, volumes and images that belong to them."""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.stated import Stated, stated
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import Artifact, Assignment, NodeTemplate, Service
from tosca_potentials.values.data import UNSET

LINK_REQUIREMENTS = ("virtual_link", "internal_virtual_link", "external_virtual_link")
_VOLUME_SIZES = {
    "virtual_block_storage_data": "size_of_storage",
    "virtual_file_storage_data": "size_of_storage",
    "virtual_object_storage_data": "max_size_of_storage",
}


@frozen
class VmSize:
    """The `virtual_compute` of one VM. What the VDU does not state is unset."""

    cpus: Stated
    memory: Stated
    local_disks: tuple[Stated, ...]


def size_of(vdu: NodeTemplate, evaluator: Evaluator) -> VmSize:
    capability = vdu.capabilities.get("virtual_compute")
    if capability is None:
        return VmSize(Stated(UNSET, vdu.at), Stated(UNSET, vdu.at), ())
    disks = stated(evaluator, vdu, "virtual_local_storage", capability.properties)
    return VmSize(
        stated(evaluator, vdu, "virtual_cpu", capability.properties)["num_virtual_cpu"],
        stated(evaluator, vdu, "virtual_memory", capability.properties)["virtual_mem_size"],
        tuple(disk["size_of_storage"] for disk in disks.items() or [disks] if disk.is_set),
    )


def volume_size(volume: NodeTemplate, evaluator: Evaluator) -> Stated:
    sizes = (stated(evaluator, volume, data)[name] for data, name in _VOLUME_SIZES.items())
    return next((size for size in sizes if size.is_set), Stated(UNSET, volume.at))


def named_targets(node: NodeTemplate, *requirements: str) -> list[tuple[Assignment, NodeTemplate]]:
    """The assignments of these requirements that name a template, each with it."""
    return [
        (assignment, assignment.target)
        for name in requirements
        if name in node.requirements
        for assignment in node.requirements[name].assignments
        if isinstance(assignment.target, NodeTemplate)
    ]


def volumes_of(vdu: NodeTemplate) -> list[NodeTemplate]:
    return [target for _, target in named_targets(vdu, "virtual_storage") if target.type.is_standard(*types.VOLUME)]


def binding_of(port: NodeTemplate) -> tuple[Assignment, NodeTemplate] | None:
    """What a CP is bound to: its VDU, or else the CP of the trunk that it is a part of."""
    return next(iter(named_targets(port, "virtual_binding", "trunk_binding")), None)


def vdu_of_trunk(trunk: NodeTemplate) -> NodeTemplate | None:
    """The VDU that a CP is bound to, if it is not a subport itself."""
    if named_targets(trunk, "trunk_binding"):
        return None
    return next((vdu for _, vdu in named_targets(trunk, "virtual_binding")), None)


def ports_by_vdu(service: Service) -> dict[NodeTemplate, list[NodeTemplate]]:
    """The CPs of each VDU, with those of its trunks."""
    ports: dict[NodeTemplate, list[NodeTemplate]] = {vdu: [] for vdu in types.nodes_of_type(service, types.VDU)}
    for port in types.nodes_of_type(service, types.CP):
        binding = binding_of(port)
        if binding is not None and binding[1] not in ports:
            binding = binding_of(binding[1])
        if binding is not None and binding[1] in ports:
            ports[binding[1]].append(port)
    return ports


def images_of(node: NodeTemplate) -> dict[str, Artifact]:
    return {
        name: artifact
        for name, artifact in node.artifacts.items()
        if artifact.type is not None and artifact.type.is_standard(*types.IMAGE)
    }


def image_data(node: NodeTemplate, name: str, evaluator: Evaluator) -> list[Stated]:
    """Each statement of one fact about a node's image. Edition 3.3.1 moved them from `sw_image_data` to the artifact."""
    statements = [stated(evaluator, node, "sw_image_data")[name]]
    statements += [stated(evaluator, node, name, artifact.properties) for artifact in images_of(node).values()]
    return [statement for statement in statements if statement.is_set]
