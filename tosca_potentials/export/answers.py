"""Picks the writer for the answer to a question about a design: an explanation, a type, or a difference."""

from __future__ import annotations

from tosca_potentials.comparison.changes import Difference
from tosca_potentials.export.description_json import type_document, type_names_document
from tosca_potentials.export.description_text import type_names_text, type_text
from tosca_potentials.export.difference_json import difference_document
from tosca_potentials.export.difference_text import difference_text
from tosca_potentials.export.explanation_json import explanation_document
from tosca_potentials.export.explanation_text import explanation_text
from tosca_potentials.export.json_text import Record
from tosca_potentials.export.terminal import Paint
from tosca_potentials.model.descriptions.records import TypeDescription
from tosca_potentials.model.descriptions.visible_types import VisibleTypes
from tosca_potentials.potentials.explanations import Explanation

Answer = Explanation | TypeDescription | VisibleTypes | Difference


def answer_document(answer: Answer) -> Record:
    match answer:
        case Explanation():
            return explanation_document(answer)
        case TypeDescription():
            return type_document(answer)
        case VisibleTypes():
            return type_names_document(answer)
        case Difference():
            return difference_document(answer)
    raise TypeError(f"a {type(answer).__name__} is not a result that can be written")


def answer_text(answer: Answer, paint: Paint, expand: bool) -> str:
    match answer:
        case Explanation():
            return explanation_text(answer, paint)
        case TypeDescription():
            return type_text(answer, paint, expand)
        case VisibleTypes():
            return type_names_text(answer, paint)
        case Difference():
            return difference_text(answer, paint, expand)
    raise TypeError(f"a {type(answer).__name__} is not a result that can be written")
