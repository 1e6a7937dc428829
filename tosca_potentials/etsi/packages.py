"""What reading a package adds to reading its files: its flavours are known by their ids, and it is checked as a whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.etsi.hook import conventions_for, uses_etsi
from tosca_potentials.etsi.sol001.checks import check_descriptor, check_parts
from tosca_potentials.etsi.sol001.flavours import (
    Flavour,
    as_flavours,
    check_flavour_choices,
    check_flavours_belong_together,
)
from tosca_potentials.etsi.sol001.stated import Stated
from tosca_potentials.etsi.sol001.vdus import image_data, images_of
from tosca_potentials.etsi.sol004.digests import StatedHash, algorithm_named
from tosca_potentials.model.artifact_files import ArtifactFiles
from tosca_potentials.model.namespaces import Module
from tosca_potentials.potentials.analysis import Analysis, AnalysisContext, analyse
from tosca_potentials.potentials.catalog import Offer


def catalog_flavours(
    entry: Module, offers: Sequence[Offer], context: AnalysisContext, findings: Findings
) -> list[Offer]:
    """Returns the offers of one package of the catalog, whose entry file is `entry`.

    An entry that holds its VDUs itself is an offer even with no substitution_mappings.
    """
    analysis = next((offer.analysis for offer in offers if offer.analysis.service.module is entry), None)
    if analysis is None:
        of_entry = Findings()
        analysis = analyse(entry, context, of_entry, {}, conventions=conventions_for(entry, context))
        if analysis.service.substitution is not None:
            offers = [Offer(analysis, analysis.service.substitution, True), *offers]
            findings.extend(of_entry)
    return as_flavours(offers, analysis, is_own=False)


def with_own_flavours(
    analysis: Analysis, belonging: Sequence[Offer], stray: Sequence[Offer], from_catalog: Sequence[Offer]
) -> tuple[Offer, ...]:
    """Returns all the offers to an entry file. A `stray` file, which only lies in its CSAR, displaces no flavour."""
    own = as_flavours(belonging, analysis, is_own=True)
    taken = {(offer.descriptor_id, offer.flavour_id.text) for offer in own if isinstance(offer, Flavour)}
    for offer in as_flavours(stray, analysis, is_own=True):
        if not isinstance(offer, Flavour) or (offer.descriptor_id, offer.flavour_id.text) not in taken:
            own.append(offer)
    return (*own, *from_catalog)


def check_descriptors(analyses: Sequence[Analysis], offers: Sequence[Offer], is_strict: bool) -> Findings:
    """Checks an entry file, which is the first of `analyses`, and the flavours that belong to its package.

    Unless `is_strict`, a mistake that does not hinder the graph is a warning: a plan reports those of its own level.
    """
    entry, findings, of_descriptors = analyses[0], Findings(), Findings()
    check_flavour_choices(entry, offers, findings)
    check_flavours_belong_together(entry, [offer for offer in offers if offer.analysis in analyses], findings)
    check_parts(entry, offers, of_descriptors)
    for descriptor in filter(uses_etsi, analyses):
        check_descriptor(descriptor, of_descriptors)
    findings.extend(evolve(finding, excused=finding.is_mistake and not is_strict) for finding in of_descriptors)
    return findings


def image_hashes(descriptor: Analysis) -> Iterator[StatedHash]:
    """Yields each checksum that is stated, with an algorithm, for an image that is there."""
    files, evaluator = ArtifactFiles(descriptor.service, descriptor.context.modules), descriptor.matcher.new_evaluator()
    for node in descriptor.service.nodes.values():
        images = list(images_of(node).values())
        file = files.file_of(images[0]) if len(images) == 1 else None
        if file is None:
            continue
        fields = images[0].fields
        checksums = [(stated["algorithm"], stated["hash"]) for stated in image_data(node, "checksum", evaluator)]
        if written := fields.written.get("checksum"):
            checksums.append(
                (Stated(fields.get("checksum_algorithm"), written.at), Stated(fields["checksum"], written.at))
            )
        for algorithm, value in checksums:
            name = algorithm_named(algorithm.text or "")
            if name is not None and value.text is not None:
                yield StatedHash(file, str(fields["file"]), name, value.text.strip(), value.at)
