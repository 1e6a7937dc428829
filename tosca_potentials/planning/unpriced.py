"""Warns where cost is to be minimised and nothing has a price."""

from __future__ import annotations

from collections.abc import Collection

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.policies.rules import Cost

_HOW = "a Cost policy of 'potentials:1.0' prices its targets; for an offer, it goes in the inventory file or a file of policies"


def warn_if_unpriced(compilation: Compilation, first: Collection[str], findings: Findings) -> None:
    """Adds the warning if it applies. `first` are the objectives that were asked for."""
    if "cost" in first and not any(analysis.rules.of_type(Cost) for analysis in compilation.analyses):
        at = compilation.graph.service.module.document.syntax.at
        findings.add("unpriced", at, "cost is to be minimised, but nothing has a price, so all plans cost 0", _HOW)
