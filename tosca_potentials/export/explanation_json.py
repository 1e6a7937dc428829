"""The document of `explain`. Its schema is schemas/explanation.schema.json."""

from __future__ import annotations

from typing import Any

from tosca_potentials.export.json_text import position_record
from tosca_potentials.potentials.explanations import Explanation, ExplanationAnswer
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.values.data import to_plain

Record = dict[str, Any]


def explanation_document(explanation: Explanation) -> Record:
    return {
        "format": "tosca-potentials/explanation",
        "version": 1,
        "node": explanation.node.name,
        "type": explanation.node.type_name,
        "target": explanation.target,
        "answers": [_answer(each) for each in explanation.answers],
    }


def _answer(answer: ExplanationAnswer) -> Record:
    record: Record = {"kind": answer.kind, "position": position_record(answer.at)}
    if requirement := answer.requirement:
        record["requirement"] = requirement.name
        record |= {name: getattr(requirement, name) for name in ("required", "alternatives", "open", "unsatisfied")}
    record["potentials"] = [
        {
            "node": each.node,
            "capability": each.capability,
            "conditional": each.conditional,
            "waits_for": [{"kind": wait.kind.value, "name": wait.name} for wait in dict.fromkeys(each.dependencies)],
        }
        | ({"penalty": float(each.penalty)} if answer.kind == "selection" else {})
        for each in answer.potentials
    ]
    record["misses"] = [
        {"node": each.node, "capability": each.capability, "reasons": [_reason(reason) for reason in each.reasons]}
        for each in answer.misses
    ]
    return record | {"omitted": answer.omitted}


def _reason(miss: Miss) -> Record:
    return {
        "test": miss.test,
        "message": miss.message,
        "actual": to_plain(miss.actual),
        "wanted": to_plain(miss.wanted),
        "actual_position": position_record(miss.actual_at),
        "wanted_position": position_record(miss.wanted_at),
    }
