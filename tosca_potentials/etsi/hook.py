"""Tells whether a file uses ETSI's types. It imports the rest of this package only for one that does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tosca_potentials.potentials.conventions import PLAIN_TOSCA, Conventions

if TYPE_CHECKING:
    from tosca_potentials.model.namespaces import Module
    from tosca_potentials.model.types.definitions import Body, Type
    from tosca_potentials.potentials.analysis import Analysis, AnalysisContext

_NODE_TYPES = "tosca.nodes.nfv."


def conventions_for(entry: Module, context: AnalysisContext) -> Conventions:
    """Returns the conventions to analyse an entry file with, or the substituting templates that come with it."""
    if not _sees_etsi_types(entry):
        return PLAIN_TOSCA
    from tosca_potentials.etsi.sol001.conventions import Sol001

    return Sol001(inventory=context.inventory)


def uses_etsi(analysis: Analysis) -> bool:
    return analysis.conventions is not PLAIN_TOSCA


def with_host_requirement(node_type: Type, body: Body) -> Body:
    """Adapts the body of a type for a run with an inventory, in which a VDU needs a server."""
    if not node_type.name.startswith(_NODE_TYPES):
        return body
    from tosca_potentials.etsi.sol001.hosts import with_host_definition

    return with_host_definition(node_type, body)


def _sees_etsi_types(module: Module) -> bool:
    """Says whether the file can name them: by its imports, by its version of TOSCA, or by `--types`."""
    for defining in (*module.closure(), module.normative):
        if defining is not None and any(name.startswith(_NODE_TYPES) for name in defining.document.standard_node_types):
            return True
    return any(module.library_declaration("node", _NODE_TYPES + name) for name in ("VNF", "PNF", "NS"))
