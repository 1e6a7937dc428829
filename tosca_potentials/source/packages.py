"""Opens what the user names: a YAML file, or a CSAR (TOSCA 2.0 §17) with its entry file."""

from __future__ import annotations

import io
import os
import re
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Finding, FindingError, Misspelling
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.source.archives import Archive, Folder, Member, is_hidden, open_archive
from tosca_potentials.source.files import YAML_SUFFIXES, Unreadable, record_read
from tosca_potentials.source.locations import InMemory, LocalFile, Location

if TYPE_CHECKING:
    from tosca_potentials.source.deliveries import Delivery

ARCHIVE_SUFFIXES = (".csar", ".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
META_FILES = ("TOSCA-Metadata/TOSCA.meta", "TOSCA.meta")
_ENTRY = "Entry-Definitions"
_OTHERS = "Other-Definitions"


@frozen
class Text:
    """A template held in memory. Its imports are found as if it were saved as `name`."""

    content: str | bytes
    name: str = "<text>"


Origin = str | os.PathLike[str] | Text
"""A file as the user gives it."""


@frozen(eq=False, repr=False)
class Package:
    """A CSAR, or a single file."""

    entry: Location
    others: tuple[Location, ...] = ()
    """The files of a CSAR that may hold substituting templates."""
    lacks_meta: bool = False
    """Whether it is a CSAR with no TOSCA.meta."""
    top: Member | None = None
    """The root folder of a CSAR."""
    meta: Source | None = None
    """Its TOSCA.meta."""
    delivery: Delivery | None = None
    """What the CSAR came in, if it was zipped again with its signature."""
    lists_others: bool = False
    """Whether TOSCA.meta names the `others`. If not, they are all the YAML files that it happens to hold."""
    departures: tuple[Finding, ...] = ()
    """Where its TOSCA.meta departs from the standard."""


def name_of(origin: Origin) -> str:
    """The name that messages give it."""
    return origin.name if isinstance(origin, Text) else os.fspath(origin)


def file_location(origin: Origin) -> Location:
    """Its location, if it is taken as a single file."""
    if not isinstance(origin, Text):
        return LocalFile(os.fspath(origin))
    content = origin.content
    return InMemory(origin.name, content.encode(errors="surrogatepass") if isinstance(content, str) else content)


def read_source(location: Location) -> Source:
    """Reads a file. Raises FindingError."""
    try:
        return Source(location.name, location.read())
    except Unreadable as error:
        raise FindingError("unreadable-file", Span(Source(location.name)), f"cannot read the file: {error}") from None


def mentions(source: Source, word: str) -> bool:
    """Whether the file holds an ASCII word, in any encoding of YAML, without parsing it."""
    # Without its last zero byte, the word in little-endian UTF-16 is also found in big-endian.
    return word.encode() in source.data or word.encode("utf-16-le").removesuffix(b"\0") in source.data


def open_package(origin: Origin, open_files: ExitStack) -> Package:
    """Opens a file, an archive, a folder, or one file of an archive, as in `package.csar!Definitions/x.yaml`.

    An archive stays open until `open_files` is closed. Raises FindingError.
    """
    name = name_of(origin)
    if not isinstance(origin, Text) and (archive_name := _archive_named_in(name)):
        return _open_member(open_package(archive_name, open_files), name, name.rpartition("!")[2])
    location = file_location(origin)
    try:
        archive = _archive_of(origin, location, open_files)
        if archive is None:
            return Package(location)
        return _read_csar_or_delivery(archive, open_files)
    except Unreadable as error:
        raise FindingError("invalid-csar", Span(Source(name)), f"cannot open the CSAR: {error}") from None


def reopened(archive: Archive, open_files: ExitStack) -> Archive | None:
    """Opens a CSAR again after loading has closed it. Returns None if it came from a pipe or from memory, or is gone."""
    if isinstance(archive, Folder):
        return archive
    # A CSAR that came in a delivery is no file itself.
    path = _archive_named_in(archive.key) or archive.key
    if not os.path.isfile(path):
        return None
    try:
        top = open_package(path, open_files).top
    except FindingError:
        return None
    return None if top is None else top.archive


def _archive_named_in(name: str) -> str | None:
    """The file on disk that stands before a `!`, unless the whole name is that of a file."""
    if "!" not in name or os.path.exists(name):
        return None
    return next((name[: mark.start()] for mark in re.finditer("!", name) if os.path.isfile(name[: mark.start()])), None)


def _open_member(package: Package, name: str, path: str) -> Package:
    """Returns one file of a CSAR as a package. The entry file stands for the whole CSAR."""
    at = Span(Source(name))
    if package.top is None:
        raise FindingError("invalid-csar", at, f"'{package.entry.name}' is not an archive")
    member = _named_member(package.top, path.removeprefix(package.top.root), at)
    return package if member.key == package.entry.key else Package(member)


def _archive_of(origin: Origin, location: Location, open_files: ExitStack) -> Archive | None:
    """Opens an archive or a folder. Returns None for a single file, and for one that cannot be opened."""
    name = location.name
    if isinstance(origin, Text):
        return _archive_in(name, io.BytesIO(location.read()))
    if os.path.isdir(name):
        return Folder(name)
    if not location.exists() or not os.access(name, os.R_OK):
        return None
    with ExitStack() as opened:
        stream = opened.enter_context(open(name, "rb"))
        archive = _archive_in(name, stream)
        if archive is not None:
            record_read(stream)
            open_files.enter_context(opened.pop_all())
        return archive


def _archive_in(name: str, stream: IO[bytes]) -> Archive | None:
    # Loading the libraries would slow every small run, so they are not asked about what is plainly text.
    if name.endswith((*YAML_SUFFIXES, ".json")) and b"\0" not in stream.read(4096):
        return None
    stream.seek(0)
    archive = open_archive(name, stream)
    if archive is None and name.lower().endswith(ARCHIVE_SUFFIXES):
        raise Unreadable("it is neither a zip file nor a tarball, or else it is damaged or truncated")
    return archive


@frozen(eq=False, repr=False)
class _MetaValue:
    """The value of a keyname in TOSCA.meta."""

    text: str
    at: Span


def _read_csar_or_delivery(archive: Archive, open_files: ExitStack) -> Package:
    top = Member(archive, _root_folder(archive), "")
    if not any(top.resolve(name).exists() for name in META_FILES):
        from tosca_potentials.source.deliveries import delivery_in, open_delivered

        if delivery := delivery_in(top):
            inner = open_delivered(delivery.csar, open_files)
            return evolve(_read_csar(Member(inner, _root_folder(inner), "")), delivery=delivery)
    return _read_csar(top)


def _read_csar(top: Member) -> Package:
    """Returns the package at the root folder of a CSAR.

    Raises FindingError for a mistake in TOSCA.meta, and Unreadable for any other.
    """
    meta_files = [file for file in map(top.resolve, META_FILES) if file.exists()]
    if len(meta_files) > 1:
        raise Unreadable(f"it has both {quoted_list(META_FILES)}")
    meta_source = read_source(meta_files[0]) if meta_files else None
    meta = _first_block(meta_source) if meta_source else {}
    entry = _entry_file(top, meta)
    others = top.yaml_files()
    if _OTHERS in meta:
        paths = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^\s,]+)', meta[_OTHERS].text)]
        others = [_named_member(top, path, meta[_OTHERS].at) for path in paths]
    others = [file for file in others if file.key != entry.key]
    departures = _missing_versions(meta, meta_source) if meta_source else ()
    return Package(
        entry, tuple(others), not meta_files, top, meta_source, lists_others=_OTHERS in meta, departures=departures
    )


def _missing_versions(meta: dict[str, _MetaValue], source: Source) -> tuple[Finding, ...]:
    """Reports the versions that TOSCA.meta must state. That of the file itself is gone in 2.0 (1.3 §6.2, 2.0 §17.2.1)."""
    needed = ["CSAR-Version"]
    if "CSAR-Version" in meta and meta["CSAR-Version"].text.startswith("1."):
        needed.append("TOSCA-Meta-File-Version")
    return tuple(
        Finding("csar-form", Span(source), f"TOSCA.meta needs '{name}'") for name in needed if name not in meta
    )


def _root_folder(archive: Archive) -> str:
    """The one folder that holds everything, with its slash, or else "". People often zip a folder, not its content."""
    members = [name for name in archive.members if not is_hidden(name)]
    first_parts = {name.partition("/")[0] for name in members}
    if len(first_parts) != 1 or "TOSCA-Metadata" in first_parts or not all("/" in name for name in members):
        return ""
    return f"{first_parts.pop()}/"


def _first_block(source: Source) -> dict[str, _MetaValue]:
    """The keynames of TOSCA.meta (§17.2), up to the first blank line after Entry-Definitions."""
    block: dict[str, _MetaValue] = {}
    keyname = ""
    for number, line in enumerate(source.lines):
        if not line.strip():
            if _ENTRY in block:
                break
        elif line.startswith("#"):
            continue
        elif keyname and line.startswith((" ", "\t")):
            block[keyname] = evolve(block[keyname], text=f"{block[keyname].text} {line.strip()}".strip())
        elif ":" in line:
            keyname, _, text = (part.strip() for part in line.partition(":"))
            block.setdefault(keyname, _MetaValue(text, Span(source, number)))
        else:
            raise FindingError("invalid-csar", Span(source, number), "each line of TOSCA.meta must be 'keyname: value'")
    source.quotable = bool(block)
    return block


def _entry_file(top: Member, meta: dict[str, _MetaValue]) -> Member:
    if _ENTRY in meta:
        return _named_member(top, meta[_ENTRY].text, meta[_ENTRY].at)
    for keyname, value in meta.items():
        if closest(keyname, [_ENTRY], 2):
            misspelling = Misspelling(keyname, meant=_ENTRY)
            raise FindingError("invalid-csar", value.at, f"unknown keyname '{keyname}'", misspelling=misspelling)
    return _only_file_at_root(top)


def _named_member(top: Member, path: str, at: Span) -> Member:
    try:
        member = top.resolve(path.strip("\"'"))
    except Unreadable as error:
        raise FindingError("invalid-csar", at, f"cannot use '{path}': {error}") from None
    if not member.exists():
        misspelling = Misspelling(path, [other.path for other in top.yaml_files()])
        raise FindingError("invalid-csar", at, f"the CSAR has no file '{path}'", misspelling=misspelling)
    return member


def _only_file_at_root(top: Member) -> Member:
    """The entry of a CSAR whose TOSCA.meta, if it has one, names none. Other YAML than TOSCA may lie beside it."""
    files = [file for file in top.yaml_files() if "/" not in file.path]
    if len(files) > 1:
        files = [file for file in files if mentions(read_source(file), "tosca_definitions_version")] or files
    if len(files) != 1:
        place = f"its only folder, '{top.root}'," if top.root else "its root"
        found = quoted_list(file.path for file in files) or "no YAML file"
        advice = "; give the entry file itself" if files else ""
        raise Unreadable(f"no TOSCA.meta names its {_ENTRY}, and {place} has {found}{advice}")
    return files[0]
