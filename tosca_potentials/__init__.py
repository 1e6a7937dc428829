"""A TOSCA processor in which each requirement fans out to every capability that satisfies it."""

from importlib import import_module
from typing import TYPE_CHECKING

from tosca_potentials.release import VERSION as __version__

# Each module is imported when one of its names is first used, so a command loads only what it needs.
_NAMES = {
    "api.design": "load validate",
    "potentials.errors": "InvalidPlan InvalidTemplate",
    "api.exports": "to_dot to_html to_json to_mermaid to_networkx to_png to_sarif to_svg to_text",
    "api.explaining": "explain",
    "api.planning": "plan",
    "api.topologies": "check evaluate read_plan",
    "topology.plans": "Changes ConflictEntry Instance Load Move Plan Progress Relationship Totals Unmade Unplaced",
    "topology.choices": "Choice PlanAnswer PlanExplanation",
    "api.running": "Topology",
    "deployment.steps": "ConditionPreview Step StepPreview StepRelationship Steps",
    "deployment.operations": "Implementation",
    "deployment.views": (
        "TopologyArtifact TopologyAttributes TopologyCapability TopologyInstance TopologyRelationship TopologyValues"
    ),
    "api.options": "Options",
    "api.describing": "describe diff",
    "comparison.changes": "Change Difference SharedChanges",
    "model.descriptions.records": (
        "ArtifactDescription CapabilityDescription OperationDescription Position "
        "PropertyDescription RequirementDescription SchemaDescription TypeDescription"
    ),
    "model.descriptions.visible_types": "VisibleTypes",
    "diagnostics.reports": "Diagnostic FileReport Report Suggestion",
    "export.errors": "CannotDraw UnknownName",
    "potentials.explanations": "AcceptedCandidate Explanation ExplanationAnswer RejectedCandidate",
    "model.templates.entities": "Artifact Capability Group Interface NodeTemplate Operation Policy",
    "model.types.definitions": "Type",
    "potentials.graph": "Graph Node Potential Potentials Requirement",
    "source.packages": "Text",
    "values.data": "Dependency DependencyKind FrozenMap Pending Value",
    "values.scalars": "Quantity",
    "values.special_types": "Bytes Timestamp Version",
    "model.templates.workflows": "Activity Precondition Trigger Workflow WorkflowStep",
    "model.assigned_values": "Values",
    "potentials.catalog": "Offer Substitute",
    "potentials.selection": "Candidate",
    "potentials.satisfies": "Miss",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if TYPE_CHECKING:
    from tosca_potentials.api.describing import describe as describe
    from tosca_potentials.api.describing import diff as diff
    from tosca_potentials.api.design import load as load
    from tosca_potentials.api.design import validate as validate
    from tosca_potentials.api.explaining import explain as explain
    from tosca_potentials.api.exports import to_dot as to_dot
    from tosca_potentials.api.exports import to_html as to_html
    from tosca_potentials.api.exports import to_json as to_json
    from tosca_potentials.api.exports import to_mermaid as to_mermaid
    from tosca_potentials.api.exports import to_networkx as to_networkx
    from tosca_potentials.api.exports import to_png as to_png
    from tosca_potentials.api.exports import to_sarif as to_sarif
    from tosca_potentials.api.exports import to_svg as to_svg
    from tosca_potentials.api.exports import to_text as to_text
    from tosca_potentials.api.options import Options as Options
    from tosca_potentials.api.planning import plan as plan
    from tosca_potentials.api.running import Topology as Topology
    from tosca_potentials.api.topologies import check as check
    from tosca_potentials.api.topologies import evaluate as evaluate
    from tosca_potentials.api.topologies import read_plan as read_plan
    from tosca_potentials.comparison.changes import Change as Change
    from tosca_potentials.comparison.changes import Difference as Difference
    from tosca_potentials.comparison.changes import SharedChanges as SharedChanges
    from tosca_potentials.deployment.operations import Implementation as Implementation
    from tosca_potentials.deployment.steps import ConditionPreview as ConditionPreview
    from tosca_potentials.deployment.steps import Step as Step
    from tosca_potentials.deployment.steps import StepPreview as StepPreview
    from tosca_potentials.deployment.steps import StepRelationship as StepRelationship
    from tosca_potentials.deployment.steps import Steps as Steps
    from tosca_potentials.deployment.views import TopologyArtifact as TopologyArtifact
    from tosca_potentials.deployment.views import TopologyAttributes as TopologyAttributes
    from tosca_potentials.deployment.views import TopologyCapability as TopologyCapability
    from tosca_potentials.deployment.views import TopologyInstance as TopologyInstance
    from tosca_potentials.deployment.views import TopologyRelationship as TopologyRelationship
    from tosca_potentials.deployment.views import TopologyValues as TopologyValues
    from tosca_potentials.diagnostics.reports import Diagnostic as Diagnostic
    from tosca_potentials.diagnostics.reports import FileReport as FileReport
    from tosca_potentials.diagnostics.reports import Report as Report
    from tosca_potentials.diagnostics.reports import Suggestion as Suggestion
    from tosca_potentials.export.errors import CannotDraw as CannotDraw
    from tosca_potentials.export.errors import UnknownName as UnknownName
    from tosca_potentials.model.assigned_values import Values as Values
    from tosca_potentials.model.descriptions.records import ArtifactDescription as ArtifactDescription
    from tosca_potentials.model.descriptions.records import CapabilityDescription as CapabilityDescription
    from tosca_potentials.model.descriptions.records import OperationDescription as OperationDescription
    from tosca_potentials.model.descriptions.records import Position as Position
    from tosca_potentials.model.descriptions.records import PropertyDescription as PropertyDescription
    from tosca_potentials.model.descriptions.records import RequirementDescription as RequirementDescription
    from tosca_potentials.model.descriptions.records import SchemaDescription as SchemaDescription
    from tosca_potentials.model.descriptions.records import TypeDescription as TypeDescription
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes as VisibleTypes
    from tosca_potentials.model.templates.entities import Artifact as Artifact
    from tosca_potentials.model.templates.entities import Capability as Capability
    from tosca_potentials.model.templates.entities import Group as Group
    from tosca_potentials.model.templates.entities import Interface as Interface
    from tosca_potentials.model.templates.entities import NodeTemplate as NodeTemplate
    from tosca_potentials.model.templates.entities import Operation as Operation
    from tosca_potentials.model.templates.entities import Policy as Policy
    from tosca_potentials.model.templates.workflows import Activity as Activity
    from tosca_potentials.model.templates.workflows import Precondition as Precondition
    from tosca_potentials.model.templates.workflows import Trigger as Trigger
    from tosca_potentials.model.templates.workflows import Workflow as Workflow
    from tosca_potentials.model.templates.workflows import WorkflowStep as WorkflowStep
    from tosca_potentials.model.types.definitions import Type as Type
    from tosca_potentials.potentials.catalog import Offer as Offer
    from tosca_potentials.potentials.catalog import Substitute as Substitute
    from tosca_potentials.potentials.errors import InvalidPlan as InvalidPlan
    from tosca_potentials.potentials.errors import InvalidTemplate as InvalidTemplate
    from tosca_potentials.potentials.explanations import AcceptedCandidate as AcceptedCandidate
    from tosca_potentials.potentials.explanations import Explanation as Explanation
    from tosca_potentials.potentials.explanations import ExplanationAnswer as ExplanationAnswer
    from tosca_potentials.potentials.explanations import RejectedCandidate as RejectedCandidate
    from tosca_potentials.potentials.graph import Graph as Graph
    from tosca_potentials.potentials.graph import Node as Node
    from tosca_potentials.potentials.graph import Potential as Potential
    from tosca_potentials.potentials.graph import Potentials as Potentials
    from tosca_potentials.potentials.graph import Requirement as Requirement
    from tosca_potentials.potentials.satisfies import Miss as Miss
    from tosca_potentials.potentials.selection import Candidate as Candidate
    from tosca_potentials.source.packages import Text as Text
    from tosca_potentials.topology.choices import Choice as Choice
    from tosca_potentials.topology.choices import PlanAnswer as PlanAnswer
    from tosca_potentials.topology.choices import PlanExplanation as PlanExplanation
    from tosca_potentials.topology.plans import Changes as Changes
    from tosca_potentials.topology.plans import ConflictEntry as ConflictEntry
    from tosca_potentials.topology.plans import Instance as Instance
    from tosca_potentials.topology.plans import Load as Load
    from tosca_potentials.topology.plans import Move as Move
    from tosca_potentials.topology.plans import Plan as Plan
    from tosca_potentials.topology.plans import Progress as Progress
    from tosca_potentials.topology.plans import Relationship as Relationship
    from tosca_potentials.topology.plans import Totals as Totals
    from tosca_potentials.topology.plans import Unmade as Unmade
    from tosca_potentials.topology.plans import Unplaced as Unplaced
    from tosca_potentials.values.data import Dependency as Dependency
    from tosca_potentials.values.data import DependencyKind as DependencyKind
    from tosca_potentials.values.data import FrozenMap as FrozenMap
    from tosca_potentials.values.data import Pending as Pending
    from tosca_potentials.values.data import Value as Value
    from tosca_potentials.values.scalars import Quantity as Quantity
    from tosca_potentials.values.special_types import Bytes as Bytes
    from tosca_potentials.values.special_types import Timestamp as Timestamp
    from tosca_potentials.values.special_types import Version as Version
else:
    __all__ = [*_HOMES, "__version__"]

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))

    def __dir__():
        return __all__
