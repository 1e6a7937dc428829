"""Runs the command line for the tests: inside this process, which is far quicker, or as a process of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tosca_potentials.cli.main import main


def run_in_process(arguments, folder, stdin=None):
    """Gives what `subprocess.run` would. Only one thread at a time may call it."""
    arguments = [str(argument) for argument in arguments]
    out, err, given = (io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8") for text in ("", "", stdin or ""))
    with chdir(folder), redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", given):
        status = main(arguments)
    out.seek(0)
    err.seek(0)
    return subprocess.CompletedProcess(arguments, status, out.read(), err.read())


def run_as_process(arguments, folder, stdin=None, variables=None):
    return subprocess.run(
        [sys.executable, "-m", "tosca_potentials", *map(str, arguments)],
        cwd=folder,
        env=os.environ | (variables or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=False,
    )


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out.strip(), f"exit {self.status} with no result: {self.err}"
        return json.loads(self.out)


@dataclass
class Case:
    """A folder of input files, in which commands run with `--offline`."""

    folder: Path

    def run(self, *arguments):
        done = run_in_process([*arguments, "--offline"], self.folder)
        assert "internal-error" not in done.stdout + done.stderr, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments):
        return self.run(*arguments, "--format", "json").json

    def diagnostics(self, *arguments, severity="error"):
        """Those of `validate` with these arguments."""
        files = self.json("validate", *arguments)["files"]
        return [found for file in files for found in file["diagnostics"] if found["severity"] == severity]
