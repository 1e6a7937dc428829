"""Where our commands differ from typer's own, in their help and in parsing."""

from typing import Any

from typer.core import TyperCommand, TyperOption

from tosca_potentials.cli.errors import UsageError


class Subcommand(TyperCommand):
    """A command whose plain-text help has its options under headings, and ends with examples.

    Typer does not export the types of `ctx` and `formatter`.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Keeps `-o --strict` and `-o=plan.json` from naming the files `--strict` and `=plan.json`."""
        options = [parameter for parameter in self.params if isinstance(parameter, TyperOption)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        arguments = []
        for argument, following in zip(args, [*args[1:], ""], strict=False):
            if takes_value.get(argument) and following.partition("=")[0] in takes_value:
                raise UsageError(f"Option '{argument}' requires an argument.")
            name, equals, value = argument.partition("=")
            arguments += [name, value] if equals and takes_value.get(name) else [argument]
        return super().parse_args(ctx, arguments)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if not isinstance(parameter, TyperOption)]
        return ["[options]", *(str(argument.metavar) for argument in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            heading = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name}s"
            if row := parameter.get_help_record(ctx):
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write(f"\nexamples:\n{self.epilog}\n")
