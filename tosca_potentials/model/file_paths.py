"""Resolves the paths of artifacts and implementations from the file that writes them (TOSCA 2.0 §11.8, §12.2)."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping

from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Artifact
from tosca_potentials.model.types.definitions import ArtifactDefinition, Type
from tosca_potentials.source.archives import Member
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import Location, scheme_of
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Value

_CONTAINER_IMAGES = ("tosca.artifacts.Deployment.Image.Container.Docker",)
_LOOKS_LIKE_A_FILE = r"\S*/\S+|[^\s.]+(\.tar)?\.\w{1,7}"


class FilePaths:
    """Gives paths as they are from the folder of the entry file, or from the root of its CSAR."""

    def __init__(self, entry: Location, modules: Mapping[Source, Module] | None = None) -> None:
        self._entry = entry
        self._modules = modules or {}
        self._resolved: dict[tuple[Scalar, Location], str] = {}

    def of_artifact(self, artifact: Artifact, service_file: Location) -> Value:
        """Returns the `file` of a template's artifact. One that is computed, or is no local path, stays as it is."""
        path = artifact_path(artifact)
        writer = None if path is None else self._modules.get(path.at.source)
        if path is None or writer is None:
            return artifact.fields.get("file")
        return self._resolve(path, writer.location, service_file, is_surely_a_file=True)

    def of_definition(
        self, artifact: ArtifactDefinition, service_file: Location | None = None, artifact_names: Collection[str] = ()
    ) -> str | None:
        """Returns the `file` of a type's artifact or of an implementation, or None if it is no local path.

        An implementation may also be one of the `artifact_names` of its node, which is no path either.
        """
        path = definition_path(artifact)
        if path is None or path.text in artifact_names:
            return None
        return self._resolve(path, artifact.module.location, service_file or self._entry, looks_like_a_file(path.text))

    def _resolve(self, path: Scalar, writer: Location, service_file: Location, is_surely_a_file: bool) -> str:
        """Takes the first place that has the file. If none has, it is to be beside the file that writes the path."""
        key = path, service_file
        if key not in self._resolved:
            places = possible_places(path.text, writer, service_file)
            existing = [place for place in places if _is_there(place, is_surely_a_file)]
            chosen = existing or (places if is_surely_a_file else [])
            self._resolved[key] = self._from_entry(chosen[0]) if chosen else path.text
        return self._resolved[key]

    def _from_entry(self, place: Location) -> str:
        """Returns a path for a place. In another archive, it is that archive's path, `!`, and the path inside."""
        entry = self._entry
        if isinstance(entry, Member) and isinstance(place, Member) and place.archive.key == entry.archive.key:
            return place.path
        if scheme_of(place.name):
            return place.name
        start = entry.name.removesuffix(entry.path) if isinstance(entry, Member) else entry.name
        return os.path.relpath(place.name, os.path.dirname(start) or os.curdir).replace(os.sep, "/")


def _is_there(place: Location, is_surely_a_file: bool) -> bool:
    """Whether a file exists. Nothing is fetched to find out, so on the web only what looks like a file counts."""
    if scheme_of(place.name):
        return is_surely_a_file
    return place.exists() or place.is_folder()


def looks_like_a_file(implementation: str) -> bool:
    """Whether an implementation is the path of a file, and not a command or the dotted name of a plugin's function."""
    return re.fullmatch(_LOOKS_LIKE_A_FILE, implementation) is not None


def possible_places(path: str, writer: Location, service_file: Location) -> list[Location]:
    """Returns where a path may lead: from the file that writes it, from the service's, or from the CSAR's root.

    A URL has no place to look in. Outside a CSAR, an absolute path is one on the deployed node, unless the service's
    folder has it.
    """
    # Bundled files, standard input and text with no file name have names in angle brackets, and lie in no folder.
    if writer.name.startswith("<") or scheme_of(path) or "{{" in path:
        return []
    in_csar = isinstance(writer, Member)
    may_be_on_the_node = path.startswith("/") and not in_csar
    starts = [(service_file, path.lstrip("/"))] if may_be_on_the_node else [(writer, path), (service_file, path)]
    if in_csar:
        starts.append((writer, f"/{path}"))
    places = []
    for start, relative in starts:
        try:
            places.append(start.resolve_relative_url(relative))
        except (Unreadable, ValueError):
            continue
    if may_be_on_the_node:
        return [place for place in places if not scheme_of(place.name) and place.exists()]
    return places


def artifact_path(artifact: Artifact) -> Scalar | None:
    """Returns the `file` of a template's artifact, if it is a local path."""
    written = artifact.fields.written
    return _local_path(written.get("file"), written.get("repository"), artifact.type)


def definition_path(artifact: ArtifactDefinition) -> Scalar | None:
    """Returns the `file` of a type's artifact or of an implementation, if it may be a local path."""
    return _local_path(artifact.syntax.file, artifact.syntax.repository, artifact.type)


def _local_path(file: Node | None, repository: Node | None, artifact_type: Type | None) -> Scalar | None:
    """Returns the `file`, unless it is computed, or names something in a repository or a registry of containers."""
    is_container_image = artifact_type is not None and artifact_type.is_standard(*_CONTAINER_IMAGES)
    if not isinstance(file, Scalar) or not file.text or repository is not None or is_container_image:
        return None
    return file
