"""The `eval` command."""

from __future__ import annotations

import argparse

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, chosen_format, origin
from tosca_potentials.cli.loading import load_graph, show_diagnostics, show_warnings
from tosca_potentials.cli.output import write

_EXAMPLES = """\
  tosca-potentials eval service.yaml '{$get_property: [db, port]}'
  tosca-potentials eval service.yaml '{$get_attribute: [SELF, address]}' --plan state.json --self web_1
  tosca-potentials eval service.yaml --plan state.json --all-instances"""


def register(commands: Commands) -> None:
    summary = "give the value of an expression, or of all outputs"
    parser = add_command(commands, "eval", _run, summary, _EXAMPLES, ("json",))
    add = parser.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    # With nargs="?", argparse would take it as absent whenever an option comes before it.
    add("expression", metavar="[EXPRESSION]", help="in YAML, with functions of TOSCA 2.0 or 1.x").required = False
    add("--plan", metavar="PLAN", help="the run-time topology that attributes and relationships are read from")
    add("--self", metavar="INSTANCE", dest="instance", help="the instance of the plan that SELF stands for")
    add("--all-instances", action="store_true", help="make each output that is a bare get_attribute a list")


def _run(arguments: argparse.Namespace) -> int:
    from tosca_potentials.export.json_text import json_text, json_value
    from tosca_potentials.values.data import to_plain

    chosen_format(arguments)
    if arguments.instance is not None and arguments.plan is None:
        arguments.parser.error("--self names an instance of a plan, so it needs --plan")
    graph, status = load_graph(arguments)
    if graph is None or status:
        return status
    warnings: list[tp.Diagnostic] = []
    try:
        result = tp.evaluate(
            graph,
            arguments.expression,
            plan=None if arguments.plan is None else origin(arguments.plan),
            instance=arguments.instance,
            all_instances=arguments.all_instances,
            on_warning=warnings.append,
        )
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return 1
    show_warnings(warnings, arguments)
    data = to_plain(result, reveal=True)
    write(json_text(data) if arguments.expression is None and data else f"{json_value(data)}\n", arguments.output)
    return 0
