"""The hosting chains that a design allows: what each template may stand on, and what that may stand on in turn."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from attrs import frozen

from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.pools import TargetSet


def follows(assignment: Assignment, via: Collection[str] | None) -> bool:
    """Says whether a chain follows an assignment. `via` names the requirements to follow, or is None for hosting."""
    return assignment.is_hosting if via is None else assignment.definition.name in via


@frozen(eq=False)
class PossibleHosts:
    """What the instances of a template may be hosted on."""

    target_sets: tuple[TargetSet, ...]
    may_stand_alone: bool
    """An instance may have no host, and is then the machine at the end of its chain."""
    is_unknown: bool
    """The chain may go on outside the design: someone else gives the host, or the node is selected or substituted."""

    @property
    def nodes(self) -> Iterator[NodeTemplate]:
        return (target.node for targets in self.target_sets for target in targets)


class HostingChains:
    """The possible chains of the templates of a service and of its inventory, along the requirements in `via`.

    `substituted` holds the templates that an offer may replace, besides those with the directive `substitute`.
    """

    def __init__(
        self, matcher: Matcher, via: Collection[str] | None = None, substituted: Collection[NodeTemplate] = ()
    ) -> None:
        self._matcher = matcher
        self._via = via
        self._substituted = substituted
        self._hosts: dict[NodeTemplate, PossibleHosts] = {}

    def assignments(self, template: NodeTemplate) -> list[Assignment]:
        """Returns the assignments of a template that chains follow."""
        return [assignment for assignment in template.assignments if follows(assignment, self._via)]

    def is_replaced(self, template: NodeTemplate) -> bool:
        """Says whether other nodes may take a template's place in a chain: a selected one, or those of an offer."""
        return template.may_be_selected or "substitute" in template.directives or template in self._substituted

    def hosts(self, template: NodeTemplate) -> PossibleHosts:
        if template not in self._hosts:
            self._hosts[template] = self._find_hosts(template)
        return self._hosts[template]

    def reachable(self, templates: Iterable[NodeTemplate]) -> dict[NodeTemplate, PossibleHosts]:
        """Returns the templates and all that may be below them, each with its possible hosts."""
        found: dict[NodeTemplate, PossibleHosts] = {}
        visited_sets: set[TargetSet] = set()
        unvisited = list(templates)
        while unvisited:
            template = unvisited.pop()
            if template in found:
                continue
            found[template] = self.hosts(template)
            for targets in found[template].target_sets:
                if targets not in visited_sets:
                    visited_sets.add(targets)
                    unvisited += [target.node for target in targets]
        return found

    def _find_hosts(self, template: NodeTemplate) -> PossibleHosts:
        matches = self._matcher.matcher_of(template).matches
        target_sets: list[TargetSet] = []
        is_hosted, is_unknown = False, self.is_replaced(template)
        for requirement in template.requirements.values():
            followed = [matches[assignment] for assignment in requirement.assignments if follows(assignment, self._via)]
            certain = [match for match in followed if _is_always_made(match.assignment)]
            if certain and (not requirement.alternatives or len(certain) == len(requirement.assignments)):
                is_hosted = True
            own_sets = [
                targets for match in followed for targets in (match.targets, match.conditional_targets) if targets
            ]
            if any(match.open for match in followed) or (certain and not own_sets):
                is_unknown = True
            target_sets += own_sets
        return PossibleHosts(tuple(target_sets), not is_hosted, is_unknown)


def _is_always_made(assignment: Assignment) -> bool:
    return assignment.is_required and isinstance(assignment.count, int)
