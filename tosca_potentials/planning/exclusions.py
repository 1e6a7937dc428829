"""Decides which instances and templates stay out of a plan."""

from __future__ import annotations

from collections.abc import Container, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.planning.compile.values import CannotPlan
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.instance_ids import InstanceId, instance_name, outer_name
from tosca_potentials.topology.plans import Plan


def exclusions(graph: Graph, previous: Plan | None, exclude: Sequence[str], restore: Sequence[str]) -> tuple[str, ...]:
    """Returns those of the previous plan that still apply, and the new ones. Raises CannotPlan for a wrong name."""
    reader = _ExclusionReader(graph, previous)
    before = previous.excluded if previous else ()
    for name in restore:
        if name not in before:
            message = f"cannot restore '{name}': the previous plan does not exclude it"
            reader.findings.unknown("unknown-instance", reader.at, message, name, before)
        elif name in exclude:
            reader.findings.add("cannot-plan", reader.at, f"'{name}' cannot be both excluded and restored")
    for name in exclude:
        if name not in before:
            reader.check_new(name)
    kept = [name for name in before if name not in restore and reader.still_applies(name)]
    if reader.findings:
        raise CannotPlan(reader.findings)
    return tuple(sorted({*kept, *exclude}))


class _ExclusionReader:
    """Judges the names of exclusions against the design and the previous plan."""

    def __init__(self, graph: Graph, previous: Plan | None) -> None:
        self._graph = graph
        self._previous = previous
        self._counts = InstanceCounts()
        self.findings = Findings()
        self.at = Span(Source("<options>", b""))

    def check_new(self, name: str) -> None:
        """Reports a name that is neither an instance nor a template."""
        graph, previous = self._graph, self._previous
        if (previous and name in previous.instances) or name in graph.nodes or self._may_be_inner(name):
            return
        identity = InstanceId.parse(name)
        if identity is None or identity.stem not in graph.nodes:
            known = [
                *(previous.instances if previous else (instance_name(node, 0) for node in graph.nodes)),
                *graph.nodes,
            ]
            message = f"cannot exclude '{name}': there is no such instance or template"
            self.findings.unknown("unknown-instance", self.at, message, name, known)
            return
        template = graph.nodes[identity.stem].template
        count = self._counts.of(template)
        is_limited = template.existing or (count.lower == count.upper and (count.rules or not self._is_on_demand()))
        if is_limited and count.upper is not None and identity.index >= count.upper:
            message = (
                f"cannot exclude '{name}': '{identity.stem}' has {counted(count.upper, 'instance')}, counted from 0"
            )
            self.findings.add("unknown-instance", template.at, message)

    def _is_on_demand(self) -> bool:
        return self._graph.analysis.context.on_demand or bool(self._previous and self._previous.on_demand)

    def _may_be_inner(self, name: str) -> bool:
        """Whether a name could be inside a substitution. Which offer is taken is not known yet, so any will do."""
        offered = {template for offer in self._graph.offers for template in offer.analysis.service.nodes}
        outer, *inner = name.split("/")
        return bool(inner) and _is_one_of(outer, self._graph.nodes) and all(_is_one_of(part, offered) for part in inner)

    def still_applies(self, name: str) -> bool:
        """Whether an exclusion of the previous plan is kept. Reports one that is about an inventory file that is missing."""
        graph, previous = self._graph, self._previous
        assert previous is not None
        identity = InstanceId.parse(name)
        if name in graph.nodes or self._may_be_inner(name):
            return True
        if identity is not None and identity.stem in graph.nodes:
            return self._is_within_count(identity, previous)
        file = outer_name(name)
        if file is None:
            # It may be a name that another tool gave to an instance.
            return identity is None or identity.stem not in previous.counts
        files = {analysis.service.prefix for analysis in graph.analysis.context.inventory or ()}
        was_inner = _is_one_of(name.partition("/")[0], [*graph.nodes, *previous.counts])
        if file not in files and not was_inner:
            message = f"the previous plan excludes '{name}', but no inventory file '{file}' is given"
            self.findings.add(
                "cannot-plan",
                self.at,
                message,
                f"give that file with --inventory, or drop the exclusion with --restore {name}",
            )
        return False

    def _is_within_count(self, identity: InstanceId, previous: Plan) -> bool:
        """False if an instance has left the inventory, or the count is lowered to its index or below."""
        template = self._graph.nodes[identity.stem].template
        count = self._counts.of(template)
        if count.upper is None or identity.index < count.upper or (not count.rules and self._is_on_demand()):
            return True
        if template.existing:
            return False
        if count.lower != count.upper:
            # A replacement for an excluded instance may have any index.
            return True
        had = sum(instance.template == identity.stem for instance in previous.instances.values())
        excluded = filter(None, map(InstanceId.parse, previous.excluded))
        had += sum(other.stem == identity.stem for other in excluded)
        return count.upper >= had


def _is_one_of(name: str, templates: Container[str]) -> bool:
    """Whether a name is one of some templates, or an instance of one."""
    identity = InstanceId.parse(name)
    return name in templates or (identity is not None and identity.stem in templates)
