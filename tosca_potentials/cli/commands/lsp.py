"""The `lsp` command."""

from importlib.util import find_spec
from typing import Annotated

import typer

from tosca_potentials.api.options import Options
from tosca_potentials.cli.declaring import command
from tosca_potentials.cli.errors import UsageError


@command(takes_options=True, examples=["", "--inventory inventory/ --allow-dangling"])
def run(
    options: Options,
    fetch: Annotated[
        bool, typer.Option("--network", help="fetch imported URLs, which is off by default", rich_help_panel="imports")
    ] = False,
    stdio: Annotated[bool, typer.Option("--stdio", help="changes nothing; some editors always pass it")] = False,
) -> int:
    """Run a language server for editors, on standard input and output."""
    if find_spec("pygls") is None:
        raise UsageError("the language server needs the extra 'lsp': pip install 'tosca-potentials[lsp]'")
    from tosca_potentials.editor.server import serve

    is_offline = not options["network"]
    return serve({**options, "network": fetch}, is_offline)
