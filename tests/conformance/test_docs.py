"""Runs every example of the manual, page by page, in a folder that has the example templates.

`console` blocks are run and their output compared, where `...` stands for any text. `python` blocks are run,
and a `text` block right after one is what it prints. A block with `title="name"` is saved under that name.
`sh` blocks install or measure things, and are run by CI itself.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```\n', re.MULTILINE | re.DOTALL)


def assert_matches(expected, actual):
    pattern = ".*?".join(re.escape(part.strip("\n")) for part in expected.split("..."))
    assert re.fullmatch(pattern, actual.strip("\n"), re.DOTALL), f"expected:\n{expected}\ngot:\n{actual}"


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
        check=False,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_give_what_the_page_shows(page, tmp_path):
    shutil.copytree(ROOT / "service_templates", tmp_path / "service_templates")
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    for position, (language, title, text) in enumerate(blocks):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text, encoding="utf-8")
        elif language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, expected = step.partition("\n")
                output = run(["bash", "-c", command], tmp_path).stdout
                if "[draw]" in output:
                    pytest.skip("the page needs the extra 'draw'")
                assert_matches(expected, output)
        elif language == "python":
            done = run([sys.executable, "-c", text], tmp_path)
            assert done.returncode == 0, done.stdout
            following = blocks[position + 1 : position + 2]
            if following and following[0][:2] == ("text", ""):
                assert_matches(following[0][2], done.stdout)
        else:
            assert language in ("text", "sh"), f"a {language} block needs a title, and a command that uses the file"


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    readme = prose_of(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
