"""Interface, operation and artifact definitions, as they refine what they inherit (TOSCA 2.0 §11, §12)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    ImplementationSyntax,
    Interfaces,
    InterfaceSyntax,
    OperationSyntax,
)
from tosca_potentials.model.types.definitions import ArtifactDefinition, InterfaceDefinition, OperationDefinition, Type
from tosca_potentials.model.types.refinement import Refiner, carried_over
from tosca_potentials.source.tree import Scalar

Operations = Mapping[str, OperationDefinition]
_BLANK = OperationDefinition()


def interface_of_type(
    refiner: Refiner, made: Type, syntax: InterfaceSyntax, inherited: InterfaceDefinition
) -> InterfaceDefinition:
    for name, operation in {**syntax.operations, **syntax.notifications}.items():
        if operation and operation.implementation:
            message = f"'{name}' cannot have an implementation in an interface type; give it one in a node or relationship type"
            refiner.findings.add("loose-definition", operation.implementation.at, message)
        for output in filter(None, operation.outputs.values() if operation else ()):
            if output.mapping:
                refiner.findings.add(
                    "loose-definition", output.at, "an output cannot have a mapping in an interface type"
                )
    for name, parameter in syntax.inputs.items():
        if (
            parameter
            and parameter.is_single_line
            and (name == "description" or not refiner.module.dialect.refinement_rules)
        ):
            refiner.findings.add(
                "loose-definition", parameter.at, f"input '{name}' of an interface type must be a definition"
            )
    return _refined(refiner, made, syntax, inherited, None)


def interface_definitions(
    refiner: Refiner, written: Interfaces, inherited: Mapping[str, InterfaceDefinition]
) -> Mapping[str, InterfaceDefinition]:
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
            if base and not refiner.narrows(interface_type, base.type, type_name.at, f"the type of interface '{name}'"):
                base = None
            base = _retyped(base, interface_type)
        elif base is None:
            base = undeclared_interface(refiner, name, syntax, interfaces)
        is_open = base.type is None or base.type.mistake
        interfaces[name] = _refined(refiner, base.type, syntax, base, None if is_open else name)
    return interfaces


def undeclared_interface(
    refiner: Refiner, name: str, syntax: InterfaceSyntax, known: Mapping[str, InterfaceDefinition]
) -> InterfaceDefinition:
    """Real files name an interface by its type, or bring in one of their own. A near miss is a misspelling."""
    found = refiner.module.lookup("interface", name).type
    if found is None and (hint := closest(name, known)):
        refiner.findings.misspelt("unknown-interface", syntax.at, f"there is no interface '{name}'", name, hint)
    elif not (refiner.owner and refiner.owner.mistake):
        reading = f"is read as being of the type '{found.name}'" if found else "its operations are not checked"
        refiner.findings.add(
            "undeclared-interface", syntax.at, f"interface '{name}' is not inherited and has no type; {reading}"
        )
    return found.body.interface if found else InterfaceDefinition()


def _retyped(base: InterfaceDefinition | None, new_type: Type) -> InterfaceDefinition:
    new = new_type.body.interface
    if base is None:
        return InterfaceDefinition(new_type, new.inputs, new.operations, new.notifications)
    if base.type is new_type:
        return base
    old = base.type.body.interface if base.type else InterfaceDefinition()
    return InterfaceDefinition(
        new_type,
        carried_over(base.inputs, old.inputs, new.inputs),
        _carried_operations(base.operations, old.operations, new.operations),
        _carried_operations(base.notifications, old.notifications, new.notifications),
    )


def _carried_operations(refined: Operations, old: Operations, new: Operations) -> Operations:
    operations = dict(new)
    for name, operation in refined.items():
        before, after = old.get(name, _BLANK), new.get(name, _BLANK)
        if operation is not before:
            operations[name] = OperationDefinition(
                carried_over(operation.inputs, before.inputs, after.inputs),
                carried_over(operation.outputs, before.outputs, after.outputs),
                operation.implementation,
                operation.description,
            )
    return operations


def _refined(
    refiner: Refiner, of_type: Type | None, syntax: InterfaceSyntax, base: InterfaceDefinition, closed: str | None
) -> InterfaceDefinition:
    return InterfaceDefinition(
        of_type,
        refiner.definitions(syntax.inputs, base.inputs),
        _operations(refiner, syntax.operations, base.operations, "operation", closed),
        _operations(refiner, syntax.notifications, base.notifications, "notification", closed),
    )


def _operations(
    refiner: Refiner,
    written: Mapping[str, OperationSyntax | None],
    inherited: Operations,
    noun: str,
    closed: str | None,
) -> Operations:
    if not written:
        return inherited
    operations = dict(inherited)
    for name, syntax in written.items():
        base = operations.setdefault(name, _BLANK)
        if syntax is None:
            continue
        if closed and name not in inherited:
            message = f"the type of interface '{closed}' has no {noun} '{name}'"
            if hint := closest(name, inherited):
                refiner.findings.misspelt("unknown-operation", syntax.at, message, name, hint)
            else:
                refiner.findings.add("undeclared-operation", syntax.at, f"{message}; it is added")
        check_implementation(refiner, syntax.implementation)
        operations[name] = OperationDefinition(
            refiner.definitions(syntax.inputs, base.inputs),
            refiner.definitions(syntax.outputs, base.outputs),
            syntax.implementation or base.implementation,
            syntax.description or base.description,
        )
    return operations


def check_implementation(refiner: Refiner, syntax: ImplementationSyntax | None) -> None:
    for artifact in (syntax.primary, *syntax.dependencies) if syntax else ():
        if artifact is not None:
            artifact_definition(refiner, artifact)


def artifact_definition(
    refiner: Refiner, syntax: ArtifactSyntax, inherited: ArtifactDefinition | None = None
) -> ArtifactDefinition:
    if syntax.file is None and inherited and not syntax.broken:
        message = "an artifact is redefined whole, so it needs 'file'; what it leaves out is inherited"
        refiner.findings.add("loose-refinement", syntax.at, message)
        merged = ArtifactSyntax()
        vars(merged).update(vars(inherited.syntax), **vars(syntax))
        merged.properties = {**inherited.syntax.properties, **syntax.properties}
        return ArtifactDefinition(
            refiner.refer("artifact", syntax.type) if syntax.type else inherited.type, merged, inherited.module
        )
    if syntax.file is None and "file" not in syntax.broken:
        refiner.findings.add("missing-keyname", syntax.at, "an artifact definition needs 'file'")
    repository, module = syntax.repository, refiner.module
    if repository and not module.repository(repository.text) and not module.failed_import:
        message = f"there is no repository '{repository.text}'"
        if hint := closest(repository.text, module.document.syntax.repositories):
            refiner.findings.misspelt("unknown-repository", repository.at, message, repository.text, hint)
        else:
            refiner.findings.add(
                "undeclared-repository", repository.at, f"{message}; the name is left to the orchestrator"
            )
    return ArtifactDefinition(refiner.refer("artifact", syntax.type) if syntax.type else None, syntax, module)
