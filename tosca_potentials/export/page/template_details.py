"""What the page says of a node template, on its own card and on those of its instances."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.export.json_text import Record, without_empty
from tosca_potentials.export.page.content import PanelSection, Row, list_section, table_section
from tosca_potentials.export.page.credentials import CredentialFilter
from tosca_potentials.export.page.policies import PolicyItems
from tosca_potentials.export.page.value_rows import value_rows
from tosca_potentials.export.page.vm_sections import vm_sections
from tosca_potentials.export.wording import waiting_for
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.values.data import Value


class TemplateDetails:
    """Makes the record of each template once. Cards refer to it by its index in `records`."""

    def __init__(self, credentials: CredentialFilter, policies: PolicyItems) -> None:
        self.records: list[Record] = []
        self._credentials = credentials
        self._policies = policies
        self._indexes: dict[NodeTemplate, int] = {}
        self._vm_sections: dict[Graph, dict[NodeTemplate, list[PanelSection]]] = {}
        self._capability_rows: dict[Capability, list[Row]] = {}

    def index_of(self, node: Node) -> int:
        if node.template not in self._indexes:
            self._indexes[node.template] = len(self.records)
            self.records.append(self._record(node))
        return self._indexes[node.template]

    def _record(self, node: Node) -> Record:
        template, credentials = node.template, self._credentials
        capabilities = [row for capability in template.capabilities.values() for row in self._capability(capability)]
        sections = [
            *table_section("Properties", value_rows(template.properties, credentials)),
            *table_section(
                "Attributes", value_rows(template.attributes, credentials, only=template.attributes.written)
            ),
            *table_section("Capabilities", capabilities),
            *table_section("Artifacts", value_rows(_artifact_files(template), credentials)),
            *table_section("Substitutes", _substitute_rows(node)),
            *list_section("Policies", self._policies.of_node(node)),
        ]
        if node.graph not in self._vm_sections:
            self._vm_sections[node.graph] = vm_sections(node.graph)
        summary = self._vm_sections[node.graph].get(template)
        return without_empty(
            position=where(template.at), description=template.description, summary=summary, sections=sections
        )

    def _capability(self, capability: Capability) -> list[Row]:
        """Returns only what the template says: the defaults of normative capabilities would bury it."""
        if capability not in self._capability_rows:
            self._capability_rows[capability] = [
                row
                for values in (capability.properties, capability.attributes)
                for row in value_rows(values, self._credentials, f"{capability.name}.", only=values.written)
            ]
        return self._capability_rows[capability]


def _artifact_files(template: NodeTemplate) -> dict[str, Value]:
    files = {name: artifact.fields.get("file") for name, artifact in template.artifacts.items()}
    return {name: without_credentials(file) if type(file) is str else file for name, file in files.items()}


def _substitute_rows(node: Node) -> Iterator[Row]:
    for substitute in node.substitutes:
        yield substitute.offer.name, waiting_for(substitute.dependencies, None) if substitute.dependencies else "fits"
