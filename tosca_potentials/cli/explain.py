"""The `explain` command."""

from __future__ import annotations

import argparse
import sys

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, chosen_format
from tosca_potentials.cli.loading import load_graph
from tosca_potentials.cli.output import paint_for, write

_EXAMPLES = """\
  tosca-potentials explain service.yaml database.host
  tosca-potentials explain service.yaml database.host --target small_server
  tosca-potentials explain service.yaml database --limit all --format json"""


def register(commands: Commands) -> None:
    summary = "show who satisfies a requirement, and why each other candidate does not"
    parser = add_command(commands, "explain", _run, summary, _EXAMPLES, ("text", "json"))
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("subject", metavar="NODE[.REQUIREMENT]", help="one requirement, or all that a node assigns")
    add = parser.add_argument_group("what to show").add_argument
    add("--target", metavar="NODE", help="judge only this candidate")
    add("--limit", metavar="N", type=_limit, default=10, help="how many ways to fail are shown, or 'all' (default: 10)")


def _limit(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError("it must be 0 or more, or 'all'")
    return None if text == "all" else int(text)


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    graph, status = load_graph(arguments)
    if graph is None:
        return status
    try:
        explanation = tp.explain(graph, arguments.subject, target=arguments.target, limit=arguments.limit)
    except tp.UnknownName as unknown:
        arguments.parser.error(str(unknown))
    colour = paint_for(sys.stdout, arguments.output).colour
    write(tp.to_json(explanation) if chosen == "json" else tp.to_text(explanation, colour=colour), arguments.output)
    return status
