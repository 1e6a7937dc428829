"""Values that are written as text but compared by meaning: scalars with units, versions and timestamps."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache, total_ordering
from typing import Any, Self

Amount = int | Fraction


class BadValue(Exception):
    """The message says what is wrong, and never quotes the value, which may be a secret."""


@total_ordering
class ParsedText:
    """Prints as the user wrote it, and compares by `order` with others of its `family`."""

    __slots__ = ("order", "text")
    order: Any
    text: str

    def __init__(self, text: str, order: object) -> None:
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "order", order)

    @property
    def family(self) -> str:
        return type(self).__name__.lower()

    def like(self, text: str) -> Self:
        """Read text as a value of the same type."""
        raise NotImplementedError

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ParsedText) and self.order == other.order and self.family == other.family

    def __lt__(self, other: Self) -> bool:
        return bool(self.order < other.order) if self.family == getattr(other, "family", None) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.order)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"

    def __deepcopy__(self, memo: object) -> Self:
        return self


def exact(number: float | str) -> Amount:
    """The number as it was written in decimal, so that 0.1 + 0.2 is 0.3."""
    if isinstance(number, int):
        return number
    try:
        return whole(Fraction(number if isinstance(number, str) else float.__repr__(number)))
    except ValueError:
        raise BadValue("the number must be finite") from None


def whole(amount: Amount) -> Amount:
    return amount.numerator if amount.denominator == 1 else amount


_QUANTITY = re.compile(
    r"\s*(?:(0x[0-9a-fA-F]{1,32}|0o[0-7]{1,44})\s+|([-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,2})?))"
    r"\s*([^\s\d.,]\S*)?\s*",
    re.ASCII,
)


class Units:
    """The units of one scalar type. Types with the same canonical unit can be compared."""

    def __init__(self, factors: Mapping[str, Amount], canonical: str, any_case: bool = False) -> None:
        self.factors = factors
        self.canonical = canonical
        self._folded = {unit.lower(): factor for unit, factor in factors.items()} if any_case else {}

    def split(self, text: str) -> tuple[str, Amount]:
        """The number as written, and its unit's multiplier."""
        match = _QUANTITY.fullmatch(text)
        if match is None or match[3] is None:
            raise BadValue(f"it needs a number and a unit, one of {self._listed()}")
        factor = self.factors.get(match[3]) or self._folded.get(match[3].lower())
        if factor is None:
            raise BadValue(f"its unit is not one of {self._listed()}")
        return str(int(match[1], 0)) if match[1] else match[2], factor

    def parse(self, text: str) -> Quantity:
        return _parsed(self, text) if type(text) is str else _parsed.__wrapped__(self, text)

    def quantity(self, amount: Amount, like: Quantity | None = None) -> Quantity:
        """A computed amount, written in the unit of `like` if that is tidy, else in the largest unit that is."""
        factors = sorted(self.factors.items(), key=lambda pair: -pair[1])
        liked = [pair for pair in factors if like and pair[1] == self.split(like.text)[1]]
        tidy = [pair for pair in liked if amount * 1000 % pair[1] == 0] + [p for p in factors if amount % p[1] == 0]
        unit, factor = tidy[0] if tidy else (self.canonical, 1)
        number = whole(Fraction(amount) / factor)
        return Quantity(f"{number if isinstance(number, int) else float(number)} {unit}", whole(amount), self)

    def _listed(self) -> str:
        return ", ".join(self.factors)


@lru_cache(maxsize=256)
def _parsed(units: Units, text: str) -> Quantity:
    """The operand of a constraint is read again for every value."""
    number, factor = units.split(text)
    return Quantity(text, whole((int(number) if number.isdigit() else exact(number)) * factor), units)


class Quantity(ParsedText):
    """A number with a unit. `amount` is exact, in the canonical unit."""

    __slots__ = ("units",)
    units: Units

    def __init__(self, text: str, amount: Amount, units: Units) -> None:
        super().__init__(text, amount)
        object.__setattr__(self, "units", units)

    @property
    def amount(self) -> Amount:
        amount: Amount = self.order
        return amount

    @property
    def family(self) -> str:
        return f"amount of {self.units.canonical}"

    def like(self, text: str) -> Quantity:
        return self.units.parse(text)


_VERSION = re.compile(r"(\d{1,20})(?:\.(\d{1,20})(?:\.(\d{1,20})(?:([.-])(\w+)(?:-(\d{1,20}))?)?)?)?", re.ASCII)


class Version(ParsedText):
    """TOSCA 2.0 §9.1.2.3. A version with a qualifier is older than the same one without."""

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> tuple[Version, bool]:
        """The version, and whether it is written as the standard asks."""
        match = _VERSION.fullmatch(text)
        if match is None:
            raise BadValue("a version is major.minor[.fix[.qualifier[-build]]]")
        major, minor, fix, separator, qualifier, build = match.groups()
        order = int(major), int(minor or 0), int(fix or 0), qualifier is None, qualifier or "", int(build or 0)
        return cls(text, order), minor is not None and separator != "-"

    def like(self, text: str) -> Version:
        return self.parse(text)[0]


_TIMESTAMP = (
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(\.\d{0,30})?([ \t]*)([Zz]|([-+])(\d\d?)(?::?(\d\d))?)?)?"
)


class Timestamp(ParsedText):
    """TOSCA 2.0 §9.1.2.1. Without an offset it is in UTC."""

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> tuple[Timestamp, bool]:
        """The timestamp, and whether it is written as RFC 3339 asks."""
        from datetime import datetime

        match = re.fullmatch(_TIMESTAMP, text, re.ASCII)
        if match is None:
            raise BadValue("a timestamp is written like 2030-01-31T12:00:00Z")
        year, month, day, separator, hour, minute, second, part, gap, zone, sign, hours, minutes = match.groups()
        leap = second == "60"
        try:
            moment = datetime(
                int(year), int(month), int(day), int(hour or 0), int(minute or 0), int(second or 0) - leap
            )
        except ValueError:
            raise BadValue("there is no such date or time") from None
        offset = (int(hours or 0) * 60 + int(minutes or 0)) * (-60 if sign == "-" else 60)
        seconds = int((moment - datetime.min).total_seconds()) + leap - offset + Fraction(f"0{part or ''}")
        standard = separator is None or (separator in "Tt" and not gap and zone is not None and len(zone) in (1, 6))
        return cls(text, seconds), standard

    def like(self, text: str) -> Timestamp:
        return self.parse(text)[0]


def _prefixed(unit: str, factor: int, kilo: str) -> dict[str, Amount]:
    factors: dict[str, Amount] = {unit: factor}
    for power, letter in enumerate("KMGT", 1):
        factors[f"{kilo if power == 1 else letter}{unit}"] = factor * 1000**power
        factors[f"{letter}i{unit}"] = factor * 1024**power
    return factors


_SECONDS: dict[str, Amount] = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SECONDS |= {unit: Fraction(1, 1000**power) for power, unit in enumerate(("ms", "us", "ns"), 1)}
SCALAR_UNITS = {
    "scalar-unit.size": Units(_prefixed("B", 1, "k"), "B", any_case=True),
    "scalar-unit.time": Units(_SECONDS, "s", any_case=True),
    "scalar-unit.frequency": Units({"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9}, "Hz", any_case=True),
    # Case tells bits from bytes.
    "scalar-unit.bitrate": Units(_prefixed("bps", 1, "K") | _prefixed("Bps", 8, "K") | {"kbps": 1000}, "bps"),
}
