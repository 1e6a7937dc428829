"""The `check` command."""

from __future__ import annotations

import argparse

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, api_options, chosen_format, origin
from tosca_potentials.cli.reports import REPORT_FORMATS, write_report

_EXAMPLES = """\
  tosca-potentials check service.yaml plan.json
  tosca-potentials check service.yaml state.json --inventory machines/ --format json"""


def register(commands: Commands) -> None:
    summary = "check that a run-time topology agrees with the design"
    parser = add_command(commands, "check", _run, summary, _EXAMPLES, REPORT_FORMATS)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("plan", metavar="PLAN", help="a plan in JSON or YAML, or - for standard input")


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    if arguments.file == arguments.plan == "-":
        arguments.parser.error("only one of FILE and PLAN can be standard input")
    try:
        graph = tp.load(origin(arguments.file), **api_options(arguments))
    except tp.InvalidTemplate as invalid:
        return write_report(tp.Report((tp.FileReport(arguments.file, invalid.diagnostics),)), chosen, arguments)
    (checked,) = tp.check(graph, origin(arguments.plan), ignore=arguments.ignore or ()).files
    report = tp.Report((tp.FileReport(checked.path, graph.diagnostics + checked.diagnostics),))
    return write_report(report, chosen, arguments)
