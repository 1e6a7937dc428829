"""The `graph` command."""

from __future__ import annotations

import argparse
import sys

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, chosen_format
from tosca_potentials.cli.loading import load_graph
from tosca_potentials.cli.output import paint_for, write

_EXAMPLES = """\
  tosca-potentials graph service.yaml
  tosca-potentials graph service.yaml -i cpus=4 -o graph.json"""


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "graph", _run, "show every potential of every requirement", _EXAMPLES, ("text", "json")
    )
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--expand", action="store_true", help="list potentials one by one, and not as shared sets")


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    graph, status = load_graph(arguments)
    if graph is None:
        return status
    if chosen == "json":
        content = tp.to_json(graph, expand=arguments.expand)
    else:
        from tosca_potentials.export.graph_text import graph_text

        content = graph_text(graph, paint_for(sys.stdout, arguments.output), arguments.expand)
    write(content, arguments.output)
    return status
