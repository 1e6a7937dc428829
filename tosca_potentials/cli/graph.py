"""The `graph` command."""

from __future__ import annotations

import argparse

from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, chosen_format
from tosca_potentials.cli.loading import load_graph
from tosca_potentials.cli.results import RESULT_FORMATS, add_view_options, write_result

_EXAMPLES = """\
  tosca-potentials graph service.yaml
  tosca-potentials graph service.yaml -o graph.html
  tosca-potentials graph service.yaml --focus database -o database.svg
  tosca-potentials graph service.yaml -i cpus=4 -o graph.json"""


def register(commands: Commands) -> None:
    summary = "show every potential of every requirement"
    parser = add_command(commands, "graph", _run, summary, _EXAMPLES, RESULT_FORMATS)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_view_options(parser)


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    graph, status = load_graph(arguments)
    if graph is not None:
        write_result(graph, chosen, arguments)
    return status
