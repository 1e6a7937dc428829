"""What a selector says of one template agrees with what an index lists for it."""

import pytest

from tests.checking.designs import file_text, load
from tosca_potentials.policies.selectors import TemplateIndex

GROUP = "  groups:\n    {}: {{type: Team, members: [{}]}}\ngroup_types: {{Team: {{}}}}\n"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("box", {"box"}),
        ("site/box", {"site/box"}),
        ("site/rented", {"site/box"}),
        ("pool/box", {"pool/box"}),
        ("pool/crew", {"pool/worker"}),
        ("Machine", {"box", "site/box", "pool/box"}),
    ],
)
def test_a_name_covers_templates_groups_and_types_in_every_place(tmp_path, target, expected):
    graph = load(
        tmp_path,
        "box: {type: Machine}\npool: {type: Pool, directives: [substitute]}",
        site=file_text("box: {type: Machine}") + GROUP.format("rented", "box"),
        offers=[
            file_text("box: {type: Machine}\nworker: {type: App}", mappings="{node_type: Pool}")
            + GROUP.format("crew", "worker")
        ],
        operator=[file_text(policies=f"r: {{type: 'p:Cost', targets: [{target}], properties: {{per_instance: 1}}}}")],
    )
    (rule,) = graph.analysis.rules.enforced
    placed = [(node.template, "") for node in graph.nodes.values()]
    placed += [(template, "pool/") for template in graph.offers[0].analysis.service.nodes.values()]
    index = TemplateIndex()
    for template, path in placed:
        index.add(path + template.name, template, path)
    assert set(index.covered(rule.members)) == expected
    assert {path + template.name for template, path in placed if rule.members.covers(template, path)} == expected
