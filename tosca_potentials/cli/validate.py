"""The `validate` command."""

from __future__ import annotations

import argparse

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, api_options, chosen_format, origin
from tosca_potentials.cli.reports import REPORT_FORMATS, write_report

_EXAMPLES = """\
  tosca-potentials validate service.yaml
  tosca-potentials validate --offline --strict templates/*.yaml
  tosca-potentials validate package.csar --format json"""


def register(commands: Commands) -> None:
    summary = "check grammar, types and values, and that every requirement can be satisfied"
    parser = add_command(commands, "validate", _run, summary, _EXAMPLES, REPORT_FORMATS)
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILE_HELP)
    parser.add_argument(
        "--on-demand", action="store_true", help="check placement rules as `plan --on-demand` would apply them"
    )


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    return write_report(tp.validate(*map(origin, arguments.files), **api_options(arguments)), chosen, arguments)
