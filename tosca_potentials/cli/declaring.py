"""Makes a typer command of a function, and gives it the options that all commands share."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar, cast

import typer
from attrs import frozen

from tosca_potentials.api.options import Flag, Options, as_list, flags_of
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.invocation import Invocation, origin
from tosca_potentials.cli.subcommand import Subcommand
from tosca_potentials.source.files import recording_reads

Parsed = TypeVar("Parsed")

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="a YAML file, a CSAR, a folder that holds an unpacked CSAR, or - for standard input"
    ),
]


@frozen(eq=False, repr=False)
class Command:
    """A function that is a command. Its docstring is the summary in the help, and its result is the exit status."""

    function: Callable[..., int]
    examples: Sequence[str]
    formats: Sequence[str]
    takes_options: bool

    def add_to(self, app: typer.Typer, name: str) -> None:
        """Registers it with typer under this name."""
        examples = "\n".join(f"  tosca-potentials {name} {example}".rstrip() for example in self.examples)
        function = self.function
        if self.formats:
            function = _with_shared_options(function, name, self.formats)
        elif self.takes_options:
            function = _with_library_options(function, name)
        summary = inspect.getdoc(self.function)
        app.command(name, cls=Subcommand, help=summary, short_help=summary, epilog=examples)(function)


def command(
    *, examples: Sequence[str], formats: Sequence[str] = (), takes_options: bool = False
) -> Callable[[Callable[..., int]], Command]:
    """Declares a command. Each example is what follows the command's name.

    With `formats`, of which the first is the default, it has `--format`, `--output` and the shared options, and gets
    them as its first parameter, an `Invocation`. With `takes_options`, it has only the shared options, and gets
    them as `Options`. Its other parameters are declared in typer's usual way.
    """
    return lambda function: Command(function, examples, formats, takes_options)


def checked(parse: Callable[[Any], Parsed]) -> Callable[[Any], Parsed]:
    """A `parser` for typer that reports the reason of a ValueError. Typer's own would show the value, perhaps a secret."""

    def parse_or_refuse(given: Any) -> Parsed:
        try:
            return parse(given)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return parse_or_refuse


def _with_shared_options(function: Callable[..., int], name: str, formats: Sequence[str]) -> Callable[..., int]:
    """Wraps a command's function in one whose signature, which typer reads, also has the shared options."""
    shared = flags_of(name)

    def run(context: typer.Context, requested_format: str | None, output: str | None, **arguments: Any) -> int:
        named_files = _named_files(context)
        replaceable = named_files.pop("previous", None) if name == "plan" else None
        with recording_reads() as files_read:
            options = _library_options(shared, {keyword: arguments.pop(keyword) for keyword in shared})
            invocation = Invocation(options, formats, requested_format, output, files_read, replaceable)
            invocation.check_before_starting(path for given in named_files.values() for path in as_list(given))
            return function(invocation, **arguments)

    own_parameters = _own_parameters(function)
    shared_parameters = [_flag_parameter(keyword, flag) for keyword, flag in shared.items()]
    context_parameter = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
    parameters = [context_parameter, *own_parameters, *_output_parameters(formats), *shared_parameters]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _with_library_options(function: Callable[..., int], name: str) -> Callable[..., int]:
    """Does as `_with_shared_options` for a command that writes no result, and has its own use for standard input."""
    shared = flags_of(name)

    def run(**arguments: Any) -> int:
        typed = {keyword: arguments.pop(keyword) for keyword in shared}
        if any(flag.reads_stdin and "-" in as_list(typed[keyword]) for keyword, flag in shared.items()):
            raise UsageError("this command cannot read a file from standard input")
        return function(_library_options(shared, typed), **arguments)

    own_parameters = _own_parameters(function)
    shared_parameters = [_flag_parameter(keyword, flag) for keyword, flag in shared.items()]
    vars(run)["__signature__"] = inspect.Signature([*own_parameters, *shared_parameters])
    return run


def _own_parameters(function: Callable[..., int]) -> list[inspect.Parameter]:
    """Returns the parameters of a command's function but the first, which gets the shared options."""
    _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
    return parameters


def _named_files(context: typer.Context) -> dict[str, Any]:
    """What was typed for each parameter that names input files."""
    return {
        parameter.name: context.params[parameter.name]
        for parameter in context.command.params
        if parameter.name and parameter.name != "output" and re.search("FILE|PATH|PLAN", parameter.metavar or "")
    }


def _parameter(name: str, value_type: Any, option: object, default: object = None) -> inspect.Parameter:
    annotation = Annotated[value_type, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _output_parameters(formats: Sequence[str]) -> list[inspect.Parameter]:
    """`--format` and `--output`."""

    def known_format(name: str) -> str:
        if name not in formats:
            raise ValueError(f"{name!r} is not one of {', '.join(formats)}")
        return name

    format_option = typer.Option(
        "--format",
        metavar="{" + ",".join(formats) + "}",
        parser=checked(known_format),
        help=f"default: by the extension of --output, or else {formats[0]}",
        rich_help_panel="output",
    )
    output_option = typer.Option(
        "-o", "--output", metavar="FILE", help="write the result here, whole or not at all", rich_help_panel="output"
    )
    return [_parameter("requested_format", str | None, format_option), _parameter("output", str | None, output_option)]


def _flag_parameter(keyword: str, flag: Flag) -> inspect.Parameter:
    names = flag.spelling.split()
    metavar = None if flag.is_switch else names.pop()
    option = typer.Option(*names, metavar=metavar, help=flag.help, rich_help_panel=flag.section)
    if metavar is None:
        return _parameter(keyword, bool, option, default=False)
    return _parameter(keyword, list[str] | None if flag.repeatable else str | None, option)


def _library_options(shared: dict[str, Flag], typed: dict[str, Any]) -> Options:
    """Turns what was typed for the shared flags into keywords of the library."""
    options = {}
    for keyword, value in typed.items():
        flag = shared[keyword]
        if value is None:
            continue
        if flag.reads_stdin:
            value = [origin(name) for name in value] if flag.repeatable else origin(value)
        try:
            options[keyword] = flag.convert(value) if flag.convert else value
        except ValueError as error:
            long_name = next(name for name in flag.spelling.split() if name.startswith("--"))
            raise typer.BadParameter(str(error), param_hint=f"'{long_name}'") from None
    return cast(Options, options)


def parse_seconds(given: str | float) -> float:
    """Reads a time limit."""
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise ValueError("it must be a number of seconds above 0")
    return seconds
