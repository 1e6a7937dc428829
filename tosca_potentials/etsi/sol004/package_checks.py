"""All that `validate` checks of a package's files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.reports import SignatureVerdict
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.etsi.sol004.contents import StatedContents, read_contents
from tosca_potentials.etsi.sol004.digests import Digests, ReadingProgress, StatedHash, check_hashes
from tosca_potentials.source.locations import Location
from tosca_potentials.source.packages import Package


def check_files(
    name: str,
    package: Package,
    image_hashes: Iterable[StatedHash],
    trust: Sequence[Location],
    progress: ReadingProgress | None,
    findings: Findings,
) -> SignatureVerdict:
    """Checks that the listed files are there with their hashes, and verifies the signatures.

    A plain file has no manifest, but may have images beside it.
    """
    digests = Digests(progress)
    at = Span(Source(name))
    verdict: SignatureVerdict = "none"
    if package.top is None:
        check_hashes(image_hashes, digests, findings)
    else:
        contents = read_contents(package.top, package.entry, package.meta, findings)
        stated = [*contents.manifest_hashes, *contents.meta_hashes, *image_hashes]
        # In the order of the archive, since going back in a compressed tarball starts it again.
        positions = {package.top.resolve(path).key: position for position, path in enumerate(package.top.paths())}
        stated.sort(key=lambda claim: positions.get(claim.file.key, 0))
        confirmed = check_hashes(stated, digests, findings)
        if _has_signatures(package, contents):
            try:
                from tosca_potentials.etsi.sol004.signatures import SignatureChecker
            except ModuleNotFoundError:
                message = "verifying its signature needs an extra: pip install 'tosca-potentials[signatures]'"
                findings.add("untrusted-package" if trust else "unverified", at, message)
                return "signer-not-checked"
            checker = SignatureChecker(trust, digests, findings)
            verdict = checker.verdict(package.top, package.delivery, contents, confirmed)
    if trust and verdict == "none":
        findings.add("untrusted-package", at, "it is not signed, neither as a delivery nor in its manifest")
    return verdict


def _has_signatures(package: Package, contents: StatedContents) -> bool:
    in_delivery = package.delivery is not None and bool(package.delivery.signatures)
    in_manifest = contents.manifest is not None and contents.manifest.signature is not None
    return in_delivery or in_manifest or bool(contents.signed_files)
