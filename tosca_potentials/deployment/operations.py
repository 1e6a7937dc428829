"""Finds the operations of instances and relationships, with the files that implement them (TOSCA 2.0 §11)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import frozen

from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.templates.declarations import repositories_of
from tosca_potentials.model.templates.entities import Group, Interface, NodeTemplate, Operation, Service
from tosca_potentials.model.types.definitions import ArtifactDefinition, ImplementationDefinition, Type
from tosca_potentials.source.tree import Scalar
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data

Performer = BoundInstance | BoundRelationship
"""What an operation is called on."""

_LIFECYCLE_TYPES = {
    "Standard": ("tosca.interfaces.node.lifecycle.Standard", "simple/Lifecycle.Standard"),
    "Configure": ("tosca.interfaces.relationship.Configure", "simple/Relationship.Configure"),
}
_NO_OUTPUTS = FrozenMap()


@frozen
class Implementation:
    """What carries out an operation. Its paths start at the folder of the entry file, or at the root of its CSAR."""

    primary: Value
    """A path. A URL, a command, or a name in a repository is as it is written. None if only dependencies are given."""
    dependencies: tuple[Value, ...] = ()
    type: str | None = None
    """The artifact type of `primary`, if that is stated."""
    repository: str | None = None
    """The URL of the repository that `primary` is in."""
    timeout: int | None = None
    """In seconds."""
    operation_host: str | None = None


@frozen(eq=False)
class CalledOperation:
    """An operation as a step calls it. All instances of a template share it."""

    name: str
    """As steps give it, such as `Standard.create`."""
    defined_name: str = ""
    """With the name that its interface has in the template."""
    interface: Interface | None = None
    definition: Operation | None = None
    """None for a lifecycle operation that the type lacks, and for a step that is no operation of TOSCA."""
    implementation: Implementation | None = None
    outputs: FrozenMap = _NO_OUTPUTS
    """For each output that is mapped, the path of its attribute."""
    group: Group | None = None
    """The group that gives its members this operation."""


class OperationFinder:
    """Looks operations up by name, and remembers them for each template."""

    def __init__(self, paths: FilePaths) -> None:
        self._paths = paths
        self._found: dict[tuple[object, object, str], Sequence[CalledOperation]] = {}

    def find(self, performer: Performer, name: str, interface_type: Type | None = None) -> Sequence[CalledOperation]:
        """Returns what calling `Interface.operation` comes to: the node's own operation, and then those of its groups.

        Those with no implementation are left out, but there is always one.
        """
        if isinstance(performer, BoundInstance):
            key: tuple[object, object, str] = performer.template, None, name
        else:
            key = performer.source.template, performer.assignment, name
        found = self._found.get(key)
        if found is None:
            matching = list(self._matching(performer, name, interface_type))
            implemented = [operation for operation in matching if operation.implementation is not None]
            found = self._found[key] = implemented or matching[:1] or [CalledOperation(name)]
        return found

    def _matching(self, performer: Performer, name: str, interface_type: Type | None) -> Iterator[CalledOperation]:
        wanted, _, operation = name.rpartition(".")
        lifecycle_types = _LIFECYCLE_TYPES.get(wanted, ())
        for group, interfaces in _interfaces_of(performer):
            matching = [
                own_name
                for own_name, interface in interfaces.items()
                if operation in interface.operations
                and (own_name == wanted or _is_of_type(interface, interface_type, lifecycle_types))
            ]
            # Where several interfaces are of the type, the one that has the name counts, unless it does nothing.
            matching.sort(key=lambda own: (interfaces[own].operations[operation].implementation is None, own != wanted))
            for own_name in matching[:1]:
                interface = interfaces[own_name]
                definition = interface.operations[operation]
                yield self._called(performer, name, f"{own_name}.{operation}", interface, definition, group)

    def all_of(
        self, performer: Performer, section: Literal["operations", "notifications"]
    ) -> dict[str, CalledOperation]:
        """Returns every operation or notification, by name. One of a group stands in where the node implements none."""
        found: dict[str, CalledOperation] = {}
        for group, interfaces in _interfaces_of(performer):
            for interface_name, interface in interfaces.items():
                definitions = interface.operations if section == "operations" else interface.notifications
                for operation, definition in definitions.items():
                    name = f"{interface_name}.{operation}"
                    if name not in found or (definition.implementation and not found[name].implementation):
                        found[name] = self._called(performer, name, name, interface, definition, group)
        return found

    def _called(
        self,
        performer: Performer,
        name: str,
        defined_name: str,
        interface: Interface,
        definition: Operation,
        group: Group | None,
    ) -> CalledOperation:
        template = instance_of(performer).template
        outputs = {
            output: tuple(map(expression_data, mapping.arguments))
            for output, mapping in definition.outputs.items()
            if isinstance(mapping, Call)
        }
        implementation = self.implementation(definition.implementation, template.service, template)
        return CalledOperation(name, defined_name, interface, definition, implementation, FrozenMap(outputs), group)

    def implementation(
        self, definition: ImplementationDefinition | None, service: Service, template: NodeTemplate | None = None
    ) -> Implementation | None:
        """Resolves an implementation. The name of one of the template's artifacts stands for that artifact's file."""
        if definition is None or not (definition.primary or definition.dependencies):
            return None
        files = [self._file(artifact, service, template) for artifact in definition.dependencies]
        primary = self._file(definition.primary, service, template) if definition.primary else Implementation(None)
        return Implementation(
            primary.primary,
            tuple(file.primary for file in files),
            primary.type,
            primary.repository,
            definition.timeout,
            definition.operation_host,
        )

    def _file(self, artifact: ArtifactDefinition, service: Service, template: NodeTemplate | None) -> Implementation:
        """Returns one file as an implementation that has nothing else."""
        written, service_file = artifact.syntax.file, service.module.location
        named = template.artifacts.get(written.text) if template and isinstance(written, Scalar) else None
        if named is not None:
            path, file_type = self._paths.of_artifact(named, service_file), named.type
            repository = named.fields.get("repository")
        else:
            path = self._paths.of_definition(artifact, service_file) or (expression_data(written) if written else None)
            file_type, repository = (
                artifact.type,
                artifact.syntax.repository.text if artifact.syntax.repository else None,
            )
        type_name = service.module.name_of(file_type) if file_type else None
        return Implementation(path, type=type_name, repository=repository_url(service, repository))


def instance_of(performer: Performer) -> BoundInstance:
    """Returns an instance itself, or the source of a relationship."""
    return performer if isinstance(performer, BoundInstance) else performer.source


def repository_url(service: Service, name: Value) -> str | None:
    """Returns the URL of a repository, with no password in it. One that is not declared is known only by its name."""
    if not isinstance(name, str):
        return None
    repository = repositories_of(service).get(name)
    return repository.public_url if repository and repository.public_url else name


def _interfaces_of(performer: Performer) -> Iterator[tuple[Group | None, Mapping[str, Interface]]]:
    """Yields the interfaces of a relationship, or those of a node and then those of each of its groups."""
    if isinstance(performer, BoundInstance):
        yield None, performer.template.interfaces
        for group in performer.template.service.groups_of(performer.template):
            yield group, group.interfaces
    elif performer.assignment is not None:
        yield None, performer.assignment.relationship.interfaces


def _is_of_type(interface: Interface, wanted: Type | None, standard_names: Sequence[str]) -> bool:
    if interface.type is None:
        return False
    return (wanted is not None and interface.type.is_a(wanted)) or interface.type.is_standard(*standard_names)
