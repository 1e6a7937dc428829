"""The `completion` command."""

from __future__ import annotations

import argparse
from functools import partial

from tosca_potentials.cli.arguments import Commands
from tosca_potentials.cli.output import write

_EXAMPLES = """\
examples:
  eval "$(tosca-potentials completion bash)"
  tosca-potentials completion zsh > ~/.zfunc/_tosca-potentials
  tosca-potentials completion fish > ~/.config/fish/completions/tosca-potentials.fish"""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "completion",
        help="print a script that completes commands and options in a shell",
        description="Print a script that completes commands and options in a shell.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))
    parser.set_defaults(run=partial(_run, commands))


def _run(commands: Commands, arguments: argparse.Namespace) -> int:
    import shtab

    paths = {"FILE": shtab.FILE, "PATH": shtab.FILE, "PLAN": shtab.FILE, "DIR": shtab.DIRECTORY}
    for command in commands.choices.values():
        for action in command._actions:
            if action.metavar in paths:
                vars(action)["complete"] = paths[str(action.metavar)]
    whole = argparse.ArgumentParser(prog="tosca-potentials")
    whole.add_argument("--version", action="version")
    whole._add_action(commands)
    write(shtab.complete(whole, arguments.shell), None)
    return 0
