"""Keeps the tokens of credentials off the page, even those that are written in the template.

Vendors have credential types of their own, so any value named `token` counts as one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attrs import frozen

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.explanation_text import reason_text
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.templates.entities import Capability, RelationshipTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.values.data import to_plain

HIDDEN = "(hidden)"
# A message cuts long values short, so this much of the start of a token counts as the token.
_TELLING_LENGTH = 8


@frozen
class CredentialFilter:
    """Replaces the tokens of some designs wherever they turn up."""

    tokens: frozenset[str]

    def hide(self, data: object, is_computed: bool) -> object:
        """Returns JSON data with no token. Only a value that a function computed can hold one inside other text."""
        if isinstance(data, str):
            has_token = data in self.tokens or (is_computed and any(token in data for token in self.tokens))
            return HIDDEN if has_token else data
        if isinstance(data, list):
            return [self.hide(item, is_computed) for item in data]
        if isinstance(data, dict):
            secret_keys = ("token", "keys") if "token" in data else ()
            return {key: HIDDEN if key in secret_keys else self.hide(item, is_computed) for key, item in data.items()}
        return data

    def reason(self, miss: Miss) -> str:
        """Returns why a candidate misses, without the values that were compared if one of them is a token."""
        if miss.test in ("filter", "wish") and self.tokens:
            compared = to_plain((miss.actual, miss.wanted))
            if self.hide(compared, is_computed=True) != compared or self._is_in(miss.message):
                place = f" ({where(miss.wanted_at)})" if miss.wanted_at else ""
                return f"fails a {miss.test} on a credential{place}"
        return reason_text(miss)

    def message(self, message: str) -> str:
        """Returns a message of the planner, unless it quotes a token."""
        return "(it quotes a credential)" if self._is_in(message) else message

    def _is_in(self, message: str) -> bool:
        return any(token[:_TELLING_LENGTH] in message for token in self.tokens)


def credential_filter(graphs: Iterable[Graph]) -> CredentialFilter:
    """Returns a filter for all the tokens in these graphs."""
    tokens = {token for graph in graphs for values in _all_values(graph) for token in _tokens_in(values.resolved)}
    return CredentialFilter(frozenset(tokens - {""}))


def _all_values(graph: Graph) -> Iterator[Values]:
    yield graph.service.inputs
    yield from (group.properties for group in graph.groups.values())
    yield from (policy.properties for policy in graph.policies)
    shared_parts: set[Capability | RelationshipTemplate] = set()
    for node in graph.nodes.values():
        template = node.template
        yield template.properties
        yield template.attributes
        shared_parts.update(template.capabilities.values())
        for requirement in template.requirements.values():
            shared_parts.update(assignment.relationship for assignment in requirement.assignments)
    for part in shared_parts:
        yield part.properties
        yield part.attributes


def _tokens_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(token := value.get("token"), str):
            yield token
        value = tuple(value.values())
    if isinstance(value, tuple):
        for item in value:
            if isinstance(item, dict | tuple):
                yield from _tokens_in(item)
