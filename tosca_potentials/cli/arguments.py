"""The options that commands share, and how they become those of the API."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tosca_potentials.diagnostics.codes import KINDS

if TYPE_CHECKING:
    from tosca_potentials.api.options import Options
    from tosca_potentials.source.packages import Origin

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
FILE_HELP = "a YAML file, a CSAR, a folder that holds an unpacked CSAR, or - for standard input"
_FORMATS_BY_SUFFIX = {"yaml": "json", "yml": "json", "txt": "text", "gv": "dot", "mmd": "mermaid", "htm": "html"}


class _Help(argparse.RawDescriptionHelpFormatter):
    """A usage line that names the arguments, and leaves the many options to the list below it."""

    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], groups: Any, prefix: str | None = None
    ) -> None:
        self._prog += "" if usage else " [options]"
        super().add_usage(usage, [action for action in actions if not action.option_strings], groups, prefix)


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[argparse.Namespace], int],
    summary: str,
    examples: str,
    formats: Sequence[str],
) -> argparse.ArgumentParser:
    """A command with the shared options. The first format is the default."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"examples:\n{examples}",
        formatter_class=_Help,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run, formats=formats, parser=parser)
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=formats, help=f"default: by the extension of --output, or else {formats[0]}")
    add("-o", "--output", metavar="FILE", help="write the result here, whole or not at all")
    add(
        "--show-inputs",
        action="store_true",
        help="show free text given as an input, and not the expression that gave it",
    )
    add = parser.add_argument_group("inputs and existing nodes").add_argument
    add("-i", "--input", metavar="NAME=VALUE", type=_pair, action="append", help="an input, read by its declared type")
    add("--inputs", metavar="FILE", action="append", help="a YAML or JSON map of inputs")
    add("--inventory", metavar="PATH", action="append", help="a file or folder of nodes that already exist")
    add("--catalog", metavar="PATH", action="append", help="a file or folder of templates that may substitute nodes")
    add = parser.add_argument_group("strictness").add_argument
    add("--strict", action="store_true", help="make extensions and departures from the standard errors")
    add("--allow-dangling", action="store_true", help="make an unsatisfied requirement a warning, and leave it open")
    add("--leave-open", metavar="[NODE.]REQUIREMENT", action="append", help="leave this unassigned requirement open")
    add("--ignore", metavar="CODE", type=_code, action="append", help="drop the warnings with this code")
    add(
        "--ignore-files",
        metavar="PATTERN",
        action="append",
        help="report only mistakes in these files, such as a vendor's",
    )
    add = parser.add_argument_group("imports").add_argument
    add("--profile-path", metavar="DIR", type=_folder, action="append", help="look for profiles below this folder")
    add(
        "--map-url",
        metavar="PREFIX=DIR",
        type=_url_pair,
        action="append",
        help="read URLs with this prefix from a folder",
    )
    add("--offline", action="store_true", help="never use the network; mapped URLs and the cache still work")
    add("--allow-host", metavar="HOST", action="append", help="permit imports from this loopback or private host")
    return parser


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name:
        raise argparse.ArgumentTypeError("it must be NAME=VALUE")
    return name, value


def _url_pair(text: str) -> tuple[str, str]:
    prefix, _, folder = text.partition("=")
    if not prefix or not folder:
        raise argparse.ArgumentTypeError("it must be PREFIX=DIR")
    return prefix, folder


def _folder(text: str) -> str:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return text


def _code(text: str) -> str:
    if text not in KINDS:
        from tosca_potentials.diagnostics.suggestions import closest

        hint = closest(text, KINDS)
        raise argparse.ArgumentTypeError(f"there is no code {text!r}" + (f"; did you mean '{hint}'?" if hint else ""))
    return text


def chosen_format(arguments: argparse.Namespace) -> str:
    """Exits with a usage error if --output names a format that the command lacks, or would destroy an input."""
    read = [arguments.file] if "file" in arguments else [*arguments.files]
    read += [*(arguments.inputs or ()), *(arguments.inventory or ()), *(arguments.catalog or ())]
    if any(is_output(name, arguments) for name in (*read, getattr(arguments, "plan", None))):
        arguments.parser.error(f"--output would overwrite '{arguments.output}', which this command reads")
    if is_output(getattr(arguments, "previous", None), arguments):
        if arguments.format not in (None, "json"):
            arguments.parser.error("--output names the previous plan, which only JSON may replace")
        return "json"
    suffix = os.path.splitext(arguments.output or "")[1][1:].lower()
    implied = _FORMATS_BY_SUFFIX.get(suffix, suffix)
    if (
        not arguments.format
        and implied not in arguments.formats
        and implied in ("json", "dot", "mermaid", "svg", "png", "html", "sarif", "pdf")
    ):
        arguments.parser.error(f"this command cannot write {implied}; its formats are {', '.join(arguments.formats)}")
    chosen: str = arguments.format or (implied if implied in arguments.formats else arguments.formats[0])
    return chosen


def is_output(name: str | None, arguments: argparse.Namespace) -> bool:
    """Whether --output is this very file."""
    if name is None or arguments.output is None:
        return False
    return os.path.isfile(name) and os.path.isfile(arguments.output) and os.path.samefile(name, arguments.output)


def origin(name: str) -> Origin:
    from tosca_potentials.source.locations import MAX_FILE_BYTES
    from tosca_potentials.source.packages import Text

    return Text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b"", "<stdin>") if name == "-" else name


def api_options(arguments: argparse.Namespace) -> Options:
    from tosca_potentials.model.templates.inputs import InputText

    return {
        "inputs": {name: InputText(value) for name, value in arguments.input or ()},
        "inputs_files": [origin(name) for name in arguments.inputs or ()],
        "show_inputs": arguments.show_inputs,
        "strict": arguments.strict,
        "allow_dangling": arguments.allow_dangling,
        "leave_open": arguments.leave_open or (),
        "ignore": arguments.ignore or (),
        "ignore_files": arguments.ignore_files or (),
        "profile_paths": arguments.profile_path or (),
        "map_url": dict(arguments.map_url or ()),
        "network": not arguments.offline,
        "allow_hosts": arguments.allow_host or (),
        "inventory": arguments.inventory or (),
        "catalog": arguments.catalog or (),
        "on_demand": getattr(arguments, "on_demand", False),
    }
