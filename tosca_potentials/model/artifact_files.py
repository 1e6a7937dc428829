"""Finds the files of artifacts and implementations, and reports those that are absent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Artifact, Interface, Service
from tosca_potentials.model.types.definitions import ArtifactDefinition, InterfaceDefinition, Type
from tosca_potentials.source.archives import Member
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import Location, scheme_of
from tosca_potentials.source.tree import Node, Scalar

_CONTAINER_IMAGES = ("tosca.artifacts.Deployment.Image.Container.Docker",)
# An implementation may also be a command, or the dotted name of a plugin's function.
_LOOKS_LIKE_A_FILE = r"\S*/\S+|[^\s.]+(\.tar)?\.\w{1,7}"


class ArtifactFiles:
    """Looks for the files that one service names."""

    def __init__(self, service: Service, modules: Mapping[Source, Module]) -> None:
        self._service = service
        self._modules = modules

    def file_of(self, artifact: Artifact) -> Location | None:
        """Returns the local file of an artifact, if it names one that is there."""
        written = _path_of(artifact)
        places = () if written is None else self._places(written)
        return next((place for place in places if place.exists()), None)

    def report_missing(self, findings: Findings) -> None:
        """Warns of each file that is absent, in the templates and in the types that the service's own file defines."""
        service = self._service
        own_types = [own.body for own in service.module.own_types() if not own.mistake]
        artifact_maps = {id(node.artifacts): node.artifacts for node in service.nodes.values()}.values()
        paths = [_path_of(artifact) for artifacts in artifact_maps for artifact in artifacts.values()]
        paths += [_path_in(artifact) for body in own_types for artifact in body.artifacts.values()]
        names = {name for artifacts in (*artifact_maps, *(body.artifacts for body in own_types)) for name in artifacts}
        interfaces: list[Interface | InterfaceDefinition] = list(self._interfaces())
        interfaces += [interface for body in own_types for interface in body.interfaces.values()]
        for artifact in {artifact for interface in interfaces for artifact in _implementing_artifacts(interface)}:
            path = _path_in(artifact)
            if path is not None and path.text not in names and re.fullmatch(_LOOKS_LIKE_A_FILE, path.text):
                paths.append(path)
        for path in paths:
            places = [] if path is None else self._places(path)
            if path is not None and places and not any(place.exists() or place.is_folder() for place in places):
                findings.add("missing-artifact", path.at, f"there is no file '{path.text}'")

    def _interfaces(self) -> Iterator[Interface]:
        """Yields those of the nodes and their relationships. Templates that assign nothing share theirs."""
        maps = {}
        for node in self._service.nodes.values():
            maps[id(node.interfaces)] = node.interfaces
            for assignment in node.assignments:
                maps[id(assignment.relationship.interfaces)] = assignment.relationship.interfaces
        for interfaces in maps.values():
            yield from interfaces.values()

    def _places(self, path: Scalar) -> list[Location]:
        """Returns where a path may lead: from the file that writes it, from the service's, or from the CSAR's root.

        A URL has no place to look in, nor has an absolute path outside a CSAR, which is one on the deployed node.
        """
        module = self._modules.get(path.at.source)
        # Bundled files, standard input and text with no file name have names in angle brackets, and lie in no folder.
        if module is None or module.location.name.startswith("<") or scheme_of(path.text) or "{{" in path.text:
            return []
        in_csar = isinstance(module.location, Member)
        if path.text.startswith("/") and not in_csar:
            return []
        starts = [(module.location, path.text), (self._service.module.location, path.text)]
        if in_csar:
            starts.append((module.location, f"/{path.text}"))
        places = []
        for start, relative in starts:
            try:
                places.append(start.resolve_relative_url(relative))
            except (Unreadable, ValueError):
                continue
        return places


def _path_of(artifact: Artifact) -> Scalar | None:
    written = artifact.fields.written
    return _local_path(written.get("file"), written.get("repository"), artifact.type)


def _path_in(artifact: ArtifactDefinition) -> Scalar | None:
    return _local_path(artifact.syntax.file, artifact.syntax.repository, artifact.type)


def _local_path(file: Node | None, repository: Node | None, artifact_type: Type | None) -> Scalar | None:
    """Returns the `file`, unless it is computed, or names something in a repository or a registry of containers."""
    is_container_image = artifact_type is not None and artifact_type.is_standard(*_CONTAINER_IMAGES)
    if not isinstance(file, Scalar) or not file.text or repository is not None or is_container_image:
        return None
    return file


def _implementing_artifacts(interface: Interface | InterfaceDefinition) -> Iterator[ArtifactDefinition]:
    for operations in (interface.operations, interface.notifications):
        for operation in operations.values():
            if operation.implementation is not None:
                yield from filter(None, (operation.implementation.primary, *operation.implementation.dependencies))
