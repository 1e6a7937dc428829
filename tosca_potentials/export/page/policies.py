"""Lists policies for the page: all those of a design, and those that apply to one node."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.export.page.content import ListItem, faint, list_item, place, template_link
from tosca_potentials.export.page.credentials import CredentialFilter
from tosca_potentials.export.value_text import data_text
from tosca_potentials.export.wording import short_type_name, shortened
from tosca_potentials.model.templates.entities import NodeTemplate, Policy
from tosca_potentials.policies.selectors import index_templates
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.potentials.inner_graphs import OpenedGraph
from tosca_potentials.values.data import to_plain

_MAX_PROPERTIES_LENGTH = 300


def members_by_policy(graph: Graph) -> dict[Policy, list[NodeTemplate]]:
    """Returns each policy with the nodes that it targets.

    These are the policies of the service, its inventory, the files of policies, and any substitutions that are opened.
    """
    index = index_templates(node.template for node in graph.nodes.values())
    members: dict[Policy, list[NodeTemplate]] = {}
    for analysis in graph.analysis.with_inventory:
        members |= {policy: list(policy.nodes) for policy in analysis.service.policies}
        members |= {rule.policy: index.covered(rule.members) for rule in analysis.rules.enforced}
    if isinstance(graph, OpenedGraph):
        for inner in graph.inner.values():
            members |= {policy: list(policy.nodes) for policy in inner.policies}
    return members


class PolicyItems:
    """Words each policy once."""

    def __init__(self, credentials: CredentialFilter) -> None:
        self._credentials = credentials
        self._by_template: dict[NodeTemplate, list[ListItem]] = {}

    def of_graph(self, graph: Graph) -> Iterator[ListItem]:
        """Yields an item for each policy, with links to its targets."""
        for policy, members in members_by_policy(graph).items():
            item = self._item(policy)
            yield list_item(*item["text"], names=[template_link(member.name) for member in members])

    def add_graph(self, graph: Graph) -> None:
        """Finds the policies of each node of a graph that has not been seen in another."""
        by_template: dict[NodeTemplate, list[ListItem]] = {node.template: [] for node in graph.nodes.values()}
        for policy, members in members_by_policy(graph).items():
            item = self._item(policy)
            for member in members:
                by_template.setdefault(member, []).append(item)
        for template, items in by_template.items():
            self._by_template.setdefault(template, items)

    def of_node(self, node: Node) -> list[ListItem]:
        if node.template not in self._by_template:
            self.add_graph(node.graph)
        return self._by_template[node.template]

    def _item(self, policy: Policy) -> ListItem:
        written = {
            name: to_plain(value) for name, value in policy.properties.items() if name in policy.properties.written
        }
        text = short_type_name(policy.type.name)
        if written:
            text += (
                f" {shortened(data_text(self._credentials.hide(written, is_computed=True)), _MAX_PROPERTIES_LENGTH)}"
            )
        return list_item(policy.name, faint(f" {text} "), place(policy.at))
