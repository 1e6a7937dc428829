"""All that is checked of the descriptors of a package, beyond TOSCA."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.affinity import check_affinities, read_affinities
from tosca_potentials.etsi.sol001.counts import Size, counts_at
from tosca_potentials.etsi.sol001.node_checks import check_nodes
from tosca_potentials.etsi.sol001.scaling import Scaling, read_scaling
from tosca_potentials.etsi.sol001.scaling_checks import check_scaling
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, substitutes_of


def check_descriptor(analysis: Analysis, findings: Findings) -> None:
    """Checks one flavour, or one network service."""
    service, evaluator = analysis.service, analysis.matcher.new_evaluator()
    scaling = read_scaling(service, evaluator)
    check_scaling(service, evaluator, scaling, findings)
    check_nodes(service, evaluator, findings)
    check_affinities(read_affinities(service, evaluator), set(_repeated_templates(scaling)), findings)


def check_levels_of_parts(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Checks that the flavour of each VNF of a network service has the level that its `vnf_profile` names."""
    for part in types.parts_of(analysis.service):
        level = stated(analysis.matcher.new_evaluator(), part, "vnf_profile")["instantiation_level"]
        for substitute in substitutes_of(analysis, part, offers):
            flavour = substitute.offer.analysis
            known = read_scaling(flavour.service, flavour.matcher.new_evaluator()).levels
            if level.text is not None and level.text not in known and not substitute.dependencies:
                message = f"the flavour of '{part.name}' has no instantiation level '{level.text}'"
                findings.unknown("unknown-level", level.at, message, level.text, known)


def _repeated_templates(scaling: Scaling) -> Iterator[NodeTemplate]:
    """Those that have several instances at some level."""
    for level in (None, *scaling.levels):
        yield from (node for node, rule in counts_at(scaling, Size(level), Findings()).items() if rule.lower > 1)
