"""Scalars: numbers with units (TOSCA 2.0 §9.1.2.2, 1.3 §3.3.6), and the exact arithmetic that they use."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, total_ordering
from typing import Any, Self

Amount = int | Fraction
"""An exact number."""


class BadValue(Exception):
    """A value cannot be read or used. The message never quotes the value, which may be a secret."""


@total_ordering
class ParsedText:
    """A value that is written as text but compared by its meaning, as `1 GB` equals `1000 MB`."""

    __slots__ = ("order", "text")
    text: str
    """What the user wrote."""
    order: Any
    """The key that it is compared and sorted by. Each subclass has its own kind."""

    def __init__(self, text: str, order: object) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "order", order)

    @property
    def family(self) -> str:
        """Names the values that this one can be compared with."""
        return type(self).__name__.lower()

    def like(self, text: str) -> Self:
        """Reads text as a value of the same type as this one. Raises BadValue."""
        raise NotImplementedError

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __setstate__(self, state: tuple[None, Mapping[str, object]]) -> None:
        """Restores a pickled value, which the usual way of setting its slots cannot."""
        _, slots = state
        for name, content in slots.items():
            object.__setattr__(self, name, content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ParsedText) and self.order == other.order and self.family == other.family

    def __lt__(self, other: Self) -> bool:
        if not isinstance(other, ParsedText) or self.family != other.family:
            return NotImplemented
        return bool(self.order < other.order)

    def __hash__(self) -> int:
        return hash(self.order)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"

    def __deepcopy__(self, memo: object) -> Self:
        return self


def exact(number: float | str) -> Amount:
    """Returns a number as it was written in decimal, so that 0.1 + 0.2 is 0.3. Raises BadValue if it is not finite."""
    if isinstance(number, int):
        return number
    try:
        return whole(Fraction(number if isinstance(number, str) else float.__repr__(number)))
    except ValueError:
        raise BadValue("the number must be finite") from None


def whole(amount: Amount) -> Amount:
    """Returns an amount as an `int` if it is a whole number, since those are much quicker to work with."""
    return amount.numerator if amount.denominator == 1 else amount


def amount_text(amount: Amount) -> str:
    """Writes an amount in decimal."""
    return str(amount.numerator if amount.denominator == 1 else float(amount))


# A unit that starts like a number, such as `1/s`, needs a space before it.
_NUMBER_AND_UNIT = re.compile(
    r"\s*(?:(?P<prefixed>0x[0-9a-fA-F]{1,32}|0o[0-7]{1,44})(?=\s)"
    r"|(?P<decimal>[-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,2})?+))"
    r"(?:\s+|(?![\d.,]))(?P<unit>\S+)\s*",
    re.ASCII,
)


def split_scalar(text: str) -> tuple[str, str] | None:
    """Splits text such as `2 GB` into its number, in decimal, and its unit. Returns None if it lacks either."""
    match = _NUMBER_AND_UNIT.fullmatch(text)
    if match is None:
        return None
    number = match["decimal"] or str(int(match["prefixed"], 0))
    return number, match["unit"]


class UntypedQuantity(str):
    """A result of arithmetic on literals, such as `1 m + 50 cm`, which has not met a scalar type yet.

    Only a type can say what a unit means, so this keeps how much there is of each unit until `Units.parse` reads it.
    """

    amounts: Mapping[str, Amount]

    @classmethod
    def of(cls, amounts: Mapping[str, Amount]) -> UntypedQuantity:
        made = cls(" + ".join(f"{amount_text(amount)} {unit}" for unit, amount in amounts.items()))
        made.amounts = amounts
        return made


class Units:
    """The units of one scalar type. Values of types with the same canonical unit can be compared."""

    def __init__(self, factors: Mapping[str, Amount], canonical: str, origin: str = "", any_case: bool = False) -> None:
        self.factors = factors
        """How many of the canonical unit each unit is."""
        self.canonical = canonical
        self.origin = origin
        """The name of the type that first defined these units. Types that derive from it share it."""
        self.family = f"amount of {canonical}"
        """Names the values that its quantities can be compared with."""
        self._any_case = any_case

    def is_same_type(self, other: Units) -> bool:
        """Whether both belong to one scalar type, or to types that derive from one."""
        return self.origin == other.origin and self.canonical == other.canonical

    def standard_spelling(self, unit: str) -> str | None:
        """Returns the unit that is meant, even if its letter case is wrong. Returns None if none or several could be."""
        if unit in self.factors:
            return unit
        matching = [name for name in self.factors if name.lower() == unit.lower()]
        if len({self.factors[name] for name in matching}) != 1:
            return None
        # `MW` is well spelt, so it is no slip for `mW`, which is a billion times less.
        base = unit[1:]
        confuses_mega_and_milli = unit[0] in "mM" and base in self.factors and matching[0][1:] == base
        return None if confuses_mega_and_milli and not self._any_case else matching[0]

    def case_correction(self, text: str) -> str | None:
        """Returns the right spelling of the unit of a scalar, if this type minds letter case and the text has it wrong."""
        if self._any_case or isinstance(text, UntypedQuantity):
            return None
        parts = split_scalar(text)
        if parts is None:
            return None
        _, unit = parts
        return None if unit in self.factors else self.standard_spelling(unit)

    def parse(self, text: str) -> Quantity:
        """Reads text such as `2 GB`. Raises BadValue."""
        if type(text) is str:
            return _parse_with_cache(self, text)
        if isinstance(text, UntypedQuantity):
            total = sum(amount * self._factor(unit) for unit, amount in text.amounts.items())
            return self._written_in(total, self.standard_spelling(next(iter(text.amounts))))
        return self._parse(text)

    def quantity(self, amount: Amount, like: Quantity | None = None) -> Quantity:
        """Makes a quantity of a computed amount, written in the unit of `like` if that needs few decimals."""
        parts = split_scalar(like.text) if like else None
        if parts is None:
            return self._written_in(amount, None)
        _, unit = parts
        return self._written_in(amount, self.standard_spelling(unit))

    def convert(self, quantity: Quantity) -> Quantity:
        """Returns the same amount in these units. It keeps its text, if that means the same here."""
        with suppress(BadValue):
            reread = self.parse(quantity.text)
            if reread.amount == quantity.amount:
                return reread
        return self.quantity(quantity.amount, quantity)

    def _parse(self, text: str) -> Quantity:
        parts = split_scalar(text)
        if parts is None:
            raise BadValue(f"it needs a number and a unit, one of {', '.join(self.factors)}")
        number, unit = parts
        amount = int(number) if number.isdigit() else exact(number)
        return Quantity(text, whole(amount * (self.factors.get(unit) or self._factor(unit))), self)

    def _factor(self, unit: str) -> Amount:
        name = self.standard_spelling(unit)
        if name is None:
            raise BadValue(f"its unit is not one of {', '.join(self.factors)}")
        return self.factors[name]

    def _written_in(self, amount: Amount, preferred: str | None) -> Quantity:
        """Uses the preferred unit if three decimals are enough, or else the largest one that gives a whole number."""
        if preferred is not None and amount * 1000 % self.factors[preferred] == 0:
            unit = preferred
        else:
            dividing = [name for name, factor in self.factors.items() if amount % factor == 0]
            unit = max(dividing, key=self.factors.__getitem__, default=self.canonical)
        return Quantity(f"{amount_text(Fraction(amount) / self.factors[unit])} {unit}", whole(amount), self)


# The operand of a constraint is read again for every value.
_parse_with_cache = lru_cache(maxsize=256)(Units._parse)


class Quantity(ParsedText):
    """A number with a unit."""

    __slots__ = ("units",)
    units: Units

    def __init__(self, text: str, amount: Amount, units: Units) -> None:
        ParsedText.__init__(self, text, amount)
        object.__setattr__(self, "units", units)

    @property
    def amount(self) -> Amount:
        """The exact number of canonical units."""
        amount: Amount = self.order
        return amount

    @property
    def family(self) -> str:
        return self.units.family

    def like(self, text: str) -> Quantity:
        return self.units.parse(text)


def _with_prefixes(unit: str, factor: int, kilo: str) -> dict[str, Amount]:
    """Returns a unit with its decimal and binary multiples, up to tera. Types differ in how they spell kilo."""
    factors: dict[str, Amount] = {unit: factor}
    for power, letter in enumerate("KMGT", 1):
        factors[f"{kilo if power == 1 else letter}{unit}"] = factor * 1000**power
        factors[f"{letter}i{unit}"] = factor * 1024**power
    return factors


_TIMES: dict[str, Amount] = {
    "d": 86400,
    "h": 3600,
    "m": 60,
    "s": 1,
    "ms": Fraction(1, 10**3),
    "us": Fraction(1, 10**6),
    "ns": Fraction(1, 10**9),
}
_FREQUENCIES: dict[str, Amount] = {"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9}
_BITRATES = _with_prefixes("bps", 1, "K") | _with_prefixes("Bps", 8, "K") | {"kbps": 1000}

SCALAR_UNITS = {
    units.origin: units
    for units in (
        Units(_with_prefixes("B", 1, "k"), "B", "scalar-unit.size", any_case=True),
        Units(_TIMES, "s", "scalar-unit.time", any_case=True),
        Units(_FREQUENCIES, "Hz", "scalar-unit.frequency", any_case=True),
        # Letter case tells bits from bytes.
        Units(_BITRATES, "bps", "scalar-unit.bitrate"),
    )
}
"""The scalar types that are built into TOSCA 1.x (1.3 §3.3.6.4 to §3.3.6.7)."""
