"""Gives an editor a file to open for each source, also for those that are not on disk."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from lsprotocol import types as lsp

from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.editor.open_files import OpenFile, OpenFiles
from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.source.locations import LocalFile


class FileUris:
    """Finds the URIs of sources. A bundled, fetched or archived one gets a temporary, read-only copy."""

    def __init__(self, files: OpenFiles) -> None:
        self._files = files
        self._copies: TemporaryDirectory[str] | None = None

    def of_path(self, path: str) -> str:
        """Returns the URI of a local file, spelled as the editor does if it has the file open."""
        file = self._files.with_key(LocalFile(path).key)
        return file.uri if file else Path(os.path.abspath(path)).as_uri()

    def locations(self, source: Source, spans: list[Span]) -> list[lsp.Location]:
        """Returns the locations of some spans in one source."""
        if file := self._files.with_key(LocalFile(source.name).key):
            uri, positions = file.uri, file.positions
        else:
            uri = self.of_path(source.name if os.path.isfile(source.name) else self._copy_of(source))
            positions = PositionMap(source.data.decode(json.detect_encoding(source.data), "replace"), self._files.codec)
        return [lsp.Location(uri, positions.range_of(span)) for span in spans]

    def is_copy(self, file: OpenFile) -> bool:
        return self._copies is not None and Path(file.key).is_relative_to(Path(self._copies.name).resolve())

    def remove_copies(self) -> None:
        if self._copies is not None:
            self._copies.cleanup()

    def _copy_of(self, source: Source) -> str:
        name = re.sub(r"[^\w.-]+", "-", re.split("[/!]", source.name.partition("?")[0])[-1]).strip(".")[-100:]
        if self._copies is None:
            self._copies = TemporaryDirectory(prefix="tosca-potentials-")
        path = Path(self._copies.name) / hashlib.sha256(source.data).hexdigest()[:12] / (name or "imported.yaml")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(source.data)
            path.chmod(0o400)
        return str(path)
