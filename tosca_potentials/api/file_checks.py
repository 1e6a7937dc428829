"""The checks of files that loading does not make: artifacts, hashes and signatures."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.reports import SignatureVerdict
from tosca_potentials.etsi.hook import uses_etsi
from tosca_potentials.model.artifact_files import ArtifactFiles
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.source.packages import Origin, Package, file_location


class PresenceChecks:
    """Looks for the files of artifacts, and reads none. It is quick enough for each keystroke in an editor."""

    def run(self, name: str, package: Package, analyses: Sequence[Analysis], findings: Findings) -> SignatureVerdict:
        """Checks a package. `analyses` are those of its entry file and of the substituting templates that belong to it."""
        for analysis in analyses:
            ArtifactFiles(analysis.service, analysis.context.modules).report_missing(findings)
        return "none"


class FileChecks(PresenceChecks):
    """Also checks hashes and signatures.

    `trust` has the certificates of signers or their issuers. `progress` is told how far the hashing of a file is.
    """

    def __init__(self, trust: Sequence[Origin], progress: Callable[[str, int, int], None] | None) -> None:
        self._trust = [file_location(certificate) for certificate in trust]
        self._progress = progress

    def run(self, name: str, package: Package, analyses: Sequence[Analysis], findings: Findings) -> SignatureVerdict:
        super().run(name, package, analyses, findings)
        descriptors = list(filter(uses_etsi, analyses))
        if package.top is None and not descriptors and not self._trust:
            return "none"
        from tosca_potentials.etsi.sol004.package_checks import check_files

        images = []
        if descriptors:
            from tosca_potentials.etsi.packages import image_hashes

            images = [stated for descriptor in descriptors for stated in image_hashes(descriptor)]
        return check_files(name, package, images, self._trust, self._progress, findings)
