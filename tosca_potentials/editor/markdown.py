"""Writes Markdown in which users' text stays text: no link, picture or tag in it has any effect."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lsprotocol import types as lsp

from tosca_potentials.export.terminal import printable

# An underscore inside a word, a bracket with no address after it, and most other punctuation mean nothing.
_MARKUP = re.compile(r"[\\`*<&~|$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:\[]|^[-+#>=]|(?<=^\d)[.)]")


def prose(text: str) -> str:
    """Returns text as one paragraph."""
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def code(text: str) -> str:
    """Returns text as inline code."""
    text = printable(text)
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest_run + 1), " " if longest_run else ""
    return f"{fence}{space}{text}{space}{fence}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def markup(paragraphs: Iterable[str]) -> lsp.MarkupContent:
    """Joins paragraphs, and leaves out the empty ones."""
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, "\n\n".join(filter(None, paragraphs)))
