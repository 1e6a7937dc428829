"""Decides whether a package is signed, unchanged since, and by someone who is trusted."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.reports import SignatureVerdict
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.etsi.sol004 import cms
from tosca_potentials.etsi.sol004.contents import StatedContents
from tosca_potentials.etsi.sol004.digests import Digests, StatedHash, algorithm_named
from tosca_potentials.source.archives import Member
from tosca_potentials.source.deliveries import Delivery
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import InMemory, Location

if TYPE_CHECKING:
    from asn1crypto.x509 import Certificate


class SignatureChecker:
    """Verifies the signatures of one package. Importing this module needs the extra `signatures`."""

    def __init__(self, trust: Sequence[Location], digests: Digests, findings: Findings) -> None:
        self._trust = trust
        self._digests = digests
        self._findings = findings
        self._is_invalid = False
        self._certificates: dict[str, list[Certificate]] = {}

    def verdict(
        self, top: Member, delivery: Delivery | None, contents: StatedContents, confirmed: Collection[StatedHash]
    ) -> SignatureVerdict:
        """Checks every signature. `confirmed` has the stated hashes that are right."""
        shared = [] if contents.certificate is None else [contents.certificate]
        is_signed = False
        if delivery is not None:
            for signature in delivery.signatures:
                is_signed = True
                at = Span(Source(signature.name))
                self._check(delivery.csar, signature, [*delivery.certificates, *shared], "the delivery", at)
        # One trusted signature of the whole is enough: the parts may be signed by the vendor's own suppliers.
        needs_trust = not is_signed
        for signed in contents.signed_files:
            certificates = shared if signed.certificate is None else [signed.certificate, *shared]
            label = f"'{signed.file.path}'"
            self._check(signed.file, signed.signature, certificates, label, signed.listed.at, needs_trust=False)
        if contents.manifest is not None and (in_manifest := contents.manifest.signature) is not None:
            is_signed = True
            name = contents.manifest.source.name
            signed_text, block = InMemory(name, in_manifest.signed_bytes), InMemory(name, in_manifest.cms)
            self._check(signed_text, block, shared, "the manifest", in_manifest.at, needs_trust)
            if not (
                contents.is_as_listed and in_manifest.ends_manifest and set(contents.manifest_hashes) <= set(confirmed)
            ):
                self._is_invalid = True
            if self._trust and needs_trust:
                self._check_all_are_listed(top, contents, in_manifest.at)
        if self._is_invalid:
            return "invalid"
        if not is_signed:
            return "none"
        return "trusted" if self._trust else "signer-not-checked"

    def _check(
        self,
        content: Location,
        signature_file: Location,
        certificate_files: Sequence[Location],
        label: str,
        at: Span,
        needs_trust: bool = True,
    ) -> None:
        certificates = self._read_certificates(certificate_files, "invalid-signature")
        trusted = self._read_certificates(self._trust, "unreadable-file")
        try:
            signatures = cms.read_signatures(signature_file.read())
            signers = [self._signer_of(signature, content, [*certificates, *trusted]) for signature in signatures]
        except (cms.SignatureError, Unreadable) as error:
            self._refuse("invalid-signature", at, f"the signature of {label} is not valid: {error}")
            return
        if not (self._trust and needs_trust):
            return
        reasons = []
        for signature, signer in zip(signatures, signers, strict=True):
            try:
                cms.check_trust(signature, signer, certificates, trusted)
            except cms.SignatureError as error:
                reasons.append(str(error))
        # Of several signers, one that is trusted is enough.
        if len(reasons) == len(signers):
            self._refuse("untrusted-package", at, f"the signature of {label} is not trusted: {'; '.join(reasons)}")

    def _signer_of(
        self, signature: cms.Signature, content: Location, certificates: Sequence[Certificate]
    ) -> Certificate:
        """Verifies one signature of some content. Raises SignatureError and Unreadable."""
        algorithm = algorithm_named(signature.algorithm)
        if algorithm is None:
            raise cms.SignatureError("it is made with a hash algorithm that is not supported")
        return cms.verify(signature, self._digests.of(content, algorithm), certificates)

    def _read_certificates(self, files: Sequence[Location], code: str) -> list[Certificate]:
        for file in files:
            if file.key not in self._certificates:
                self._certificates[file.key] = []
                try:
                    self._certificates[file.key] = cms.read_certificates(file.read())
                except (cms.SignatureError, Unreadable) as error:
                    self._refuse(code, Span(Source(file.name)), f"cannot read the certificate: {error}")
        return [certificate for file in files for certificate in self._certificates[file.key]]

    def _check_all_are_listed(self, top: Member, contents: StatedContents, at: Span) -> None:
        """A manifest's signature vouches only for the files whose hashes it covers."""
        archive = top.archive
        covered = {stated.file.key for stated in contents.manifest_hashes if stated.is_strong}
        if contents.manifest_file is not None:
            covered.add(contents.manifest_file.key)
        # Hidden files count too, even those beside the folder that holds the CSAR: unpacking writes them all.
        for member in sorted(archive.members):
            path = member.removeprefix(top.root)
            if member in archive.repeated:
                message = f"the archive holds '{path}' more than once, and the signed manifest covers only one of them"
                self._refuse("untrusted-package", at, message)
            elif Member(archive, "", member).key not in covered:
                message = f"the signed manifest does not list '{path}' with a SHA-2 or SHA-3 hash, so it is not signed"
                self._refuse("untrusted-package", at, message)

    def _refuse(self, code: str, at: Span, message: str) -> None:
        self._is_invalid = True
        self._findings.add(code, at, message)
