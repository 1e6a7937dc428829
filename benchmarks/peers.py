"""The other TOSCA processors, each in a throw-away environment."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from processes import Run, measure

_PUCCINI = "import puccini.tosca, sys; puccini.tosca.compile(sys.argv[1])"
# tosca-parser never applies a filter, so its answer is checked by asking which host it chose.
TOSCA_PARSER_HOSTS = """
import sys
from toscaparser.tosca_template import ToscaTemplate
for node in ToscaTemplate(sys.argv[1]).nodetemplates:
    print(node.name, *(target.name for target in node.relationships.values()))
"""
TOSCA_PARSER_FILES = """
import sys
from toscaparser.tosca_template import ToscaTemplate
for path in sys.argv[1:]:
    try:
        ToscaTemplate(path)
        print(path)
    except Exception:
        pass
"""


class Peer(NamedTuple):
    name: str
    installs: tuple[tuple[str, ...], ...]
    command: tuple[str, ...]
    environment: tuple[tuple[str, str], ...] = ()

    def install(self, folder: Path) -> None:
        home = folder / self.name
        if not (home / "ready").exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            for arguments in self.installs:
                subprocess.run([home / "bin/pip", "install", *arguments], check=True, capture_output=True)
            (home / "ready").touch()

    def run(self, folder: Path, *arguments: object, runs: int = 1, limit: float = 60, cwd: Path | None = None) -> Run:
        program, *rest = arguments
        return measure([folder / self.name / "bin" / str(program), *rest], runs, limit, cwd, **dict(self.environment))

    def validate(self, folder: Path, file: Path, runs: int, limit: float) -> Run:
        return self.run(folder, *self.command, file.name, runs=runs, limit=limit, cwd=file.parent)


TOSCA_PARSER = Peer("tosca-parser", (("tosca-parser",),), ("tosca-parser", "--template-file"))
PEERS = (
    TOSCA_PARSER,
    Peer(
        "opera",
        (("--no-deps", "opera", "opera-tosca-parser"), ("pyyaml>=6", "setuptools<81", "shtab", "ansible-core")),
        ("opera", "validate"),
    ),
    Peer("puccini", (("puccini",),), ("python", "-c", _PUCCINI)),
    Peer(
        "unfurl",
        (("unfurl",),),
        ("unfurl", "validate"),
        (("UNFURL_NORUNTIME", "1"), ("UNFURL_SKIP_UPSTREAM_CHECK", "1"), ("UNFURL_HOME", "")),
    ),
)
