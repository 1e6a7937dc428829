"""Schemas, property definitions and lists of valid types, as they refine what they inherit (TOSCA 2.0 §5.1.3, §9.3)."""

from __future__ import annotations

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.definitions import Constrained, Names, Properties, PropertySyntax, SchemaSyntax
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, RefinedDataType, Type, ValidTypes
from tosca_potentials.model.types.inherited_map import extended
from tosca_potentials.source.tree import Node, Scalar, flow_text
from tosca_potentials.values.data import to_plain
from tosca_potentials.values.expressions import Call, NeedsContext, Scope, evaluate, expression_data
from tosca_potentials.values.schemas import ANY, COLLECTIONS, Definition, Schema


class Refiner:
    """Builds definitions in the namespace of one file, for one type (the owner) or for the service.

    A `label` names what is being built, for messages: "property 'port'".
    """

    def __init__(self, module: Module, findings: Findings, owner: Type | None = None) -> None:
        self.module = module
        self.findings = findings
        self.owner = owner
        self.uses: list[Type] = owner.uses if owner else []

    @property
    def owner_mistake(self) -> Finding | None:
        """Why the owner's ancestors are not known. What it seems to lack may then be inherited, and is not reported."""
        return self.owner.mistake if self.owner else None

    def refer(self, kind: str, name: Scalar, uses: bool = True) -> Type:
        """Returns the type of a name. With `uses`, the mistakes in that type are mistakes of whatever uses this one."""
        found = self.module.resolve(kind, name, self.findings)
        if found.module is None and found.mistake:
            if self.owner:
                self.owner.undefined.append(found.mistake)
            else:
                self.findings.keep(found.mistake)
        elif uses:
            self.uses.append(found)
        return found

    def report_illegal(self, at: Span, message: str, inherited_at: Span | None = None, lenient: bool = False) -> None:
        """Reports a refinement against the rules. It is a departure if `lenient`, or if the version has no such rules."""
        code = "illegal-refinement" if self.module.dialect.refinement_rules and not lenient else "loose-refinement"
        notes = [f"it is inherited from {where(inherited_at)}"] if inherited_at else []
        self.findings.add(code, at, message, *notes)

    def check_narrows(
        self, refined: Type, inherited: Type | None, at: Span, label: str, inherited_at: Span | None = None
    ) -> bool:
        """Returns whether a type may take the place of an inherited one, and reports it if not."""
        if inherited is None or refined.mistake or inherited.mistake or refined.is_a(inherited):
            return True
        message = f"{label} must be '{inherited.name}' or derive from it, but is '{refined.name}'"
        self.report_illegal(at, message, inherited_at)
        return False

    def valid_types(
        self, names: Names, kinds: tuple[str, ...], keyname: str, inherited: ValidTypes | None
    ) -> ValidTypes:
        """Builds a list of types of the given kinds, each of which must be within the inherited list."""
        if inherited and inherited.mistake:
            inherited = None
        types = []
        for name in names:
            kind = next((kind for kind in kinds if self.module.lookup(kind, name.text).type), kinds[0])
            listed = self.refer(kind, name, uses=False)
            types.append(listed)
            if inherited and not listed.mistake and not inherited.admits(listed):
                allowed_names = quoted_list(allowed.name for allowed in inherited.types)
                message = f"'{keyname}' may only be narrowed, but '{name.text}' is none of {allowed_names}"
                self.report_illegal(name.at, message, inherited.at)
        return ValidTypes(tuple(types), names[0].at)

    def schema(self, syntax: SchemaSyntax, inherited: Schema | None, label: str, untyped: bool = False) -> Schema:
        """Builds a schema (§9.3). With `untyped` it needs no type, as for a parameter."""
        inherited_type = inherited.type if inherited and isinstance(inherited.type, Type) else None
        if syntax.type is not None:
            data_type = self.refer("data", syntax.type)
            if data_type is BUILTIN_TYPES["scalar"]:
                message = "'scalar' is abstract; derive a data type with 'units' from it"
                self.findings.add("invalid-type", syntax.type.at, message)
                return ANY
            if not self.check_narrows(data_type, inherited_type, syntax.type.at, f"the type of {label}"):
                inherited = None
            elif isinstance(inherited_type, RefinedDataType) and not data_type.mistake:
                data_type = _with_refined_fields_of(inherited_type, data_type)
        elif inherited_type is not None:
            data_type = inherited_type
        elif inherited is not None:
            return Schema(inherited.type, self._clauses(syntax, inherited.clauses, label))
        else:
            if not untyped and not syntax.broken and not self.owner_mistake:
                self.findings.add("missing-keyname", syntax.at, f"{label} needs a 'type'")
            return Schema(ANY.type, syntax.clauses) if syntax.clauses else ANY

        base = inherited or ANY
        clauses = self._clauses(syntax, base.clauses, label)
        key = self.key_schema(syntax, data_type, base.key, label)
        entry = self.entry_schema(syntax, data_type, base.entry, label)
        if entry is None and inherited is None and data_type.module is None and data_type.name in COLLECTIONS:
            self.report_missing_entry_schema(syntax, label, data_type.name)
        if syntax.refined_fields:
            data_type = self._refine_fields(syntax, data_type, label)
        return Schema(data_type, clauses, key, entry)

    def report_missing_entry_schema(self, syntax: Constrained, label: str, collection: str) -> None:
        """Reports a list or map whose entries have no type. In 1.x the keyname is optional (TOSCA 1.3 §3.6.10.2)."""
        if not self.module.dialect.is_legacy:
            self.findings.add("missing-entry-schema", syntax.at, f"{label} is a {collection} with no 'entry_schema'")

    def _refine_fields(self, syntax: SchemaSyntax, data_type: Type, label: str) -> Type:
        """Applies a nested `properties`, which is not standard, but which the OASIS profile for Kubernetes uses."""
        at = syntax.at_of("properties")
        if data_type.mistake:
            return data_type
        if data_type.root.module is None:
            self.findings.add("vendor-keyname", at, f"{label} is not of a complex type; its 'properties' is ignored")
            return data_type
        message = "refining the fields of a data type inside a definition is not standard; the refinements apply"
        self.findings.add("vendor-form", at, message)
        holder = f"data type '{data_type.name}'"
        return RefinedDataType(
            data_type.declared, lambda: self.definitions(syntax.refined_fields, data_type.body.properties, holder)
        )

    def _clauses(self, syntax: SchemaSyntax, inherited: tuple[Node, ...], label: str) -> tuple[Node, ...]:
        """Returns the inherited and the own validation clauses (§9.10), or the own alone where both cannot hold."""
        own = syntax.clauses
        if inherited and self.module.dialect.replaces_clauses:
            listing = next((call for call in own if isinstance(call, Call) and call.name == "valid_values"), None)
            if listing and _all_values_break(listing.arguments[1], inherited):
                message = f"no valid value of {label} meets the inherited constraints, so these replace them"
                self.report_illegal(listing.at, message, inherited[0].at, lenient=True)
                return own
        return inherited + own

    def entry_schema(self, syntax: Constrained, data_type: Type, inherited: Schema | None, label: str) -> Schema | None:
        """Builds the schema of the entries of a list or map (§9.1.3)."""
        written = syntax.entry_schema
        if written is None:
            return inherited
        if data_type.root.name not in COLLECTIONS and not data_type.mistake:
            message = f"{label} is not a list or map; its 'entry_schema' is ignored"
            self.findings.add("loose-schema", written.at, message)
            return inherited
        return self.schema(written, inherited, f"the entry_schema of {label}")

    def key_schema(self, syntax: Constrained, data_type: Type, inherited: Schema | None, label: str) -> Schema | None:
        """Builds the schema of the keys of a map (§9.1.3.2)."""
        written = syntax.key_schema
        if written is None:
            return inherited
        if data_type.root.name != "map" and not data_type.mistake:
            self.findings.add("loose-schema", written.at, f"{label} is not a map; its 'key_schema' is ignored")
            return inherited
        key = self.schema(written, inherited, f"the key_schema of {label}")
        # TOSCA 1.3 §3.3.5 allows keys of any one type.
        is_string = not isinstance(key.type, Type) or key.type.mistake or key.type.root.name == "string"
        if not is_string and not self.module.dialect.is_legacy:
            self.findings.add("loose-schema", written.at, f"the keys of {label} must derive from string")
        return key

    def definitions(self, written: Properties, inherited: Definitions, defined_by: str | None = None) -> Definitions:
        """Lays property, attribute or parameter definitions over the inherited ones.

        `defined_by` names the type that must already define them all, where only refinements are allowed.
        """
        if not written:
            return inherited
        noun = inherited.noun
        own: dict[str, Definition] = {}
        for name, syntax in written.items():
            base = inherited.by_name.get(name)
            if syntax is None:
                own[name] = base or Definition(name, ANY, self.module.document.syntax.at, required=False)
                continue
            if base is None and defined_by:
                message = f"{defined_by} has no {noun} '{name}'"
                if syntax.type is None:
                    self.findings.unknown(f"unknown-{noun}", syntax.at, message, name, inherited)
                    continue
                self.report_illegal(syntax.at, f"{message}, and it cannot be added here", lenient=True)
            definition = own[name] = self._definition(name, syntax, base, noun)
            if self.owner:
                # An inherited default was checked where it is written.
                is_default_inherited = definition.default and not syntax.default and not syntax.value
                to_check = evolve(definition, default=None) if is_default_inherited else definition
                self.owner.own_definitions.append((noun, to_check))
        return Definitions(noun, extended(inherited.by_name, own))

    def _definition(self, name: str, syntax: PropertySyntax, inherited: Definition | None, noun: str) -> Definition:
        """Builds a property (§9.3), attribute (§9.5) or parameter (§9.7) definition."""
        label = f"{noun} '{name}'"
        is_parameter = noun in ("input", "output")
        if inherited is None and syntax.is_single_line and not is_parameter:
            return self._single_line_with_nothing_inherited(name, syntax, noun)
        schema = self.schema(syntax, inherited.schema if inherited else None, label, untyped=is_parameter)
        required = _is_required(syntax, inherited, noun)
        given = syntax.value or syntax.default
        is_fixed = syntax.value is not None
        if inherited is not None:
            self._check_refinement(syntax, inherited, label)
        if inherited is None or (given is None and not _accepts_values_of(schema, inherited.schema)):
            return Definition(
                name, schema, syntax.at, required, given, is_fixed, syntax.mapping, syntax.description, syntax.metadata
            )
        return Definition(
            name,
            schema,
            syntax.at,
            required,
            default=given or inherited.default,
            fixed=is_fixed or (inherited.fixed and given is None),
            mapping=syntax.mapping or inherited.mapping,
            description=syntax.description or inherited.description,
            metadata=syntax.metadata or inherited.metadata,
        )

    def _check_refinement(self, syntax: PropertySyntax, inherited: Definition, label: str) -> None:
        if inherited.required and syntax.required is False:
            message = f"{label} is required, and cannot be made optional"
            self.report_illegal(syntax.at, message, inherited.at, lenient=True)
        given, fixed_value = syntax.value or syntax.default, inherited.default if inherited.fixed else None
        if given and fixed_value and to_plain(expression_data(given)) != to_plain(expression_data(fixed_value)):
            self.report_illegal(given.key_at, f"{label} has a fixed value, which cannot be changed", fixed_value.at)

    def _single_line_with_nothing_inherited(self, name: str, syntax: PropertySyntax, noun: str) -> Definition:
        """Reads `name: word` as a type, if it is one. By the standard, that form gives an inherited definition a value."""
        label, written = f"{noun} '{name}'", syntax.written
        if isinstance(written, Scalar) and self.module.lookup("data", written.text).type:
            self.findings.add("loose-definition", syntax.at, f"{label} is read as {{type: {flow_text(written)}}}")
            return Definition(name, Schema(self.refer("data", written)), syntax.at, required=noun == "property")
        if not self.owner_mistake:
            self.findings.add("missing-keyname", syntax.at, f"{label} is not inherited, so it needs a 'type'")
        return Definition(name, ANY, syntax.at, required=False)


def _is_required(syntax: PropertySyntax, inherited: Definition | None, noun: str) -> bool:
    if "required" in syntax.broken:
        return False
    if syntax.required is not None:
        return syntax.required
    return inherited.required if inherited else noun != "attribute"


def _all_values_break(listed: Node, clauses: tuple[Node, ...]) -> bool:
    """Whether each value of a `valid_values` list breaks one of the clauses."""
    scope = Scope(Findings())
    try:
        values = evaluate(listed, scope)
        return isinstance(values, tuple) and all(
            any(evaluate(clause, scope, value) is False for clause in clauses) for value in values
        )
    except NeedsContext:
        return False


def _accepts_values_of(refined: Schema, inherited: Schema) -> bool:
    """Whether an inherited default can stay, which it cannot where the type was replaced by an unrelated one."""
    if isinstance(refined.type, Type) and isinstance(inherited.type, Type):
        return refined.type.is_a(inherited.type)
    return True


def _with_refined_fields_of(inherited: RefinedDataType, narrower: Type) -> Type:
    """Returns the narrower type, keeping what was refined in the fields of the inherited one."""
    if narrower is inherited.declared:
        return inherited
    return RefinedDataType(
        narrower,
        lambda: carried_over(inherited.body.properties, inherited.declared.body.properties, narrower.body.properties),
    )


def carried_over(refined: Definitions, wider: Definitions, narrower: Definitions) -> Definitions:
    """Returns a narrower type's definitions, with the refinements that were made to those of the wider type."""
    if refined is wider:
        return narrower
    by_name = dict(narrower.by_name)
    for name, definition in refined.items():
        if definition is wider.get(name):
            continue
        in_narrower = by_name.get(name)
        if in_narrower is None or in_narrower is wider.get(name):
            by_name[name] = definition
        else:
            clauses = tuple(dict.fromkeys(in_narrower.schema.clauses + definition.schema.clauses))
            by_name[name] = evolve(
                definition,
                schema=evolve(in_narrower.schema, clauses=clauses),
                default=definition.default or in_narrower.default,
            )
    return Definitions(narrower.noun, by_name)
