"""Each instance has the relationships that its assignments ask for, and each lies on a potential."""

from __future__ import annotations

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate, TemplateRequirement
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.misses import CandidateTester
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level, LiveLink, LiveNode
from tosca_potentials.values.data import DependencyKind, Pending


class RelationshipChecker:
    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self._faults = topology.faults
        self._attribution = topology.attribution
        self._type_names: set[tuple[str | None, Type | None]] = set()
        self._reasons: dict[tuple[Assignment, NodeTemplate, Capability], list[str]] = {}

    def check(self, level: Level) -> None:
        for template, nodes in level.nodes.items():
            for name, need in template.requirements.items():
                for node in nodes:
                    self._check_need(node, need, node.links.get(name, []))
        for link in level.links:
            if link.assignment is None:
                self._report_stray(link)
            elif (link.record.type, link.assignment.relationship.type) not in self._type_names:
                self._check_type(link, link.assignment)

    def _check_need(self, node: LiveNode, need: TemplateRequirement, links: list[LiveLink]) -> None:
        if not all(self._passes(link, link.assignment, link.capability) for link in links if link.assignment):
            self._check_filters(need, links)
        assignments = need.assignments
        if len(assignments) == 1:
            if len(links) != 1 or assignments[0].count != 1 or links[0].target is node:
                self._check_assignment(node, assignments[0], links, 0)
            return
        made: dict[Assignment | None, list[LiveLink]] = {}
        for link in links:
            made.setdefault(link.assignment, []).append(link)
        strays = len(made.pop(None, ()))
        if need.alternatives:
            matches = node.level.analysis.matcher.matches
            free = (each for each in assignments if not each.is_required or matches[each].open)
            assignments = (next(iter(made), None) or next(free, assignments[0]),)
        for assignment in assignments:
            self._check_assignment(node, assignment, made.get(assignment, []), strays)
        unnamed = [own for each, own in made.items() if each and not isinstance(each.target, NodeTemplate)]
        if len(unnamed) > 1:
            self._check_distinct([link for own in unnamed for link in own if link.origin is None])

    def _passes(self, link: LiveLink, assignment: Assignment, capability: Capability) -> bool:
        """Whether what the design left undecided holds, or may still hold."""
        match = link.source.level.analysis.matcher.matches[assignment]
        if not (match.conditional_targets or match.open):
            return True
        if self._attribution.is_in(match.targets, link.target.template, capability):
            return True
        result = passes_filter(self._evaluator(link), assignment.filters, link.subject(assignment, capability))
        waits = (*assignment.target_dependencies, *(result.waits if isinstance(result, Pending) else ()))
        label = f"requirement '{assignment.definition.name}' of '{link.source.template.name}'"
        if inputs := [wait.name for wait in waits if wait.kind is DependencyKind.INPUT]:
            message = f"the targets of {label} depend on the input {quoted_list(inputs)}, which has no value"
            self._faults.add("missing-input", assignment.at, message, about=[link.source.name])
        elif waits and not link.record.conditional:
            message = f"the filter of {label} is not checked, as it needs run-time state that the plan lacks"
            self._faults.add("unverified", assignment.at, message)
        elif (
            result is False
            and link.record.conditional
            and any(wait.changes_while_deploying for wait in match.dependencies)
        ):
            message = f"the filter of {label} reads what changes while the service is deployed, and fails at the end"
            self._faults.add("unverified", assignment.at, message)
            return True
        return result is not False

    def _evaluator(self, link: LiveLink) -> Evaluator:
        return self._topology.wiring(link.source.level).evaluator

    def _check_filters(self, need: TemplateRequirement, links: list[LiveLink]) -> None:
        """A filter may also be what tells two assignments, or two capabilities, apart."""
        before = {link: (link.assignment, link.capability) for link in links}
        is_potential = self._attribution.is_potential
        self._attribution.attribute(need, links, lambda *way: is_potential(*way) and self._passes(*way))
        for link in links:
            assignment, capability = before[link]
            if link.assignment is None and assignment is not None:
                link.assignment, link.capability = assignment, capability
                misses, _ = clause_misses(self._evaluator(link), "filter", assignment.filters, link.subject())
                self._report_miss(link, [f"'{link.target.name}' {each.message}" for each in misses])

    def _check_assignment(self, node: LiveNode, assignment: Assignment, links: list[LiveLink], strays: int) -> None:
        """A stray relationship is reported as such, and not also as a missing one."""
        definition = assignment.definition
        label = f"requirement '{definition.name}' of '{node.name}'"
        upper = self._attribution.count(node, assignment)
        # A selected node exists already, and so has what its type makes mandatory.
        is_due = assignment.is_required and not (assignment.implicit and node.real is not node)
        lower = upper if upper is not None and is_due else 0
        if node.level.analysis.matcher.matches[assignment].open:
            is_bounded = definition.count_is_stated and definition.count.upper is not None
            lower, upper = 0, max(definition.count.upper or 0, upper or 0) if is_bounded else None
        elif upper is None:
            message = f"the count of requirement '{definition.name}' of '{node.template.name}' is not known, so it is not checked"
            self._faults.add("unverified", assignment.at, message)
        made = [link for link in links if link.assignment]
        if len(links) + strays < lower or (upper is not None and len(made) > upper):
            is_short = len(made) < lower
            wanted = lower if is_short or lower == upper else f"at most {upper}"
            alone = node.template.requirements[definition.name].alternatives or assignment.target is None
            to = "" if alone or assignment.target is None else f" to '{assignment.target.name}'"
            self._faults.add(
                "relationship-count",
                self._topology.node_at(node) if is_short else self._topology.link_at(made[-1]),
                f"{label} has {counted(len(made), 'relationship')}{to}, but must have {wanted}",
                f"it is mandatory ({where(definition.at)})"
                if assignment.implicit
                else f"it is assigned at {where(assignment.at)}",
                about=[node.name],
            )
        else:
            self._check_distinct([link for link in made if link.origin is None])

    def _check_distinct(self, links: list[LiveLink]) -> None:
        seen = set()
        for link in links:
            if link.target is link.source:
                self._faults.add("not-a-potential", self._topology.link_at(link), f"{link.label} leads to itself")
            elif link.target in seen:
                message = f"{link.label} leads to '{link.target.name}' twice, but its targets must differ"
                self._faults.add("relationship-count", self._topology.link_at(link), message)
            seen.add(link.target)

    def _check_type(self, link: LiveLink, assignment: Assignment) -> None:
        stated, of_type = link.record.type, assignment.relationship.type
        modules = [level.service.module for level in link.source.level.outwards()]
        names = [module.name_of(of_type) for module in modules] if of_type else []
        if stated is None or stated in names or (of_type and modules[0].lookup("relationship", stated).type is of_type):
            self._type_names.add((stated, of_type))
        else:
            wanted = f"the type '{names[0]}'" if names else "no type"
            message = f"the relationship for {link.label} has the type '{stated}', but the design gives it {wanted}"
            self._faults.add("plan-mismatch", self._topology.link_at(link, "type"), message)

    def _report_stray(self, link: LiveLink) -> None:
        source, target = link.source, link.target
        need = source.template.requirements.get(link.record.requirement)
        if need is None:
            self._report_miss(link, [f"'{source.template.name}' does not assign that requirement"])
            return
        fitting = [
            each
            for each in need.assignments
            if any(self._attribution.is_potential(link, each, end) for end in link.choices)
        ]
        if fitting and (index := self._attribution.target_index(source, fitting[0], link.number)) is not None:
            self._report_miss(link, [f"the assignment at {where(fitting[0].at)} names the instance with index {index}"])
        elif fitting:
            message = f"the assignments of {link.label} are alternatives, but more than one is made"
            self._faults.add("relationship-count", self._topology.link_at(link), message)
        else:
            question = need.assignments[0], target.template, link.capability
            if question not in self._reasons:
                judges = (
                    CandidateTester(source.level.analysis.matcher, source.template, each)
                    for each in need.assignments[:3]
                )
                misses = (
                    miss for judge in judges for miss in judge.capability(target.template, link.capability).misses[:1]
                )
                self._reasons[question] = list(
                    dict.fromkeys(f"'{target.template.name}' {each.message}" for each in misses)
                )
            self._report_miss(link, self._reasons[question])

    def _report_miss(self, link: LiveLink, notes: list[str]) -> None:
        message = f"{link.label} cannot lead to capability '{link.capability.name}' of '{link.target.name}'"
        at = self._topology.link_at(link, "target")
        self._faults.add("not-a-potential", at, message, *notes, about=[link.source.name])
