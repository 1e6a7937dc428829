"""The options that the library and the command line share, each declared once."""

import os
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatch
from typing import Annotated, Any, TypeAlias, TypedDict

from attrs import frozen

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.source.packages import Origin, Text

Names: TypeAlias = Iterable[str] | str
Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Iterable[Path] | Path
Origins: TypeAlias = Iterable[Origin] | Origin


@frozen
class Flag:
    """How an option is written on the command line."""

    spelling: str
    """As the help shows it. `--strict` is a switch, and `-i --input NAME=VALUE` takes a value."""
    section: str
    """The heading that it has in the help."""
    help: str
    convert: Callable[[Any], object] | None = None
    """Turns what was typed into the library's value, or raises ValueError with the reason."""
    repeatable: bool = True
    """Whether a flag that takes a value gives a list of them."""
    reads_stdin: bool = False
    """Whether the value `-` stands for standard input."""
    commands: tuple[str, ...] | None = None
    """The commands that have it, if not all do."""

    @property
    def is_switch(self) -> bool:
        """Whether it takes no value."""
        return self.spelling.split()[-1].startswith("-")


def split_inputs(pairs: list[str]) -> dict[str, object]:
    """Turns each NAME=VALUE into an input. Raises ValueError."""
    from tosca_potentials.model.builders.inputs import InputText

    inputs: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name:
            raise ValueError("it must be NAME=VALUE")
        inputs[name] = InputText(value)
    return inputs


def check_inputs_files(files: list[Origin]) -> list[Origin]:
    """Refuses `--inputs NAME=VALUE`, as the message about a missing file would show the value."""
    if any(isinstance(file, str) and "=" in file and not os.path.exists(file) for file in files):
        raise ValueError("there is no such file; give NAME=VALUE with --input")
    return files


def _split_url_map(pairs: list[str]) -> dict[str, str]:
    folders = {}
    for pair in pairs:
        prefix, _, folder = pair.partition("=")
        if not prefix or not folder:
            raise ValueError("it must be PREFIX=DIR")
        folders[prefix] = folder
    return folders


def _existing_folders(paths: list[str]) -> list[str]:
    for path in paths:
        if not os.path.isdir(path):
            raise ValueError(f"{path!r} is not a folder")
    return paths


def _known_codes(codes: list[str]) -> list[str]:
    from tosca_potentials.diagnostics.suggestions import with_suggestion

    for code in codes:
        if code not in KINDS:
            raise ValueError(with_suggestion(f"there is no code {code!r}", code, KINDS))
    return codes


_OUTPUT = "output"
_INPUTS = "inputs and existing nodes"
_STRICTNESS = "strictness"
_IMPORTS = "imports"


class Options(TypedDict, total=False):
    """The keywords of `validate` and `load`. Each one's `Flag` makes it an option of the command line too."""

    show_inputs: Annotated[
        bool, Flag("--show-inputs", _OUTPUT, "show free text given as an input, and not the expression that gave it")
    ]
    inputs: Annotated[
        Mapping[str, object],
        Flag("-i --input NAME=VALUE", _INPUTS, "an input, read by its declared type", split_inputs),
    ]
    inputs_files: Annotated[
        Origins, Flag("--inputs FILE", _INPUTS, "a YAML or JSON map of inputs", check_inputs_files, reads_stdin=True)
    ]
    """Later files, and then `inputs`, win."""
    inventory: Annotated[Origins, Flag("--inventory PATH", _INPUTS, "a file or folder of nodes that already exist")]
    catalog: Annotated[
        Origins, Flag("--catalog PATH", _INPUTS, "a file or folder of templates that may substitute nodes")
    ]
    policies: Annotated[
        Origins,
        Flag("--policies FILE", _INPUTS, "a file of more policies for the service, its inventory and its offers"),
    ]
    flavour: Annotated[
        str, Flag("--flavour ID", _INPUTS, "the deployment flavour of an ETSI package", repeatable=False)
    ]
    on_demand: Annotated[
        bool,
        Flag(
            "--on-demand",
            "what to plan",
            "give targets that state no count as many instances as are needed",
            commands=("validate", "lsp", "plan"),
        ),
    ]
    strict: Annotated[bool, Flag("--strict", _STRICTNESS, "make extensions and departures from the standard errors")]
    allow_dangling: Annotated[
        bool, Flag("--allow-dangling", _STRICTNESS, "make an unsatisfied requirement a warning, and leave it open")
    ]
    leave_open: Annotated[
        Names, Flag("--leave-open [NODE.]REQUIREMENT", _STRICTNESS, "leave this unassigned requirement open")
    ]
    ignore: Annotated[Names, Flag("--ignore CODE", _STRICTNESS, "drop the warnings with this code", _known_codes)]
    ignore_files: Annotated[
        Names, Flag("--ignore-files PATTERN", _STRICTNESS, "report only mistakes in these files, such as a vendor's")
    ]
    profile_paths: Annotated[
        Paths, Flag("--profile-path DIR", _IMPORTS, "look for profiles below this folder", _existing_folders)
    ]
    import_paths: Annotated[
        Paths,
        Flag(
            "--import-path DIR", _IMPORTS, "take an import that is missing from here, by file name", _existing_folders
        ),
    ]
    types: Annotated[Origins, Flag("--types PATH", _IMPORTS, "a file or folder of types that need no import")]
    map_url: Annotated[
        Mapping[str, Path],
        Flag("--map-url PREFIX=DIR", _IMPORTS, "read URLs with this prefix from a folder", _split_url_map),
    ]
    network: Annotated[
        bool,
        Flag(
            "--offline",
            _IMPORTS,
            "never use the network; mapped URLs and the cache still work",
            convert=lambda offline: not offline,
        ),
    ]
    """Off unless asked for."""
    allow_hosts: Annotated[
        Names, Flag("--allow-host HOST", _IMPORTS, "permit imports from this loopback or private host")
    ]


def flags() -> dict[str, Flag]:
    """The flag of each option that has one, by its keyword."""
    return {
        keyword: annotation.__metadata__[0]
        for keyword, annotation in Options.__annotations__.items()
        if hasattr(annotation, "__metadata__")
    }


def flags_of(command: str) -> dict[str, Flag]:
    """The flags that one command has, by their keywords."""
    return {keyword: flag for keyword, flag in flags().items() if flag.commands is None or command in flag.commands}


def option_items(options: Options, keyword: str) -> list[Any]:
    """The items of an option that takes one item or several."""
    return as_list(options.get(keyword))


def is_ignored_file(file: str, patterns: Iterable[str]) -> bool:
    """Whether the name of a file, as diagnostics show it, matches a pattern of `ignore_files`."""
    return any(fnmatch(file.removeprefix("./"), pattern.removeprefix("./")) for pattern in patterns)


def without_ignored(diagnostics: Iterable[Diagnostic], options: Options) -> tuple[Diagnostic, ...]:
    """Applies `ignore` and `ignore_files` to diagnostics that arise after loading. Errors always stay."""
    codes, patterns = option_items(options, "ignore"), option_items(options, "ignore_files")
    return tuple(
        diagnostic
        for diagnostic in diagnostics
        if diagnostic.severity == "error"
        or not (diagnostic.code in codes or is_ignored_file(diagnostic.file, patterns))
    )


def as_list(given: Any) -> list[Any]:
    """The given items as a list, where one name or file stands for a list of one."""
    if not given:
        return []
    return [given] if isinstance(given, str | os.PathLike | Text) else list(given)


def check_names(options: Options) -> None:
    """Raises TypeError for a keyword that is no option, as Python does for other keywords."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
