"""The `completion` command.

The scripts come from shtab. Typer's own do not cover tcsh, offer no file names in fish, and start Python at each key.
"""

import argparse
from typing import Annotated, Literal

import typer
from typer.core import TyperGroup, TyperOption

from tosca_potentials.cli.declaring import command
from tosca_potentials.cli.exit_status import SUCCESS
from tosca_potentials.cli.output import write


@command(
    examples=[
        "bash >> ~/.bash_completion",
        "zsh > ~/.zfunc/_tosca-potentials",
        "fish > ~/.config/fish/completions/tosca-potentials.fish",
    ]
)
def run(
    context: typer.Context,
    shell: Annotated[
        Literal["bash", "zsh", "fish", "tcsh"], typer.Argument(metavar="SHELL", help="bash, zsh, fish or tcsh")
    ],
) -> int:
    """Print a script that completes commands and options in a shell."""
    import shtab

    program = context.find_root().command
    assert isinstance(program, TyperGroup)
    write(shtab.complete(_as_argparse(program), shell), None)
    return SUCCESS


def _as_argparse(program: TyperGroup) -> argparse.ArgumentParser:
    """Describes the commands and their options in the only form that shtab reads."""
    import shtab

    completers = {"FILE": shtab.FILE, "PATH": shtab.FILE, "PLAN": shtab.FILE, "DIR": shtab.DIRECTORY}
    parser = argparse.ArgumentParser(prog="tosca-potentials")
    parser.add_argument("--version", action="version")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, subcommand in program.commands.items():
        subparser = subparsers.add_parser(name, help=subcommand.help)
        for parameter in subcommand.params:
            metavar = (parameter.metavar or "").removesuffix("...")
            if not isinstance(parameter, TyperOption):
                action = subparser.add_argument(parameter.opts[0], nargs="+" if parameter.nargs == -1 else None)
            elif parameter.is_flag:
                action = subparser.add_argument(*parameter.opts, action="store_true", help=parameter.help)
            else:
                kind = "append" if parameter.multiple else "store"
                action = subparser.add_argument(*parameter.opts, action=kind, help=parameter.help)
            if metavar in completers:
                vars(action)["complete"] = completers[metavar]
            elif metavar.startswith("{"):
                action.choices = metavar.strip("{}").split(",")
            else:
                action.choices = getattr(parameter.type, "choices", None)
    return parser
