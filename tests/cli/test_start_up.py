"""What a small run does not need is not imported, since importing is most of its time."""

import subprocess
import sys

import pytest

SERVICE = """
tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    server:
      type: tosca.nodes.Compute
    app:
      type: tosca.nodes.SoftwareComponent
      requirements:
        - host: server
"""
LIST_IMPORTS = """
import sys
from tosca_potentials.cli.main import main
assert main(sys.argv[1:]) == 0
print(*(name.removeprefix("tosca_potentials.") for name in sys.modules), file=sys.stderr)
"""
LIBRARIES = {"jsonschema", "networkx", "numpy", "ortools", "rapidfuzz", "regex", "rich", "ruamel.yaml", "urllib3"}


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("validate", {"potentials.conditions", "potentials.selection", "potentials.catalog", "policies.rules"}),
        ("graph", {"topology", "planning", "solver"}),
        ("plan", {"solver.packing", "solver.conflicts", "solver.cpsat.solve"}),
    ],
)
def test_a_small_run_imports_only_what_it_needs(tmp_path, command, unneeded):
    file = tmp_path / "service.yaml"
    file.write_text(SERVICE)
    run = subprocess.run([sys.executable, "-c", LIST_IMPORTS, command, file], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    imported = set(run.stderr.split())
    assert "potentials.matcher" in imported
    assert not imported & (LIBRARIES | unneeded)
