"""Runs the command that the arguments name, and turns the way that it ends into an exit status."""

import os
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from tosca_potentials.cli.errors import OutputFailed, PipeClosed, UsageError
from tosca_potentials.cli.exit_status import FAILURE, PIPE_CLOSED, WRONG_USAGE
from tosca_potentials.cli.output import say, write
from tosca_potentials.release import VERSION

PROGRAM = "tosca-potentials"

# Each command's module in commands/, in the order of the help.
COMMANDS = {
    "validate": "validate",
    "graph": "graph",
    "explain": "explain",
    "describe": "describe",
    "diff": "diff",
    "plan": "plan",
    "check": "check",
    "steps": "steps",
    "eval": "evaluate",
    "lsp": "lsp",
    "completion": "completion",
}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        write(f"{PROGRAM} {VERSION}\n", None)
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", help="show the version and exit", callback=_show_version)
    ] = False,
) -> None:
    """Checks TOSCA service templates, finds every way to satisfy each requirement, and plans among them."""


def build_app(command_names: Iterable[str]) -> typer.Typer:
    """The typer application with these commands."""
    app = typer.Typer(
        callback=_program,
        epilog="Each command has its own --help, with examples.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
        add_completion=False,
        rich_markup_mode=None,
    )
    for name in command_names:
        import_module(f"tosca_potentials.cli.commands.{COMMANDS[name]}").run.add_to(app, name)
    return app


def _without_values(message: str, arguments: Sequence[str]) -> str:
    """Hides the inputs that a usage error repeats: a NAME=VALUE with no `-i`, and a value after a space, not a `=`."""
    for option, _, word in zip(arguments, arguments[1:], arguments[2:], strict=False):
        if option in ("-i", "--input") and not word.startswith("-") and "extra argument" in message:
            message = re.sub(rf"(?<=[( ]){re.escape(word)}(?=[) ])(?=[^(]*$)", "...", message)
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if equals and value and not name.startswith("-"):
            message = message.replace(argument, f"{name}=...")
    return message


def main(arguments: Sequence[str]) -> int:
    """Runs one command, and gives its exit status."""
    # Only the help and the completion script need every command, and importing the others would slow the start.
    named = arguments[0] if arguments and arguments[0] in COMMANDS else None
    try:
        program = typer.main.get_command(build_app(COMMANDS if named in (None, "completion") else arguments[:1]))
        status: int = program.main(arguments, PROGRAM, standalone_mode=False)
    except (UsageError, typer.TyperException) as error:
        called = f"{PROGRAM} {named}" if named else PROGRAM
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        say(f"{called}: error: {_without_values(message, arguments)}")
        say(f"Try '{called} --help'.")
        return WRONG_USAGE
    except PipeClosed:
        return PIPE_CLOSED
    except OutputFailed as failure:
        say(f"{PROGRAM}: {failure}")
        return FAILURE
    except Exception as error:
        if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
            raise
        from tosca_potentials.api.workspace import internal_error_message

        say(f"{PROGRAM}: error[internal-error]: {internal_error_message(error)}")
        return FAILURE
    return status
