"""Finds the mistakes in the VDUs and connection points of one descriptor."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.etsi.sol001.vdus import (
    LINK_REQUIREMENTS,
    image_data,
    images_of,
    named_targets,
    size_of,
    vdu_of_trunk,
    volumes_of,
)
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import NodeTemplate, Service


def check_nodes(service: Service, evaluator: Evaluator, findings: Findings) -> None:
    """Checks the images of VDUs and volumes, and the bindings, links and protocols of connection points."""
    for node in types.nodes_of_type(service, (*types.VDU, *types.VOLUME)):
        if len(images := images_of(node)) > 1:
            message = f"'{node.name}' has {len(images)} images, {quoted_list(images)}, but may have only one"
            findings.add("several-images", node.at, message)
    for vdu in types.nodes_of_type(service, types.COMPUTE_VDU):
        _check_memory_for_image(vdu, evaluator, findings)
    mappings = service.substitution.requirements if service.substitution else ()
    mapped = {node for mapping in mappings for node, _ in mapping.targets}
    for port in types.nodes_of_type(service, types.CP):
        _check_protocols(port, evaluator, findings)
        if port.type.is_standard(*types.VDU_CP):
            _check_trunk(port, findings)
            if not _is_assigned(port, "virtual_binding", "trunk_binding"):
                findings.add("unconnected-cp", port.at, f"'{port.name}' has no virtual_binding, so no VM has this port")
            if port not in mapped and not _is_assigned(port, "virtual_link"):
                message = f"'{port.name}' has no virtual_link, and substitution_mappings does not expose it"
                findings.add("unconnected-cp", port.at, message)


def _is_assigned(node: NodeTemplate, *names: str) -> bool:
    requirements = [node.requirements[name] for name in names if name in node.requirements]
    return any(not assignment.implicit for requirement in requirements for assignment in requirement.assignments)


def _check_trunk(port: NodeTemplate, findings: Findings) -> None:
    for assignment, trunk in named_targets(port, "trunk_binding"):
        of_trunk = vdu_of_trunk(trunk)
        for _, vdu in named_targets(port, "virtual_binding"):
            if of_trunk is not None and of_trunk is not vdu:
                message = f"'{port.name}' is bound to '{vdu.name}', but its trunk '{trunk.name}' to '{of_trunk.name}'"
                findings.add("unconnected-cp", assignment.at, message)


def _check_memory_for_image(vdu: NodeTemplate, evaluator: Evaluator, findings: Findings) -> None:
    """The image may be the VDU's own, or that of a volume that it boots from."""
    memory = size_of(vdu, evaluator).memory.size
    for holder in (vdu, *volumes_of(vdu)):
        for needed in image_data(holder, "min_ram", evaluator):
            if memory is not None and needed.size is not None and needed.size.amount > memory.amount:
                message = f"the image needs {needed.size} of memory, but '{vdu.name}' has {memory}"
                findings.add("too-little-memory", needed.at, message)


def _check_protocols(port: NodeTemplate, evaluator: Evaluator, findings: Findings) -> None:
    used = [protocol.text for protocol in stated(evaluator, port, "layer_protocols").items() if protocol.text]
    for assignment, link in named_targets(port, *LINK_REQUIREMENTS):
        connectivity = stated(evaluator, link, "connectivity_type")
        carried = [protocol.text for protocol in connectivity["layer_protocols"].items() if protocol.text]
        if used and carried and not set(used) & set(carried):
            message = f"'{port.name}' uses {quoted_list(used)}, but '{link.name}' carries {quoted_list(carried)}"
            findings.add("protocol-mismatch", assignment.at, message)
