"""Keeps the tokens of credentials off the page, even those that are written in the template."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.explanation_text import reason_text
from tosca_potentials.export.wording import shortened
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.templates.entities import Capability, RelationshipTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.values.data import Value, to_plain

HIDDEN = "(hidden)"
_LONGEST_VALUE = 2000


class Tokens:
    """Vendors have credential types of their own, so any value named `token` counts as one."""

    def __init__(self, graph: Graph | None) -> None:
        self._tokens = {token for values in _all_values(graph) for token in _tokens_in(values.resolved) if token}

    def rows(self, values: Mapping[str, Value], prefix: str = "") -> list[tuple[str, str]]:
        """Names and values, as text. Only a value that a function made can hold a token inside other text."""
        made = values.computed if isinstance(values, Values) else values
        rows = []
        for name, value in values.items():
            plain = HIDDEN if name == "token" else self._hide(to_plain(value), name in made)
            text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
            rows.append((prefix + name, shortened(text, _LONGEST_VALUE)))
        return rows

    def reason(self, miss: Miss) -> str:
        if miss.test in ("filter", "wish") and self._tokens:
            compared = to_plain((miss.actual, miss.wanted))
            # A message cuts long values short, so the start of a token counts too.
            if self._hide(compared, True) != compared or any(each[:8] in miss.message for each in self._tokens):
                return f"fails a {miss.test} on a credential" + (
                    f" ({where(miss.wanted_at)})" if miss.wanted_at else ""
                )
        return reason_text(miss)

    def _hide(self, plain: Any, is_made: bool) -> Any:
        if isinstance(plain, str):
            holds_one = plain in self._tokens or (is_made and any(token in plain for token in self._tokens))
            return HIDDEN if holds_one else plain
        if isinstance(plain, list):
            return [self._hide(item, is_made) for item in plain]
        if isinstance(plain, dict):
            secret = ("token", "keys") if "token" in plain else ()
            return {key: HIDDEN if key in secret else self._hide(item, is_made) for key, item in plain.items()}
        return plain


def _all_values(graph: Graph | None) -> Iterator[Values]:
    if graph is None:
        return
    yield graph.service.inputs
    yield from (group.properties for group in graph.groups.values())
    parts: set[Capability | RelationshipTemplate] = set()
    for node in graph.nodes.values():
        template = node.template
        yield from (template.properties, template.attributes)
        parts.update(template.capabilities.values())
        parts.update(each.relationship for need in template.requirements.values() for each in need.assignments)
    yield from (values for part in parts for values in (part.properties, part.attributes))


def _tokens_in(value: Value | dict[str, Value]) -> Iterable[str]:
    if isinstance(value, dict):
        if isinstance(token := value.get("token"), str):
            yield token
        value = tuple(value.values())
    if isinstance(value, tuple):
        for item in value:
            if isinstance(item, dict | tuple):
                yield from _tokens_in(item)
