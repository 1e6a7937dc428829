"""All that is checked of the descriptors of a package, beyond TOSCA."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.affinity import check_affinities, read_affinities
from tosca_potentials.etsi.sol001.counts import Size, check_scale_level, counts_at
from tosca_potentials.etsi.sol001.flavours import Flavour
from tosca_potentials.etsi.sol001.node_checks import check_nodes
from tosca_potentials.etsi.sol001.scaling import Scaling, read_scaling
from tosca_potentials.etsi.sol001.scaling_checks import check_scaling
from tosca_potentials.etsi.sol001.stated import Stated, stated
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, substitutes_of


def check_descriptor(analysis: Analysis, findings: Findings) -> None:
    """Checks one flavour, or one network service."""
    service, evaluator = analysis.service, analysis.matcher.new_evaluator()
    scaling = read_scaling(service, evaluator)
    check_scaling(service, evaluator, scaling, findings)
    _check_targets(service, findings)
    check_nodes(service, evaluator, findings)
    check_affinities(read_affinities(service, evaluator), set(_repeated_templates(scaling)), findings)


def check_parts(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Checks that one package describes each VNF of a network service, with the sizes that its `vnf_profile` names."""
    for part in types.parts_of(analysis.service):
        profile = stated(analysis.matcher.new_evaluator(), part, "vnf_profile")
        substitutes = substitutes_of(analysis, part, offers)
        certain = [substitute.offer for substitute in substitutes if not substitute.dependencies]
        for offer in certain:
            scaling = read_scaling(offer.analysis.service, offer.analysis.matcher.new_evaluator())
            _check_profile(part, profile, scaling, findings)
        from_catalog = [offer for offer in certain if isinstance(offer, Flavour) and offer.descriptor_id is not None]
        if len(from_catalog) > 1:
            message = f"{len(from_catalog)} flavours have the ids of '{part.name}', and a plan may take any of them"
            notes = [f"one is at {where(offer.mappings.at)}" for offer in from_catalog]
            findings.add("several-packages", part.at, message, *notes)


def _check_profile(part: NodeTemplate, profile: Stated, scaling: Scaling, findings: Findings) -> None:
    level = profile["instantiation_level"]
    if level.text is not None and level.text not in scaling.levels:
        message = f"the flavour of '{part.name}' has no instantiation level '{level.text}'"
        findings.unknown("unknown-level", level.at, message, level.text, scaling.levels)
    for aspect, info in profile["target_vnf_scale_level_info"].entries().items():
        check_scale_level(scaling, f"the vnf_profile of '{part.name}'", aspect, info["scale_level"], findings)


def _check_targets(service: Service, findings: Findings) -> None:
    for policy in types.policies_of_type(service, types.NEEDING_TARGETS):
        if not policy.nodes:
            findings.add("no-targets", policy.at, f"policy '{policy.name}' has no targets, so it has no effect")


def _repeated_templates(scaling: Scaling) -> Iterator[NodeTemplate]:
    """Those that have several instances at some level."""
    for level in (None, *scaling.levels):
        yield from (node for node, rule in counts_at(scaling, Size(level), Findings()).items() if rule.lower > 1)
