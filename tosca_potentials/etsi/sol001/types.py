"""The types of SOL 001 that have a meaning here, in editions 2.5.1 to 4.4.1. They are known by name, and not bundled."""

from __future__ import annotations

from collections.abc import Iterable

from tosca_potentials.model.templates.entities import NodeTemplate, Policy, Service


def _nodes(*names: str) -> tuple[str, ...]:
    return tuple(f"tosca.nodes.nfv.{name}" for name in names)


def _policies(*names: str) -> tuple[str, ...]:
    return tuple(f"tosca.policies.nfv.{name}" for name in names)


VNF = _nodes("VNF")
NETWORK_SERVICE = _nodes("NS")
PNF = _nodes("PNF")
COMPUTE_VDU = _nodes("Vdu.Compute")
VDU = (*COMPUTE_VDU, *_nodes("Vdu.OsContainerDeployableUnit"))
"""Virtualisation deployment units: the templates of a VNF's VMs, or of its groups of containers."""
VOLUME = _nodes("Vdu.VirtualBlockStorage", "Vdu.VirtualObjectStorage", "Vdu.VirtualFileStorage")
VDU_CP = _nodes("VduCp")
"""A connection point (CP) of a VDU: a port of each of its VMs."""
EXTERNAL_CP = _nodes("VnfExtCp", "PnfExtCp", "Sap")
CP = (*VDU_CP, *EXTERNAL_CP, *_nodes("VipCp", "VirtualCp", "Cp"))
ONLY_IN_A_SERVICE = (*NETWORK_SERVICE, *_nodes("NsVirtualLink", "Sap"))
VIRTUAL_LINK = _nodes("VnfVirtualLink", "NsVirtualLink")
IMAGE = ("tosca.artifacts.nfv.SwImage",)

LEVELS = _policies("InstantiationLevels", "NsInstantiationLevels")
COUNTS_BY_LEVEL = _policies("VduInstantiationLevels", "VipCpInstantiationLevels")
SERVICE_COUNTS_BY_LEVEL = _policies("VnfToInstantiationLevelMapping", "NsToInstantiationLevelMapping")
BITRATES_BY_LEVEL = _policies("VirtualLinkInstantiationLevels", "VirtualLinkToInstantiationLevelMapping")
ASPECTS = _policies("ScalingAspects", "NsScalingAspects")
INITIAL_DELTA = _policies("VduInitialDelta", "VipCpInitialDelta")
DELTAS = _policies("VduScalingAspectDeltas", "VipCpScalingAspectDeltas")
BITRATE_DELTAS = _policies("VirtualLinkBitrateScalingAspectDeltas")
SERVICE_COUNTS_BY_SCALE_LEVEL = _policies("VnfToLevelMapping", "NsToLevelMapping")
SIZING_POLICIES = (
    *LEVELS,
    *COUNTS_BY_LEVEL,
    *SERVICE_COUNTS_BY_LEVEL,
    *ASPECTS,
    *INITIAL_DELTA,
    *DELTAS,
    *SERVICE_COUNTS_BY_SCALE_LEVEL,
)
"""Those that the counts of a plan follow."""

AFFINITY = _policies("AffinityRule", "NsAffinityRule")
ANTI_AFFINITY = _policies("AntiAffinityRule", "NsAntiAffinityRule")
NEEDING_TARGETS = (
    *COUNTS_BY_LEVEL,
    *SERVICE_COUNTS_BY_LEVEL,
    *INITIAL_DELTA,
    *DELTAS,
    *SERVICE_COUNTS_BY_SCALE_LEVEL,
    *AFFINITY,
    *ANTI_AFFINITY,
)
"""The policies that say nothing unless they have targets."""


def nodes_of_type(service: Service, names: Iterable[str]) -> list[NodeTemplate]:
    """The templates whose types derive from one of these."""
    return [node for node in service.nodes.values() if node.type.is_standard(*names)]


def policies_of_type(service: Service, names: Iterable[str]) -> list[Policy]:
    """The policies whose types derive from one of these."""
    return [policy for policy in service.policies if policy.type.is_standard(*names)]


def is_described_node(node: NodeTemplate) -> bool:
    """Whether a template stands for the very VNF or service that its file describes, and is not a part of it."""
    mappings = node.service.substitution
    return mappings is not None and node.type.is_a(mappings.node_type)


def parts_of(service: Service) -> list[NodeTemplate]:
    """The VNFs and nested services that other files describe."""
    return [node for node in nodes_of_type(service, (*VNF, *NETWORK_SERVICE)) if not is_described_node(node)]
