"""Reads the two files that list what a package holds: its manifest, and TOSCA.meta."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source, Span

_SIGNATURE_START = re.compile(rb"-----\s?BEGIN (?:CMS|PKCS7)\s?-----")
_SIGNATURE_END = re.compile(rb"-----\s?END (?:CMS|PKCS7)\s?-----")
_ABOUT_A_FILE = ("algorithm", "hash", "signature", "certificate")


@frozen
class Field:
    """One `key: value` line."""

    key: str
    value: str
    at: Span


@frozen
class ListedFile:
    """A path or a URL, with what is stated about it."""

    source: Field
    fields: Mapping[str, Field]
    """By their keys in lower case: `algorithm`, `hash`, `signature` and `certificate`."""


@frozen
class ManifestSignature:
    """The CMS block that ends a signed manifest."""

    signed_bytes: bytes
    cms: bytes
    ends_manifest: bool
    """It is complete, and no text follows it."""
    at: Span


@frozen
class Manifest:
    """A package's `.mf` file. Its metadata are not kept."""

    source: Source
    files: tuple[ListedFile, ...]
    signature: ManifestSignature | None


def read_manifest(source: Source, findings: Findings) -> Manifest:
    """Reads the files that a manifest lists, those of `non_mano_artifact_sets` too, and its signature."""
    signature = _signature_of(source, findings)
    lines = source.lines if signature is None else source.lines[: signature.at.line]
    fields = list(read_fields(source, lines))
    source.quotable = bool(fields)
    if not fields:
        findings.add("unverified", Span(source), "the manifest has no line 'key: value', so it vouches for no file")
    return Manifest(source, listed_files(fields, "source", findings), signature)


def read_fields(source: Source, lines: Iterable[str]) -> Iterator[Field]:
    """Every line with a key, however it is indented. Writers differ in that, and in the case of keys."""
    for number, line in enumerate(lines):
        key, colon, value = line.partition(":")
        if colon and not key.lstrip().startswith("#"):
            indent = len(key) - len(key.lstrip())
            yield Field(key.strip(), value.strip().strip("\"'"), Span(source, number, indent))


def listed_files(fields: Iterable[Field], file_key: str, findings: Findings) -> tuple[ListedFile, ...]:
    """Groups the fields by file. Each line with `file_key` starts a file, and those that follow describe it."""
    files: list[ListedFile] = []
    current: dict[str, Field] | None = None
    for field in fields:
        key = field.key.lower()
        if key == file_key:
            current = {}
            files.append(ListedFile(field, current))
        elif key in _ABOUT_A_FILE and (current is None or key in current):
            message = f"this '{field.key}' belongs to no file; a line '{file_key.title()}: path' must come before it"
            findings.add("invalid-manifest", field.at, message)
        elif key in _ABOUT_A_FILE and current is not None:
            current[key] = field
    return tuple(files)


def _signature_of(source: Source, findings: Findings) -> ManifestSignature | None:
    data = source.data
    start = _SIGNATURE_START.search(data)
    end = _SIGNATURE_END.search(data, start.end() if start else 0)
    if start is None:
        if end is not None:
            findings.add("invalid-manifest", _span_at(source, end.start()), "the signature has no BEGIN line")
        return None
    at = _span_at(source, start.start())
    ends_manifest = end is not None and not data[end.end() :].strip()
    if end is None:
        findings.add("invalid-manifest", at, "the signature has no END line")
    elif not ends_manifest:
        message = "the signature must end the manifest, as it does not cover the text after it"
        findings.add("invalid-manifest", _span_at(source, end.start()), message)
    body = data[start.end() : end.start() if end else None]
    return ManifestSignature(
        data[: start.start()], b"-----BEGIN CMS-----" + body + b"-----END CMS-----\n", ends_manifest, at
    )


def _span_at(source: Source, offset: int) -> Span:
    return Span(source, len(Source(source.name, source.data[:offset]).lines) - 1)
