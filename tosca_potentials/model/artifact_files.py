"""Finds the files of artifacts and implementations, and reports those that are absent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.file_paths import artifact_path, definition_path, looks_like_a_file, possible_places
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Artifact, Interface, Service
from tosca_potentials.model.types.definitions import ArtifactDefinition, InterfaceDefinition
from tosca_potentials.source.locations import Location
from tosca_potentials.source.tree import Scalar


class ArtifactFiles:
    """Looks for the files that one service names."""

    def __init__(self, service: Service, modules: Mapping[Source, Module]) -> None:
        self._service = service
        self._modules = modules

    def file_of(self, artifact: Artifact) -> Location | None:
        """Returns the local file of an artifact, if it names one that is there."""
        written = artifact_path(artifact)
        places = () if written is None else self._places(written)
        return next((place for place in places if place.exists()), None)

    def report_missing(self, findings: Findings) -> None:
        """Warns of each file that is absent, in the templates and in the types that the service's own file defines."""
        service = self._service
        own_types = [own.body for own in service.module.own_types() if not own.mistake]
        artifact_maps = {id(node.artifacts): node.artifacts for node in service.nodes.values()}.values()
        paths = [artifact_path(artifact) for artifacts in artifact_maps for artifact in artifacts.values()]
        paths += [definition_path(artifact) for body in own_types for artifact in body.artifacts.values()]
        names = {name for artifacts in (*artifact_maps, *(body.artifacts for body in own_types)) for name in artifacts}
        interfaces: list[Interface | InterfaceDefinition] = list(self._interfaces())
        interfaces += [interface for body in own_types for interface in body.interfaces.values()]
        for artifact in dict.fromkeys(chain.from_iterable(map(_implementing_artifacts, interfaces))):
            path = definition_path(artifact)
            if path is not None and path.text not in names and looks_like_a_file(path.text):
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
        writer = self._modules.get(path.at.source)
        return [] if writer is None else possible_places(path.text, writer.location, self._service.module.location)


def _implementing_artifacts(interface: Interface | InterfaceDefinition) -> Iterator[ArtifactDefinition]:
    for operations in (interface.operations, interface.notifications):
        for operation in operations.values():
            if operation.implementation is not None:
                yield from filter(None, (operation.implementation.primary, *operation.implementation.dependencies))
