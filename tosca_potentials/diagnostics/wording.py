"""Phrases that messages share."""

from __future__ import annotations

import re
from collections.abc import Iterable

# The first form is a password with a `/`, `?` or `#` that should have been escaped. Digits after the colon are a port.
_USER_AND_PASSWORD = r"(?<=://)(?:[^/?#\s:\[]*:(?!\d*[/?#\s])\S*?@(?![^/?#\s]*@)|[^/?#\s]*@)"
# A relative URL has no scheme, so it is known by its suffix or by `?name=`. Punctuation at the end belongs to the YAML.
_BEFORE_QUERY = r"(?:://[^\s?]*+|\.ya?ml|\.tosca|[\w/](?=\?[\w.%-]{1,64}=))\?"
_URL_WITH_QUERY = rf"""(?P<start>{_BEFORE_QUERY})(?P<query>[^\s'"]*[^\s'",\]}}])"""


def without_credentials(text: str) -> str:
    """Drops `user:password@` from each URL in the text, and hides the values in its query, where tokens go."""
    if "@" in text:
        text = re.sub(_USER_AND_PASSWORD, "", text)
    if "?" in text:
        text = re.sub(_URL_WITH_QUERY, lambda url: url["start"] + _hidden_query(url["query"]), text)
    return text


def _hidden_query(query: str) -> str:
    names = (parameter.partition("=")[0] if "=" in parameter.rstrip("=") else None for parameter in query.split("&"))
    return "&".join("..." if name is None else f"{name}=..." for name in names)


def quoted_list(names: Iterable[str], most: int = 8) -> str:
    """Returns the names as in "'a', 'b' and 'c'", cut short after `most` of them."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted = [*quoted[:most], f"{len(quoted) - most} more"]
    if len(quoted) < 2:
        return "".join(quoted)
    *others, last = quoted
    return f"{', '.join(others)} and {last}"


def counted(count: int, noun: str) -> str:
    """Returns "1 node" or "2 nodes"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def cycle_text(names: list[str]) -> str:
    """Returns "a -> b -> a", with the middle of a long cycle left out."""
    shown = names if len(names) <= 12 else [*names[:6], f"({len(names) - 9} more)", *names[-3:]]
    return " -> ".join([*shown, names[0]])
