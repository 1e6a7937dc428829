"""Follows a TOSCA Path (TOSCA 2.0 §10.3), or a shorter path of 1.x (1.3 §4.1, §4.4.2), to the subject that it reads."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.model.evaluation.path_ends import (
    PathContext,
    PathEnd,
    PathError,
    PathResult,
    Steps,
    path_error,
    pending_result,
)
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    RelationshipAt,
    Subject,
    label_of,
    name_of,
)
from tosca_potentials.model.templates.entities import Capability, Group, NodeTemplate
from tosca_potentials.values.data import (
    INVALID,
    UNSET,
    Dependency,
    DependencyKind,
    Pending,
    Value,
    dependencies_of,
    describe,
)
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

_MOST_HOSTS = 200

Place = TypeVar("Place", bound=NodeAt | CapabilityAt | RelationshipAt)
GoOn = Callable[[Place, Steps], PathResult]
"""Follows the rest of a path from a subject."""
Index = int | str | Pending | None
"""Which of several instances or relationships a path takes: a number, "ALL", or None if the path does not say."""


class PathWalker:
    """Follows the path of one call. Each `_from_` method takes a subject and the steps that are left."""

    def __init__(
        self, context: PathContext, call: Call, every_instance: bool = False, end: PathEnd | None = None
    ) -> None:
        """With `every_instance`, an attribute of a template with no index is the list of those of all its instances.

        `end` says what happens at the end of the path. By default, the value there is read.
        """
        self._context = context
        self._wiring = context.wiring
        self._call = call
        self._every_instance = every_instance
        self._end = end or PathEnd(context, call)

    def follow(self, start: Subject, steps: Steps) -> PathResult:
        """Returns what a path leads to, where `start` is SELF. Raises PathError."""
        first, rest = steps[0], steps[1:]
        if isinstance(first, Pending):
            return PathResult(first, ANY, steps)
        if first != "SELF":
            return _prefixed((first,), self._from_name(first, rest))
        if start is None:
            raise self._invalid("SELF has no meaning here; name a node template")
        return _prefixed((first,), self._from_subject(start, rest))

    def _from_name(self, name: Value, steps: Steps) -> PathResult:
        service = self._context.service
        if isinstance(name, str):
            named = service.named(name)
            if isinstance(named, NodeTemplate):
                return self._from_template(named, steps)
            if named is not None:
                return self._from_subject(named, steps)
            if name in service.relationship_templates:
                return self._from_subject(RelationshipAt(None, service.relationship_templates[name]), steps)
        for policy in service.policies:
            if policy.name == name:
                self._report_departure(f"'{name}' is a policy, where a path starts at a template")
                return self._from_subject(policy, steps)
        if name in service.broken:
            return PathResult(INVALID, ANY, steps)
        message = f"there is no node template {describe(name)}"
        raise path_error(self._call, "unknown-node", message, name, JoinedNames(service.names, ["SELF"]))

    def _from_subject(self, subject: Subject, steps: Steps) -> PathResult:
        if not steps:
            raise self._invalid(f"the path of {self._call.name} ends without a name to read")
        first = steps[0]
        if isinstance(first, Pending):
            return PathResult(first, ANY, steps)
        if isinstance(subject, NodeAt):
            return self._from_node(subject, steps)
        if isinstance(subject, RelationshipAt):
            return self._from_relationship(subject, steps)
        if isinstance(subject, CapabilityAt) and first == "RELATIONSHIP" and len(steps) > 1:
            return _prefixed((first,), self._from_incoming(subject, steps[1:]))
        if isinstance(subject, Group):
            reads_own_property = self._call.name == "get_property" and first in subject.properties.definitions
            if not reads_own_property:
                return self._from_members(subject, steps)
        return self._end.read(subject, steps)

    def _from_template(self, template: NodeTemplate, steps: Steps) -> PathResult:
        index, rest = self._split_index(steps)
        if index is None and self._every_instance and self._call.name == "get_attribute":
            index = "ALL"
        return _prefixed(_as_steps(index), self._from_instances(template, index, rest))

    def _from_instances(self, template: NodeTemplate, index: Index, steps: Steps) -> PathResult:
        instances = self._wiring.instances(template)
        if instances is None:
            return self._from_future_instances(template, index, steps)
        if not instances:
            if index is None and self._call.name == "get_property":
                return self._from_subject(NodeAt(template), steps)
            self._check_names([NodeAt(template)], steps, self._from_subject)
        if not isinstance(index, int) or (index == 0 and not instances):
            return self._from_chosen(instances, index, steps, self._from_subject)
        # After a plan has been changed, the indexes of a template may have gaps.
        position = bisect_left(instances, index, key=lambda instance: instance.number or 0)
        if position == len(instances) or instances[position].number != index:
            raise self._invalid(f"'{template.name}' has no instance with the index {index}")
        return self._from_subject(instances[position], steps)

    def _from_future_instances(self, template: NodeTemplate, index: Index, steps: Steps) -> PathResult:
        """Goes on from a template at design time, when its instances are not known."""
        if index is None:
            return self._from_subject(NodeAt(template), steps)
        if not isinstance(index, int):
            dependency = Dependency(DependencyKind.INDEX, template.name, changes_while_deploying=True)
            return self._undecided([NodeAt(template)], index, steps, dependency, self._from_subject)
        most = self._wiring.most_instances(template)
        if most is not None and index >= max(most, 1):
            reason = f"it has at most {counted(most, 'instance')}, and the first has the index 0"
            raise self._invalid(f"'{template.name}' has no instance with the index {index}: {reason}")
        return self._from_subject(NodeAt(template, index), steps)

    def _from_members(self, group: Group, steps: Steps) -> PathResult:
        """Reads a list: a property of each template in a group, or an attribute of each instance."""
        members: list[NodeAt] = []
        are_known = bool(group.nodes)
        for template in group.nodes:
            instances = [NodeAt(template)] if self._call.name == "get_property" else self._wiring.instances(template)
            are_known = are_known and instances is not None
            members += instances or ()
        if are_known:
            return self._from_chosen(members, "ALL", steps, self._from_subject)
        one_of_each_type = {template.type: NodeAt(template) for template in group.nodes}
        dependency = Dependency(DependencyKind.ATTRIBUTE, f"{group.name}.{steps[0]}")
        return self._undecided(list(one_of_each_type.values()), "ALL", steps, dependency, self._from_subject)

    def _from_node(self, node: NodeAt, steps: Steps) -> PathResult:
        if len(steps) == 1:
            return self._end.read(node, steps)
        template = node.template
        first, second, rest = steps[0], steps[1], steps[2:]
        if first == "CAPABILITY" and rest:
            capability = self._capability_named(template, second)
            return _prefixed((first, capability.name), self._from_subject(CapabilityAt(node, capability), rest))
        if first == "RELATIONSHIP" and rest:
            requirements = template.type.body.requirements
            if not isinstance(second, str) or second not in requirements:
                message = f"'{template.name}' has no requirement {describe(second)}"
                raise path_error(self._call, "unknown-requirement", message, second, requirements)
            return self._from_requirement(node, second, rest, self._from_subject)
        if first in ("SOURCE", "TARGET") and first not in template.properties.definitions:
            raise self._invalid(f"{first} has a meaning only in a relationship, but this is the node '{template.name}'")
        if first == "HOST":
            return self._from_hosts(node, steps[1:], _MOST_HOSTS)
        return self._from_name_in_node(node, steps)

    def _from_name_in_node(self, node: NodeAt, steps: Steps) -> PathResult:
        """Goes on from a name with no keyword before it. In 1.x, that may be a property, capability or requirement."""
        template, name = node.template, steps[0]
        readings: list[Callable[[], PathResult]] = []
        if isinstance(name, str) and self._call.name in ("get_property", "get_attribute", "available_allocation"):
            if name in template.capabilities:
                readings.append(partial(self._from_node, node, ("CAPABILITY", *steps)))
            if name in template.type.body.requirements:
                readings.append(partial(self._from_requirement, node, name, steps[1:], self._from_any_part))
        if not readings or name in template.properties.definitions or name in template.attributes.definitions:
            readings.insert(0, partial(self._end.read, node, steps))
        result = _first_that_works(readings)
        if result.value is UNSET and len(readings) > 1:
            # A web server has both a capability and a requirement named `host`, and either may have the value.
            with suppress(PathError):
                other = _first_that_works(readings[1:])
                if other.value is not UNSET:
                    return other
        return result

    def _capability_named(self, template: NodeTemplate, name: Value) -> Capability:
        """Finds a capability by its name or else, as the filters of 1.x may, by its type (1.3 §3.6.5.4)."""
        if isinstance(name, str):
            if name in template.capabilities:
                return template.capabilities[name]
            wanted_type = self._context.module_of(self._call).lookup("capability", name).type
            for capability in template.capabilities.values():
                if wanted_type is not None and capability.type.is_a(wanted_type):
                    return capability
        message = f"'{template.name}' has no capability {describe(name)}"
        raise path_error(self._call, "unknown-capability", message, name, template.capabilities)

    def _from_requirement(self, node: NodeAt, name: str, steps: Steps, go_on: GoOn[RelationshipAt]) -> PathResult:
        index, rest = self._split_index(steps)
        relationships = self._wiring.outgoing(node, name)
        if relationships is None:
            requirement = node.template.requirements.get(name)
            assignments = requirement.assignments if requirement else ()
            samples = [RelationshipAt(node, assignment.relationship, assignment) for assignment in assignments]
            dependency = Dependency(DependencyKind.CHOICE, f"{node.template.name}.{name}")
            result = self._undecided(samples, index, rest, dependency, go_on)
        else:
            self._check_relationship_index(index, len(relationships), f"requirement '{name}' of {label_of(node)}")
            result = self._from_chosen(relationships, index, rest, go_on)
        return _prefixed(("RELATIONSHIP", name, *_as_steps(index)), result)

    def _from_incoming(self, capability: CapabilityAt, steps: Steps) -> PathResult:
        index, rest = self._split_index(steps)
        relationships = self._wiring.incoming(capability)
        if relationships is None:
            what = f"what connects to {label_of(capability)}"
            dependency = Dependency(DependencyKind.CHOICE, what, changes_while_deploying=True)
            return pending_result(dependency, ANY, steps)
        self._check_relationship_index(index, len(relationships), label_of(capability))
        return _prefixed(_as_steps(index), self._from_chosen(relationships, index, rest, self._from_subject))

    def _check_relationship_index(self, index: Index, count: int, owner: str) -> None:
        """The index 0 means the same as none, and so gives no value where an optional relationship is not made."""
        if isinstance(index, int) and index >= max(count, 1):
            raise self._invalid(f"{owner} has {counted(count, 'relationship')}, so none has the index {index}")

    def _from_any_part(self, relationship: RelationshipAt, steps: Steps) -> PathResult:
        """Reads a name after a requirement of 1.x: from the target capability, its node, or else the relationship."""
        paths = (("CAPABILITY", *steps), ("TARGET", *steps), steps)
        return _first_that_works([partial(self._from_subject, relationship, path) for path in paths])

    def _from_hosts(self, node: NodeAt, steps: Steps, levels_left: int) -> PathResult:
        """Follows the keyword HOST of 1.x to the nearest host that has the name (1.3 §4.1)."""
        hosting = [
            name
            for name, requirement in node.template.requirements.items()
            if any(assignment.is_hosting for assignment in requirement.assignments)
        ]
        if not hosting or levels_left == 0:
            raise self._invalid(f"'{node.template.name}' has no host")

        def from_host(host: CapabilityAt, steps: Steps) -> PathResult:
            here = partial(self._from_subject, host.node, steps)
            further_down = partial(self._from_hosts, host.node, steps, levels_left - 1)
            return _first_that_works([here, further_down])

        def from_hosting(relationship: RelationshipAt, steps: Steps) -> PathResult:
            return _prefixed(("TARGET",), self._from_target(relationship, steps, from_host, any_capability=True))

        return self._from_requirement(node, hosting[0], steps, from_hosting)

    def _from_relationship(self, relationship: RelationshipAt, steps: Steps) -> PathResult:
        first, rest = steps[0], steps[1:]
        if rest and first in ("SOURCE", "HOST"):
            if relationship.source is None:
                dependency = Dependency(DependencyKind.CONTEXT, "the source of a relationship template")
                return pending_result(dependency, ANY, steps)
            return _prefixed(("SOURCE",), self._from_subject(relationship.source, rest if first == "SOURCE" else steps))
        if rest and first == "TARGET":
            return self._from_target_node(relationship, rest)
        if rest and first == "CAPABILITY":
            return _prefixed((first,), self._from_target(relationship, rest, self._from_subject, any_capability=False))
        if self._call.name == "get_artifact":
            return self._from_relationship(relationship, ("SOURCE", *steps))
        if rest and relationship.assignment and first == relationship.assignment.definition.name:
            return self._or_as_departure(
                partial(self._end.read, relationship, steps),
                partial(self._from_any_part, relationship, rest),
                f"SELF is the relationship here, so '{first}' is read as its target",
            )
        return self._end.read(relationship, steps)

    def _from_target_node(self, relationship: RelationshipAt, steps: Steps) -> PathResult:
        def from_its_node(target: CapabilityAt, steps: Steps) -> PathResult:
            return self._from_subject(target.node, steps)

        def standard() -> PathResult:
            return _prefixed(("TARGET",), self._from_target(relationship, steps, from_its_node, any_capability=True))

        if self._call.name != "get_attribute" or not self._call.at.source.is_legacy:
            return standard()
        loose = partial(self._from_relationship, relationship, ("CAPABILITY", *steps))
        return self._or_as_departure(standard, loose, "TARGET is read as its capability")

    def _from_target(
        self, relationship: RelationshipAt, steps: Steps, go_on: GoOn[CapabilityAt], any_capability: bool
    ) -> PathResult:
        """Goes on from the target of a relationship. With `any_capability`, only the target's node has to be known."""
        if relationship.target is not None:
            return go_on(relationship.target, steps)
        possible = self._wiring.choice(relationship)
        if possible.certain or (possible.same_node and any_capability):
            return go_on(possible.candidates[0], steps)
        name = name_of(relationship) if relationship.source and relationship.assignment else "a relationship"
        return self._undecided(possible.candidates, None, steps, Dependency(DependencyKind.CHOICE, name), go_on)

    def _from_chosen(self, subjects: Sequence[Place], index: Index, steps: Steps, go_on: GoOn[Place]) -> PathResult:
        """Goes on from the subject at an index, or from all."""
        if isinstance(index, Pending):
            return self._undecided(subjects[:1], None, steps, index.waits[0], go_on)
        if not isinstance(index, str):
            return go_on(subjects[index or 0], steps) if subjects else PathResult(UNSET, ANY, steps)
        results = [go_on(subject, steps) for subject in subjects]
        return PathResult(_flat_list(results), ANY, results[0].path if results else steps, many=True)

    def _undecided(
        self, samples: Sequence[Place], index: Index, steps: Steps, dependency: Dependency, go_on: GoOn[Place]
    ) -> PathResult:
        """Makes the result of a path whose next subject is not known yet. The samples are what it may be."""
        result = self._check_names(samples, steps, go_on)
        if result is None:
            return pending_result(dependency, ANY, steps)
        becomes_list = index == "ALL" and not result.many
        schema = Schema(SCHEMAS["list"].type, entry=result.schema) if becomes_list else result.schema
        dependencies = tuple(dict.fromkeys((dependency, *dependencies_of(result.value))))
        return PathResult(Pending(None, dependencies), schema, result.path, many=becomes_list or result.many)

    def _check_names(self, samples: Sequence[Place], steps: Steps, go_on: GoOn[Place]) -> PathResult | None:
        """Checks that the rest of a path fits at least one of the samples, without reading any value."""
        if not samples:
            return None
        before, self._end.checks_names_only = self._end.checks_names_only, True
        try:
            return _first_that_works([partial(go_on, sample, steps) for sample in samples])
        finally:
            self._end.checks_names_only = before

    def _split_index(self, steps: Steps) -> tuple[Index, Steps]:
        """Takes the index off the front of the steps, if there is one."""
        if len(steps) < 2:
            return None, steps
        first = steps[0]
        if type(first) is int and first < 0:
            raise self._invalid(f"the index {first} is negative; the first has the index 0")
        if type(first) is int or isinstance(first, Pending):
            return first, steps[1:]
        return ("ALL", steps[1:]) if first == "ALL" else (None, steps)

    def _or_as_departure(
        self, standard: Callable[[], PathResult], loose: Callable[[], PathResult], message: str
    ) -> PathResult:
        """Reads a path as the standard does or, if that fails, in a looser way that is then reported."""

        def reported() -> PathResult:
            result = loose()
            self._report_departure(message)
            return result

        return _first_that_works([standard, reported])

    def _report_departure(self, message: str) -> None:
        self._context.findings.add("loose-path", self._call.at, message)

    def _invalid(self, message: str) -> PathError:
        return path_error(self._call, "invalid-path", message)


def _prefixed(steps: Steps, result: PathResult) -> PathResult:
    """Puts the steps that were taken in front of a result's path."""
    return PathResult(result.value, result.schema, steps + result.path, result.many) if steps else result


def _flat_list(results: Sequence[PathResult]) -> Value:
    """Lists the values of several results. However many times a path says ALL, they make one list (§10.3)."""
    values: list[Value] = []
    for result in results:
        if result.many and isinstance(result.value, tuple):
            values += result.value
        else:
            values.append(None if result.value is UNSET else result.value)
    return tuple(values)


def _as_steps(index: Index) -> Steps:
    return () if index is None else (index,)


def _first_that_works(readings: Sequence[Callable[[], PathResult]]) -> PathResult:
    """Returns the result of the first reading of a path that works, or else raises the error of the first."""
    errors = []
    for reading in readings:
        try:
            return reading()
        except PathError as error:
            errors.append(error)
    raise errors[0]
