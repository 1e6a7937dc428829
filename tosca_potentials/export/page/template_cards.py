"""The cards of the Potentials view: each template's questions, with their potentials and why the others missed.

A question is a requirement, or the selection of a `select` template.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.graph_view import GraphView, target_sets_of
from tosca_potentials.export.json_text import Record, without_empty
from tosca_potentials.export.page.credentials import CredentialFilter
from tosca_potentials.export.page.template_details import TemplateDetails
from tosca_potentials.export.pictures.graph_ports import SELECTION_PORT, selection_state
from tosca_potentials.export.pictures.model import Picture
from tosca_potentials.export.wording import (
    RequirementState,
    node_remarks,
    requirement_remarks,
    requirement_state,
    short_type_name,
    waiting_for,
)
from tosca_potentials.potentials.explanations import DECIDED_BY_TYPE, Explainer, RejectedCandidate
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.potentials.selection import Candidate

# These keep the page's size, and the time to make it, from growing as sources times targets.
_MAX_CANDIDATES_JUDGED = 16_000
_MIN_JUDGED_FOR_A_QUESTION = 8
_MAX_TARGETS_LISTED = 200_000
_MIN_LISTED_OF_A_SET = 30


class TemplateCards:
    """Builds the cards of a picture of a graph. Their lists of targets are in `sets`, where cards share them."""

    def __init__(self, view: GraphView, details: TemplateDetails, credentials: CredentialFilter) -> None:
        self.sets: list[Record] = []
        self._view = view
        self._details = details
        self._credentials = credentials
        graphs = {node.graph for node in view.requirements}
        self._explainers = {graph: Explainer(graph, limit=None) for graph in graphs}
        self._set_indexes: dict[Hashable, int] = {}
        self._fingerprints: dict[TargetSet, Hashable] = {}
        self._targets_left = _MAX_TARGETS_LISTED

    def cards(self, picture: Picture) -> list[Record]:
        box_of = {name: box.id for box in picture.all_boxes() for name in box.members}
        explained = self._questions_to_explain(box_of)
        effort = max(_MIN_JUDGED_FOR_A_QUESTION, _MAX_CANDIDATES_JUDGED // (1 + len(explained)))
        cards = []
        for node, requirements in self._view.requirements.items():
            questions = [
                self._requirement(requirement, effort if (node, requirement.name) in explained else None)
                for requirement in requirements
            ]
            if node.candidates is not None:
                questions.append(self._selection(node, effort if (node, SELECTION_PORT) in explained else None))
            groups = node.matcher.service.groups_by_member.get(node.template, ())
            card: Record = {"name": node.name, "box": box_of[node.name], "type": node.type_name}
            card["template"] = self._details.index_of(node)
            remarks = [*node_remarks(node), *(f"in the group {group.name}" for group in groups)]
            cards.append(card | without_empty(remarks=remarks, questions=questions))
        return cards

    def _questions_to_explain(self, box_of: dict[str, str]) -> set[tuple[Node, str]]:
        """Returns the questions whose misses the page gives: the unsatisfied ones, and the first at each port."""
        first_at_port: dict[tuple[str, str], tuple[Node, str]] = {}
        unsatisfied = []
        for node in self._view.requirements:
            for name, state in question_states(self._view, node).items():
                first_at_port.setdefault((box_of[node.name], name), (node, name))
                if state == "unsatisfied":
                    unsatisfied.append((node, name))
        return {*first_at_port.values(), *unsatisfied[: _MAX_CANDIDATES_JUDGED // _MIN_JUDGED_FOR_A_QUESTION]}

    def _requirement(self, requirement: Requirement, effort: int | None) -> Record:
        """Returns a question. With an `effort`, about that many candidates are judged for it."""
        matches = requirement.assignments
        sets = []
        for match in matches:
            for targets, conditional in target_sets_of(match):
                if match.size:
                    note = f"conditional: {waiting_for(match.dependencies, None)}" if conditional else ""
                    sets.append((self._target_set(targets), note, match.excludes_self))
        record = _question(requirement.name, requirement_state(requirement), where(matches[0].assignment.at), sets)
        record |= without_empty(remarks=requirement_remarks(requirement, matches))
        if effort is not None:
            record |= self._misses(*self._explainers[requirement.source.graph].sample_misses(requirement, effort))
            record |= _marked_potentials(requirement, effort)
        return record

    def _selection(self, node: Node, effort: int | None) -> Record:
        sets = [(self._candidate_set(node.candidates), "", False)] if node.candidates else []
        record = _question(SELECTION_PORT, selection_state(node), where(node.template.at), sets)
        if effort is not None:
            record |= self._misses(*self._explainers[node.graph].sample_rejected(node, effort))
        return record

    def _target_set(self, targets: TargetSet) -> int:
        if targets not in self._fingerprints:
            self._fingerprints[targets] = targets.fingerprint()
        key = self._fingerprints[targets]
        if key not in self._set_indexes:
            self._add_set(key, ((target.node.name, f".{target.capability.name}") for target in targets), len(targets))
        return self._set_indexes[key]

    def _candidate_set(self, candidates: Sequence[Candidate]) -> int:
        if id(candidates) not in self._set_indexes:
            best_first = sorted(candidates, key=lambda candidate: candidate.penalty)
            members = ((candidate.node.name, _candidate_suffix(candidate)) for candidate in best_first)
            self._add_set(id(candidates), members, len(candidates))
        return self._set_indexes[id(candidates)]

    def _add_set(self, key: Hashable, members: Iterable[tuple[str, str]], size: int) -> None:
        listed = list(islice(members, max(_MIN_LISTED_OF_A_SET, self._targets_left)))
        self._targets_left -= len(listed)
        self._set_indexes[key] = len(self.sets)
        self.sets.append({"size": size, "members": listed})

    def _misses(self, groups: list[list[RejectedCandidate]], is_complete: bool) -> Record:
        misses = [
            {
                "nodes": [rejected.node for rejected in group],
                "near": group[0].reasons[0].test not in DECIDED_BY_TYPE,
                "reasons": [self._credentials.reason(reason) for reason in group[0].reasons],
            }
            for group in groups
        ]
        return {"misses": misses, "sampled": not is_complete}


def question_states(view: GraphView, node: Node) -> dict[str, RequirementState]:
    """Returns the state of each question of a node that the view shows."""
    states = {requirement.name: requirement_state(requirement) for requirement in view.requirements[node]}
    if node.candidates is not None:
        states[SELECTION_PORT] = selection_state(node)
    return states


def _question(name: str, state: RequirementState, position: str, sets: Sequence[tuple[int, str, bool]]) -> Record:
    """Returns the record of a question.

    Each of `sets` is an index in the view's sets, a note for its members, and whether the source is left out of it.
    """
    record: Record = {"name": name, "position": position, "sets": sets}
    if state != "satisfied":
        record["state"] = state
    return record


def _marked_potentials(requirement: Requirement, effort: int) -> Record:
    """Returns those of the first `effort` potentials that a policy rules out, and those that are only a fallback."""
    potentials = list(islice(requirement.potentials, effort + 1))
    ruled_out = [
        (potential.node.name, f"ruled out by {short_type_name(policy.type.name)} '{policy.name}' ({where(policy.at)})")
        for potential in potentials
        if (policy := potential.ruled_out_by)
    ]
    fallbacks = [potential.node.name for potential in potentials if potential.fallback]
    return without_empty(ruledOut=ruled_out, fallbacks=fallbacks, sampled=len(potentials) > effort)


def _candidate_suffix(candidate: Candidate) -> str:
    remarks = [f"penalty {float(candidate.penalty):g}"] if candidate.penalty else []
    if candidate.dependencies:
        remarks.append(waiting_for(candidate.dependencies, None))
    return f" ({', '.join(remarks)})" if remarks else ""
