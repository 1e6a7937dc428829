"""Reads a value by a path that is given in Python, and is not written in a file."""

from __future__ import annotations

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.potentials.conditions import Column, cell_value, read_column
from tosca_potentials.values.data import Value
from tosca_potentials.values.expressions import Call


def read_path(evaluator: Evaluator, subject: Subject, function: str, *steps: Value) -> Value:
    """Returns what a function gives for the steps after SELF, or UNSET for a name that the subject lacks."""
    at = evaluator.service.module.document.syntax.at
    column = Column(function, ("SELF", *steps), at.source)
    return cell_value(read_column(evaluator, column, Call(function, (), at), subject))
