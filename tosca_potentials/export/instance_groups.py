"""Groups the instances of a large plan, so that many can share a line of text or a box."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from attrs import frozen

from tosca_potentials.export.plan_view import PlanView


@frozen
class FoldedInstances:
    """Instances that are shown as one, and the groups of all that is inside them."""

    members: Sequence[str]
    children: Sequence[FoldedInstances]


def group_instances(view: PlanView, key: Callable[[str], Hashable]) -> list[FoldedInstances]:
    """Returns the outermost groups. Instances share a group if they have the same key, and their hosts share one."""
    children = view.containment.children

    def groups_of(names: Iterable[str]) -> list[FoldedInstances]:
        by_key: dict[Hashable, list[str]] = {}
        for name in names:
            by_key.setdefault(key(name), []).append(name)
        return [
            FoldedInstances(members, groups_of([child for name in members for child in children.get(name, ())]))
            for members in by_key.values()
        ]

    return groups_of(view.containment.roots)


def all_groups(groups: Iterable[FoldedInstances]) -> Iterator[FoldedInstances]:
    """Yields each group, and after it all that are inside it."""
    for group in groups:
        yield group
        yield from all_groups(group.children)


def count_groups(groups: Iterable[FoldedInstances]) -> int:
    return sum(1 for _ in all_groups(groups))


def by_contents(view: PlanView) -> Callable[[str], int]:
    """Returns a key that is equal for instances of one template that hold the same."""
    children = view.containment.children
    numbers: dict[Hashable, int] = {}
    number_of_instance: dict[str, int] = {}

    def key(name: str) -> int:
        if name not in number_of_instance:
            contents = tuple(sorted(map(key, children.get(name, ()))))
            number_of_instance[name] = numbers.setdefault((view.template_of(name), contents), len(numbers))
        return number_of_instance[name]

    return key
