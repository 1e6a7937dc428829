"""Builds the JSON document of `explain`. Its schema is schemas/explanation.schema.json."""

from __future__ import annotations

from attrs import asdict

from tosca_potentials.export.json_text import Record, dependency_records, position_record, restriction_records
from tosca_potentials.potentials.explanations import (
    AcceptedCandidate,
    Explanation,
    ExplanationAnswer,
    RejectedCandidate,
)
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.topology.choices import Choice, PlanAnswer, PlanExplanation
from tosca_potentials.values.data import to_plain


def explanation_document(explanation: Explanation) -> Record:
    document: Record = {
        "format": "tosca-potentials/explanation",
        "version": 1,
        "node": explanation.node.name,
        "type": explanation.node.type_name,
        "target": explanation.target,
        "answers": [_answer(answer) for answer in explanation.answers],
    }
    if isinstance(explanation, PlanExplanation):
        document["plan"] = {"objective": dict(explanation.objective), "last_resorts": dict(explanation.last_resorts)}
    return document


def _answer(answer: ExplanationAnswer) -> Record:
    record: Record = {"kind": answer.kind, "position": position_record(answer.at)}
    if requirement := answer.requirement:
        record |= {
            "requirement": requirement.name,
            "required": requirement.required,
            "alternatives": requirement.alternatives,
            "open": requirement.open,
            "unsatisfied": requirement.unsatisfied,
        }
    record |= {
        "potentials": [
            _potential(potential, with_penalty=answer.kind == "selection") for potential in answer.potentials
        ],
        "misses": [_miss(rejected) for rejected in answer.misses],
        "omitted": answer.omitted,
    }
    if isinstance(answer, PlanAnswer):
        record |= {"choices": list(map(_choice, answer.choices)), "choices_omitted": answer.choices_omitted}
    return record


def _choice(choice: Choice) -> Record:
    record: Record = {"node": choice.node, "capability": choice.capability, "verdict": choice.verdict}
    if choice.verdict == "chosen":
        record["instances"] = list(choice.instances)
    elif choice.verdict == "possible":
        record |= {
            "objective": dict(choice.objective),
            "last_resorts": dict(choice.last_resorts),
            "proven": choice.proven,
        }
    elif choice.verdict == "impossible":
        record["conflict"] = [asdict(entry) for entry in choice.conflict]
    return record


def _potential(potential: AcceptedCandidate, with_penalty: bool) -> Record:
    record: Record = {
        "node": potential.node,
        "capability": potential.capability,
        "conditional": potential.conditional,
        "waits_for": dependency_records(potential.dependencies),
        **restriction_records(potential.fallback, potential.ruled_out_by),
    }
    if with_penalty:
        record["penalty"] = float(potential.penalty)
    return record


def _miss(rejected: RejectedCandidate) -> Record:
    return {"node": rejected.node, "capability": rejected.capability, "reasons": list(map(_reason, rejected.reasons))}


def _reason(miss: Miss) -> Record:
    return {
        "test": miss.test,
        "message": miss.message,
        "actual": to_plain(miss.actual),
        "wanted": to_plain(miss.wanted),
        "actual_position": position_record(miss.actual_at),
        "wanted_position": position_record(miss.wanted_at),
    }
