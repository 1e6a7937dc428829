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


def build_groups(workshop: BuildContext, written: Mapping[str, GroupSyntax | None]) -> None:
    service, findings = workshop.service, workshop.findings
    built = []
    for name, syntax in written.items():
        of_type = workshop.usable_type("group", syntax.type if syntax else None)
        if syntax is None or of_type is None:
            service.broken.add(name)
            continue
        body, owner = of_type.body, f"group type '{of_type.name}'"
        service.groups[name] = group = Group(
            name,
            of_type,
            syntax.at,
            [],
            workshop.assigner.assign_all(body.properties, syntax.properties, owner, f"group '{name}'", syntax.at),
            workshop.assigner.assign(
                reflected(body.properties, body.attributes, syntax.attributes), syntax.attributes, owner
            ),
            workshop.interfaces.interfaces(body.interfaces, syntax.interfaces),
            syntax.description,
            syntax.metadata,
        )
        workshop.tie_to(group)
        built.append((group, syntax))
        if name in service.nodes:
            findings.add(
                "shadowed-name", syntax.at, f"'{name}' is also a node template, which is what the name stands for"
            )
    for group, syntax in built:
        for member_name in syntax.members:
            member = workshop.named(member_name)
            if member is not None and group not in service.holders.setdefault(member, [])[-1:]:
                group.members.append(member)
                service.holders[member].append(group)
                if isinstance(member, Group):
                    findings.add("extension", member_name.at, "a group inside a group is an extension")
    nested = {group.name: [each.name for each in group.members if isinstance(each, Group)] for group, _ in built}
    for cycle in find_cycles(nested):
        findings.add("cycle", service.groups[cycle[-1]].at, f"a group contains itself: {cycle_text(cycle)}")
    for group, syntax in built:
        _check_members(workshop, syntax.members, group.type, group.type.body.limits.get("members"))


def _check_members(workshop: BuildContext, names: tuple[Scalar, ...], of_type: Type, limit: ValidTypes | None) -> None:
    for name in names if limit and not any(each.flaw for each in limit.types) else ():
        assert limit is not None
        named = workshop.service.named(name.text)
        if named is None or limit.admits(named.type):
            continue
        # A group stands for its templates, unless the list asks for groups of some type.
        opens = isinstance(named, Group) and all(each.kind == "node" for each in limit.types)
        members: tuple[NodeTemplate | Group, ...] = named.nodes if opens and isinstance(named, Group) else (named,)
        if misfit := next((member for member in members if not limit.admits(member.type)), None):
            allowed = quoted_list(each.name for each in limit.types)
            message = f"'{misfit.name}' is of type '{misfit.type.name}', but '{of_type.name}' applies only to {allowed}"
            workshop.findings.add("invalid-member", name.at, message, f"the list is at {where(limit.at)}")


def build_policy(workshop: BuildContext, name: str, syntax: PolicySyntax, triggers: dict[str, Value]) -> Policy | None:
    """`triggers` is filled later, when conditions can be evaluated."""
    of_type = workshop.usable_type("policy", syntax.type)
    targets = tuple(dict.fromkeys(filter(None, map(workshop.named, syntax.targets))))
    if of_type is None:
        return None
    _check_members(workshop, syntax.targets, of_type, of_type.body.limits.get("targets"))
    workshop.has_misplaced(syntax, properties=of_type.body.properties)
    definitions, owner = of_type.body.properties, f"policy type '{of_type.name}'"
    if definitions or not syntax.properties or of_type.unit is None or not of_type.unit.is_bundled:
        properties = workshop.assigner.assign_all(definitions, syntax.properties, owner, f"policy '{name}'", syntax.at)
    else:
        message = f"{owner} defines no properties; these are kept as they are, unchecked"
        workshop.findings.add("vendor-form", syntax.at_of("properties"), message)
        properties = workshop.assigner.assign_freely(definitions, syntax.properties, owner)
    policy = Policy(
        name, of_type, syntax.at, targets, properties, MappingProxyType(triggers), syntax.description, syntax.metadata
    )
    workshop.tie_to(policy)
    return policy
