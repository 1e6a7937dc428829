"""Settles the flavour, the level and the scale levels that a plan is made for, or is checked against."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.checks import check_parts
from tosca_potentials.etsi.sol001.choice import conventions_of, is_flavour_chosen, with_flavour, with_size
from tosca_potentials.etsi.sol001.conventions import sole_vnf
from tosca_potentials.etsi.sol001.counts import Size, counts_at
from tosca_potentials.etsi.sol001.flavours import Flavour, flavour_id_of, flavours_for, ids_of, report_unknown
from tosca_potentials.etsi.sol001.scaling import read_scaling
from tosca_potentials.etsi.sol001.scaling_checks import check_deltas
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.etsi.sol001.totals import totals_of
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import substitutes_of
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan


@frozen
class Deployment:
    """A design at one flavour and size."""

    graph: Graph
    flavour: str | None
    level: str | None
    scale: Mapping[str, int]

    def recorded_in(self, plan: Plan) -> Plan:
        """The plan with this flavour and size, and with its totals."""
        totals = totals_of(self.graph, plan) if plan.has_topology else None
        return evolve(plan, flavour=self.flavour, level=self.level, scale=self.scale, totals=totals)


def deployment_of(
    graph: Graph, level: str | None, scale: Mapping[str, int], earlier: Plan | None, findings: Findings
) -> Deployment:
    """What is not asked for stays as in `earlier`. Another flavour, or a level that is asked for, starts afresh."""
    analysis = graph.analysis
    if earlier is not None and not is_flavour_chosen(analysis) and (kept := _flavour_in(earlier, graph)):
        analysis = with_flavour(analysis, graph.offers, kept, findings)
    flavour = _chosen_flavour(evolve(graph, analysis=analysis), findings)
    flavour_id = flavour_id_of(analysis) if flavour is None else flavour.flavour_id
    if earlier is not None and earlier.flavour in (None, flavour_id.text) and level is None:
        level, scale = earlier.level, {**earlier.scale, **scale}
    analysis = with_size(analysis, Size(level, tuple(scale.items())), findings)
    graph = evolve(graph, analysis=analysis)
    if findings.has_mistakes:
        return Deployment(graph, flavour_id.text, level, scale)
    check_parts(analysis, graph.offers, findings)
    if not findings.has_mistakes:
        _check_sizes(graph, flavour is not None, set(), findings)
    return Deployment(graph, flavour_id.text, level or _usual_level(analysis, flavour), scale)


def _flavour_in(plan: Plan, graph: Graph) -> str | None:
    """The flavour of a plan. One that does not record it, as those of version 1, names the file that substitutes its VNF."""
    vnf = sole_vnf(graph.service)
    if plan.flavour is not None or vnf is None:
        return plan.flavour
    files = {instance.substitution for instance in plan.instances.values() if instance.template == vnf.name}
    flavours = flavours_for(graph.analysis, vnf, graph.offers)
    return next((flavour.flavour_id.text for flavour in flavours if flavour.name in files), None)


def _chosen_flavour(graph: Graph, findings: Findings) -> Flavour | None:
    """That of the file's one VNF. Reports that there is a choice which has not been made."""
    analysis, vnf = graph.analysis, sole_vnf(graph.service)
    flavours = [] if vnf is None else flavours_for(analysis, vnf, graph.offers)
    if vnf is None or not flavours or findings.has_mistakes:
        return None
    asked, known = stated(analysis.matcher.new_evaluator(), vnf, "flavour_id"), ids_of(flavours)
    if asked.text is None and len(known) > 1:
        message = f"the package has the flavours {quoted_list(known)}; choose one with --flavour"
        findings.add("unknown-flavour", asked.at, message)
        return None
    chosen = next((flavour for flavour in flavours if flavour.flavour_id.text in (None, asked.text)), None)
    if chosen is None and asked.text is not None:
        report_unknown(asked.text, known, asked.at, findings)
    return chosen


def _usual_level(analysis: Analysis, flavour: Flavour | None) -> str | None:
    vnf = sole_vnf(analysis.service)
    if vnf is not None and flavour is not None:
        of_profile = conventions_of(analysis).inside(NodeAt(vnf), analysis.matcher.new_evaluator()).size.level
        return of_profile or _usual_level(flavour.analysis, None)
    return read_scaling(analysis.service, analysis.matcher.new_evaluator()).usual_level


def _check_sizes(graph: Graph, is_passed_on: bool, outer: set[str], findings: Findings) -> None:
    """Reports the mistakes in the size that is planned, of a descriptor and of those of its parts.

    `is_passed_on` says that the size is asked of the file's one VNF. `outer` names the offers that it is inside.
    """
    analysis, evaluator = graph.analysis, graph.analysis.matcher.new_evaluator()
    size = Size() if is_passed_on else conventions_of(analysis).size
    scaling = read_scaling(analysis.service, evaluator)
    counts_at(scaling, size, findings)
    if size.scale:
        check_deltas(analysis.service, evaluator, scaling, dict(size.scale), findings)
    for part in types.parts_of(analysis.service):
        for substitute in substitutes_of(analysis, part, graph.offers):
            offer = substitute.offer
            if isinstance(offer, Flavour) and not substitute.dependencies and offer.name not in outer:
                expansion = expand_offer(graph, offer, evaluator, NodeAt(part))
                # With ids that name this very flavour, to leave the VNF abstract would hide the mistake.
                findings.extend(expansion.mistakes)
                _check_sizes(expansion.graph, False, outer | {offer.name}, findings)
