"""An inner allocation replaces the outer one of the same property, and a relationship that is handed down counts once.

That holds only while an inner instance is there to make the relationship. Where it may be absent, the outer amount moves
to a *placeholder*: a template with no price, which has an instance just if none of those inner ones has.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from attrs import evolve

from tosca_potentials.planning.compile.context import RELATIONSHIPS, Compilation, DemandOrigin
from tosca_potentials.planning.compile.link_rules import same_target_constraint
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.elements import Demand, InstanceRange, Need, Template


class ReplacedAllocations:
    """Takes from each demand that hands its target down the amounts that inner demands take in its place."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._followers: dict[Demand, list[Demand]] = {}
        """For a demand that hands its target down, those that get it."""
        for demand, origin in compilation.demands.items():
            if origin.leader is not None and origin.assignment is not None:
                for leader in origin.leader.demands:
                    self._followers.setdefault(leader, []).append(demand)

    def compile(self) -> None:
        compilation = self._compilation
        for leader in self._followers:
            assignment = compilation.demands[leader].assignment
            assert assignment is not None
            for resource in (RELATIONSHIPS, *assignment.allocation):
                if any(resource in amounts for amounts in compilation.all_amounts(leader)):
                    self._replace(leader, resource)

    def _replace(self, leader: Demand, resource: Hashable) -> None:
        replacing = self._replacing(leader, resource)
        if not replacing:
            return
        if not self._is_always_replaced(leader, resource):
            self._add_placeholder(leader, resource, replacing)
        for amounts in self._compilation.all_amounts(leader):
            amounts.pop(resource, None)

    def _takes(self, follower: Demand, resource: Hashable) -> bool:
        assignment = self._compilation.demands[follower].assignment
        return resource is RELATIONSHIPS or (assignment is not None and resource in assignment.allocation)

    def _replacing(self, leader: Demand, resource: Hashable) -> list[Template]:
        """Returns the inner templates, at any depth, whose instances take a resource in a demand's place."""
        templates = []
        for follower in self._followers.get(leader, ()):
            templates += [follower.source] if self._takes(follower, resource) else self._replacing(follower, resource)
        return list(dict.fromkeys(templates))

    def _is_always_replaced(self, leader: Demand, resource: Hashable) -> bool:
        """Whether some inner template must have an instance, and replaces the amount whatever variant that is."""
        compilation = self._compilation
        if compilation.request.is_partial:
            return False
        variants = {
            compilation.demands[follower].variant
            for follower in self._followers.get(leader, ())
            if self._takes(follower, resource) or self._is_always_replaced(follower, resource)
        }
        templates = {variant.planned for variant in variants}
        return any(planned.count.lower and variants.issuperset(planned.variants) for planned in templates)

    def _add_placeholder(self, leader: Demand, resource: Hashable, replacing: Sequence[Template]) -> None:
        compilation, origin = self._compilation, self._compilation.demands[leader]
        placeholder = Template(leader.source.name)
        # Of alternatives, the leader may have no link. The placeholder then has none either.
        has_alternatives = any(len(need.demands) > 1 for need in origin.variant.needs[leader.name])
        demand = evolve(
            leader,
            source=placeholder,
            targets=leader.targets.without_penalties(),
            is_optional=leader.is_optional or has_alternatives,
            counts_as_unmade=False,
        )
        compilation.demands[demand] = DemandOrigin(origin.variant, origin.assignment, is_standing=True)
        compilation.ranges.append(InstanceRange(placeholder, 0, 1))
        compilation.needs.append(Need((demand,)))
        compilation.constraints += [
            AtLeastConstraint([placeholder, *replacing], 1, [leader.source]),
            AtLeastConstraint([leader.source], 1, [placeholder]),
            same_target_constraint([leader], demand, {}),
        ]
        stated = compilation.amounts.get(leader, {})
        compilation.amounts[demand] = {resource: stated[resource]} if resource in stated else {}
        if leader in compilation.amounts_by_port:
            compilation.amounts_by_port[demand] = {
                port: {resource: amounts[resource]} if resource in amounts else {}
                for port, amounts in compilation.amounts_by_port[leader].items()
            }
