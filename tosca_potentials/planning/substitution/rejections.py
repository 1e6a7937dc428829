"""Why an offer cannot expand an instance, and what is said when none can."""

from __future__ import annotations

from typing import NamedTuple

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.topology.bound_records import LiveNode
from tosca_potentials.topology.existing import stated_range
from tosca_potentials.topology.plans import ConflictEntry, Plan


class Rejection(NamedTuple):
    reasons: tuple[str, ...]
    conflict: tuple[ConflictEntry, ...] = ()
    """If not empty, it proves that no other plan of the levels around would help."""


_MOST_PROMOTIONS = 8
"""Each one plans all inner levels again."""


class Rejections:
    def __init__(self) -> None:
        self._by_instance: dict[tuple[str, NodeTemplate], dict[Offer, Rejection]] = {}
        self.promoted: dict[str, int] = {}
        """The instances that go before their siblings, the lowest number first."""
        self._promotions: set[str] = set()
        self.tightened: dict[tuple[str, Offer], Rejection] = {}
        """Offers that get one more try with their rules kept inside the level, and why the loose plan failed."""

    def promote(self, node: LiveNode) -> bool:
        """Lets it choose from the inventory first, and says whether that is still to be tried."""
        if node.name in self._promotions or len(self._promotions) == _MOST_PROMOTIONS:
            return False
        self._promotions.add(node.name)
        owners = (level.owner.name for level in node.level.outwards() if level.owner)
        self.promoted |= dict.fromkeys((node.name, *owners), -len(self._promotions))
        # In another order, other offers may work.
        self._by_instance.clear()
        return True

    def of(self, node: LiveNode) -> dict[Offer, Rejection]:
        """Another offer for the instance around it may use the same name, but not the same template."""
        return self._by_instance.setdefault((node.name, node.template), {})

    def dead_end(self, node: LiveNode, on_demand: bool) -> Rejection:
        """All of an instance's, as one."""
        rejections = self.of(node)
        reasons = tuple(f"with '{offer.name}': {each}" for offer, one in rejections.items() for each in one.reasons)
        stated = stated_range(node.level.service, node.template)
        is_certain = stated[0] > 0 and stated[0] == stated[1] if stated else not on_demand
        if not is_certain or not all(each.conflict for each in rejections.values()):
            return Rejection(reasons)
        at, message = node.template.at, f"'{node.name}' must be substituted, and no template that fits can be planned"
        own = ConflictEntry("count", node.record.template, message, at.source.name, at.line + 1)
        return Rejection(
            reasons, (own, *dict.fromkeys(entry for each in rejections.values() for entry in each.conflict))
        )

    def as_infeasible(self, node: LiveNode, outermost: Plan) -> Plan:
        """Raises FindingError where there is no proof."""
        reasons, conflict = self.dead_end(node, outermost.on_demand)
        if not conflict:
            message = f"none of the templates that may substitute '{node.name}' can be planned for it"
            raise FindingError("cannot-plan", node.template.at, message, *reasons[:8])
        return Plan(
            {},
            (),
            "infeasible",
            conflict=conflict,
            on_demand=outermost.on_demand,
            excluded=outermost.excluded,
            graph=outermost.graph,
        )
