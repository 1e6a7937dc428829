import os
import shutil
import textwrap
from pathlib import Path

import pytest

from tests.running import Case, run_as_process, run_in_process

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path_factory):
    """A fault of ours shows its traceback, and no test sees the user's cache."""
    monkeypatch.setenv("TOSCA_POTENTIALS_DEBUG", "1")
    monkeypatch.setenv("TOSCA_POTENTIALS_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def write(tmp_path):
    """Saves dedented text, or bytes, under the test's folder."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    return save


@pytest.fixture
def cli(tmp_path):
    """Runs the command line in the test's folder. With `env`, even an empty one, it gets a process of its own."""

    def run(*arguments, cwd=tmp_path, env=None, stdin=None):
        if env is None:
            return run_in_process(arguments, cwd, stdin)
        return run_as_process(arguments, cwd, stdin, env)

    return run


@pytest.fixture
def case(request, tmp_path):
    """`case("name")` copies the folder of that name beside the test file, over the files of `common`, if there is one."""

    def copy(name):
        common = request.path.parent / "common"
        if common.is_dir():
            shutil.copytree(common, tmp_path / name, dirs_exist_ok=True)
        shutil.copytree(request.path.parent / name, tmp_path / name, dirs_exist_ok=True)
        return Case(tmp_path / name)

    return copy


@pytest.fixture(scope="session")
def shared():
    """The conformance material, which is not part of the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("the conformance material is not in ../shared")
    return folder


@pytest.fixture
def golden():
    """Compares text with a file. `UPDATE_EXPECTED=1` rewrites the file instead."""

    def compare(path, text):
        if os.environ.get("UPDATE_EXPECTED"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return compare
