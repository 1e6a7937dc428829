"""Phrases that messages share."""

from __future__ import annotations

import re
from collections.abc import Iterable


def without_credentials(text: str) -> str:
    """Drops `user:password@` from each URL in the text."""
    return re.sub(r"(?<=://)[^/?#\s]*@", "", text) if "@" in text else text


def quoted_list(names: Iterable[str], most: int = 8) -> str:
    """'a', 'b' and 'c', cut short after `most` names."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def cycle_text(names: list[str]) -> str:
    """a -> b -> a, with the middle of a long cycle left out."""
    shown = names if len(names) <= 12 else [*names[:6], f"({len(names) - 9} more)", *names[-3:]]
    return " -> ".join([*shown, names[0]])
