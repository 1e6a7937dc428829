"""Wishes: properties of a `select` template that say which existing nodes it accepts, and which it would rather have."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from attrs import field, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.values.comparison import Incomparable, ordered, same
from tosca_potentials.values.data import UNSET, Dependency, FrozenMap, Value, dependencies_of, describe
from tosca_potentials.values.narrowing import as_integer, as_map, as_number, as_string
from tosca_potentials.values.scalars import Amount, exact
from tosca_potentials.values.schemas import Definition

_Penalty = Callable[[FrozenMap, Value], Amount | None]
"""Gives the penalty for a wanted and an actual value, or None if the candidate is out."""


@frozen
class Wish:
    """One wish. Equal wishes give each candidate the same penalty."""

    name: str
    matches: str
    """The name or path of the candidate's value that it is compared with."""
    wanted: Value
    penalty: _Penalty
    at: Span = field(eq=False)


def _ranked_penalty(ranks: FrozenMap, actual: Value) -> Amount | None:
    """The rank of the value, less one. A value that is not listed is out."""
    for value, rank in ranks.items():
        if actual is not UNSET and same(actual, value):
            return as_integer(rank) - 1
    return None


def _at_least_penalty(minimums: FrozenMap, actual: Value) -> Amount | None:
    """One below the preferred minimum. A value below the acceptable minimum is out."""
    if not _reaches(actual, minimums.get("acceptable_min")):
        return None
    return 0 if _reaches(actual, minimums.get("preferred_min")) else 1


def _reaches(actual: Value, minimum: Value) -> bool:
    if minimum is None:
        return True
    try:
        return actual is not UNSET and ordered("greater_or_equal", actual, minimum)
    except Incomparable:
        return False


def _features_penalty(degrees: FrozenMap, actual: Value) -> Amount | None:
    """The sum of the degrees of the missing features. A candidate that lacks a feature of degree 1 is out."""
    present: Collection[Value] = ()
    if isinstance(actual, tuple | dict):
        present = actual
    elif actual is not UNSET:
        present = (actual,)
    missing = [
        exact(as_number(degree))
        for wanted, degree in degrees.items()
        if not any(same(feature, wanted) for feature in present)
    ]
    return None if 1 in missing else sum(missing)


_PENALTIES: dict[str, _Penalty] = {
    "potentials/Ranked": _ranked_penalty,
    "potentials/AtLeast": _at_least_penalty,
    "potentials/SizeAtLeast": _at_least_penalty,
    "potentials/Features": _features_penalty,
}


def _penalty_of(definition: Definition) -> _Penalty | None:
    """Returns how a property ranks candidates, or None if it is not a wish."""
    data_type = definition.schema.type
    if isinstance(definition.metadata.get("matches"), str) and isinstance(data_type, Type):
        for type_name, penalty in _PENALTIES.items():
            if data_type.is_standard(type_name):
                return penalty
    return None


def wishes_of(template: NodeTemplate) -> list[Wish]:
    wishes = []
    for name, wanted in template.properties.items():
        definition, written = template.properties.definitions[name], template.properties.expression(name)
        penalty = _penalty_of(definition)
        if penalty is not None and written is not None:
            wishes.append(Wish(name, as_string(definition.metadata["matches"]), wanted, penalty, written.key_at))
    return wishes


def report_idle_wishes(service: Service, findings: Findings) -> None:
    """Reports each wish that is written on a template that does not select, where it would have no effect."""
    wish_names: dict[Type, list[str]] = {}
    for template in service.nodes.values():
        if template.type not in wish_names:
            definitions = template.properties.definitions
            wish_names[template.type] = [name for name in definitions if _penalty_of(definitions[name])]
        for name in wish_names[template.type]:
            if name in template.properties.written and "select" not in template.directives:
                findings.add(
                    "invalid-value",
                    template.properties.written[name].key_at,
                    f"'{name}' is a wish, but '{template.name}' does not select a node",
                    "a wish ranks the nodes of an inventory; add 'directives: [select]', or remove the wish",
                )


def weigh_wishes(
    evaluator: Evaluator, wishes: Iterable[Wish], node: NodeTemplate, index: int | None = None
) -> tuple[Amount, list[Miss], tuple[Dependency, ...]]:
    """Returns a candidate's total penalty, the wishes that rule it out, and what the undecided wishes wait for."""
    from tosca_potentials.policies.properties import read_property

    total: Amount = 0
    misses = []
    dependencies: tuple[Dependency, ...] = ()
    for wish in wishes:
        actual = read_property(evaluator, NodeAt(node, index), wish.matches)
        if awaited := dependencies_of((wish.wanted, actual)):
            dependencies += awaited
        elif (penalty := wish.penalty(as_map(wish.wanted), actual)) is None:
            misses.append(_miss(wish, node, actual))
        else:
            total += penalty
    return total, misses, dependencies


def _miss(wish: Wish, node: NodeTemplate, actual: Value) -> Miss:
    fact = f"has no value for {wish.matches}" if actual is UNSET else f"has {wish.matches} {describe(actual)}"
    message = f"{fact}; the wish '{wish.name}' asks for {describe(wish.wanted, 120)} ({where(wish.at)})"
    return Miss("wish", message, None if actual is UNSET else actual, wish.wanted, _written_at(wish, node), wish.at)


def _written_at(wish: Wish, node: NodeTemplate) -> Span:
    """Returns where the value that a wish is compared with is written."""
    from tosca_potentials.policies.properties import declarations_of

    for declaration in declarations_of(node, wish.matches):
        holder, name = declaration.holder, declaration.name
        if written := holder.attributes.expression(name) or holder.properties.expression(name):
            return written.at
    return node.at
