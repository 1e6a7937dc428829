"""Gathers the repositories and functions that a service can name with no prefix."""

from __future__ import annotations

from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.grammar.documents import RepositorySyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Service


def repositories_of(service: Service) -> dict[str, RepositorySyntax]:
    """Returns those of the entry file and its imports. Of two with one name, the nearer wins."""
    sections = [module.document.syntax.repositories for module in _farthest_first(service)]
    return {name: repository for section in sections for name, repository in section.items() if repository}


def functions_of(service: Service) -> dict[str, FunctionSyntax]:
    """Returns those of the service, the entry file and its imports. Of two with one name, the nearer wins."""
    sections = [*(module.document.syntax.functions for module in _farthest_first(service)), service.functions]
    return {name: function for section in sections for name, function in section.items() if function}


def _farthest_first(service: Service) -> list[Module]:
    return list(service.module.closure(prefixed=False))[::-1]
