"""Analyses a descriptor again with the flavour and the size that are chosen for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.etsi.sol001.conventions import Sol001, sole_vnf
from tosca_potentials.etsi.sol001.counts import Size
from tosca_potentials.etsi.sol001.flavours import flavour_id_of, flavours_for, ids_of, report_unknown
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis, analyse
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import describe
from tosca_potentials.values.expressions import Call, Constant


def with_flavour(analysis: Analysis, offers: Sequence[Offer], asked: str | None, findings: Findings) -> Analysis:
    """Chooses the flavour that is asked for. With none asked, a package that has only one gets that."""
    vnf = sole_vnf(analysis.service)
    known = [] if vnf is None else ids_of(flavours_for(analysis, vnf, offers))
    if vnf is None or not known:
        own = flavour_id_of(analysis)
        if asked is not None and asked != own.text:
            report_unknown(asked, [] if own.text is None else [own.text], own.at, findings)
        return analysis
    current = stated(analysis.matcher.new_evaluator(), vnf, "flavour_id")
    if asked is None:
        is_open = current.text is None or "flavour_id" not in vnf.properties.written
        if len(known) > 1 or not is_open or current.text == known[0]:
            return analysis
        asked = known[0]
    if asked not in known:
        report_unknown(asked, known, current.at, findings)
        return analysis
    if _flavour_input(vnf) in analysis.given_inputs and current.text not in (None, asked):
        message = (
            f"the flavour '{asked}' is asked for, but input '{_flavour_input(vnf)}' says {describe(current.value)}"
        )
        findings.add("unknown-flavour", current.at, message)
        return analysis
    return _analysed_again(analysis, evolve(conventions_of(analysis), flavour=asked), findings)


def with_size(analysis: Analysis, size: Size, findings: Findings) -> Analysis:
    conventions = conventions_of(analysis)
    return analysis if size == conventions.size else _analysed_again(analysis, evolve(conventions, size=size), findings)


def is_flavour_chosen(analysis: Analysis) -> bool:
    """Whether the user has named the flavour, by the option or by an input."""
    vnf = sole_vnf(analysis.service)
    return conventions_of(analysis).flavour is not None or (
        vnf is not None and _flavour_input(vnf) in analysis.given_inputs
    )


def conventions_of(analysis: Analysis) -> Sol001:
    assert isinstance(analysis.conventions, Sol001)
    return analysis.conventions


def _analysed_again(analysis: Analysis, conventions: Sol001, findings: Findings) -> Analysis:
    inputs: Mapping[str, object] = analysis.given_inputs
    assigned: dict[tuple[str, ...], Node] = {}
    vnf = sole_vnf(analysis.service)
    if vnf is not None and conventions.flavour is not None:
        if (name := _flavour_input(vnf)) is not None:
            inputs = {**inputs, name: conventions.flavour}
        definition = vnf.properties.definitions.get("flavour_id")
        if definition is not None and not definition.fixed:
            assigned[vnf.name, "flavour_id"] = Constant(conventions.flavour, vnf.at)
    module = analysis.service.module
    return analyse(module, analysis.context, findings, inputs, assigned=assigned, conventions=conventions)


def _flavour_input(vnf: NodeTemplate) -> str | None:
    """What the vendor called the input that chooses the flavour."""
    match vnf.properties.expression("flavour_id"):
        case Call(name="get_input", arguments=[Scalar(text=name)]):
            return name
    return None
