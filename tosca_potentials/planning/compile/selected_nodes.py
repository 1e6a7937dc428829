"""Says which nodes a selecting variant may stand for, so that a rule can count each node once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.variants import Form, PlannedTemplate, Variant
from tosca_potentials.solver.elements import DomainScheme, SoleInstance, Targets, Template


class SelectedNodes:
    """An instance that gets its target from a mapping may select one that selects in its turn. The last is the node."""

    def __init__(self, compilation: Compilation, stand_ins: Mapping[Template, Variant]) -> None:
        self._compilation = compilation
        self._stand_ins = stand_ins
        self._by_targets: dict[Targets, Collection[Variant]] = {}

    @cached_property
    def scheme(self) -> DomainScheme:
        """Its domains are nodes: the one that an instance has selected, or else that instance."""

        def label_of(template: Template) -> SoleInstance | None:
            variant = self._stand_ins.get(template)
            return None if variant is None else SoleInstance(variant.solver_template)

        selections = frozenset(demand for demand in self._compilation.demands if demand.name == SELECTION)
        return DomainScheme("node", selections, label_of, is_by_machine=True)

    def of(self, variant: Variant) -> Collection[Variant]:
        """Returns the nodes that a variant may stand for, or none if it does not select."""
        if SELECTION not in variant.needs:
            return ()
        targets = variant.needs[SELECTION][0].demands[0].targets
        if targets not in self._by_targets:
            nodes: dict[Variant, None] = {}
            for selected in (self._compilation.ports[port].variant for tier in targets.tiers for port in tier):
                nodes |= dict.fromkeys(self.of(selected) if selected.form is Form.SELECTED else [selected])
            self._by_targets[targets] = nodes
        return self._by_targets[targets]

    def of_any(self, variants: Iterable[Variant]) -> dict[Variant, None]:
        """Returns the nodes that any of these variants may stand for."""
        choices = {id(nodes): nodes for nodes in map(self.of, variants)}
        return dict.fromkeys(node for nodes in choices.values() for node in nodes)

    def may_coincide(self, members: Collection[Variant], others: Collection[Variant]) -> bool:
        """Whether selection may make a member the same node as one of the others."""
        of_members, of_others = self.of_any(members), self.of_any(others)
        return not (of_members.keys().isdisjoint([*others, *of_others]) and of_others.keys().isdisjoint(members))

    def shared(self, variants: Iterable[Variant]) -> dict[Variant, None]:
        """Returns the nodes that several instances of these variants may stand for.

        The instances of one template select different nodes, unless a mapping gives them their targets.
        """
        shared: dict[Variant, None] = {}
        by_template: dict[PlannedTemplate, list[Variant]] = {}
        for variant in variants:
            for need in variant.needs.get(SELECTION, ()):
                if self._compilation.demands[need.demands[0]].leader is None:
                    by_template.setdefault(variant.planned, []).append(variant)
                else:
                    shared |= dict.fromkeys(self.of(variant))
        seen: set[Variant] = set()
        for nodes in map(self.of_any, by_template.values()):
            shared |= dict.fromkeys(node for node in nodes if node in seen)
            seen.update(nodes)
        return shared
