"""Applies the capability filters of TOSCA 1.3 §3.6.5, which may name a capability by its type.

The grammar turns such a filter into one clause for each property, and a path that names a type reads the first
capability of that type. A node passes if any one capability of the type passes all the clauses.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from attrs import frozen

from tosca_potentials.grammar.clauses import HAS_CAPABILITY, CapabilityStep
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.expressions import Call


@frozen(eq=False, repr=False)
class FilterPart:
    """A part of a filter that passes or fails by itself."""

    test: Node
    clauses: tuple[Node, ...]
    """What is written. If the test fails, one of these does too."""


def conjuncts(clauses: Iterable[Node]) -> Iterator[Node]:
    """Yields the clauses, with each `$and` replaced by its arguments."""
    for clause in clauses:
        if isinstance(clause, Call) and clause.name == "and":
            yield from conjuncts(clause.arguments)
        else:
            yield clause


def fitting_capabilities(node_type: Type, name: str, module: Module) -> list[str]:
    """Returns the capabilities that a name in a filter stands for: the one of that name, or else all of that type."""
    capabilities = node_type.body.capabilities
    if name in capabilities:
        return [name]
    wanted = module.lookup("capability", name).type
    if wanted is None:
        return []
    return [capability.name for capability in capabilities.values() if capability.type.is_a(wanted)]


class FilterSplitter:
    """Splits filters into their parts, for candidates of the given node types."""

    def __init__(self, node_types: Collection[Type]) -> None:
        self._node_types = node_types
        self._further_names: dict[tuple[Module, str], list[str]] = {}

    def tests(self, clauses: Sequence[Node], evaluator: Evaluator) -> list[Node]:
        """Returns the test of each part. This is `parts` without the cost of its records."""
        flat = list(conjuncts(clauses))
        if any(self._further_capabilities(clause, evaluator) for clause in flat):
            return [part.test for part in self.parts(flat, evaluator)]
        return flat

    def parts(self, clauses: Sequence[Node], evaluator: Evaluator) -> list[FilterPart]:
        """Returns a part for each clause, but one for all the clauses that several capabilities could pass."""
        grouped: dict[Node, list[Node]] = {}
        for clause in conjuncts(clauses):
            step = _capability_step(clause) if self._further_capabilities(clause, evaluator) else None
            grouped.setdefault(step or clause, []).append(clause)
        return [FilterPart(self._test(group, evaluator), tuple(group)) for group in grouped.values()]

    def _test(self, clauses: list[Node], evaluator: Evaluator) -> Node:
        first = clauses[0]
        names = self._further_capabilities(first, evaluator)
        if not names:
            return first
        alternatives = [Call("and", clauses, first.at)]
        for name in names:
            step = Scalar(name, False, first.at, first.at)
            redirected = [_on_capability(clause, step) for clause in clauses]
            alternatives.append(Call("and", [_has_capability(first, step), *redirected], first.at))
        return Call("or", alternatives, first.at)

    def _further_capabilities(self, clause: Node, evaluator: Evaluator) -> list[str]:
        """Returns the capabilities of the type that a clause names, except the first of each node type."""
        step = _capability_step(clause)
        if step is None:
            return []
        module = evaluator.module_of(clause)
        if (module, step.text) not in self._further_names:
            names: dict[str, None] = {}
            for node_type in self._node_types:
                names |= dict.fromkeys(islice(fitting_capabilities(node_type, step.text, module), 1, None))
            self._further_names[module, step.text] = list(names)
        return self._further_names[module, step.text]


def _tested_path(clause: Node) -> Call | None:
    """Returns the call that reads the tested property. It is the clause's first argument, or that one's."""
    while isinstance(clause, Call) and clause.arguments:
        if clause.name == "get_property":
            return clause
        clause = clause.arguments[0]
    return None


def _capability_step(clause: Node) -> CapabilityStep | None:
    """Returns the name or type of the capability that a clause of a capability filter tests. None for other clauses."""
    path = _tested_path(clause)
    if path is None or len(path.arguments) < 2:
        return None
    *_, step, _ = path.arguments
    return step if type(step) is CapabilityStep else None


def _on_capability(clause: Node, capability: Scalar) -> Node:
    """Returns a copy of a clause that tests another capability."""
    assert isinstance(clause, Call)
    if clause.name == "get_property":
        *start, _, property_name = clause.arguments
        return Call(clause.name, [*start, capability, property_name], clause.at)
    tested, *operands = clause.arguments
    return Call(clause.name, [_on_capability(tested, capability), *operands], clause.at)


def _has_capability(clause: Node, capability: Scalar) -> Node:
    """Returns a test that the candidate has the capability, and that it is of the type that the clause names."""
    path = _tested_path(clause)
    assert path is not None
    *start, capability_type, _ = path.arguments
    return Call(HAS_CAPABILITY, [*start, capability_type, capability], clause.at)
