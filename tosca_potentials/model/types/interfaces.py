"""Interface, operation and artifact definitions, as they refine what they inherit (TOSCA 2.0 §11, §12)."""

from __future__ import annotations

import copy
from collections.abc import Mapping

from attrs import evolve

from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    ImplementationSyntax,
    Interfaces,
    InterfaceSyntax,
    OperationSyntax,
)
from tosca_potentials.model.types.definitions import (
    ArtifactDefinition,
    ImplementationDefinition,
    InterfaceDefinition,
    OperationDefinition,
    Type,
)
from tosca_potentials.model.types.refinement import Refiner, carried_over
from tosca_potentials.source.tree import Scalar

Operations = Mapping[str, OperationDefinition]
_BLANK_OPERATION = OperationDefinition()


def interface_of_type(
    refiner: Refiner, interface_type: Type, syntax: InterfaceSyntax, inherited: InterfaceDefinition
) -> InterfaceDefinition:
    """Builds the content of an interface type (§11.1), which may hold no values, mappings or implementations."""
    for name, operation in {**syntax.operations, **syntax.notifications}.items():
        if operation is not None:
            _check_is_abstract(refiner, name, operation)
    has_refinement_rules = refiner.module.dialect.refinement_rules
    for name, parameter in syntax.inputs.items():
        if parameter and parameter.is_single_line and (name == "description" or not has_refinement_rules):
            message = f"input '{name}' of an interface type must be a definition"
            refiner.findings.add("loose-definition", parameter.at, message)
    return _refined_interface(refiner, interface_type, syntax, inherited, checked_name=None)


def _check_is_abstract(refiner: Refiner, name: str, operation: OperationSyntax) -> None:
    if operation.implementation:
        message = (
            f"'{name}' cannot have an implementation in an interface type; give it one in a node or relationship type"
        )
        refiner.findings.add("loose-definition", operation.implementation.at, message)
    for output in operation.outputs.values():
        if output and output.mapping:
            refiner.findings.add("loose-definition", output.at, "an output cannot have a mapping in an interface type")


def interface_definitions(
    refiner: Refiner, written: Interfaces, inherited: Mapping[str, InterfaceDefinition]
) -> Mapping[str, InterfaceDefinition]:
    """Lays the interface definitions of a type (§11.2) over those that it inherits."""
    if not written:
        return inherited
    interfaces = dict(inherited)
    for name, syntax in written.items():
        if syntax is None:
            interfaces.setdefault(name, InterfaceDefinition())
            continue
        base = interfaces.get(name)
        type_name: Scalar | None = getattr(syntax, "type", None)
        if type_name is not None:
            interface_type = refiner.refer("interface", type_name)
            label = f"the type of interface '{name}'"
            if base and not refiner.check_narrows(interface_type, base.type, type_name.at, label):
                base = None
            base = _retyped_interface(base, interface_type)
        elif base is None:
            base = undeclared_interface(refiner, name, syntax, interfaces)
        has_known_operations = base.type is not None and not base.type.mistake
        interfaces[name] = _refined_interface(refiner, base.type, syntax, base, name if has_known_operations else None)
    return interfaces


def undeclared_interface(
    refiner: Refiner, name: str, syntax: InterfaceSyntax, known: Mapping[str, InterfaceDefinition]
) -> InterfaceDefinition:
    """Reports an interface that has no type and is not inherited, and returns what it is read as.

    Real files name an interface by its type, or bring in one of their own. A name near a known one is a misspelling.
    """
    named_type = refiner.module.lookup("interface", name).type
    if named_type is None and (meant := closest(name, known)):
        refiner.findings.misspelt("unknown-interface", syntax.at, f"there is no interface '{name}'", name, meant)
    elif not refiner.owner_mistake:
        reading = "its operations are not checked"
        if named_type:
            reading = f"is read as being of the type '{named_type.name}'"
        message = f"interface '{name}' is not inherited and has no type; {reading}"
        refiner.findings.add("undeclared-interface", syntax.at, message)
    return named_type.body.interface if named_type else InterfaceDefinition()


def _retyped_interface(base: InterfaceDefinition | None, narrower_type: Type) -> InterfaceDefinition:
    """Returns a narrower interface type's content, with the refinements that were made to that of the wider one."""
    narrower = narrower_type.body.interface
    if base is None:
        return evolve(narrower, type=narrower_type)
    if base.type is narrower_type:
        return base
    wider = base.type.body.interface if base.type else InterfaceDefinition()
    return InterfaceDefinition(
        narrower_type,
        carried_over(base.inputs, wider.inputs, narrower.inputs),
        _operations_carried_over(base.operations, wider.operations, narrower.operations),
        _operations_carried_over(base.notifications, wider.notifications, narrower.notifications),
    )


def _operations_carried_over(refined: Operations, wider: Operations, narrower: Operations) -> Operations:
    operations = dict(narrower)
    for name, operation in refined.items():
        in_wider, in_narrower = wider.get(name, _BLANK_OPERATION), narrower.get(name, _BLANK_OPERATION)
        if operation is not in_wider:
            operations[name] = evolve(
                operation,
                inputs=carried_over(operation.inputs, in_wider.inputs, in_narrower.inputs),
                outputs=carried_over(operation.outputs, in_wider.outputs, in_narrower.outputs),
            )
    return operations


def _refined_interface(
    refiner: Refiner,
    interface_type: Type | None,
    syntax: InterfaceSyntax,
    base: InterfaceDefinition,
    checked_name: str | None,
) -> InterfaceDefinition:
    """Lays an interface over its base. With `checked_name`, operations that the base lacks are reported."""
    return InterfaceDefinition(
        interface_type,
        refiner.definitions(syntax.inputs, base.inputs),
        _operations(refiner, syntax.operations, base.operations, "operation", checked_name),
        _operations(refiner, syntax.notifications, base.notifications, "notification", checked_name),
        syntax.at,
    )


def _operations(
    refiner: Refiner,
    written: Mapping[str, OperationSyntax | None],
    inherited: Operations,
    noun: str,
    checked_name: str | None,
) -> Operations:
    """Lays operations (§11.4) or notifications (§11.6) over the inherited ones."""
    if not written:
        return inherited
    operations = dict(inherited)
    for name, syntax in written.items():
        base = operations.setdefault(name, _BLANK_OPERATION)
        if syntax is None:
            continue
        if checked_name and name not in inherited:
            message = f"the type of interface '{checked_name}' has no {noun} '{name}'"
            if meant := closest(name, inherited):
                refiner.findings.misspelt("unknown-operation", syntax.at, message, name, meant)
            else:
                refiner.findings.add("undeclared-operation", syntax.at, f"{message}; it is added")
        operations[name] = OperationDefinition(
            refiner.definitions(syntax.inputs, base.inputs),
            refiner.definitions(syntax.outputs, base.outputs),
            implementation_definition(refiner, syntax.implementation) or base.implementation,
            syntax.description or base.description,
            syntax.at,
        )
    return operations


def implementation_definition(refiner: Refiner, syntax: ImplementationSyntax | None) -> ImplementationDefinition | None:
    """Builds an implementation (§11.8) that the refiner's file writes, and checks its artifacts."""
    if syntax is None:
        return None
    return ImplementationDefinition(
        primary=artifact_definition(refiner, syntax.primary) if syntax.primary else None,
        dependencies=tuple(artifact_definition(refiner, dependency) for dependency in syntax.dependencies),
        timeout=syntax.timeout,
        operation_host=syntax.operation_host,
        module=refiner.module,
        syntax=syntax,
    )


def artifact_definition(
    refiner: Refiner, syntax: ArtifactSyntax, inherited: ArtifactDefinition | None = None
) -> ArtifactDefinition:
    """Builds an artifact definition (§12.2)."""
    artifact_type = refiner.refer("artifact", syntax.type) if syntax.type else None
    if syntax.file is None and inherited and not syntax.broken:
        message = "an artifact is redefined whole, so it needs 'file'; what it leaves out is inherited"
        refiner.findings.add("loose-refinement", syntax.at, message)
        merged = copy.copy(inherited.syntax)
        vars(merged).update(vars(syntax))
        merged.properties = {**inherited.syntax.properties, **syntax.properties}
        return ArtifactDefinition(artifact_type or inherited.type, merged, inherited.module)
    if syntax.file is None and "file" not in syntax.broken:
        refiner.findings.add("missing-keyname", syntax.at, "an artifact definition needs 'file'")
    if syntax.repository:
        _check_repository(refiner, syntax.repository)
    return ArtifactDefinition(artifact_type, syntax, refiner.module)


def _check_repository(refiner: Refiner, name: Scalar) -> None:
    module = refiner.module
    if module.repository(name.text) or module.failed_import:
        return
    message = f"there is no repository '{name.text}'"
    if meant := closest(name.text, module.document.syntax.repositories):
        refiner.findings.misspelt("unknown-repository", name.at, message, name.text, meant)
    else:
        refiner.findings.add("undeclared-repository", name.at, f"{message}; the name is left to the orchestrator")
