"""Files of policies, by which an operator adds rules to a service, an inventory or offers that cannot be edited."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import CountRule, Service
from tosca_potentials.policies.selectors import Selector, index_templates


@frozen(eq=False)
class PolicyFiles:
    """The files of policies that are given for one service."""

    entry: Module
    """The file of the outermost service, whose rules they join."""
    services: tuple[Service, ...]
    """What each file holds: inputs, and policies whose targets are only names."""
    scales: tuple[tuple[Selector, CountRule], ...]
    """The range that each of their Scale policies gives, with what it applies to."""

    @property
    def may_scale_inner_templates(self) -> bool:
        """True if a Scale may apply inside a substitution."""
        return any(targets.types or any("/" in path for path in targets.paths) for targets, _ in self.scales)

    def declares_input(self, name: str) -> bool:
        return any(name in service.inputs.definitions for service in self.services)

    def add_counts(self, service: Service) -> None:
        """Adds the ranges of the Scale policies to the counts of a service that is being built."""
        if not self.scales:
            return
        # A service that is expanded to be looked at has its path in the names of its templates already.
        path = "" if service.name_prefix else service.nesting_path
        index = index_templates(service.nodes.values(), path)
        for targets, rule in self.scales:
            for template in index.covered(targets):
                service.counts.setdefault(template, []).append(rule)


def policy_files(entry: Module, files: Sequence[tuple[Service, Sequence[CountRule]]]) -> PolicyFiles:
    """Returns the files, each of which is given with the ranges of its Scale policies.

    A Scale applies while each service is built, and so before its targets can be looked up.
    """
    scales = []
    for service, ranges in files:
        for rule in ranges:
            assert rule.policy is not None
            names = tuple(name.text for name in rule.policy.target_names)
            types = (service.module.lookup("node", name).type for name in names)
            scales.append((Selector(paths=names, types=tuple(filter(None, types))), rule))
    return PolicyFiles(entry, tuple(service for service, _ in files), tuple(scales))
