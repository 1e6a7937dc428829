"""Loads the graph for the commands whose result is not the diagnostics."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import tosca_potentials as tp
from tosca_potentials.cli.arguments import api_options, origin
from tosca_potentials.cli.output import paint_for, to_stderr

if TYPE_CHECKING:
    from tosca_potentials.diagnostics.reports import Diagnostic


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    from tosca_potentials.export.report_text import diagnostics_text

    to_stderr(diagnostics_text(diagnostics, paint_for(sys.stderr)))


def show_warnings(warnings: Iterable[Diagnostic], arguments: argparse.Namespace) -> None:
    """For those that arise after loading, which --ignore has not reached yet."""
    show_diagnostics(each for each in warnings if each.code not in (arguments.ignore or ()))


def load_graph(arguments: argparse.Namespace) -> tuple[tp.Graph | None, int]:
    """The graph, if there is one, and the exit status so far. Diagnostics go to standard error."""
    try:
        graph = tp.load(origin(arguments.file), **api_options(arguments))
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return invalid.graph, 1
    show_diagnostics(graph.diagnostics)
    return graph, 0
