"""Tells the capacities of a conflict: what each has room for, and what is asked of them all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tosca_potentials.planning.reading import Reading
from tosca_potentials.planning.search.conflicts import Statement
from tosca_potentials.planning.search.problem import Demand, Port, Resource
from tosca_potentials.planning.wording.instances import least_of, names_of
from tosca_potentials.planning.writing import in_units_of
from tosca_potentials.values.data import describe
from tosca_potentials.values.scalars import Amount

_MOST_SIZES = 6


class _Supply(NamedTuple):
    """One resource of some capabilities."""

    resource: Resource
    rooms: dict[Port, Amount]

    @property
    def first(self) -> Port:
        return next(iter(self.rooms))

    @property
    def unit(self) -> str:
        name = self.first.name
        return f"of '{name}.{self.resource}'" if self.resource else f"relationships on '{name}'"

    @property
    def names(self) -> str:
        return names_of(port.kind.family for port in self.rooms)


class _Balance(NamedTuple):
    is_short: bool
    text: str


class CapacityWording:
    def __init__(self, reading: Reading, demands: Sequence[Demand], statements: Sequence[Statement]) -> None:
        self._design = reading.design
        self._demands = demands
        self._supplies: dict[Statement, _Supply] = {}
        statement_of = {cause: statement for statement in statements for cause in statement}
        for port in (
            port for family in reading.problem.families for kind in family.kinds for port in kind.ports.values()
        ):
            for resource, limit in port.limits.items():
                if statement := statement_of.get(limit.cause):
                    supply = self._supplies.setdefault(statement, _Supply(resource, {}))
                    supply.rooms[port] = limit.amount
        self._order = [each for each in statements if each in self._supplies]

    def message(self, statement: Statement) -> str:
        """The last of those about one resource also has their sum."""
        supply = self._supplies[statement]
        balance = self._balance(supply)
        if balance and balance.is_short:
            return balance.text + self._stock(supply)
        alike = [each for each in self._order if self._supplies[each].unit == supply.unit]
        rooms = {port: room for each in alike for port, room in self._supplies[each].rooms.items()}
        whole = self._balance(_Supply(supply.resource, rooms)) if statement is alike[-1] else None
        return self._one_by_one(supply) + self._stock(supply) + (f"; in all, {whole.text}" if whole else "")

    def _shown(self, supply: _Supply, amount: Amount) -> str:
        return describe(in_units_of(self._design.capacity(supply.first, supply.resource), amount))

    def _one_by_one(self, supply: _Supply) -> str:
        largest, resource = self._shown(supply, max(supply.rooms.values())), supply.resource
        text = f"an instance of {supply.names} has room for at most {largest} {supply.unit}"
        sizes: dict[str, set[Amount]] = {}
        for each in self._askers(supply) if resource else ():
            sizes.setdefault(each.source.family.name, set()).add(each.takes[resource])
        takes = ", ".join(
            f"'{name}' " + " to ".join(self._shown(supply, end) for end in sorted({min(amounts), max(amounts)}))
            for name, amounts in list(sizes.items())[:_MOST_SIZES]
        )
        return f"{text}; each relationship takes: {takes}{', ...' * (len(sizes) > _MOST_SIZES)}" if sizes else text

    def _stock(self, supply: _Supply) -> str:
        """An offer with no stated count is one node, which no other entry says."""
        kinds = [port.kind for port in supply.rooms]
        is_single = all(
            kind.family.existing and kind.index is None and not any(each.cause for each in kind.family.ranges)
            for kind in kinds
        )
        return (
            f"; the inventory has only one{' of each' * (len(kinds) > 1)}, as it states no count or Scale" * is_single
        )

    def _balance(self, supply: _Supply) -> _Balance | None:
        """Against what can go nowhere else. None if there is no such thing, or no end to the room."""
        rooms, resource = supply.rooms, supply.resource
        uppers = [port.kind.family.range().upper if port.kind.index is None else 1 for port in rooms]
        askers = self._askers(supply)
        is_confined = {each: rooms.keys() >= each.penalties.keys() for each in {each.targets for each in askers}}
        confined = [each for each in askers if is_confined[each.targets]]
        asked = sum(each.takes[resource] * each.count * least_of(each.source) for each in confined)
        if None in uppers or not asked:
            return None
        room = sum(amount * (upper or 0) for amount, upper in zip(rooms.values(), uppers, strict=True))
        number, sources = sum(filter(None, uppers)), names_of(each.source.family for each in confined)
        have = f"{supply.names} has" if number == 1 else f"the {number} instances of {supply.names} have"
        offer, ask = f"{have} room for {self._shown(supply, room)} {supply.unit}", self._shown(supply, asked)
        if asked > room:
            short = self._shown(supply, asked - room)
            return _Balance(True, f"{offer}, but the instances of {sources} ask for {ask}, which is {short} too much")
        return _Balance(False, f"{offer}, which would hold the {ask} of {sources} if that could be divided freely")

    def _askers(self, supply: _Supply) -> list[Demand]:
        reaches = {
            each: any(port in supply.rooms or port.kind.selects for port in each.penalties)
            for each in {demand.targets for demand in self._demands}
        }
        return [
            each
            for each in self._demands
            if reaches[each.targets] and each.takes.get(supply.resource) and not each.optional
        ]
