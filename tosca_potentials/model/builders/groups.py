"""Builds groups and policies (TOSCA 2.0 §16)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import cycle_text, quoted_list
from tosca_potentials.grammar.templates import GroupSyntax, PolicySyntax
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.cycles import find_cycles
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Policy, nodes_of
from tosca_potentials.model.types.definitions import Type, ValidTypes, reflected
from tosca_potentials.source.tree import Scalar

if TYPE_CHECKING:
    from tosca_potentials.model.templates.workflows import Trigger

_NEED_TARGETS = tuple(
    f"potentials/{name}" for name in ("Scale", "Cost", "Separate", "Colocate", "Avoid", "Beside", "Prefer", "Reserve")
)
RULE_TYPES = (*_NEED_TARGETS, "potentials/Budget")
"""The policy types that plans must keep."""


def build_groups(context: BuildContext, written: Mapping[str, GroupSyntax | None]) -> None:
    """Adds the groups to the service. A group may list one that is written after it."""
    service = context.service
    built: dict[Group, GroupSyntax] = {}
    for name, syntax in written.items():
        group = _group_without_members(context, name, syntax) if syntax else None
        if syntax is None or group is None:
            service.broken.add(name)
        else:
            service.groups[name] = group
            built[group] = syntax
    for group, syntax in built.items():
        _add_members(context, group, syntax.members)
    inner_groups = {
        group.name: [member.name for member in group.members if isinstance(member, Group)] for group in built
    }
    for cycle in find_cycles(inner_groups):
        context.findings.add("cycle", service.groups[cycle[-1]].at, f"a group contains itself: {cycle_text(cycle)}")
    for group, syntax in built.items():
        _check_types_of(context, syntax.members, group.type, group.type.body.limits.get("members"))


def _group_without_members(context: BuildContext, name: str, syntax: GroupSyntax) -> Group | None:
    group_type = context.usable_type("group", syntax.type)
    if group_type is None:
        return None
    body, owner = group_type.body, f"group type '{group_type.name}'"
    attributes = reflected(body.properties, body.attributes, syntax.attributes)
    group = Group(
        name=name,
        type=group_type,
        at=syntax.at,
        members=[],
        properties=context.assigner.assign_all(body.properties, syntax.properties, owner, f"group '{name}'", syntax.at),
        attributes=context.assigner.assign(attributes, syntax.attributes, owner),
        interfaces=context.interfaces.interfaces(body.interfaces, syntax.interfaces),
        description=syntax.description,
        metadata=syntax.metadata,
    )
    context.bind_deferred(group)
    if name in context.service.nodes:
        message = f"'{name}' is also a node template, which is what the name stands for"
        context.findings.add("shadowed-name", syntax.at, message)
    return group


def _add_members(context: BuildContext, group: Group, names: Iterable[Scalar]) -> None:
    added: set[NodeTemplate | Group] = set()
    for name in names:
        member = context.named(name)
        if member is None or member in added:
            continue
        added.add(member)
        group.members.append(member)
        context.service.groups_by_member.setdefault(member, []).append(group)
        if isinstance(member, Group) and context.dialect.is_legacy:
            context.findings.add("extension", name.at, "a group inside a group is an extension of TOSCA 1.x")


def _check_types_of(context: BuildContext, names: Iterable[Scalar], holder: Type, limit: ValidTypes | None) -> None:
    """Checks the members of a group, or the targets of a policy, against the types that its own type allows."""
    if limit is None:
        return
    # A group stands for its templates, unless the list asks for groups of some type.
    opens_groups = all(valid_type.kind == "node" for valid_type in limit.types)
    for name in names:
        named = context.service.named(name.text)
        if named is None or limit.admits(named.type):
            continue
        if limit.mistake:
            context.findings.keep(limit.mistake)
            return
        members: Sequence[NodeTemplate | Group] = nodes_of(named) if opens_groups else (named,)
        if wrong := next((member for member in members if not limit.admits(member.type)), None):
            allowed = quoted_list(valid_type.name for valid_type in limit.types)
            message = f"'{wrong.name}' is of type '{wrong.type.name}', but '{holder.name}' applies only to {allowed}"
            context.findings.add("invalid-member", name.at, message, f"the list is at {where(limit.at)}")


def build_policy(
    context: BuildContext, name: str, syntax: PolicySyntax, triggers: dict[str, Trigger], finds_targets: bool = True
) -> Policy | None:
    """Builds a policy, or returns None if its type is unusable.

    The caller fills `triggers` later, when their conditions can be evaluated.
    """
    policy_type = context.usable_type("policy", syntax.type)
    targets = tuple(dict.fromkeys(filter(None, map(context.named, syntax.targets)))) if finds_targets else ()
    if policy_type is None:
        return None
    _check_types_of(context, syntax.targets, policy_type, policy_type.body.limits.get("targets"))
    if not syntax.targets and "targets" not in syntax.broken and policy_type.is_standard(*_NEED_TARGETS):
        context.findings.add("no-targets", syntax.at, f"policy '{name}' has no 'targets', so it has no effect")
    definitions, owner = policy_type.body.properties, f"policy type '{policy_type.name}'"
    context.report_misplaced(syntax, properties=definitions)
    is_bundled = policy_type.module is not None and policy_type.module.is_bundled
    if is_bundled and syntax.properties and not definitions:
        message = f"{owner} defines no properties; these are kept as they are, unchecked"
        context.findings.add("vendor-form", syntax.at_of("properties"), message)
        properties = context.assigner.assign_freely(definitions, syntax.properties, owner)
    else:
        properties = context.assigner.assign_all(definitions, syntax.properties, owner, f"policy '{name}'", syntax.at)
    policy = Policy(
        name=name,
        type=policy_type,
        at=syntax.at,
        targets=targets,
        properties=properties,
        triggers=MappingProxyType(triggers),
        target_names=syntax.targets,
        description=syntax.description,
        metadata=syntax.metadata,
    )
    context.bind_deferred(policy)
    return policy
