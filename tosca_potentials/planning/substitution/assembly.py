"""One attempt to expand every instance, from the outside in, with the offers that are not rejected yet."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Finding, FindingError
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.planning.substitution.choosing import Chooser
from tosca_potentials.planning.substitution.rejections import Rejection, Rejections
from tosca_potentials.planning.substitution.solving import LevelSolver
from tosca_potentials.planning.substitution.stitching import stitched
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level, LiveNode
from tosca_potentials.topology.plans import Plan
from tosca_potentials.topology.wiring import amount_of
from tosca_potentials.values.data import Pending
from tosca_potentials.values.scalars import Amount


class DeadEnd(Exception):
    """Every offer is rejected for an instance of the outermost service."""

    def __init__(self, node: LiveNode) -> None:
        self.node = node


class OutOfTime(Exception):
    pass


class Part(NamedTuple):
    """The plan of one level, under that level's own names."""

    plan: Plan
    ideal: Plan
    """With the inventory to itself, and its rules as loose as the levels around it may make them."""
    offer: Offer | None = None


class Assembly:
    def __init__(self, graph: Graph, outermost: Part, solver: LevelSolver, rejections: Rejections) -> None:
        self.topology = BoundPlan(graph, outermost.plan)
        self.parts = {self.topology.levels[0]: outermost}
        self.is_whole = True
        """If not, an offer has been rejected for what is deeper inside it, or the order has changed, and another attempt is due."""
        self._solver = solver
        self._rejections = rejections
        self.chooser = Chooser(self.topology)
        self._taken: dict[tuple[str, str, str | None], Amount] = {}
        self._crowded_out: set[LiveNode] = set()
        waiting = deque(self.parts)
        self._take_from_inventory(waiting[0])
        while waiting:
            level = waiting.popleft()
            inner = []
            for node in sorted(level.all_nodes(), key=self._turn):
                if node.real is node and (offers := self._offers_for(node)):
                    if not any(self._try(node, offer) for offer in offers):
                        if node in self._crowded_out and rejections.promote(node):
                            self.is_whole = False
                            return
                        self._give_up(node)
                        break
                    inner += [node.inner] if node.inner else []
            else:
                waiting += inner

    def _turn(self, node: LiveNode) -> tuple[int, bool]:
        """What is there already keeps its share of the inventory, unless that leaves a sibling with no plan."""
        return self._rejections.promoted.get(node.name, 0), self._solver.previous_offer(node.name) is None

    def _offers_for(self, node: LiveNode) -> list[Offer]:
        """Those that fit, the one that it was expanded with before first."""
        fitting = self.chooser.fitting(node)
        if not fitting:
            return []
        around = [self.parts[level].offer for level in node.level.outwards()]
        fresh = [offer for offer in fitting if offer not in around]
        if not fresh:
            loop = [offer.name for offer in around[: around.index(fitting[0]) + 1] if offer][::-1]
            raise FindingError("cycle", node.template.at, f"substitution never ends: {cycle_text(loop)}")
        return sorted(fresh, key=lambda offer: offer is not self._solver.previous_offer(node.name))

    def _try(self, node: LiveNode, offer: Offer) -> bool:
        if offer in self._rejections.of(node):
            return False
        topology = self.topology
        expansion = expand_offer(topology.graph, offer, topology.wiring(node.level).evaluator, node.at)
        if expansion.mistakes:
            self._rejections.of(node)[offer] = Rejection(tuple(map(_reason, expansion.mistakes)))
            return False
        loose, failure = self._solver.loosened(expansion.graph), self._rejections.tightened.get((node.name, offer))
        ideal = self._solver.inside(node, offer, loose, {})
        plan = self._solver.inside(node, offer, expansion.graph if failure else loose, self._taken)
        if plan.status == "unknown":
            raise OutOfTime
        if plan.status == "infeasible":
            if self._taken and ideal.instances and not failure:
                self._crowded_out.add(node)
            # What other levels chose may be the cause: what they took, or the values that they gave.
            properties = [node.template.properties, *(each.properties for each in node.template.capabilities.values())]
            is_given = any(isinstance(value, Pending) for each in properties for value in each.values())
            conflict = () if is_given else ideal.conflict
            reasons = tuple(each.message for each in plan.conflict)
            self._rejections.of(node)[offer] = failure or Rejection(reasons, conflict)
            return False
        level = Level(expansion.graph.analysis, node, expansion)
        instances, relationships = stitched(plan, level, node, expansion)
        topology.add_level(level, instances, enumerate(relationships))
        self.parts[level] = Part(plan, ideal, offer)
        self._take_from_inventory(level)
        return True

    def _take_from_inventory(self, level: Level) -> None:
        for link in level.links if self.topology.inventory.levels else ():
            if link.target.real.template.existing and not link.source.template.existing:
                amounts: dict[str | None, Amount | None] = {None: int(link.origin is None)}
                capacities = link.target.real.template.capabilities[link.capability.name].properties
                for name, value in self.topology.allocation(link).items():
                    amounts[name] = amount_of(value, capacities.get(name))
                for key, amount in amounts.items():
                    place = link.target.real.name, link.capability.name, key
                    self._taken[place] = self._taken.get(place, 0) + (amount or 0)

    def _give_up(self, node: LiveNode) -> None:
        owner, (plan, _, offer) = node.level.owner, self.parts[node.level]
        if owner is None or offer is None:
            raise DeadEnd(node)
        self._rejections.of(owner)[offer] = self._rejections.dead_end(node, plan.on_demand)
        self.is_whole = False

    def take_back(self, blamed: Mapping[str, Finding]) -> bool:
        """Rejects the offers that the instances with a mistake came from, and says whether there were any."""
        inner = {node.name: level for level in self.parts if level.owner for node in level.all_nodes()}
        mistakes = {inner[name]: mistake for name, mistake in blamed.items() if name in inner}
        for level, mistake in mistakes.items():
            if level.owner and level.expansion and (offer := self.parts[level].offer):
                rejection, graph = Rejection((_reason(mistake),)), level.expansion.graph
                if self._solver.loosened(graph) is graph or (level.owner.name, offer) in self._rejections.tightened:
                    self._rejections.of(level.owner)[offer] = rejection
                else:
                    self._rejections.tightened[level.owner.name, offer] = rejection
        return bool(mistakes)


def _reason(mistake: Finding) -> str:
    return "; ".join([f"{mistake.message} ({where(mistake.at)})", *mistake.notes[:1]])
