"""Builds the parser from the commands, and runs one."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from importlib import import_module

from tosca_potentials.cli.output import OutputFailed, say
from tosca_potentials.release import VERSION

_COMMANDS = {name: name for name in ("validate", "graph", "explain", "plan", "check")} | {
    "eval": "evaluate",
    "completion": "completion",
}


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tosca-potentials",
        description="Checks TOSCA service templates, finds every way to satisfy each requirement, and plans among them.",
        epilog="Each command has its own --help, with examples.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    wanted = arguments[0] if arguments else ""
    # Only the help and the completion script need every command.
    for module in [_COMMANDS[wanted]] if wanted in _COMMANDS and wanted != "completion" else _COMMANDS.values():
        import_module(f"tosca_potentials.cli.{module}").register(commands)
    if wanted in commands.choices:
        return commands.choices[wanted].parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> int:
    try:
        options = _parse(arguments)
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
        from tosca_potentials.api.workspace import internal_error_message

        say(f"tosca-potentials: error[internal-error]: {internal_error_message(error)}")
        return 1
    return status
