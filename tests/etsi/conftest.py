import shutil
from pathlib import Path

import pytest

from tests.running import Case

RELAY = Path(__file__).parents[2] / "service_templates/relay"


@pytest.fixture
def relay(tmp_path):
    """A folder that holds a copy of the example package."""
    shutil.copytree(RELAY, tmp_path / "relay")
    return Case(tmp_path)


@pytest.fixture
def case(relay):
    """`case("name")` adds the files of the folder of that name, beside the package."""

    def copy(name):
        shutil.copytree(Path(__file__).parent / name, relay.folder, dirs_exist_ok=True)
        return relay

    return copy
