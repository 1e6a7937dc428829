"""Shell completion."""

import shutil
import subprocess

import pytest


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "tcsh"])
def test_completion_knows_the_commands_and_options(cli, shell):
    done = cli("completion", shell)
    assert done.returncode == 0
    assert all(word in done.stdout for word in ("explain", "focus", "mermaid"))


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
@pytest.mark.parametrize(
    ("typed", "offered"), [("ex", "explain"), ("graph --format m", "mermaid"), ("graph ser", "service.yaml")]
)
def test_bash_completes(cli, write, tmp_path, typed, offered):
    write("service.yaml", "")
    ask = f'COMP_WORDS=(tosca-potentials {typed}); COMP_CWORD={len(typed.split())}; _shtab_tosca_potentials; echo "${{COMPREPLY[@]}}"'
    script = f"{cli('completion', 'bash').stdout}\n{ask}"
    done = subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.split() == [offered]
