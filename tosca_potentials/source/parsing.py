"""Runs a YAML parser over a source, and puts into words why it refuses one."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from itertools import islice

import yaml
from yaml._yaml import CParser
from yaml.reader import ReaderError

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.yaml_tree import Tree, TreeBuilder

# libyaml refuses some valid YAML 1.2, such as `[::1]`. The parser that takes it is 40 times slower.
_MOST_BYTES_FOR_SLOW_PARSER = 500_000
# These are wrong in every version of YAML. They are also what half-typed text usually gives, which must be quick.
_CERTAIN_PROBLEMS = (
    "could not find expected ':'",
    "mapping values are not allowed in this context",
    "did not find expected key",
    "did not find expected '-' indicator",
    "found unexpected end of stream",
)
_MOST_EVENTS_IN_EXCERPT = 200
_MOST_LINES_RUN_ON = 20


def parse(source: Source) -> Tree:
    """Returns the tree of a YAML or JSON file. Raises FindingError."""
    try:
        return TreeBuilder(source).build(CParser(source.data).get_event)
    except ReaderError as error:
        raise _encoding_error(source, error) from None
    except yaml.MarkedYAMLError as error:
        tree = _parse_as_yaml_1_2(source) if _may_be_yaml_1_2(source, error) else None
        if tree is None:
            raise _syntax_error(source, error) from None
        return tree


def _may_be_yaml_1_2(source: Source, error: yaml.MarkedYAMLError) -> bool:
    """Whether the slow parser is worth trying on what libyaml has refused."""
    if "Unicode character escape" in (error.problem or ""):
        return True
    if len(source.data) >= _MOST_BYTES_FOR_SLOW_PARSER or error.problem in _CERTAIN_PROBLEMS:
        return False
    excerpt = Source(source.name, "\n".join(_lines_that_matter(source.lines, error)).encode(errors="replace"))
    return not (_has_same_error(excerpt, error) and _stops_slow_parser(excerpt, error))


def _lines_that_matter(lines: list[str], error: yaml.MarkedYAMLError) -> list[str]:
    """Empties the lines before an error, but for the last and those that enclose it, to spare the slow parser them."""
    first = min((mark.line for mark in (error.context_mark, error.problem_mark) if mark), default=0)
    kept = lines[first:]
    enclosed = math.inf
    before = []
    for line in reversed(lines[:first]):
        content = line.lstrip(" ")
        # A dash counts as indentation, since it may stand right below its list's key.
        indentation = len(line) - len(content) + (1 if content.startswith("- ") else 0)
        if content and not content.startswith("#") and indentation < enclosed:
            enclosed = indentation
            before.append(line)
        else:
            before.append("")
    return [*reversed(before), *kept]


def _has_same_error(excerpt: Source, error: yaml.MarkedYAMLError) -> bool:
    """Whether libyaml refuses an excerpt at the same place and for the same reason as the whole."""
    try:
        CParser(excerpt.data).raw_parse()
    except yaml.YAMLError as again:
        return isinstance(again, yaml.MarkedYAMLError) and _problem_of(again) == _problem_of(error)
    return False


def _problem_of(error: yaml.MarkedYAMLError) -> tuple[object, ...]:
    mark = error.problem_mark
    return error.problem, mark and (mark.line, mark.column)


def _stops_slow_parser(excerpt: Source, error: yaml.MarkedYAMLError) -> bool:
    """Whether the slow parser fails just where libyaml has. A failure elsewhere may come of the emptied lines."""
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    if (mark := error.problem_mark) is None:
        return False
    try:
        for event in islice(_yaml_1_2_events(excerpt), _MOST_EVENTS_IN_EXCERPT):
            if event.start_mark and event.start_mark.line > mark.line:
                break
    except MarkedYAMLError as again:
        stopped = again.problem_mark
        # For a wrong escape, one points at the backslash and the other at the letter.
        is_escape = error.problem == "found unknown escape character"
        return (
            stopped is not None
            and stopped.line == mark.line
            and stopped.column == mark.column + (1 if is_escape else 0)
        )
    except (YAMLError, AssertionError, ValueError, OverflowError):
        pass
    return False


def _parse_as_yaml_1_2(source: Source) -> Tree | None:
    from ruamel.yaml.error import YAMLError

    try:
        return TreeBuilder(source).build(_yaml_1_2_events(source).__next__)
    except (YAMLError, AssertionError, ValueError, OverflowError):
        return None


def _yaml_1_2_events(source: Source) -> Iterator[yaml.Event]:
    """Yields the events of ruamel.yaml's parser, as those of PyYAML."""
    from ruamel.yaml import YAML

    for event in YAML(typ="safe", pure=True).parse(io.BytesIO(source.data)):
        converted = object.__new__(getattr(yaml, type(event).__name__))
        for field in ("start_mark", "end_mark", "anchor", "tag", "value", "style", "flow_style"):
            setattr(converted, field, getattr(event, field, None))
        if converted.style == '"':
            # JSON writes a character such as an emoji as two escapes.
            converted.value = converted.value.encode("utf-16", "surrogatepass").decode("utf-16")
        yield converted


def _encoding_error(source: Source, error: ReaderError) -> FindingError:
    before = source.data[: error.position]
    at = Span(source, before.count(b"\n"), len(before) - before.rfind(b"\n") - 1)
    if b"\0" in source.data:
        message = "this is binary data, or UTF-16 without a byte order mark; save it as UTF-8"
    elif "control" in error.reason:
        message = "YAML does not allow the control character here"
    else:
        message = "the file is not UTF-8 or UTF-16, but perhaps in a legacy encoding; save it as UTF-8"
    return FindingError("encoding", at, message)


def _syntax_error(source: Source, error: yaml.MarkedYAMLError) -> FindingError:
    mark = error.problem_mark or error.context_mark
    at = Span(source, mark.line, mark.column) if mark else Span(source)
    last_line = max((number for number, line in enumerate(source.lines) if line), default=0)
    if at.line > last_line:
        # The file ended too soon, which is shown on its last line and not past it.
        at = Span(source, last_line, len(source.lines[last_line]))
    line = source.lines[at.line]
    indentation = line.removesuffix(line.lstrip())
    if "\t" in indentation:
        return FindingError("yaml-syntax", at, "this line is indented with a tab; YAML allows only spaces")
    # A special space makes a key into text that runs on, so the parser fails only on a later line.
    for number in range(at.line, max(-1, at.line - _MOST_LINES_RUN_ON), -1):
        if special_space := source.special_space(number):
            return FindingError("yaml-syntax", *special_space)
    notes = []
    if error.context_mark:
        notes.append(f"{error.context} that starts on line {min(error.context_mark.line, last_line) + 1}")
    return FindingError("yaml-syntax", at, f"invalid YAML: {error.problem}", *notes)
