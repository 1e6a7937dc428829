"""Schemas, property definitions and lists of valid types, as they refine what they inherit."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.definitions import Constrained, Names, Properties, PropertySyntax, SchemaSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.assigned_values import Definitions
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Type, ValidTypes
from tosca_potentials.model.types.inherited_map import extended
from tosca_potentials.source.tree import Node, Scalar, flow_text
from tosca_potentials.values.data import to_plain
from tosca_potentials.values.expressions import Call, NeedsContext, Scope, evaluate, expression_data
from tosca_potentials.values.schemas import ANY, COLLECTIONS, Definition, Schema


class Refiner:
    """Builds definitions in the namespace of one file, for one type or for the service."""

    def __init__(self, module: Module, findings: Findings, owner: Type | None = None) -> None:
        self.module = module
        self.findings = findings
        self.owner = owner
        self.uses: list[Type] = owner.uses if owner else []
        self.definitions_made: list[tuple[str, Definition]] = owner.own_definitions if owner else []

    def refer(self, kind: str, name: Scalar, uses: bool = True) -> Type:
        """With `uses`, the mistakes in that type are mistakes of whatever uses this one."""
        found = self.module.resolve(kind, name, self.findings)
        if found.module is None and found.mistake:
            if self.owner:
                self.owner.undefined.append(found.mistake)
            else:
                self.findings.keep(found.mistake)
        elif uses:
            self.uses.append(found)
        return found

    def illegal(self, at: Span, message: str, inherited_at: Span | None = None, lenient: bool = False) -> None:
        code = "illegal-refinement" if self.module.dialect.refinement_rules and not lenient else "loose-refinement"
        self.findings.add(code, at, message, *([f"it is inherited from {where(inherited_at)}"] if inherited_at else []))

    def narrows(self, new: Type, old: Type | None, at: Span, label: str, inherited_at: Span | None = None) -> bool:
        if old is None or new.mistake or old.mistake or new.is_a(old):
            return True
        self.illegal(at, f"{label} must be '{old.name}' or derive from it, but is '{new.name}'", inherited_at)
        return False

    def limit(self, names: Names, kinds: tuple[str, ...], label: str, within: ValidTypes | None) -> ValidTypes | None:
        """An empty list sets no limit."""
        types = []
        for name in names:
            kind = next((kind for kind in kinds if self.module.lookup(kind, name.text).type), kinds[0])
            types.append(listed := self.refer(kind, name, uses=False))
            if (
                within
                and not listed.mistake
                and not within.admits(listed)
                and not any(each.mistake for each in within.types)
            ):
                allowed = quoted_list(each.name for each in within.types)
                self.illegal(
                    name.at, f"'{label}' may only be narrowed, but '{name.text}' is none of {allowed}", within.at
                )
        return ValidTypes(tuple(types), names[0].at) if types else None

    def schema(self, syntax: SchemaSyntax, inherited: Schema | None, label: str, untyped: bool = False) -> Schema:
        if syntax.type is None and inherited is None:
            if not untyped and not syntax.broken and not (self.owner and self.owner.mistake):
                self.findings.add("missing-keyname", syntax.at, f"{label} needs a 'type'")
            return Schema(ANY.type, syntax.clauses) if syntax.clauses else ANY
        if syntax.type is None:
            assert inherited is not None
            data_type = inherited.type
        else:
            data_type = self.refer("data", syntax.type)
            if data_type is BUILTIN_TYPES["scalar"]:
                message = "'scalar' is abstract; derive a data type with 'units' from it"
                self.findings.add("invalid-type", syntax.type.at, message)
                return ANY
            old = inherited.type if inherited and isinstance(inherited.type, Type) else None
            if not self.narrows(data_type, old, syntax.type.at, f"the type of {label}"):
                inherited = None
        clauses = self._clauses(syntax, inherited.clauses if inherited else (), label)
        if not isinstance(data_type, Type):
            return Schema(data_type, clauses)
        key, entry = self.parts(
            syntax, data_type, inherited.key if inherited else None, inherited.entry if inherited else None, label
        )
        if entry is None and inherited is None and data_type.module is None and data_type.name in COLLECTIONS:
            self.findings.add(
                "missing-entry-schema", syntax.at, f"{label} is a {data_type.name} with no 'entry_schema'"
            )
        return Schema(data_type, clauses, key, entry)

    def _clauses(self, syntax: SchemaSyntax, inherited: tuple[Node, ...], label: str) -> tuple[Node, ...]:
        own = syntax.clauses
        listing = next((each for each in own if isinstance(each, Call) and each.name == "valid_values"), None)
        if (
            inherited
            and listing
            and self.module.dialect.replaces_clauses
            and _all_break(listing.arguments[1], inherited)
        ):
            message = f"no valid value of {label} meets the inherited constraints, so these replace them"
            self.illegal(listing.at, message, inherited[0].at, lenient=True)
            return own
        return inherited + own

    def parts(
        self, syntax: Constrained, data_type: Type, key: Schema | None, entry: Schema | None, label: str
    ) -> tuple[Schema | None, Schema | None]:
        """The key and entry schemas, refined."""
        base = data_type.root.name
        if syntax.entry_schema is not None:
            if base in COLLECTIONS or data_type.mistake:
                entry = self.schema(syntax.entry_schema, entry, f"the entry_schema of {label}")
            else:
                self.findings.add(
                    "loose-schema",
                    syntax.entry_schema.at,
                    f"{label} is not a list or map; its 'entry_schema' is ignored",
                )
        if syntax.key_schema is not None:
            if base == "map" or data_type.mistake:
                key = self.schema(syntax.key_schema, key, f"the key_schema of {label}")
                if isinstance(key.type, Type) and not key.type.mistake and key.type.root.name != "string":
                    self.findings.add(
                        "loose-schema", syntax.key_schema.at, f"the keys of {label} must derive from string"
                    )
            else:
                self.findings.add(
                    "loose-schema", syntax.key_schema.at, f"{label} is not a map; its 'key_schema' is ignored"
                )
        return key, entry

    def definitions(self, written: Properties, inherited: Definitions, closed: str | None = None) -> Definitions:
        """`closed` names the type that must already define them all."""
        if not written:
            return inherited
        noun = inherited.noun
        by_name: dict[str, Definition] = {}
        for name, syntax in written.items():
            old = inherited.by_name.get(name)
            if syntax is None:
                by_name[name] = old or Definition(name, ANY, self.module.document.syntax.at, required=False)
                continue
            if old is None and closed:
                message = f"{closed} has no {noun} '{name}'"
                if syntax.type is None:
                    self.findings.unknown(f"unknown-{noun}", syntax.at, message, name, inherited)
                    continue
                self.illegal(syntax.at, f"{message}, and it cannot be added here", lenient=True)
            by_name[name] = made = self._definition(name, syntax, old, noun)
            self.definitions_made.append((noun, made if syntax.default or syntax.value else evolve(made, default=None)))
        return Definitions(noun, extended(inherited.by_name, by_name))

    def _definition(self, name: str, syntax: PropertySyntax, old: Definition | None, noun: str) -> Definition:
        label = f"{noun} '{name}'"
        is_parameter = noun in ("input", "output")
        given = syntax.value or syntax.default
        if old is None and syntax.is_single_line and not is_parameter:
            return self._unexpected_single_line(name, syntax, label)
        schema = self.schema(syntax, old.schema if old else None, label, untyped=is_parameter)
        required = syntax.required if syntax.required is not None else old.required if old else noun != "attribute"
        required &= "required" not in syntax.broken
        if old is not None:
            if old.required and syntax.required is False:
                self.illegal(syntax.at, f"{label} is required, and cannot be made optional", old.at, lenient=True)
            if (
                old.fixed
                and old.default
                and given
                and to_plain(expression_data(given)) != to_plain(expression_data(old.default))
            ):
                self.illegal(given.key_at, f"{label} has a fixed value, which cannot be changed", old.default.at)
            if given is None and schema.type is not old.schema.type and not _keeps_values(schema, old.schema):
                old = None
        return Definition(
            name,
            schema,
            syntax.at,
            required,
            given or (old.default if old else None),
            syntax.value is not None or bool(old and old.fixed and given is None),
            syntax.mapping or (old.mapping if old else None),
            syntax.description or (old.description if old else None),
            syntax.metadata or (old.metadata if old else syntax.metadata),
        )

    def _unexpected_single_line(self, name: str, syntax: PropertySyntax, label: str) -> Definition:
        """That form refines an inherited definition. With none, people mean the type."""
        written = syntax.written
        if isinstance(written, Scalar) and self.module.lookup("data", written.text).type:
            self.findings.add("loose-definition", syntax.at, f"{label} is read as {{type: {flow_text(written)}}}")
            return Definition(name, Schema(self.refer("data", written)), syntax.at, label.startswith("property"))
        if not (self.owner and self.owner.mistake):
            self.findings.add("missing-keyname", syntax.at, f"{label} is not inherited, so it needs a 'type'")
        return Definition(name, ANY, syntax.at, required=False)


def _all_break(listed: Node, clauses: tuple[Node, ...]) -> bool:
    scope = Scope(Findings())
    try:
        values = evaluate(listed, scope)
        return isinstance(values, tuple) and all(
            any(evaluate(each, scope, value) is False for each in clauses) for value in values
        )
    except NeedsContext:
        return False


def _keeps_values(new: Schema, old: Schema) -> bool:
    return not isinstance(new.type, Type) or not isinstance(old.type, Type) or new.type.is_a(old.type)


def carried_over(refined: Definitions, old_base: Definitions, new_base: Definitions) -> Definitions:
    """When a definition narrows its type: the new type's definitions, with the refinements made to the old one's."""
    if refined is old_base:
        return new_base
    kept: Iterable[tuple[str, Definition]] = (pair for pair in refined.items() if pair[1] is not old_base.get(pair[0]))
    by_name = dict(new_base.by_name)
    for name, definition in kept:
        newer = by_name.get(name)
        if newer is not None and newer is not old_base.get(name):
            clauses = tuple(dict.fromkeys(newer.schema.clauses + definition.schema.clauses))
            definition = evolve(
                definition, schema=evolve(newer.schema, clauses=clauses), default=definition.default or newer.default
            )
        by_name[name] = definition
    return Definitions(new_base.noun, by_name)
