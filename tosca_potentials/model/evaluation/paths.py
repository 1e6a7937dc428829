"""Follows a TOSCA Path (TOSCA 2.0 §10.3), and the shorter paths of 1.x, to the subject that holds its value."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.evaluation.path_ends import PathEnd, PathError, PathResult, Steps, waiting
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt, Subject, label_of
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

if TYPE_CHECKING:
    from tosca_potentials.model.evaluation.evaluator import Evaluator

_MAX_HOSTS = 200


def _after(steps: Steps, found: PathResult) -> PathResult:
    return PathResult(found.value, found.schema, steps + found.path, found.many)


def _split_index(steps: Steps) -> tuple[Steps, Steps]:
    has_index = len(steps) > 1 and (type(steps[0]) in (int, Pending) or steps[0] == "ALL")
    return (steps[:1], steps[1:]) if has_index else ((), steps)


def _capability_named(node: NodeTemplate, name: Value, evaluator: Evaluator, call: Call) -> Capability | None:
    """1.x filters may name a capability by its type."""
    if name in node.capabilities:
        return node.capabilities[name]
    of_type = evaluator.module_of(call).lookup("capability", name).type if isinstance(name, str) else None
    return next((each for each in node.capabilities.values() if of_type and each.type.is_a(of_type)), None)


class PathWalker:
    """One path of one call. Raises NoSuchThing for a name that can never be there."""

    def __init__(self, evaluator: Evaluator, call: Call, every_instance: bool = False) -> None:
        self._evaluator = evaluator
        self._service = evaluator.service
        self._wiring = evaluator.wiring
        self._call = call
        self._every_instance = every_instance
        self._end = PathEnd(evaluator, call)

    def follow(self, start: Subject, steps: Steps) -> PathResult:
        first, rest = steps[0], steps[1:]
        if type(first) is Pending:
            return PathResult(first, ANY, steps)
        if first == "SELF":
            if start is None:
                raise self._end.wrong("invalid-path", "SELF has no meaning here; name a node template")
            return _after((first,), self._at(start, rest))
        named = self._service.named(first) if isinstance(first, str) else None
        if isinstance(named, NodeTemplate):
            return _after((first,), self._at_template(named, rest))
        if named is not None:
            return _after((first,), self._at(named, rest))
        if first in self._service.relationship_templates:
            return _after((first,), self._at(RelationshipAt(None, self._service.relationship_templates[first]), rest))
        if policy := next((each for each in self._service.policies if each.name == first), None):
            self._depart(f"'{first}' is a policy, where a path starts at a template")
            return _after((first,), self._at(policy, rest))
        if first in self._service.broken:
            return PathResult(INVALID, ANY, steps)
        raise self._end.wrong(
            "unknown-node",
            f"there is no node template {describe(first)}",
            first,
            JoinedNames(self._service.names, ["SELF"]),
        )

    def _depart(self, message: str) -> None:
        self._evaluator.findings.add("loose-path", self._call.at, message)

    def _at(self, subject: Subject, steps: Steps) -> PathResult:
        if not steps:
            raise self._end.wrong("invalid-path", f"the path of {self._call.name} ends without a name to read")
        if type(steps[0]) is Pending:
            return PathResult(steps[0], ANY, steps)
        if isinstance(subject, NodeAt):
            return self._at_node(subject, steps)
        if isinstance(subject, RelationshipAt):
            return self._at_link(subject, steps)
        if isinstance(subject, CapabilityAt) and steps[0] == "RELATIONSHIP" and len(steps) > 1:
            index, rest = _split_index(steps[1:])
            links = self._wiring.incoming(subject)
            if links is None:
                return waiting(
                    Dependency(
                        DependencyKind.CHOICE, f"what connects to {label_of(subject)}", changes_while_deploying=True
                    ),
                    ANY,
                    steps,
                )
            return _after((steps[0], *index), self._pick(links, index, rest, self._at))
        if isinstance(subject, Group) and not (
            self._call.name == "get_property" and steps[0] in subject.properties.definitions
        ):
            return self._at_members(subject, steps)
        return self._end.read(subject, steps)

    def _at_template(self, template: NodeTemplate, steps: Steps) -> PathResult:
        index, rest = _split_index(steps)
        instances = self._wiring.instances(template)
        if self._every_instance and not index and self._call.name == "get_attribute":
            index = ("ALL",)
        if instances is not None and (index or instances or self._call.name != "get_property"):
            if not instances:
                self._probe([NodeAt(template)], rest, self._at)
            if index and type(index[0]) is int:
                position = bisect_left(instances, index[0], key=lambda each: each.number or 0)
                return _after(
                    index,
                    self._pick(
                        [each for each in instances[position : position + 1] if each.number == index[0]],
                        (),
                        rest,
                        self._at,
                    ),
                )
            return _after(index, self._pick(instances, index, rest, self._at))
        if not index or type(index[0]) is int:
            return _after(index, self._at(NodeAt(template, index[0] if index else None), rest))
        return _after(
            index,
            self._undecided(
                [NodeAt(template)],
                index,
                rest,
                Dependency(DependencyKind.INDEX, template.name, changes_while_deploying=True),
                self._at,
            ),
        )

    def _at_members(self, group: Group, steps: Steps) -> PathResult:
        instances = [self._wiring.instances(node) for node in group.nodes]
        if self._call.name == "get_property":
            instances = [[NodeAt(node)] for node in group.nodes]
        if None in instances or not group.nodes:
            samples = [NodeAt(node) for node in {node.type: node for node in group.nodes}.values()]
            return self._undecided(
                samples, ("ALL",), steps, Dependency(DependencyKind.ATTRIBUTE, f"{group.name}.{steps[0]}"), self._at
            )
        return self._pick([each for listed in instances for each in listed or ()], ("ALL",), steps, self._at)

    def _pick(
        self, subjects: Sequence[Any], index: Steps, steps: Steps, then: Callable[[Any, Steps], PathResult]
    ) -> PathResult:
        """Goes on from the subject at an index, or from all."""
        if index == ("ALL",):
            results = [then(subject, steps) for subject in subjects]
            values = tuple(
                None if value is UNSET else value
                for found in results
                for value in (found.value if found.many and isinstance(found.value, tuple) else (found.value,))
            )
            return PathResult(values, ANY, results[0].path if results else steps, True)
        position = index[0] if index else 0
        if type(position) is Pending:
            return self._undecided(subjects[:1], (), steps, position.waits[0], then)
        return then(subjects[position], steps) if 0 <= position < len(subjects) else PathResult(UNSET, ANY, steps)

    def _undecided(
        self,
        samples: Sequence[Any],
        index: Steps,
        steps: Steps,
        wait: Dependency,
        then: Callable[[Any, Steps], PathResult],
    ) -> PathResult:
        found = self._probe(samples, steps, then)
        if found is None:
            return waiting(wait, ANY, steps)
        # However many times a path fans out, its results are one flat list.
        fans_out = index == ("ALL",) and not found.many
        schema = Schema(SCHEMAS["list"].type, entry=found.schema) if fans_out else found.schema
        waits = tuple(dict.fromkeys((wait, *dependencies_of(found.value))))
        return PathResult(Pending(None, waits), schema, found.path, fans_out or found.many)

    def _probe(
        self, samples: Sequence[Any], steps: Steps, then: Callable[[Any, Steps], PathResult]
    ) -> PathResult | None:
        """Checks that the rest of the path fits at least one of the samples, without reading any value."""
        was_probing, self._end.probing = self._end.probing, True
        try:
            return _first_of([partial(then, sample, steps) for sample in samples]) if samples else None
        finally:
            self._end.probing = was_probing

    def _at_node(self, node: NodeAt, steps: Steps) -> PathResult:
        template, first = node.template, steps[0]
        if len(steps) == 1:
            return self._end.read(node, steps)
        requirements = template.type.body.requirements
        if first == "CAPABILITY" and len(steps) > 2:
            capability = _capability_named(template, steps[1], self._evaluator, self._call)
            if capability is None:
                message = f"'{template.name}' has no capability {describe(steps[1])}"
                raise self._end.wrong("unknown-capability", message, steps[1], template.capabilities)
            return _after((first, capability.name), self._at(CapabilityAt(node, capability), steps[2:]))
        if first == "RELATIONSHIP" and len(steps) > 2:
            if steps[1] not in requirements:
                message = f"'{template.name}' has no requirement {describe(steps[1])}"
                raise self._end.wrong("unknown-requirement", message, steps[1], requirements)
            return self._along(node, steps[1], steps[2:], self._at)
        if first in ("SOURCE", "TARGET") and first not in template.properties.definitions:
            raise self._end.wrong(
                "invalid-path", f"{first} has a meaning only in a relationship, but this is the node '{template.name}'"
            )
        if first == "HOST":
            return self._up_the_hosts(node, steps[1:], _MAX_HOSTS)
        # 1.x names a capability or requirement without a keyword.
        readings: list[Callable[[], PathResult]] = []
        if self._call.name in ("get_property", "get_attribute", "available_allocation"):
            if first in template.capabilities:
                readings.append(lambda: self._at_node(node, ("CAPABILITY", *steps)))
            if first in requirements:
                readings.append(lambda: self._along(node, first, steps[1:], self._at_far_end))
        is_own = first in template.properties.definitions or first in template.attributes.definitions
        if is_own or not readings:
            readings.insert(0, lambda: self._end.read(node, steps))
        found = _first_of(readings)
        if found.value is UNSET and len(readings) > 1:
            # A web server both has and needs a `host`.
            with suppress(PathError):
                other = _first_of(readings[1:])
                return found if other.value is UNSET else other
        return found

    def _along(
        self, node: NodeAt, requirement: str, steps: Steps, then: Callable[[RelationshipAt, Steps], PathResult]
    ) -> PathResult:
        index, rest = _split_index(steps)
        links = self._wiring.outgoing(node, requirement)
        if links is None:
            need = node.template.requirements.get(requirement)
            samples = [RelationshipAt(node, each.relationship, each) for each in need.assignments] if need else []
            found = self._undecided(
                samples, index, rest, Dependency(DependencyKind.CHOICE, f"{node.template.name}.{requirement}"), then
            )
        else:
            found = self._pick(links, index, rest, then)
        return _after(("RELATIONSHIP", requirement, *index), found)

    def _at_far_end(self, link: RelationshipAt, steps: Steps) -> PathResult:
        return _first_of([partial(self._at, link, start + steps) for start in (("CAPABILITY",), ("TARGET",), ())])

    def _up_the_hosts(self, node: NodeAt, steps: Steps, levels: int) -> PathResult:
        """1.x's HOST: the nearest host that has the name."""
        needs = node.template.requirements
        name = next((name for name, need in needs.items() if any(each.is_hosting for each in need.assignments)), None)
        if name is None or not levels:
            raise self._end.wrong("invalid-path", f"'{node.template.name}' has no host")

        def at_host(target: CapabilityAt, steps: Steps) -> PathResult:
            return _first_of(
                [lambda: self._at(target.node, steps), lambda: self._up_the_hosts(target.node, steps, levels - 1)]
            )

        return self._along(
            node, name, steps, lambda link, rest: _after(("TARGET",), self._at_target(link, rest, at_host))
        )

    def _at_link(self, link: RelationshipAt, steps: Steps) -> PathResult:
        first, rest = steps[0], steps[1:]
        if rest and first in ("SOURCE", "HOST"):
            if link.source is None:
                return waiting(Dependency(DependencyKind.CONTEXT, "the source of a relationship template"), ANY, steps)
            return _after(("SOURCE",), self._at(link.source, rest if first == "SOURCE" else steps))
        if rest and first == "TARGET":
            readings = [
                lambda: _after((first,), self._at_target(link, rest, lambda target, rest: self._at(target.node, rest)))
            ]
            if self._call.name == "get_attribute" and self._call.at.source.yaml_literals:
                readings.append(
                    lambda: self._loosely(
                        "TARGET is read as its capability", self._at_link(link, ("CAPABILITY", *rest))
                    )
                )
            return _first_of(readings)
        if rest and first == "CAPABILITY":
            return _after((first,), self._at_target(link, rest, self._at, node_only=False))
        if self._call.name == "get_artifact":
            return self._at_link(link, ("SOURCE", *steps))
        if rest and link.assignment and first == link.assignment.definition.name:
            message = f"SELF is the relationship here, so '{first}' is read as its target"
            return _first_of(
                [lambda: self._end.read(link, steps), lambda: self._loosely(message, self._at_far_end(link, rest))]
            )
        return self._end.read(link, steps)

    def _loosely(self, message: str, found: PathResult) -> PathResult:
        self._depart(message)
        return found

    def _at_target(
        self,
        link: RelationshipAt,
        steps: Steps,
        then: Callable[[CapabilityAt, Steps], PathResult],
        node_only: bool = True,
    ) -> PathResult:
        if link.target is not None:
            return then(link.target, steps)
        candidates, certain, same_node = self._wiring.choice(link)
        if certain or (same_node and node_only):
            return then(candidates[0], steps)
        name = (
            f"{link.source.template.name}.{link.assignment.definition.name}"
            if link.source and link.assignment
            else "a relationship"
        )
        return self._undecided(candidates, (), steps, Dependency(DependencyKind.CHOICE, name), then)


def _first_of(readings: Sequence[Callable[[], PathResult]]) -> PathResult:
    """The first reading that works, or else the first one's failure."""
    failures = []
    for reading in readings:
        try:
            return reading()
        except PathError as failure:
            failures.append(failure)
    raise failures[0]
