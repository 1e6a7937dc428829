"""What one run of a command was asked for, and the steps that all commands take with it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from attrs import frozen

import tosca_potentials as tp
from tosca_potentials.api.options import Options, without_ignored
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE, SUCCESS
from tosca_potentials.cli.output import paint_for, to_stderr, write
from tosca_potentials.cli.overwriting import check_is_not_read, check_is_not_tosca, is_among, statuses_of
from tosca_potentials.source.files import MAX_FILE_BYTES, record_read
from tosca_potentials.source.packages import Origin, Text

_FORMATS_BY_SUFFIX = {"yaml": "json", "yml": "json", "txt": "text", "gv": "dot", "mmd": "mermaid", "htm": "html"}
_SUFFIXES_THAT_PROMISE_A_FORMAT = ("json", "dot", "mermaid", "svg", "png", "html", "sarif", "pdf")


def origin(name: Origin) -> Origin:
    """The file that an argument names, where `-` is standard input."""
    if name != "-":
        return name
    if sys.stdin is None:
        return Text(b"", "<stdin>")
    with suppress(OSError):
        record_read(sys.stdin.buffer)
    return Text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "<stdin>")


def show_diagnostics(diagnostics: Iterable[tp.Diagnostic]) -> None:
    """Writes them to standard error."""
    from tosca_potentials.export.report_text import diagnostics_text

    to_stderr(diagnostics_text(diagnostics, paint_for(sys.stderr)))


@frozen(eq=False, repr=False)
class Invocation:
    """The shared options of one run of a command."""

    options: Options
    """The keywords for `validate` and `load`."""
    formats: Sequence[str]
    """Those that the command can write, the default first."""
    requested_format: str | None
    output: str | None
    files_read: list[os.stat_result]
    """It grows as the command reads files."""
    replaceable: str | None
    """The one input that the result may replace."""

    def format(self) -> str:
        """The format of the result: that of `--format`, or of the extension of `--output`, or the default."""
        if self.requested_format:
            return self.requested_format
        suffix = os.path.splitext(self.output or "")[1].removeprefix(".").lower()
        implied = _FORMATS_BY_SUFFIX.get(suffix, suffix)
        if implied in self.formats:
            return implied
        if implied in _SUFFIXES_THAT_PROMISE_A_FORMAT:
            raise UsageError(f"this command cannot write {implied}; its formats are {', '.join(self.formats)}")
        return self.formats[0]

    @property
    def output_file(self) -> str | None:
        """The file that the result goes to, or None for standard output."""
        return None if self.output == "-" else self.output

    @property
    def writes_to_file(self) -> bool:
        return self.output_file is not None

    @property
    def colour(self) -> bool:
        """Whether a result in text goes to a terminal that shows colour."""
        return not self.writes_to_file and paint_for(sys.stdout).colour

    def is_output(self, path: str | None) -> bool:
        """Whether `--output` is this very file, under any name."""
        return path is not None and self.output_file is not None and is_among(self.output_file, statuses_of([path]))

    def check_before_starting(self, named_files: Iterable[str]) -> None:
        """Raises UsageError for an `--output` that is sure to be refused."""
        self.format()
        if self.output_file is not None:
            check_is_not_read(self.output_file, statuses_of(named_files))
            check_is_not_tosca(self.output_file)

    def load(self, file: Origin) -> tuple[tp.Graph | None, int]:
        """The graph, if there is one, and the exit status so far. Diagnostics go to standard error."""
        try:
            graph = tp.load(origin(file), **self.options)
        except tp.InvalidTemplate as invalid:
            show_diagnostics(invalid.diagnostics)
            return invalid.graph, FAILURE
        show_diagnostics(graph.diagnostics)
        return graph, SUCCESS

    def show_warnings(self, warnings: Iterable[tp.Diagnostic]) -> None:
        """Shows those that arise after loading."""
        show_diagnostics(without_ignored(warnings, self.options))

    def write(self, content: str | bytes) -> None:
        """Writes the result to `--output`, or to standard output. Raises UsageError if that would replace an input."""
        if self.output_file is not None and not self.is_output(self.replaceable):
            check_is_not_read(self.output_file, self.files_read)
        write(content, self.output_file)
