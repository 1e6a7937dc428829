"""Builds the parser from the commands, and runs one."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from tosca_potentials.cli.output import OutputFailed, say
from tosca_potentials.release import VERSION

_COMMANDS = ("validate", "graph", "explain", "plan", "check", "evaluate", "completion")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tosca-potentials",
        description="Checks TOSCA service templates, finds every way to satisfy each requirement, and plans among them.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        if find_spec(f"tosca_potentials.cli.{command}"):
            import_module(f"tosca_potentials.cli.{command}").register(commands)
    return parser


def main(arguments: Sequence[str]) -> int:
    try:
        options = build_parser().parse_args(arguments)
        status: int = options.run(options)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 2
    except BrokenPipeError:
        return 141
    except OutputFailed as failure:
        say(f"tosca-potentials: {failure}")
        return 1
    except Exception as error:
        if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
            raise
        from tosca_potentials.api.session import internal_error_message

        say(f"tosca-potentials: error[internal-error]: {internal_error_message(error)}")
        return 1
    return status
