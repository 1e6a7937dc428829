"""What the page's side panel says of each template and instance. Its script shows these records as they are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.graph_view import GraphView
from tosca_potentials.export.json_text import without_empty
from tosca_potentials.export.page.tokens import Tokens
from tosca_potentials.export.pictures.graph_ports import SELECTION_PORT
from tosca_potentials.export.pictures.model import Picture
from tosca_potentials.export.plan_view import PlanView
from tosca_potentials.export.wording import node_remarks, requirement_remarks, short_type_name, waiting_for
from tosca_potentials.model.templates.entities import Capability
from tosca_potentials.potentials.explanations import DECIDED_BY_TYPE, Explainer, RejectedCandidate
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.topology.plans import Relationship

Record = dict[str, Any]

_MOST_LISTED = 30
_MOST_MISSES = 5
_NAMES_OF_A_MISS = 3
# How many candidates are judged for the whole page, and at least for each port.
_EFFORT, _LEAST_EFFORT = 16_000, 8


class TemplateCards:
    """Lists of targets are in `lists`, where cards share them."""

    def __init__(self, view: GraphView, picture: Picture, tokens: Tokens) -> None:
        self._view = view
        self._picture = picture
        self._tokens = tokens
        self._explainer = Explainer(view.graph, _MOST_MISSES)
        self._effort = max(_LEAST_EFFORT, _EFFORT // (1 + sum(len(box.requirements) for box in picture.boxes)))
        self._numbers: dict[TargetSet | int, int] = {}
        self._capabilities: dict[Capability, list[tuple[str, str]]] = {}
        self.lists: list[Record] = []

    def cards(self) -> Iterator[Record]:
        nodes = self._view.graph.nodes
        for box in self._picture.boxes:
            # In a folded box, only the first template that has a requirement is explained.
            unexplained = {port.name for port in box.requirements}
            for name in box.members:
                yield self._card(nodes[name], box.id, unexplained)

    def _card(self, node: Node, box: str, unexplained: set[str]) -> Record:
        template, rows = node.template, self._tokens.rows
        questions = [self._requirement(each, each.name in unexplained) for each in self._view.requirements[node]]
        if node.candidates is not None:
            questions.append(self._selection(node, SELECTION_PORT in unexplained))
        unexplained.difference_update(each["name"] for each in questions)
        substitutes = [
            (each.offer.name, waiting_for(each.dependencies) if each.dependencies else "fits")
            for each in node.substitutes
        ]
        tables = without_empty(
            Properties=rows(template.properties),
            Attributes=rows(template.attributes),
            Capabilities=[row for each in template.capabilities.values() for row in self._capability(each)],
            Substitutes=substitutes,
        )
        groups = node.matcher.service.groups_by_member.get(template, ())
        return {"name": node.name, "box": box, "type": node.type_name, "position": where(template.at)} | without_empty(
            description=template.description,
            remarks=[*node_remarks(node), *(f"in the group {each.name}" for each in groups)],
            tables=tables,
            questions=questions,
        )

    def _capability(self, capability: Capability) -> list[tuple[str, str]]:
        """Only what the template says: the defaults of normative capabilities would bury it."""
        if capability not in self._capabilities:
            self._capabilities[capability] = [
                row
                for values in (capability.properties, capability.attributes)
                if values.written
                for name, row in zip(values, self._tokens.rows(values, f"{capability.name}."), strict=True)
                if name in values.written
            ]
        return self._capabilities[capability]

    def _requirement(self, requirement: Requirement, explained: bool) -> Record:
        matches = requirement.assignments
        sets = [
            (self._list(targets), conditional and waiting_for(match.dependencies), match.excludes_self)
            for match in matches
            for targets, conditional in ((match.targets, False), (match.conditional_targets, True))
            if targets and match.size
        ]
        record: Record = {
            "name": requirement.name,
            "remarks": list(requirement_remarks(requirement, matches)),
            "state": "unsatisfied" if requirement.unsatisfied else "open" if requirement.open else "",
            "position": where(matches[0].assignment.at),
            "sets": sets,
        }
        return record | self._misses(*self._explainer.sample_misses(requirement, self._effort)) if explained else record

    def _selection(self, node: Node, explained: bool) -> Record:
        candidates = node.candidates or ()
        if id(candidates) not in self._numbers:
            self._numbers[id(candidates)] = len(self.lists)
            best = sorted(candidates, key=lambda each: each.penalty)[:_MOST_LISTED]
            notes = [f" ({waiting_for(each.dependencies)})" if each.dependencies else "" for each in best]
            members = [
                (each.node.name, f" (penalty {float(each.penalty):g})" * bool(each.penalty) + note)
                for each, note in zip(best, notes, strict=True)
            ]
            self.lists.append({"size": len(candidates), "members": members})
        sets = [(self._numbers[id(candidates)], False, False)] * bool(candidates)
        record: Record = {"name": SELECTION_PORT, "remarks": [], "position": where(node.template.at), "sets": sets}
        return record | self._misses(*self._explainer.sample_rejected(node, self._effort)) if explained else record

    def _list(self, targets: TargetSet) -> int:
        if targets not in self._numbers:
            self._numbers[targets] = len(self.lists)
            members = [(node.name, f".{capability.name}") for node, capability in islice(targets, _MOST_LISTED)]
            self.lists.append({"size": len(targets), "members": members})
        return self._numbers[targets]

    def _misses(self, groups: list[list[RejectedCandidate]], is_complete: bool) -> Record:
        return {"misses": [self._miss(group) for group in groups], "sampled": not is_complete}

    def _miss(self, group: list[RejectedCandidate]) -> Record:
        return {
            "nodes": [each.node for each in group[:_NAMES_OF_A_MISS]],
            "size": len(group),
            "near": group[0].reasons[0].test not in DECIDED_BY_TYPE,
            "reasons": [self._tokens.reason(each) for each in group[0].reasons],
        }


def instance_cards(hosting: PlanView, picture: Picture, tokens: Tokens) -> Iterator[Record]:
    plan = hosting.plan
    stages = {name: number for number, stage in enumerate(plan.stages, 1) for name in stage}
    outgoing: dict[str, dict[str, list[Relationship]]] = {}
    for each in plan.relationships:
        outgoing.setdefault(each.source, {}).setdefault(each.requirement, []).append(each)
    for name, requirement in plan.open:
        outgoing.setdefault(name, {}).setdefault(requirement, [])
    for box in picture.all_boxes():
        for name in box.members:
            instance, guests = plan.instances[name], hosting.containment.children.get(name, ())
            yield {"name": name, "box": box.id, "template": instance.template} | without_empty(
                type=hosting.type_of(name),
                remarks=[*hosting.remarks([name]), *([f"stage {stages[name]}"] if name in stages else [])],
                gauges=[(gauge.name, gauge.text, gauge.share) for gauge in hosting.gauges([name])],
                tables=without_empty(
                    Properties=tokens.rows(instance.properties), Attributes=tokens.rows(instance.attributes)
                ),
                guests=guests and {"size": len(guests), "members": [(guest, "") for guest in guests[:_MOST_LISTED]]},
                questions=[_made(*each) for each in outgoing.get(name, {}).items()],
            )


def _made(requirement: str, relationships: Sequence[Relationship]) -> Record:
    members = [
        (each.target, f".{each.capability}{' (conditional)' * each.conditional}")
        for each in relationships[:_MOST_LISTED]
    ]
    return {"name": requirement, "chosen": {"size": len(relationships), "members": members}} | without_empty(
        remarks=[short_type_name(each.type) for each in relationships[:1] if each.type],
        state=not relationships and "open",
    )
