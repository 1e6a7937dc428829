"""The names of instances are taken apart and put together again."""

import pytest

from tosca_potentials.topology.instance_ids import InstanceId, instance_name


def test_a_nested_name_has_its_outer_instance_and_its_template():
    name = instance_name("my_db_1", 2, outer="site_a_10")
    parsed = InstanceId.parse(name)
    assert (name, str(parsed)) == ("site_a_10/my_db_1_2", name)
    assert (parsed.outer, parsed.template, parsed.index) == (InstanceId("site_a", 10), "site_a/my_db_1", 2)
    assert InstanceId.parse("north/large_0").outer is None


@pytest.mark.parametrize("name", ["web", "web_", "_1", "web_01", "web_-1", "web_1\n", "web_" + "9" * 30])
def test_a_name_with_no_index_is_no_instance_id(name):
    assert InstanceId.parse(name) is None
