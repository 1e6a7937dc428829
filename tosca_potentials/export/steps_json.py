"""Builds the JSON document of steps, which schemas/steps.schema.json describes."""

from __future__ import annotations

from tosca_potentials.deployment.operations import Implementation
from tosca_potentials.deployment.steps import Step, StepPreview, Steps
from tosca_potentials.export.json_text import Record, without_empty
from tosca_potentials.export.value_records import plain_values
from tosca_potentials.values.data import to_plain


def steps_document(steps: Steps) -> Record:
    """Returns the document of some steps. Raises InvalidPlan if an input that a step needs has no value."""
    previews = steps.preview()
    return {
        "format": "tosca-potentials/steps",
        "version": 1,
        "downtime": list(steps.downtime),
        "steps": [_step_record(step, previews[step.id]) for step in steps],
    }


def _step_record(step: Step, preview: StepPreview) -> Record:
    relationship, implementation = step.relationship, step.implementation
    record: Record = {
        "id": step.id,
        "instance": step.instance,
        "host": step.host,
        "relationship": relationship
        and {"source": relationship.source, "requirement": relationship.requirement, "target": relationship.target},
        "operation": step.operation,
        "implementation": implementation and _implementation_record(implementation),
        "inputs": plain_values(preview.inputs),
        "outputs": plain_values(step.outputs),
        "after": step.after,
    }
    conditions = [
        {"self": condition.subject, "expression": to_plain(condition.expression)} for condition in preview.conditions
    ]
    return record | without_empty(
        previous=step.previous,
        state=step.state,
        group=step.group,
        workflow=step.workflow,
        conditions=conditions,
        on_failure=step.on_failure,
    )


def _implementation_record(implementation: Implementation) -> Record:
    return {
        "primary": to_plain(implementation.primary),
        "dependencies": to_plain(implementation.dependencies),
        **without_empty(
            type=implementation.type,
            repository=implementation.repository,
            timeout=implementation.timeout,
            operation_host=implementation.operation_host,
        ),
    }
