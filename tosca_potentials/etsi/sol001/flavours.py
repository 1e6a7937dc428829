"""Knows deployment flavours by their ids, and offers each to the VNFs that name its descriptor and its flavour."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.stated import Stated, stated
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.source.tree import Node, Scalar, Seq
from tosca_potentials.values.data import UNSET, describe
from tosca_potentials.values.expressions import Call, Constant, calls_in, expression_data

_DESCRIBED = (*types.VNF, *types.NETWORK_SERVICE)


@frozen(eq=False, kw_only=True)
class Flavour(Offer):
    """An offer that describes a VNF or a network service."""

    flavour_id: Stated
    descriptor_id: str | None
    """None where it is offered to every node of its type."""


def as_flavours(offers: Iterable[Offer], package: Analysis, is_own: bool) -> list[Offer]:
    """The offers of one package, each with its ids as its filter. `package` is the analysis of its entry file.

    The flavours of the very package that is planned, for which `is_own` holds, need no descriptor_id to be found.
    """
    return [
        _flavour(offer, flavour_id_of(offer.analysis), _descriptor_id(offer, package, is_own))
        if offer.mappings.node_type.is_standard(*_DESCRIBED)
        else offer
        for offer in offers
    ]


def _descriptor_id(offer: Offer, package: Analysis, is_own: bool) -> str | None:
    """That of the top-level descriptor, or else the one that the flavour states, or else its type's."""
    top = top_vnf(package)
    if top is not None and top.type.is_a(offer.mappings.node_type):
        if is_own:
            return None
        if of_package := stated(package.matcher.new_evaluator(), top, "descriptor_id").text:
            return of_package
    return _written_id(offer.analysis, "descriptor_id").text or _default_id(offer.analysis, "descriptor_id").text


def top_vnf(analysis: Analysis) -> NodeTemplate | None:
    """The VNF of a top-level descriptor: one that holds nothing else, and leaves the rest to its flavours."""
    nodes = list(analysis.service.nodes.values())
    return nodes[0] if len(nodes) == 1 and nodes == types.parts_of(analysis.service) else None


def flavour_id_of(analysis: Analysis) -> Stated:
    """The id of the flavour that a file describes."""
    written = _written_id(analysis, "flavour_id")
    return written if written.text is not None else _default_id(analysis, "flavour_id")


def flavours_for(analysis: Analysis, vnf: NodeTemplate, offers: Sequence[Offer]) -> list[Flavour]:
    """Those of the node's descriptor, whichever of them it asks for."""
    descriptor_id = stated(analysis.matcher.new_evaluator(), vnf, "descriptor_id").text
    return [
        offer
        for offer in offers
        if isinstance(offer, Flavour)
        and vnf.type.is_a(offer.mappings.node_type)
        and offer.descriptor_id in (None, descriptor_id)
    ]


def ids_of(flavours: Iterable[Flavour]) -> list[str]:
    return list(dict.fromkeys(flavour.flavour_id.text for flavour in flavours if flavour.flavour_id.text is not None))


def report_unknown(flavour: str, known: Sequence[str], at: Span, findings: Findings) -> None:
    message = f"there is no flavour {describe(flavour)}"
    findings.unknown("unknown-flavour", at, message, describe(flavour).strip("'"), known)


def check_flavour_choices(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Checks that each VNF asks for a flavour that exists."""
    evaluator = analysis.matcher.new_evaluator()
    for vnf in types.parts_of(analysis.service):
        flavours = flavours_for(analysis, vnf, offers)
        asked, known = stated(evaluator, vnf, "flavour_id"), ids_of(flavours)
        is_known = asked.text in known or any(flavour.flavour_id.text is None for flavour in flavours)
        # A type's default is not a choice: `--flavour` may replace it.
        if flavours and asked.text is not None and not is_known and "flavour_id" in vnf.properties.written:
            report_unknown(asked.text, known, asked.at, findings)


def check_flavours_belong_together(analysis: Analysis, own: Sequence[Offer], findings: Findings) -> None:
    """Checks that the flavours of a top-level descriptor have different ids, and its descriptor_id."""
    vnf = top_vnf(analysis)
    if vnf is None:
        return
    descriptor_id = stated(analysis.matcher.new_evaluator(), vnf, "descriptor_id")
    first_with_id: dict[str, Flavour] = {}
    for flavour in flavours_for(analysis, vnf, own):
        flavour_id = flavour.flavour_id
        if flavour_id.text is not None and (first := first_with_id.setdefault(flavour_id.text, flavour)) is not flavour:
            message = f"there is already a flavour '{flavour_id.text}'"
            findings.add("invalid-flavour", flavour_id.at, message, f"it is in {first.name}")
        written = _written_id(flavour.analysis, "descriptor_id")
        if written.text is not None and descriptor_id.text is not None and written.text != descriptor_id.text:
            message = (
                f"the descriptor_id is '{written.text}', but that of the package is {describe(descriptor_id.text)}"
            )
            findings.add("invalid-flavour", written.at, message, f"the package's is at {where(descriptor_id.at)}")


def _flavour(offer: Offer, flavour_id: Stated, descriptor_id: str | None) -> Flavour:
    """With a descriptor_id the ids alone decide, so the node may be of the plain type, or of another copy of the vendor's."""
    mappings, at = offer.mappings, offer.mappings.at
    tests: list[Node] = []
    if flavour_id.text is not None:
        tests.append(_has_property("flavour_id", flavour_id.text, flavour_id.at))
    if descriptor_id is not None:
        tests.append(_has_property("descriptor_id", descriptor_id, at))
        plain_type = [ancestor for ancestor in mappings.node_type.lineage() if ancestor.is_standard(*_DESCRIBED)][-1]
        mappings = evolve(mappings, node_type=plain_type)
        kept = tuple(mapping for mapping in mappings.properties if mapping.constant is None)
    else:
        tests += [mappings.filter] if mappings.filter else []
        kept = tuple(
            mapping for mapping in mappings.properties if mapping.path != ("flavour_id",) or mapping.constant is None
        )
    test = Call("and", tests, at) if len(tests) > 1 else next(iter(tests), None)
    mappings = evolve(mappings, filter=test, properties=kept)
    return Flavour(offer.analysis, mappings, True, flavour_id=flavour_id, descriptor_id=descriptor_id)


def _has_property(name: str, value: str, at: Span) -> Call:
    return Call(
        "equal", (Call("get_property", (Constant("SELF", at), Constant(name, at)), at), Constant(value, at)), at
    )


def _written_id(analysis: Analysis, name: str) -> Stated:
    """An id that the file itself states: in its mappings, in its substitution filter, or on its own VNF."""
    service, mappings = analysis.service, analysis.service.substitution
    if mappings is None:
        return Stated(UNSET, service.module.document.syntax.at)
    for mapping in mappings.properties:
        if mapping.path == (name,) and isinstance(mapping.constant, Scalar):
            return Stated(mapping.constant.text, mapping.constant.at)
    if mappings.filter is not None and (required := _value_required_by(mappings.filter, name)):
        return Stated(required.text, required.at)
    for node in filter(types.is_described_node, service.nodes.values()):
        if name in node.properties.written:
            return stated(analysis.matcher.new_evaluator(), node, name)
    return Stated(UNSET, mappings.at)


def _default_id(analysis: Analysis, name: str) -> Stated:
    """The id that the vendor's type gives."""
    mappings = analysis.service.substitution
    if mappings is None:
        return Stated(UNSET, analysis.service.module.document.syntax.at)
    return Stated(mappings.node_type.body.properties.defaults.get(name, UNSET), mappings.at)


def _value_required_by(substitution_filter: Node, name: str) -> Scalar | None:
    """The one value that a filter allows a property, as in `flavour_id: {equal: simple}`."""
    for call in calls_in(substitution_filter):
        if call.name not in ("equal", "valid_values") or len(call.arguments) != 2:
            continue
        read, allowed = call.arguments
        if isinstance(allowed, Seq) and len(allowed.items) == 1:
            allowed = allowed.items[0]
        is_property = isinstance(read, Call) and [expression_data(step) for step in read.arguments] == ["SELF", name]
        if is_property and isinstance(allowed, Scalar):
            return allowed
    return None
