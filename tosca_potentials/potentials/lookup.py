"""Reads a value by a path that no file has written."""

from __future__ import annotations

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.potentials.conditions import Column, cell_value, read_column
from tosca_potentials.values.data import Value
from tosca_potentials.values.expressions import Call


def read_value(evaluator: Evaluator, subject: Subject, function: str, *steps: Value) -> Value:
    """What the function gives for the steps after SELF. UNSET for a name that the subject lacks."""
    at = evaluator.service.module.document.syntax.at
    return cell_value(
        read_column(evaluator, Column(function, ("SELF", *steps), at.source), Call(function, (), at), subject)
    )
