"""What the statuses promise, and each feature of the planner, through the command line. Each folder here is one case."""

import json
import re
from collections import Counter

import pytest

SITE = "service.yaml --inventory site.yaml"
PROVIDER = "service.yaml --inventory provider.yaml"
OFFER = "service.yaml --catalog offer.yaml"


def attempt(folder, design="service.yaml", options=""):
    """`design` is what `plan` and `check` both take, and `options` what only `plan` does."""
    return folder.run("plan", *design.split(), *options.split(), "--format", "json")


def check(folder, topology, design="service.yaml"):
    """`topology` is the name of a file, or a document."""
    if not isinstance(topology, str):
        (folder.folder / "edited.json").write_text(json.dumps(topology))
        topology = "edited.json"
    service, *options = design.split()
    return folder.run("check", service, topology, *options)


def planned(folder, design="service.yaml", options=""):
    """A plan that `check` accepts. It is left in plan.json."""
    result = attempt(folder, design, options)
    assert result.status == 0, result.err or result.json["status"]
    (folder.folder / "plan.json").write_text(result.out)
    verdict = check(folder, "plan.json", design)
    assert verdict.status == 0, verdict.out
    return result.json


def best(folder, design="service.yaml", options=""):
    plan = planned(folder, design, options)
    assert plan["status"] == "optimal"
    return plan


def assert_infeasible(result):
    assert (result.status, result.json["status"]) == (1, "infeasible")


def assert_error(result, naming):
    assert result.status == 1
    assert "error[" in result.err and naming in result.err, result.err


def links(plan, requirement):
    return sorted(
        (link["source"], link["target"]) for link in plan["relationships"] if link["requirement"] == requirement
    )


def hosts(plan):
    return dict(links(plan, "host"))


def guests(plan):
    """How many instances each template hosts."""
    return Counter(plan["instances"][host]["template"] for host in hosts(plan).values())


def instances(plan, template):
    return sorted(name for name, instance in plan["instances"].items() if instance["template"] == template)


def topology(counts, hosted):
    return {
        "instances": {
            f"{name}_{index}": {"template": name} for name, count in counts.items() for index in range(count)
        },
        "relationships": [{"source": guest, "requirement": "host", "target": host} for guest, host in hosted.items()],
    }


def assert_claims_no_more_than(plan, criterion, known):
    """`check` accepts a topology with the value `known`, so neither an optimum nor a bound may be above it."""
    proven = plan["objective"] if plan["status"] == "optimal" else plan["bounds"]
    assert proven.get(criterion, 0) <= known


# The promise


def test_optimal_speaks_of_a_zone_that_only_high_indexes_have(case):
    folder = case("zones-by-index")
    spread = check(folder, topology({"rack": 51, "web": 2}, {"web_0": "rack_0", "web_1": "rack_50"}))
    assert spread.status == 0 and "soft-rule-broken" not in spread.out
    assert_claims_no_more_than(planned(folder, options="--time-limit 3"), "broken_rules", 0)


def test_optimal_speaks_of_a_capacity_that_only_high_indexes_have(case):
    folder = case("capacity-by-index")
    assert check(folder, topology({"growing": 40, "web": 1}, {"web_0": "growing_39"})).status == 0
    assert_claims_no_more_than(planned(folder, options="--time-limit 3"), "cost", 40)


def test_the_host_of_a_substituted_node_is_chosen_together_with_its_offer(case):
    plan = best(case("offer-needs-the-dearer-host"), "service.yaml --catalog hosted.yaml --catalog appliance.yaml")
    assert plan["objective"]["cost"] == 2
    assert hosts(plan)["db_0/engine_0"] == "dear_0"


def test_separated_replicas_on_a_pool_of_enough_machines_are_not_infeasible(case):
    folder, design = case("pool-of-machines"), "apart.yaml --catalog offer.yaml"
    assert sorted(hosts(best(folder, design)).values()) == ["pool_0/box_0", "pool_0/box_1", "pool_0/box_2"]
    assert folder.diagnostics(*design.split()) == []


def test_applications_that_need_more_than_the_machines_under_their_vms_have_are_infeasible(case):
    result = attempt(case("overfull-two-layers"), options="--time-limit 3")
    assert_infeasible(result)
    assert result.json["conflict"]


def test_a_plan_has_no_empty_host_that_could_be_left_out_however_the_search_ends(case):
    plan = planned(case("more-replicas-than-zones"), options="--time-limit 2")
    machines = {name for template in "abc" for name in instances(plan, template)}
    assert len(machines - set(hosts(plan).values())) == 0


# Prices and properties


@pytest.mark.parametrize("file", ["path.yaml", "bare.yaml"])
def test_a_price_is_read_from_a_capability(case, file):
    plan = best(case("price-on-a-capability"), file)
    assert (hosts(plan), plan["objective"]["cost"]) == ({"web_0": "cheap_0"}, 1)


@pytest.mark.parametrize("file", ["path.yaml", "bare.yaml"])
def test_a_domain_is_read_from_a_capability(case, file):
    assert guests(best(case("domain-on-a-capability"), file)) == {"north": 1, "south": 1}


def test_a_wish_matches_a_property_of_a_capability(case):
    plan = best(case("wish-on-a-capability"), SITE)
    assert (plan["instances"]["board_0"]["selected"], plan["objective"]["preference"]) == ("site/x86_0", 0)


def test_a_bare_name_that_two_capabilities_have_is_an_error_and_a_path_settles_it(case):
    folder = case("two-capabilities-have-the-name")
    assert_error(attempt(folder, "bare.yaml"), "cost")
    assert best(folder, "path.yaml")["objective"]["cost"] == 500


def test_a_property_that_nothing_on_any_possible_chain_has_is_an_error(case):
    assert_error(attempt(case("domain-of-another-type")), "tier")


def test_a_cost_target_with_no_value_is_an_error(case):
    assert_error(attempt(case("price-not-set")), "forgotten")


def test_taking_an_unpriced_offer_beside_priced_ones_is_an_error(case):
    result = attempt(case("unpriced-offer"), "service.yaml --inventory priced.yaml --inventory unpriced.yaml")
    assert_error(result, "forgotten")


def test_an_offer_that_is_stated_to_be_free_is_taken_and_the_cost_of_0_is_shown(case):
    folder, design = case("unpriced-offer"), "service.yaml --inventory priced.yaml --inventory free.yaml"
    assert hosts(best(folder, design)) == {"web_0": "free/gift_0"}
    assert re.search(r"\bcost 0\b", folder.run("plan", *design.split()).out)


def test_a_price_with_16_digits_does_not_stop_a_proof(case):
    objective = best(case("price-with-16-digits"))["objective"]
    assert (objective["broken_rules"], objective["cost"]) == (1, pytest.approx(33))


def test_a_capacity_near_2_to_the_63_does_not_stop_a_proof(case):
    objective = best(case("huge-capacity"))["objective"]
    assert (objective["broken_rules"], objective["cost"]) == (0, 9)


# Soft Separate


def test_what_overflows_a_soft_separate_is_spread_evenly(case):
    plan = best(case("nine-replicas"))
    assert (guests(plan), plan["objective"]["broken_rules"]) == ({"a": 3, "b": 3, "c": 3}, 9)


def test_the_kth_member_beyond_the_limit_adds_k(case):
    plan = best(case("nine-replicas"), "service.yaml -i room=1")
    assert (guests(plan), plan["objective"]["broken_rules"]) == ({"a": 7, "b": 1, "c": 1}, 21)


def test_a_member_with_no_domain_adds_as_much_as_there_are_members(case):
    plan = best(case("member-with-no-domain"))
    assert (guests(plan), plan["objective"]["broken_rules"]) == ({"zoned": 3, "nowhere": 1}, 1 + 2 + 4)


# Inventory


def test_the_inventory_takes_only_what_the_services_own_hosts_cannot(case):
    assert guests(best(case("own-host-is-full"), SITE)) == {"own": 2, "site/spare": 1}


def test_a_prefer_that_names_an_existing_node_outweighs_the_fallback(case):
    plan = best(case("prefer-an-existing-node"), SITE)
    assert (hosts(plan), plan["objective"]["preference"]) == ({"web_0": "site/fast_0", "worker_0": "own_0"}, 0)


def test_what_an_existing_node_stands_on_is_paid_for(case):
    plan = best(case("existing-vms"), SITE)
    assert (hosts(plan)["web_0"], plan["objective"]["cost"]) == ("site/on_cheap_0", 1)


def test_excluding_an_existing_host_takes_out_what_stands_on_it(case):
    folder = case("existing-host-fails")
    plan = best(folder, SITE, "--previous state.yaml --exclude site/left_0")
    assert (hosts(plan)["web_0"], plan["objective"]["moves"]) == ("site/on_right_0", 0)
    stayed = "excluded: [site/left_0]\n" + (folder.folder / "state.yaml").read_text()
    (folder.folder / "stayed.yaml").write_text(stayed)
    assert check(folder, "stayed.yaml", SITE).status == 1


def test_a_providers_quota_holds(case):
    folder = case("provider-quota")
    assert guests(best(folder, f"{PROVIDER} -i jobs=2")) == {"provider/vm": 2}
    assert_infeasible(attempt(folder, f"{PROVIDER} -i jobs=3"))


def test_available_allocation_is_applied_in_the_filter_of_a_selection(case):
    folder, design = case("available-allocation"), "selects.yaml --inventory site.yaml"
    assert best(folder, f"{design} -i free=3")["instances"]["box_0"]["selected"] == "site/idle_0"
    assert check(folder, "plan.json", f"{design} -i free=5").status == 1
    assert attempt(folder, f"{design} -i free=5").status == 1


def test_available_allocation_is_applied_in_the_filter_of_a_requirement(case):
    plan = best(case("available-allocation"), "requires.yaml --inventory site.yaml")
    assert hosts(plan)["web_0"] == "site/idle_0"
    assert not any(link.get("conditional") for link in plan["relationships"])


def test_a_target_whose_stated_attribute_fails_the_filter_is_not_used(case):
    folder = case("filter-on-a-stated-attribute")
    assert links(best(folder), "uses") == [("client_0", "up_0")]
    assert check(folder, "wrong.yaml").status == 1


def test_the_values_of_a_select_template_are_those_of_the_selected_node(case):
    folder = case("select-states-values")
    assert best(folder, SITE)["instances"]["box_0"]["selected"] == "site/real_0"
    assert folder.json("eval", *SITE.split(), "--plan", "plan.json") == {"zone": "real"}


def test_the_requirements_of_a_select_template_are_not_made(case):
    plan = best(case("select-states-requirements"), SITE)
    assert (plan["instances"]["chosen_0"]["selected"], plan["relationships"]) == ("site/running_0", [])


def test_a_wish_on_a_template_that_does_not_select_is_an_error(case):
    assert any("archs" in json.dumps(error) for error in case("wish-without-select").diagnostics("service.yaml"))


@pytest.mark.parametrize("inventory", ["empty", "types.yaml"])
def test_an_inventory_with_no_nodes_gets_a_warning(case, inventory):
    folder = case("inventory-with-no-nodes")
    (folder.folder / "empty").mkdir()
    result = attempt(folder, f"service.yaml --inventory {inventory}")
    assert result.status == 0
    assert "warning" in result.err and inventory in result.err


# Replanning


def test_a_replan_in_place_keeps_attributes_and_foreign_keys(case):
    folder = case("stored-state")
    assert folder.run("plan", "service.yaml", "--previous", "state.yaml", "-o", "state.yaml").status == 0
    plan = json.loads((folder.folder / "state.yaml").read_text())
    box = plan["instances"]["box_0"]
    [uses] = [link for link in plan["relationships"] if link["requirement"] == "uses"]
    assert (box["attributes"], box.get("x-provider-id")) == ({"address": "192.0.2.7"}, "i-4711")
    assert (uses.get("attributes"), uses.get("x-opened-by")) == ({"token": "open-sesame"}, "job-12")


def test_stored_attributes_are_in_the_json_and_not_in_text_pictures_or_the_page(case):
    folder = case("stored-state")
    for form in ("text", "dot", "mermaid", "html", "json"):
        result = folder.run("plan", "service.yaml", "--previous", "state.yaml", "--format", form)
        assert result.status == 0, result.err
        for value in ("192.0.2.7", "open-sesame"):
            assert (value in result.out + result.err) == (form == "json"), form


def test_a_stored_capacity_counts_in_a_replan(case):
    plan = best(case("stored-capacity"), options="--previous state.yaml")
    assert (sorted(hosts(plan).values()), plan["objective"]["moves"]) == (["box_0", "box_1"], 1)
    assert plan["instances"]["box_0"]["capabilities"]["host"]["attributes"] == {"cpus": 2}


def test_a_stored_zone_counts_in_check_and_in_a_replan(case):
    folder = case("stored-zone")
    verdict = check(folder, "state.yaml")
    assert verdict.status == 1 and "rule-broken" in verdict.out
    plan = best(folder, options="--previous state.yaml")
    assert (guests(plan)["c"], plan["objective"]["moves"]) == (1, 1)


def test_scaling_in_removes_the_instances_that_leave_the_best_plan_unless_they_differ_by_index(case):
    folder = case("scale-in")
    before = {"web_0": "a_0", "web_1": "a_0", "web_2": "b_0", "web_3": "b_0"}
    assert hosts(best(folder, "by-index.yaml", "--previous four.yaml")) == {"web_0": "a_0", "web_1": "a_0"}
    plan = best(folder, options="--previous four.yaml")
    assert (guests(plan), plan["objective"]["broken_rules"]) == ({"a": 1, "b": 1}, 0)
    assert hosts(plan).items() <= before.items()


def test_an_exclusion_is_dropped_when_a_smaller_count_makes_its_index_obsolete(case):
    folder = case("scale-in-after-exclusion")
    best(folder, "service.yaml -i workers=4", "--exclude worker_3")
    plan = best(folder, "service.yaml -i workers=3", "--previous plan.json")
    assert (instances(plan, "worker"), plan["excluded"]) == (["worker_0", "worker_1", "worker_2"], [])


def test_an_exclusion_in_an_inventory_file_that_is_not_given_is_an_error_until_it_is_restored(case):
    folder, renamed = case("inventory-changes"), "service.yaml --inventory renamed.yaml"
    best(folder, SITE, "--exclude site/broken_0")
    (folder.folder / "site.yaml").rename(folder.folder / "renamed.yaml")
    result = attempt(folder, renamed, "--previous plan.json")
    assert result.status in (1, 2) and "--restore" in result.err
    assert best(folder, renamed, "--previous plan.json --restore site/broken_0")["excluded"] == []


def test_an_exclusion_is_dropped_when_its_node_has_left_the_inventory_file(case):
    folder = case("inventory-changes")
    best(folder, SITE, "--exclude site/broken_0")
    plan = best(folder, "service.yaml --inventory later/site.yaml", "--previous plan.json")
    assert (hosts(plan), plan["excluded"]) == ({"web_0": "site/sound_0"}, [])


def test_excluding_a_template_rules_out_a_whole_flavour_in_later_replans_too(case):
    folder = case("exclude-a-flavour")
    for options in ("--exclude provider/cheap", "--previous plan.json --objective cost"):
        plan = best(folder, PROVIDER, options)
        assert (guests(plan), plan["objective"]["cost"]) == ({"provider/dear": 2}, 6)


def test_check_with_the_previous_plan_verifies_moves_and_changes(case):
    folder, against = case("two-hosts"), "service.yaml --previous crowded.yaml"
    plan = best(folder, options="--previous crowded.yaml")
    assert plan["objective"]["moves"] == 1
    assert check(folder, plan, against).status == 0
    for false in ({"objective": plan["objective"] | {"moves": 0}}, {"changes": plan["changes"] | {"moved": []}}):
        verdict = check(folder, plan | false, against)
        assert verdict.status == 1 and "plan-mismatch" in verdict.out


def test_check_says_what_is_excluded(case):
    verdict = check(case("two-hosts"), "one-left.yaml")
    assert verdict.status == 0
    assert "box_1" in verdict.out and "web_1" in verdict.out


@pytest.mark.parametrize("status", ["infeasible", "unknown"])
def test_check_refuses_a_file_whose_status_says_that_it_is_no_plan(case, status):
    folder = case("two-hosts")
    assert check(folder, best(folder) | {"status": status}).status == 1


# Relationships


def test_assignments_for_different_capabilities_may_share_a_node(case):
    plan = best(case("two-outlets-of-one-strip"))
    assert sorted((link["target"], link["capability"]) for link in plan["relationships"]) == [
        ("strip_0", "left"),
        ("strip_0", "right"),
    ]


def test_assignments_with_different_filters_may_share_a_target_and_those_written_alike_may_not(case):
    folder = case("two-filters-one-target")
    assert attempt(folder, "alike.yaml").status == 1
    assert links(best(folder, "different.yaml"), "uses") == [("client_0", "db_0")] * 2


def test_an_assignment_that_names_its_own_template_leads_to_itself_only_where_there_is_no_other(case):
    folder = case("names-its-own-template")
    assert links(best(folder, "service.yaml -i peers=2"), "uses") == [("peer_0", "peer_1"), ("peer_1", "peer_0")]
    assert links(best(folder, "service.yaml -i peers=1"), "uses") == [("peer_0", "peer_0")]


def test_as_many_optional_relationships_are_made_as_fit(case):
    assert [source for source, _ in links(best(case("optional-links")), "uses")] == ["a_0", "b_0", "c_0"]


def test_the_plan_lists_the_optional_relationships_that_were_left_out(case):
    folder = case("optional-link-left-out")
    plan = best(folder)
    assert links(plan, "telemetry") == []
    assert "telemetry" in json.dumps(plan)
    assert "telemetry" in folder.run("plan", "service.yaml").out


def test_on_demand_creates_no_host_that_is_too_small_for_anything(case):
    plan = best(case("host-too-small-for-anything"), options="--on-demand")
    assert (instances(plan, "tiny"), plan["objective"]["cost"]) == ([], 10)


def test_a_template_with_no_instances_needs_no_targets(case):
    folder = case("switched-off")
    assert list(best(folder)["instances"]) == ["api_0"]
    assert folder.diagnostics("service.yaml") == []


def test_a_count_computed_by_index_must_be_within_count_range(case):
    folder = case("count-by-index")
    assert len(best(folder, "service.yaml -i clients=2")["relationships"]) == 1 + 2
    assert attempt(folder, "service.yaml -i clients=3").status == 1


# Substitution


def test_directives_apply_in_their_order(case):
    assert sorted(best(case("directives-in-order"), OFFER)["instances"]) == ["built_0", "built_0/core_0", "created_0"]


@pytest.mark.parametrize("first, second", [("large", "small"), ("small", "large")])
def test_among_offers_cost_decides_and_then_their_order_before_the_number_of_instances(case, first, second):
    plan = best(
        case("choice-of-offers"), f"service.yaml --catalog dear.yaml --catalog {first}.yaml --catalog {second}.yaml"
    )
    assert (plan["instances"]["db_0"]["substitution"], plan["objective"]["cost"]) == (f"{first}.yaml", 3)


def test_the_zones_of_a_pools_machines_are_zones(case):
    plan = best(case("pool-of-machines"), "one-zone.yaml --catalog offer.yaml")
    assert sorted(hosts(plan).values()) == ["pool_0/box_1", "pool_0/box_2"]


def test_an_elastic_pool_grows_as_far_as_is_needed(case):
    plan = best(case("elastic-pool"), OFFER)
    assert sorted(hosts(plan).values()) == instances(plan, "pool/box")
    assert len(instances(plan, "pool/box")) == 3


def test_inner_instances_are_packed_by_their_own_sizes(case):
    plan = best(case("inner-sizes"), OFFER)
    assert plan["objective"]["cost"] == 20
    assert hosts(plan)["db_0/engine_0"] == hosts(plan)["db_1/engine_0"] != hosts(plan)["db_2/engine_0"]


def test_substituted_siblings_share_the_offer_that_is_cheapest_for_all(case):
    plan = best(case("siblings-share-an-inventory"), f"{PROVIDER} --catalog offer.yaml")
    assert (guests(plan), plan["objective"]["cost"]) == ({"provider/large": 4}, 25)


def test_no_relationship_leads_to_a_substituted_node_whose_inner_target_is_excluded(case):
    folder = case("inner-instance-fails")
    best(folder, OFFER)
    plan = best(folder, OFFER, "--previous plan.json --exclude db_0/core_0")
    assert links(plan, "uses") == [("client_0", "db_1/core_0"), ("client_1", "db_1/core_0")]


def test_a_path_follows_a_relationship_to_the_inner_instance_of_a_substituted_peer(case):
    folder = case("path-into-a-substituted-peer")
    plan = best(folder, OFFER)
    plan["instances"]["back_0/door_0"]["attributes"] = {"url": "https://back.example"}
    (folder.folder / "plan.json").write_text(json.dumps(plan))
    for function, name, value in (
        ("get_attribute", "url", "https://back.example"),
        ("get_property", "dns", "back.example"),
    ):
        path = f"{{${function}: [SELF, RELATIONSHIP, calls, TARGET, {name}]}}"
        assert (
            folder.json(
                "eval",
                "service.yaml",
                path,
                "--catalog",
                "offer.yaml",
                "--plan",
                "plan.json",
                "--self",
                "front_0/worker_0",
            )
            == value
        )


def test_a_mandatory_inner_requirement_gets_the_first_target(case):
    """TOSCA 2.0 section 15.5.4: there are more mappings than the outer requirement's lower bound."""
    used = dict(links(best(case("targets-handed-down"), "service.yaml --catalog two-mappings.yaml"), "uses"))
    assert (used["client_0/must_0"], used["client_0/may_0"]) == ("first_0", "second_0")


def test_one_mapping_hands_down_no_more_targets_than_the_inner_requirement_takes(case):
    """TOSCA 2.0 section 15.5.4."""
    plan = best(case("targets-handed-down"), "service.yaml --catalog one-mapping.yaml")
    assert [target for source, target in links(plan, "uses") if source == "client_0/must_0"] == ["first_0"]


def test_a_node_that_stays_abstract_gets_a_warning_though_the_catalog_has_nothing_of_its_type(case):
    result = attempt(case("no-offer-of-the-type"), OFFER)
    assert result.status == 0 and result.json["instances"]["orders_0"]["abstract"]
    assert "warning" in result.err and "orders" in result.err


def test_an_offer_that_repeats_the_types_definition_is_used_or_named_in_a_warning(case):
    result = attempt(case("offer-repeats-the-type"), OFFER)
    assert result.status == 0
    assert "pages_0/box_0" in result.json["instances"] or ("warning" in result.err and "offer.yaml" in result.err)


# The plan format


def test_a_plan_of_version_1_opens_and_only_version_2_is_held_to_the_new_objective(case):
    folder = case("version-1")
    assert check(folder, "old.json").status == 0
    plan = best(folder, options="--previous old.json")
    assert (plan["version"], plan["objective"]["broken_rules"], plan["objective"]["moves"]) == (2, 3, 0)
    assert check(folder, plan | {"objective": plan["objective"] | {"broken_rules": 2}}).status == 1
