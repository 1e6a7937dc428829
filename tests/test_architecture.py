"""The invariants of docs/architecture.md that the order of imports, which `lint-imports` checks, does not cover."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import networkx
import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "tosca_potentials"
PAGE = (ROOT / "docs/architecture.md").read_text()

ONLY_USER_OF = {
    "yaml": "source",
    "ruamel": "source",
    "urllib3": "source",
    "socket": "source",
    "ortools": "solver",
    "numpy": "solver",
    "pyhanko": "etsi",
    "pygls": "editor",
    "lsprotocol": "editor",
    "typer": "cli",
    "rich": "cli",
}


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("tosca_potentials", include_external_packages=True, cache_dir=None)


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_there_is_no_import_cycle(imports):
    graph = networkx.DiGraph(
        (module, imported)
        for module in imports.modules
        for imported in imports.find_modules_directly_imported_by(module)
    )
    assert [sorted(cycle) for cycle in networkx.strongly_connected_components(graph) if len(cycle) > 1] == []


@pytest.mark.parametrize("library", ONLY_USER_OF)
def test_one_package_uses_the_library(imports, library):
    users = {module.split(".")[1] for module in imports.find_modules_that_directly_import(library)}
    assert users == {ONLY_USER_OF[library]}


def test_every_imported_library_is_declared(imports):
    def normalised(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for name in ("draw", "lsp", "signatures") for line in project["optional-dependencies"][name]]
    declared = {normalised(re.match(r"[\w.-]+", line)[0]) for line in [*project["dependencies"], *extras]}
    libraries = {module.partition(".")[0] for module in imports.modules}
    libraries -= {"tosca_potentials", "_typeshed", *sys.stdlib_module_names}
    providers = packages_distributions()
    undeclared = [name for name in libraries if declared.isdisjoint(map(normalised, providers.get(name, [name])))]
    assert undeclared == []


def test_only_source_and_the_interfaces_open_files_or_print(trees):
    found = [
        f"{path}:{node.lineno}"
        for path, tree in trees.items()
        if path.parts[0] not in ("source", "cli", "editor")
        for node in ast.walk(tree)
        if isinstance(node, ast.Call | ast.Attribute)
        and ast.unparse(getattr(node, "func", node)) in ("open", "print", "sys.stdin", "sys.stdout", "sys.stderr")
    ]
    assert found == []


def test_a_small_validate_loads_no_large_library():
    code = "import sys, tosca_potentials as tp; assert tp.validate(sys.argv[1]).valid; print(*sys.modules)"
    template = ROOT / "service_templates/multi-tier-1.3.yaml"
    loaded = subprocess.run([sys.executable, "-c", code, template], capture_output=True, text=True, check=True).stdout
    large = {"jsonschema", "networkx", "numpy", "ortools", "pygls", "pyhanko", "ruamel", "typer", "urllib3"}
    assert large & set(loaded.split()) == set()


def test_the_page_lists_every_package_and_the_tests_mirror_them():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert {name for name in packages if f"| `{name}/` |" not in PAGE} == set()
    tested = {path.parent.name for path in (ROOT / "tests").glob("*/__init__.py")}
    assert tested - {"conformance", "fuzzing"} == packages


def test_every_file_that_the_page_names_exists():
    files = [path.as_posix() for folder in (PACKAGE, ROOT / "tests") for path in folder.rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", PAGE)
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
