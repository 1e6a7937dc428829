"""Builds groups and policies (TOSCA 2.0 §16)."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import cycle_text, quoted_list
from tosca_potentials.grammar.templates import GroupSyntax, PolicySyntax
from tosca_potentials.model.cycles import find_cycles
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Policy
from tosca_potentials.model.types.definitions import Type, ValidTypes, reflected
from tosca_potentials.source.tree import Scalar
from tosca_potentials.values.data import Value


def build_groups(context: BuildContext, written: Mapping[str, GroupSyntax | None]) -> None:
    service, findings = context.service, context.findings
    built = []
    for name, syntax in written.items():
        of_type = context.usable_type("group", syntax.type if syntax else None)
        if syntax is None or of_type is None:
            service.broken.add(name)
            continue
        body, owner = of_type.body, f"group type '{of_type.name}'"
        service.groups[name] = group = Group(
            name,
            of_type,
            syntax.at,
            [],
            context.assigner.assign_all(body.properties, syntax.properties, owner, f"group '{name}'", syntax.at),
            context.assigner.assign(
                reflected(body.properties, body.attributes, syntax.attributes), syntax.attributes, owner
            ),
            context.interfaces.interfaces(body.interfaces, syntax.interfaces),
            syntax.description,
            syntax.metadata,
        )
        context.bind_deferred(group)
        built.append((group, syntax))
        if name in service.nodes:
            findings.add(
                "shadowed-name", syntax.at, f"'{name}' is also a node template, which is what the name stands for"
            )
    for group, syntax in built:
        for member_name in syntax.members:
            member = context.named(member_name)
            if member is not None and group not in service.groups_by_member.setdefault(member, [])[-1:]:
                group.members.append(member)
                service.groups_by_member[member].append(group)
                if isinstance(member, Group):
                    findings.add("extension", member_name.at, "a group inside a group is an extension")
    nested = {group.name: [each.name for each in group.members if isinstance(each, Group)] for group, _ in built}
    for cycle in find_cycles(nested):
        findings.add("cycle", service.groups[cycle[-1]].at, f"a group contains itself: {cycle_text(cycle)}")
    for group, syntax in built:
        _check_members(context, syntax.members, group.type, group.type.body.limits.get("members"))


def _check_members(context: BuildContext, names: tuple[Scalar, ...], of_type: Type, limit: ValidTypes | None) -> None:
    for name in names if limit and not any(each.mistake for each in limit.types) else ():
        assert limit is not None
        named = context.service.named(name.text)
        if named is None or limit.admits(named.type):
            continue
        # A group stands for its templates, unless the list asks for groups of some type.
        opens = isinstance(named, Group) and all(each.kind == "node" for each in limit.types)
        members: tuple[NodeTemplate | Group, ...] = named.nodes if opens and isinstance(named, Group) else (named,)
        if misfit := next((member for member in members if not limit.admits(member.type)), None):
            allowed = quoted_list(each.name for each in limit.types)
            message = f"'{misfit.name}' is of type '{misfit.type.name}', but '{of_type.name}' applies only to {allowed}"
            context.findings.add("invalid-member", name.at, message, f"the list is at {where(limit.at)}")


def build_policy(context: BuildContext, name: str, syntax: PolicySyntax, triggers: dict[str, Value]) -> Policy | None:
    """`triggers` is filled later, when conditions can be evaluated."""
    of_type = context.usable_type("policy", syntax.type)
    targets = tuple(dict.fromkeys(filter(None, map(context.named, syntax.targets))))
    if of_type is None:
        return None
    _check_members(context, syntax.targets, of_type, of_type.body.limits.get("targets"))
    context.has_misplaced(syntax, properties=of_type.body.properties)
    definitions, owner = of_type.body.properties, f"policy type '{of_type.name}'"
    if definitions or not syntax.properties or of_type.module is None or not of_type.module.is_bundled:
        properties = context.assigner.assign_all(definitions, syntax.properties, owner, f"policy '{name}'", syntax.at)
    else:
        message = f"{owner} defines no properties; these are kept as they are, unchecked"
        context.findings.add("vendor-form", syntax.at_of("properties"), message)
        properties = context.assigner.assign_freely(definitions, syntax.properties, owner)
    policy = Policy(
        name, of_type, syntax.at, targets, properties, MappingProxyType(triggers), syntax.description, syntax.metadata
    )
    context.bind_deferred(policy)
    return policy
