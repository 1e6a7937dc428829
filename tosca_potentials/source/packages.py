"""Opens what the user names: a YAML file, or a CSAR (TOSCA 2.0 §17) with its entry file."""

from __future__ import annotations

import io
import os
import re
from contextlib import ExitStack
from typing import IO, NamedTuple

from attrs import frozen

from tosca_potentials.diagnostics.findings import FindingError, Misspelling
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.source.archives import Archive, Folder, Member, Tar, Zip, is_litter
from tosca_potentials.source.locations import YAML_SUFFIXES, InMemory, LocalFile, Location, Unreadable

ARCHIVE_SUFFIXES = (".csar", ".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
META_FILES = ("TOSCA-Metadata/TOSCA.meta", "TOSCA.meta")
_COMPRESSED = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")


@frozen
class Text:
    """A template held in memory. Its imports are found as if it were saved as `name`."""

    content: str | bytes
    name: str = "<text>"


Origin = str | os.PathLike[str] | Text


class Package(NamedTuple):
    entry: Location
    others: tuple[Location, ...] = ()
    """The files of a CSAR that may hold substituting templates."""
    lacks_meta: bool = False


def name_of(origin: Origin) -> str:
    return origin.name if isinstance(origin, Text) else os.fspath(origin)


def file_location(origin: Origin) -> Location:
    if not isinstance(origin, Text):
        return LocalFile(os.fspath(origin))
    content = origin.content
    return InMemory(origin.name, content.encode(errors="surrogatepass") if isinstance(content, str) else content)


def read_source(location: Location) -> Source:
    try:
        return Source(location.name, location.read())
    except Unreadable as error:
        raise FindingError("unreadable-file", Span(Source(location.name)), f"cannot read the file: {error}") from None


def open_package(origin: Origin, open_files: ExitStack) -> Package:
    """An archive stays open until `open_files` is closed."""
    name = name_of(origin)
    location = file_location(origin)
    try:
        archive: Archive | None = None
        if isinstance(origin, Text):
            archive = _archive(name, io.BytesIO(location.read()))
        elif os.path.isdir(name):
            archive = Folder(name)
        elif location.exists() and os.access(name, os.R_OK):
            archive = _archive(name, open_files.enter_context(open(name, "rb")))  # noqa: SIM115
        return Package(location) if archive is None else _csar(archive)
    except Unreadable as error:
        raise FindingError("invalid-csar", Span(Source(name)), f"cannot open the CSAR: {error}") from None


def _archive(name: str, stream: IO[bytes]) -> Archive | None:
    head = stream.read(262)
    stream.seek(0)
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return Zip(name, stream)
    if head.startswith(_COMPRESSED) or head[257:] == b"ustar" and b"\0" in head:  # noqa: RUF021
        return Tar(name, stream)
    if name.lower().endswith(ARCHIVE_SUFFIXES):
        raise Unreadable("it is neither a zip file nor a tarball")
    return None


def _csar(archive: Archive) -> Package:
    members = sorted(name for name in archive.members if not is_litter(name))
    root = _root(members)
    top = Member(archive, root, "")
    metas = [meta for name in META_FILES if (meta := top.resolve(name)).exists()]
    if len(metas) > 1:
        raise Unreadable(f"it has both {quoted_list(META_FILES)}")
    source = read_source(metas[0]) if metas else Source(archive.name)
    block = _first_block(source)
    files = top.everything()
    if "Entry-Definitions" in block:
        entry = _named_member(top, *block["Entry-Definitions"])
    elif misspelt := next((key for key in block if closest(key, ["Entry-Definitions"], 2)), None):
        raise FindingError(
            "invalid-csar",
            block[misspelt][1],
            f"unknown keyname '{misspelt}'",
            misspelling=Misspelling(misspelt, meant="Entry-Definitions"),
        )
    else:
        entry = _only_root_file(files, root)
    if "Other-Definitions" in block:
        listed, at = block["Other-Definitions"]
        files = [_named_member(top, quoted or bare, at) for quoted, bare in re.findall(r'"([^"]+)"|([^\s,]+)', listed)]
    return Package(entry, tuple(file for file in files if file.key != entry.key), not metas)


def _root(members: list[str]) -> str:
    """People often zip the folder itself, and not its content."""
    tops = {name.partition("/")[0] for name in members}
    if len(tops) != 1 or "TOSCA-Metadata" in tops or "/" not in members[0]:
        return ""
    return f"{tops.pop()}/"


def _first_block(source: Source) -> dict[str, tuple[str, Span]]:
    block: dict[str, tuple[str, Span]] = {}
    key = ""
    for number, line in enumerate(source.lines):
        if not line.strip() or line.startswith("#"):
            if "Entry-Definitions" in block and not line.strip():
                break
        elif line[0] in " \t" and key:
            block[key] = f"{block[key][0]} {line.strip()}".strip(), block[key][1]
        elif ":" in line:
            key, _, value = (part.strip() for part in line.partition(":"))
            block.setdefault(key, (value, Span(source, number)))
        else:
            raise FindingError("invalid-csar", Span(source, number), "each line of TOSCA.meta must be 'keyname: value'")
    source.quotable = bool(block)
    return block


def _named_member(top: Member, path: str, at: Span) -> Member:
    try:
        member = top.resolve(path.strip("\"'"))
    except Unreadable as error:
        raise FindingError("invalid-csar", at, f"cannot use '{path}': {error}") from None
    if not member.exists():
        misspelling = Misspelling(path, [other.path for other in top.everything()])
        raise FindingError("invalid-csar", at, f"the CSAR has no file '{path}'", misspelling=misspelling)
    return member


def _only_root_file(files: list[Member], root: str) -> Member:
    at_root = [file for file in files if "/" not in file.path and file.path.endswith(YAML_SUFFIXES)]
    if len(at_root) > 1:
        at_root = [file for file in at_root if says(read_source(file), "tosca_definitions_version")] or at_root
    if len(at_root) != 1:
        place = f"its only folder, '{root}'," if root else "its root"
        found = quoted_list(file.path for file in at_root) or "no YAML file"
        raise Unreadable(f"no TOSCA.meta names its Entry-Definitions, and {place} has {found}")
    return at_root[0]


def says(source: Source, word: str) -> bool:
    """Whether the file holds an ASCII word, in any encoding of YAML, without parsing it."""
    return word.encode() in source.data or word.encode("utf-16-le")[:-1] in source.data
