"""Versions, timestamps and bytes: values that are written as strings, but are not compared as strings."""

from __future__ import annotations

import re
from fractions import Fraction

from tosca_potentials.values.scalars import BadValue, ParsedText

_VERSION = re.compile(
    r"(?P<major>\d{1,20})(?:\.(?P<minor>\d{1,20})(?:\.(?P<fix>\d{1,20})"
    r"(?:(?P<separator>[.-])(?P<qualifier>\w[\w.+-]{0,200}?)(?:-(?P<build>\d{1,20}))?)?)?)?",
    re.ASCII,
)
_TIMESTAMP = (
    r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)"
    r"(?:(?P<separator>[Tt]|[ \t]+)(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?P<fraction>\.\d{0,30})?"
    r"(?P<gap>[ \t]*)(?P<zone>[Zz]|(?P<sign>[-+])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>\d\d))?)?)?"
)
_RFC_3339 = r"\d{4}-\d\d-\d\d(?:[Tt]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[-+]\d\d:\d\d))?"


class Version(ParsedText):
    """A version (TOSCA 2.0 §9.1.2.3, 1.3 §3.3.2). One with a qualifier is older than the same one without."""

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> Version:
        """Reads a version, also in the loose forms `1` and `1.0.0-beta`. Raises BadValue."""
        match = _VERSION.fullmatch(text)
        if match is None:
            raise BadValue("a version is major.minor[.fix[.qualifier[-build]]]")
        numbers = [int(match[part] or 0) for part in ("major", "minor", "fix")]
        qualifier = match["qualifier"] or ""
        return cls(text, (*numbers, not qualifier, qualifier, int(match["build"] or 0)))

    @property
    def is_standard(self) -> bool:
        """Whether it is written as the standard's grammar asks."""
        match = _VERSION.fullmatch(self.text)
        return match is not None and match["minor"] is not None and match["separator"] != "-"

    @property
    def is_qualified_zero(self) -> bool:
        """Whether it is 0.0.0 with a qualifier, which TOSCA 1.3 §3.3.2.5 forbids."""
        major, minor, fix, _, qualifier, _ = self.order
        return bool(qualifier) and not (major or minor or fix)

    def like(self, text: str) -> Version:
        return self.parse(text)


class Timestamp(ParsedText):
    """A moment in time (TOSCA 2.0 §9.1.2.1, 1.3 §3.3.1). Without an offset it is in UTC."""

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> Timestamp:
        """Reads a timestamp of RFC 3339 or of YAML 1.1. Raises BadValue."""
        from datetime import datetime

        match = re.fullmatch(_TIMESTAMP, text, re.ASCII)
        if match is None:
            raise BadValue("a timestamp is written like 2030-01-31T12:00:00Z")
        year, month, day, hour, minute, second, zone_hours, zone_minutes = (
            int(match[part] or 0)
            for part in ("year", "month", "day", "hour", "minute", "second", "zone_hours", "zone_minutes")
        )
        leap_seconds = 1 if second == 60 else 0
        try:
            moment = datetime(year, month, day, hour, minute, second - leap_seconds)
        except ValueError:
            raise BadValue("there is no such date or time") from None
        if zone_hours > 23 or zone_minutes > 59:
            raise BadValue("there is no such time zone")
        offset = (zone_hours * 60 + zone_minutes) * 60
        if match["sign"] == "-":
            offset = -offset
        seconds = int((moment - datetime.min).total_seconds()) + leap_seconds - offset
        return cls(text, seconds + Fraction(f"0{match['fraction'] or ''}"))

    @property
    def is_standard(self) -> bool:
        """Whether it is a date, or a time with an offset, as RFC 3339 writes them."""
        return re.fullmatch(_RFC_3339, self.text) is not None

    def like(self, text: str) -> Timestamp:
        return self.parse(text)


class Bytes(ParsedText):
    """Bytes, written in Base64 (TOSCA 2.0 §9.1.1.5)."""

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> Bytes:
        """Reads Base64, which may be broken into lines. Raises BadValue."""
        import binascii

        try:
            return cls(text, binascii.a2b_base64("".join(text.split()), strict_mode=True))
        except ValueError:
            raise BadValue("bytes are written in Base64") from None

    def __bytes__(self) -> bytes:
        return bytes(self.order)

    def like(self, text: str) -> Bytes:
        return self.parse(text)
