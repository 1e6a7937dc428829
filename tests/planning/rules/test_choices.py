"""`explain --plan`, with substitution, inventories, selections, replans and large plans."""

import json
from pathlib import Path

import jsonschema
import pytest
from attrs import evolve

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "service_templates"
SCHEMA = json.loads((ROOT / "tosca_potentials/export/schemas/explanation.schema.json").read_text())


def verdicts(explanation):
    return {choice.node: choice.verdict for choice in explanation.choices}


def costs(explanation):
    return {choice.node: choice.objective["cost"] for choice in explanation.choices if choice.verdict == "possible"}


def flavours(prices, apps=1, cpus=1):
    nodes = {name: machine(price=price) for name, price in prices.items()} | {"web": app(cpus, apps)}
    return design(nodes, elastic=policy("Scale", prices, max=apps), prices=policy("Cost", prices, property="price"))


def test_every_verdict_is_written_as_the_schema_says():
    folder = EXAMPLES / "rules"
    graph = tp.load(folder / "shop.yaml", inventory=folder / "provider.yaml", policies=folder / "operator.yaml")
    explanation = tp.explain(graph, "web.host", plan=tp.plan(graph))
    assert set(verdicts(explanation).values()) == {"chosen", "possible", "impossible"}
    jsonschema.validate(json.loads(tp.to_json(explanation)), SCHEMA)
    assert "choices" not in tp.to_json(tp.explain(graph, "web.host"))


def test_a_limit_keeps_the_best_of_the_other_potentials_wherever_they_are_in_the_file():
    graph = tp.load(flavours({"a": 9.0, "b": 7.0, "c": 1.0, "d": 8.0, "e": 3.0}))
    explanation = tp.explain(graph, "web.host", plan=tp.plan(graph), limit=3)
    assert [choice.node for choice in explanation.choices] == ["c", "e", "b"]
    assert (costs(explanation), explanation.answers[0].choices_omitted) == ({"e": 3, "b": 7}, 2)


def test_a_time_limit_that_ends_at_once_leaves_the_others_unknown():
    graph = tp.load(flavours({"a": 1.0, "b": 2.0}))
    explanation = tp.explain(graph, "web.host", plan=tp.plan(graph), time_limit=1e-9)
    assert verdicts(explanation) == {"a": "chosen", "b": "unknown"}


def test_the_other_plans_follow_the_objective_that_the_plan_was_made_for():
    nodes = {"a": machine(price=1.0), "b": machine(price=2.0), "web": app(count=2)}
    graph = tp.load(
        design(
            nodes,
            elastic=policy("Scale", ["a", "b"], max=2),
            prices=policy("Cost", ["a", "b"], property="price"),
            apart=policy("Separate", ["web"], strict=False),
        )
    )
    assert costs(tp.explain(graph, "web.host", plan=tp.plan(graph))) == {"b": 3}
    assert costs(tp.explain(graph, "web.host", plan=tp.plan(graph, objective="cost"))) == {"b": 2}


def test_a_replan_keeps_its_exclusions_and_counts_moves_from_its_own_start():
    graph = tp.load(design({"a": machine(), "b": machine(), "c": machine(), "web": app()}))
    first = tp.plan(graph)
    replan = tp.plan(graph, previous=first, exclude="c_0")
    for previous in (None, first):
        chosen, possible, impossible = tp.explain(graph, "web.host", plan=replan, previous=previous).choices
        assert (chosen.node, possible.node, possible.objective["moves"]) == ("a", "b", 1)
        assert "excludes 'c_0'" in impossible.conflict[0].message


def test_a_stored_attribute_counts_for_the_other_plans():
    graph = tp.load(design({"a": machine(), "b": machine(), "web": app(4)}))
    plan = tp.plan(graph)
    broken = evolve(plan.instances["b_0"], capabilities={"host": {"attributes": {"cpus": 2}}})
    deployed = evolve(plan, instances={**plan.instances, "b_0": broken}, loads=())
    assert verdicts(tp.explain(graph, "web.host", plan=deployed)) == {"a": "chosen", "b": "impossible"}


def test_a_selection_is_weighed_by_its_wishes():
    graph = tp.load(EXAMPLES / "wishes/service.yaml", inventory=EXAMPLES / "wishes/inventory")
    *chosen, other = tp.explain(graph, "router", plan=tp.plan(graph)).choices
    assert [choice.node for choice in chosen] == ["lab/fast", "lab/efficient"]
    assert (other.node, other.objective["preference"], other.proven) == ("lab/modest", 2, True)


def test_offers_and_the_requirements_inside_them_are_weighed(write):
    for name, price in (("cheap", 1.0), ("dear", 5.0)):
        offer = flavours({"near": price, "far": price + 1})
        offer["service_template"]["substitution_mappings"] = {"node_type": "Appliance"}
        catalog = write(f"catalog/{name}.yaml", json.dumps(offer)).parent
    graph = tp.load(design({"box": {"type": "Appliance", "directives": ["substitute"]}}), catalog=catalog)
    plan = tp.plan(graph)
    offers = tp.explain(graph, "box", plan=plan).choices
    assert [(Path(offer.node).stem, offer.objective.get("cost")) for offer in offers] == [("cheap", None), ("dear", 5)]
    inside = tp.explain(graph, "box/web.host", plan=plan)
    assert (inside.choices[0].instances, costs(inside)) == (("box_0/web_0",), {"box/far": 2})


def test_a_mapped_requirement_has_the_choices_of_the_node_around_it():
    folder = EXAMPLES / "substitution"
    graph = tp.load(folder / "service.yaml", catalog=folder / "catalog")
    plan = tp.plan(graph)
    assert verdicts(tp.explain(graph, "db/replica.backup", plan=plan, target="bucket")) == {"bucket": "chosen"}
    assert verdicts(tp.explain(graph, "shop.database", plan=plan)) == {"db": "chosen"}


def test_a_large_plan_is_weighed_from_where_it_stands():
    graph = tp.load(flavours({"cheap": 1.0, "dear": 3.0}, apps=600, cpus=2))
    chosen, other = tp.explain(graph, "web.host", plan=tp.plan(graph)).choices
    assert (len(chosen.instances), other.objective["cost"], other.proven) == (600, 152, True)


def test_a_plan_that_fails_check_is_refused():
    graph = tp.load(flavours({"a": 1.0}))
    with pytest.raises(tp.InvalidPlan, match="relationship"):
        tp.explain(graph, "web.host", plan=evolve(tp.plan(graph), relationships=()))
