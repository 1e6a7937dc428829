"""The `graph` command."""

from tosca_potentials.cli.declaring import File, command
from tosca_potentials.cli.invocation import Invocation
from tosca_potentials.cli.results import VIEW_FORMATS, Expand, Focus, write_view


@command(
    formats=VIEW_FORMATS,
    examples=[
        "service.yaml",
        "service.yaml -o graph.html",
        "service.yaml --focus database -o database.svg",
        "service.yaml -i cpus=4 -o graph.json",
    ],
)
def run(invocation: Invocation, file: File, focus: Focus = None, expand: Expand = False) -> int:
    """Show every potential of every requirement."""
    graph, status = invocation.load(file)
    if graph is not None:
        write_view(invocation, graph, focus, expand)
    return status
