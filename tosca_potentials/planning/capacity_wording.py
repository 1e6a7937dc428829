"""Tells the capacities of a conflict: what each has room for, and what is asked of them all."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

from attrs import frozen

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.variants import Form
from tosca_potentials.policies.amounts import written_like
from tosca_potentials.solver.conflicts import Statement
from tosca_potentials.solver.elements import Demand, Port, Targets, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Amount
from tosca_potentials.values.data import Value, describe

_MOST_SIZES = 6


@frozen
class _Supply:
    """One resource of some capabilities."""

    resource: Hashable
    rooms: dict[Port, Amount]
    written: Value
    """One of the capacities, whose unit the amounts are told in."""

    @property
    def unit(self) -> str:
        name = next(iter(self.rooms)).name
        return f"of '{name}.{self.resource}'" if self.resource else f"relationships on '{name}'"

    @property
    def names(self) -> str:
        return quoted_list(dict.fromkeys(port.template.name for port in self.rooms))

    def shown(self, amount: Amount) -> str:
        return describe(written_like(self.written, amount))


@frozen
class _Balance:
    """A sentence that sets some room against what is asked of it."""

    is_short: bool
    text: str


class CapacityWording:
    """Words the statements of one conflict that are about capacities."""

    def __init__(
        self, design: CompiledDesign, network: Network, demands: Sequence[Demand], statements: Sequence[Statement]
    ) -> None:
        self._design = design
        self._network = network
        self._demands = demands
        self._blamed = {assumption for statement in statements for assumption in statement}
        self._supplies: dict[Statement, _Supply] = {}
        statement_of = {
            assumption: statement
            for statement in statements
            for assumption in statement
            if assumption.kind == "capacity"
        }
        for port, limits in design.capacity.limits.items():
            for resource, limit in limits.items():
                if limit.assumption in statement_of:
                    written = design.capacities.written[limit.assumption, port]
                    supply = self._supplies.setdefault(statement_of[limit.assumption], _Supply(resource, {}, written))
                    supply.rooms[port] = limit.amount
        self._order = [statement for statement in statements if statement in self._supplies]

    def message(self, statement: Statement) -> str:
        """Returns the text of a statement. The last of those about one resource also has their sum."""
        supply = self._supplies[statement]
        balance = self._balance(supply)
        if balance and balance.is_short:
            return balance.text + self._stock(supply)
        text = self._one_by_one(supply) + self._stock(supply)
        alike = [other for other in self._order if self._supplies[other].unit == supply.unit]
        rooms = {port: room for other in alike for port, room in self._supplies[other].rooms.items()}
        whole = self._balance(_Supply(supply.resource, rooms, supply.written)) if statement is alike[-1] else None
        return f"{text}; in all, {whole.text}" if whole else text

    def _taken(self, demand: Demand, supply: _Supply) -> Amount:
        return self._design.capacity.amounts.get(demand, {}).get(supply.resource, 0)

    def _one_by_one(self, supply: _Supply) -> str:
        """Says what one instance has room for, and what one relationship of each source takes."""
        text = f"an instance of {supply.names} has room for at most {supply.shown(max(supply.rooms.values()))} {supply.unit}"
        sizes: dict[str, set[Amount]] = {}
        if supply.resource:
            for demand in self._askers(supply):
                sizes.setdefault(demand.source.name, set()).add(self._taken(demand, supply))
        told = [
            f"'{name}' " + " to ".join(map(supply.shown, sorted({min(amounts), max(amounts)})))
            for name, amounts in sizes.items()
        ]
        if len(told) > _MOST_SIZES:
            told[_MOST_SIZES:] = ["..."]
        return f"{text}; each relationship takes: {', '.join(told)}" if told else text

    def _stock(self, supply: _Supply) -> str:
        """Says that an offer with no stated count is one node, as no other entry does."""
        variants = [self._design.compilation.variants[port.template] for port in supply.rooms]
        if not all(variant.form is Form.EXISTING and not variant.planned.count.rules for variant in variants):
            return ""
        return f"; the inventory has only one{' of each' if len(variants) > 1 else ''}, as it states no count or Scale"

    def _balance(self, supply: _Supply) -> _Balance | None:
        """Sets the room against what can go nowhere else. Returns None if there is no such thing, or no end to the room."""
        rooms, askers = supply.rooms, self._askers(supply)
        uppers = [self._network.most[port.template] for port in rooms]
        templates = {port.template for port in rooms}
        is_confined = {
            targets: all(port.template in templates for tier in targets.tiers for port in tier)
            for targets in {demand.targets for demand in askers}
        }
        confined = [demand for demand in askers if is_confined[demand.targets]]
        asked = sum(
            self._taken(demand, supply) * demand.count * self._network.least[demand.source] for demand in confined
        )
        if None in uppers or not asked:
            return None
        room = sum(amount * (upper or 0) for amount, upper in zip(rooms.values(), uppers, strict=True))
        number = sum(filter(None, uppers))
        sources = quoted_list(dict.fromkeys(demand.source.name for demand in confined))
        have = f"{supply.names} has" if number == 1 else f"the {number} instances of {supply.names} have"
        offer = f"{have} room for {supply.shown(room)} {supply.unit}"
        if asked > room:
            too_much = f"which is {supply.shown(asked - room)} too much"
            return _Balance(True, f"{offer}, but the instances of {sources} ask for {supply.shown(asked)}, {too_much}")
        if any(map(self._count_plays_no_part, templates)):
            return None
        return _Balance(
            False, f"{offer}, which would hold the {supply.shown(asked)} of {sources} if that could be divided freely"
        )

    def _count_plays_no_part(self, template: Template) -> bool:
        """Whether the conflict would hold with any number of a template whose count is open."""
        return template in self._network.variable and template not in self._counted_templates

    @cached_property
    def _counted_templates(self) -> set[Template]:
        """The templates whose counts are in the conflict, or go without saying."""
        limits = [stated for stated in self._design.problem.ranges if stated.most is not None]
        return {stated.template for stated in limits if stated.assumption is None or stated.assumption in self._blamed}

    def _askers(self, supply: _Supply) -> list[Demand]:
        """Returns the required demands that take the resource and may end on the supply."""
        forwards = self._design.capacity.forwards

        def reaches(targets: Targets) -> bool:
            return any(port in supply.rooms or port in forwards for tier in targets.tiers for port in tier)

        taking = [demand for demand in self._demands if self._taken(demand, supply) and not demand.is_optional]
        reaching = {targets for targets in {demand.targets for demand in taking} if reaches(targets)}
        return [demand for demand in taking if demand.targets in reaching]
