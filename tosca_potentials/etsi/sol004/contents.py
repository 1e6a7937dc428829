"""Checks that a package holds the files that its TOSCA.meta and its manifest name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping

from attrs import frozen

from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.etsi.sol004.digests import StatedHash, known_algorithm
from tosca_potentials.etsi.sol004.listings import (
    Field,
    ListedFile,
    Manifest,
    listed_files,
    read_fields,
    read_manifest,
)
from tosca_potentials.source.archives import Member, is_hidden
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import Location, scheme_of
from tosca_potentials.source.packages import read_source

# Edition 2.5.1 has these without the prefix `ETSI-`.
_EARLY_ENTRIES = ("entry-manifest", "entry-change-log", "entry-tests", "entry-licenses", "entry-certificate")


@frozen
class SignedFile:
    """A file that the manifest lists with a signature of its own."""

    file: Member
    signature: Member
    certificate: Member | None
    listed: Field


@frozen
class StatedContents:
    """What a package states about its own files."""

    manifest: Manifest | None
    manifest_file: Member | None
    certificate: Member | None
    """The signer's, for signatures that do not hold one."""
    manifest_hashes: tuple[StatedHash, ...]
    meta_hashes: tuple[StatedHash, ...]
    signed_files: tuple[SignedFile, ...]
    is_as_listed: bool
    """Each file that the manifest lists is there, and is described in a valid way."""


def read_contents(top: Member, entry: Location, meta: Source | None, findings: Findings) -> StatedContents:
    """Reads TOSCA.meta and the manifest, and reports the files that they name and that are absent."""
    meta_fields = [] if meta is None else list(read_fields(meta, meta.lines))
    reader = _ContentsReader(top, findings)
    entries = reader.entries(meta_fields)
    meta_hashes = reader.hashes_of(listed_files(meta_fields, "name", findings), needs_every_file=False)
    manifest_file = _named_or_usual(entries, "entry-manifest", top, entry, ".mf")
    manifest = None
    if manifest_file is not None:
        try:
            manifest = read_manifest(read_source(manifest_file), findings)
        except FindingError as error:
            findings.keep(error.finding)
    listed = () if manifest is None else manifest.files
    of_listed = Findings()
    listed_reader = _ContentsReader(top, of_listed)
    manifest_hashes, signed_files = (
        listed_reader.hashes_of(listed, needs_every_file=True),
        listed_reader.signed_files(listed),
    )
    findings.extend(of_listed)
    return StatedContents(
        manifest,
        manifest_file,
        _named_or_usual(entries, "entry-certificate", top, entry, ".cert"),
        manifest_hashes,
        meta_hashes,
        signed_files,
        is_as_listed=not of_listed.has_mistakes,
    )


def _named_or_usual(
    entries: Mapping[str, Member | None], key: str, top: Member, entry: Location, suffix: str
) -> Member | None:
    """The file that TOSCA.meta names, or else the one in the root that is called like the entry file, or else the only one there."""
    if key in entries:
        return entries[key]
    usual = top.resolve(posixpath.splitext(re.split(r"[/!]", entry.name)[-1])[0] + suffix)
    if usual.exists():
        return usual
    in_root = [path for path in top.paths() if path.endswith(suffix) and "/" not in path and not is_hidden(path)]
    return top.resolve(in_root[0]) if len(in_root) == 1 else None


class _ContentsReader:
    """Finds the files that fields name, and reports those that are absent or are described wrongly."""

    def __init__(self, top: Member, findings: Findings) -> None:
        self._top = top
        self._findings = findings
        self._paths = top.paths()

    def entries(self, fields: Iterable[Field]) -> dict[str, Member | None]:
        """Where each `ETSI-Entry-*` leads, by its key in lower case without the prefix."""
        entries = {}
        for field in fields:
            key = field.key.lower()
            if key.startswith("etsi-entry-") or key in _EARLY_ENTRIES:
                entries[key.removeprefix("etsi-")] = self._find(field, "missing-file")
        return entries

    def hashes_of(self, files: Iterable[ListedFile], needs_every_file: bool) -> tuple[StatedHash, ...]:
        """The hashes of the files that are there. TOSCA.meta often names an image that is shipped apart, with no hash."""
        hashes = []
        for listed in files:
            algorithm, value = self._algorithm_of(listed), listed.fields.get("hash")
            file = self._find(listed.source, "missing-file" if needs_every_file or value else "missing-artifact")
            if file is not None and algorithm is not None and value is not None:
                hashes.append(StatedHash(file, listed.source.value, algorithm, value.value, value.at))
        return tuple(hashes)

    def signed_files(self, files: Iterable[ListedFile]) -> tuple[SignedFile, ...]:
        signed = []
        for listed in files:
            signature_field, certificate_field = listed.fields.get("signature"), listed.fields.get("certificate")
            signature = self._find(signature_field, "missing-file") if signature_field else None
            certificate = self._find(certificate_field, "missing-file") if certificate_field else None
            if certificate_field and not signature_field:
                message = f"'{listed.source.value}' has a Certificate, but no Signature"
                self._findings.add("invalid-manifest", certificate_field.at, message)
            elif signature_field and signature and (file := self._find(listed.source, "missing-file")):
                signed.append(SignedFile(file, signature, certificate, signature_field))
        return tuple(signed)

    def _algorithm_of(self, listed: ListedFile) -> str | None:
        """None where no hash is stated, or it is stated wrongly, which is reported."""
        algorithm, value = listed.fields.get("algorithm"), listed.fields.get("hash")
        if algorithm and algorithm.value and value and value.value:
            return known_algorithm(algorithm.value, algorithm.at, self._findings)
        if stated := algorithm or value:
            message = f"'{listed.source.value}' needs both an Algorithm and a Hash, or neither"
            self._findings.add("invalid-manifest", stated.at, message)
        return None

    def _find(self, field: Field, code: str) -> Member | None:
        """The file or folder that a field names. A URL is not fetched, and is not absent."""
        if not field.value:
            self._findings.add("invalid-manifest", field.at, f"'{field.key}' needs a path")
            return None
        if scheme_of(field.value):
            return None
        try:
            member = self._top.resolve(field.value)
        except Unreadable as error:
            self._findings.add(code, field.at, f"cannot use '{field.value}': {error}")
            return None
        if member.exists() or member.is_folder():
            return member
        self._findings.unknown(code, field.at, f"the package has no '{field.value}'", field.value, self._paths)
        return None
