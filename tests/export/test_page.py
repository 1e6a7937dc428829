"""The interactive page, in a real Chromium and a real Firefox."""

import contextlib
import json
import re
from pathlib import Path

import pytest
from attrs import evolve

import tosca_potentials as tp
from tests.export.test_pictures import farm
from tests.export.test_user_text import AWKWARD, awkward_service, shown
from tosca_potentials.topology.plans import ConflictEntry, Unmade, Unplaced

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

VIEWS = Path(__file__).parents[1] / "data/views"
EXAMPLES = Path(__file__).parents[2] / "service_templates"
RELAY = EXAMPLES / "relay"
PHONE = {"width": 375, "height": 667}

# What the pages show


def design():
    with contextlib.chdir(VIEWS):
        return tp.load("service.yaml", allow_dangling=True)


def cloud():
    return tp.plan(tp.load(EXAMPLES / "planning/cloud.yaml"))


def offers():
    return tp.plan(tp.load(EXAMPLES / "offers/service.yaml", inventory=EXAMPLES / "offers/inventory"))


def substitution():
    return tp.plan(tp.load(VIEWS / "substitution/service.yaml", catalog=VIEWS / "substitution/offer.yaml"))


def flavour():
    return tp.load(RELAY / "Definitions/pool.yaml")


def package():
    return tp.plan(tp.load(RELAY, flavour="pool"))


def selection():
    return tp.plan(tp.load(EXAMPLES / "wishes/service.yaml", inventory=EXAMPLES / "wishes/inventory"))


def focused():
    return tp.to_html(cloud(), focus="shop_0")


def focused_inside():
    return tp.to_html(substitution(), focus="db_0/engine_0")


def without_design():
    return tp.read_plan(tp.Text(tp.to_json(offers())))


def empty():
    return tp.load({"tosca_definitions_version": "tosca_2_0"})


def replan():
    first = offers()
    return tp.plan(first.graph, previous=first, exclude=["west/shared_0"])


def lost_machine():
    first = tp.plan(tp.load(EXAMPLES / "rules/voters.yaml"))
    return tp.plan(first.graph, previous=first, exclude=["machine_0"], partial=True)


def over_budget():
    return tp.plan(tp.load(EXAMPLES / "rules/budget.yaml"))


def picked():
    rules = EXAMPLES / "rules"
    graph = tp.load(rules / "shop.yaml", inventory=rules / "provider.yaml", policies=rules / "operator.yaml")
    return tp.plan(graph, pick=2)


def machines_and_apps(cpus, wanted):
    """A machine for each number of CPUs, and an app for each number that is wanted."""
    nodes = {
        f"m{number}": {"type": "Compute", "capabilities": {"host": {"properties": {"num_cpus": count}}}}
        for number, count in enumerate(cpus)
    }
    for number, count in enumerate(wanted):
        at_least = {"capabilities": [{"host": {"properties": [{"num_cpus": {"greater_or_equal": count}}]}}]}
        nodes[f"app{number}"] = {"type": "SoftwareComponent", "requirements": [{"host": {"node_filter": at_least}}]}
    document = {"tosca_definitions_version": "tosca_simple_yaml_1_3", "topology_template": {"node_templates": nodes}}
    try:
        return tp.load(tp.Text(json.dumps(document, indent=1)))
    except tp.InvalidTemplate as invalid:
        return invalid.graph


def twelve_machines():
    return machines_and_apps(range(1, 13), [10])


def many_machines():
    return machines_and_apps([1] * 25 + [8] * 30, [4])


def folded():
    return machines_and_apps([2] * 500, [1, 1, 16, 32])


def infeasible():
    graph = design()
    conflict = [ConflictEntry("requirement", "shop.host", "it needs a host", "service.yaml", 39)]
    conflict += [ConflictEntry("count", "large", f"reason {number}", "service.yaml", number) for number in range(14)]
    return tp.Plan({}, (), status="infeasible", conflict=tuple(conflict), excluded=("spare_0",), graph=graph)


def partial():
    plan = offers()
    stored = {name: evolve(instance, attributes={"key": "stored-secret"}) for name, instance in plan.instances.items()}
    runner_up = evolve(plan, objective={**plan.objective, "cost": 54}, instances=dict(list(plan.instances.items())[1:]))
    return evolve(
        plan,
        status="partial",
        instances=stored,
        unplaced=(Unplaced("web_3", "no host has room for it"),),
        unmade=(Unmade("web_0", "mail", 2),),
        runners_up=(runner_up,),
    )


def awkward():
    return tp.load(awkward_service())


def shared_hosts():
    return farm(6, lambda number: "Compute")


# How the tests look at them


def in_picture(page, label):
    return page.locator(f'.picture:visible [aria-label="{label}"]')


def in_panel(page, name):
    return page.locator("#panel").get_by_role("link", name=name, exact=True).first


def panel(page):
    return page.locator("#panel")


def title(page):
    return page.locator("#panel h2")


def section(page, heading):
    return page.locator(f"#panel h3:text-is('{heading}') + *")


def marked(page, mark):
    return sorted(
        page.locator(f".picture:visible .{mark}:is(.node, .cluster) text[font-weight=bold]").all_text_contents()
    )


def box(page, name):
    return page.locator(".picture:visible :is(.node, .cluster)").filter(has=page.get_by_text(name, exact=True))


def in_sight(page):
    return [float(number) for number in page.locator("svg:visible").get_attribute("viewBox").split()]


# An architect's questions


def test_a_click_on_a_node_shows_its_type_properties_and_position(visit):
    page = visit(design)
    in_picture(page, "small Server").click()
    expect(panel(page)).to_contain_text(re.compile("Server.*service.yaml:16.*zonenorth.*host.cpus3"))


def test_a_requirement_lights_its_potentials_and_near_misses_look_unlike_them(visit):
    page = visit(design)
    in_picture(page, "requirement host of shop").click()
    assert marked(page, "lit") == ["large", "shop", "spare"]
    assert marked(page, "missed") == ["appliance", "small", "small_too", "tiny"]
    expect(page.locator(".edge.lit")).to_have_count(2)
    expect(box(page, "large").locator("polygon").last).to_have_css("stroke-dasharray", "none")
    expect(box(page, "tiny").locator("polygon").last).to_have_css("stroke-dasharray", "4px, 3px")
    expect(box(page, "tiny").locator("polygon").last).to_have_css("stroke", "rgb(192, 28, 40)")
    expect(panel(page)).to_contain_text("conditional: waits for the input 'spare_cpus'")
    expect(panel(page)).to_contain_text("smallsmall_toohas host.cpus 3; the filter asks for at least 4")
    in_panel(page, "tiny").click()
    expect(title(page)).to_have_text("tiny")


def test_lighting_goes_through_a_junction(visit):
    page = visit(shared_hosts, "#node=app2&requirement=host")
    assert marked(page, "lit") == ["app2", *(f"host{number}" for number in range(6))]


def test_every_machine_that_is_too_small_has_its_reason(visit):
    page = visit(twelve_machines, "#node=app0&requirement=host")
    reasons = section(page, "Why not the others").inner_text()
    assert re.findall(r"has host.num_cpus (\d+)", reasons) == [str(cpus) for cpus in range(9, 0, -1)]


def test_every_and_more_opens(visit):
    page = visit(many_machines, "#node=app0&requirement=host")
    assert page.locator(".more").all_text_contents() == ["and 20 more", "and 15 more"]
    for _ in range(2):
        page.locator(".more").first.click()
    expect(panel(page)).not_to_contain_text("more")
    assert {f"m{number}" for number in range(55)} <= set(page.locator("#panel a").all_text_contents())


def test_each_unsatisfied_requirement_in_a_folded_box_has_its_reason(visit):
    page = visit(folded)
    expect(page.locator("#legend")).to_contain_text("504 templates are folded")
    page.locator('[aria-label^="requirement host of"]', has_text="unsatisfied").click()
    expect(section(page, "Why not the others")).to_contain_text("at least 16")
    expect(section(page, "Also in this box")).to_contain_text("at least 32")
    section(page, "Also in this box").get_by_role("link", name="app3").click()
    expect(section(page, "Why not the others")).to_contain_text("at least 32")


def test_search_finds_names_and_types_also_in_folded_boxes(visit):
    page = visit(design)
    page.get_by_role("searchbox").fill("SMALL")
    assert marked(page, "lit") == ["small", "small_too"]
    page.get_by_role("searchbox").fill("app")
    assert page.locator("#panel a").all_text_contents() == ["appliance", "shop", "cron"]
    visit(folded).keyboard.type("/m377\n")
    expect(title(page)).to_have_text("m377")


def test_what_users_wrote_stays_text(visit):
    page = visit(awkward)
    assert sorted(page.locator(".node text[font-weight=bold]").all_text_contents()) == sorted(map(shown, AWKWARD))
    seen = page.locator("#canvas [role=button]").evaluate_all(
        """shapes => shapes.map((shape) => {
            shape.dispatchEvent(new Event("click"));
            const markup = document.querySelectorAll("img, b, #panel i, a[href]:not([href^='#view='])");
            return [document.querySelector("#panel h2").textContent, markup.length];
        })"""
    )
    assert [markup for heading, markup in seen if markup or heading == "Potentials"] == []
    page.keyboard.type("/<b>bold\n")
    page.reload()
    expect(title(page)).to_have_text(AWKWARD[1])
    expect(page.locator("#panel td").first).to_have_text(AWKWARD[1])
    assert page.locator("script").count() == 2
    assert page.title() == "<i>&\\x1b.yaml"


# An operator's questions


def test_the_potentials_of_an_instance_show_which_was_chosen_and_what_rules_out_the_others(visit):
    page = visit(cloud)
    in_picture(page, "shop_0 Guest").click()
    in_panel(page, "host").click()
    in_panel(page, "Show its potentials").click()
    expect(section(page, "Potentials").locator("li")).to_have_text(
        [
            re.compile("general.host chosen for shop_0"),
            re.compile("dedicated.hostruled out by Reserve 'for_the_bank' .*cloud.yaml:84"),
            re.compile("gpu.hostruled out by Reserve 'for_gpu_work' .*cloud.yaml:88"),
        ]
    )
    assert (marked(page, "chosen"), marked(page, "missed")) == (["general"], ["dedicated", "gpu", "legacy"])
    in_panel(page, "gpu").click()
    expect(section(page, "Policies")).to_contain_text("for_gpu_work Reserve {traits: [gpu]}")


def test_the_cost_can_be_traced_to_each_price(visit):
    page = visit(offers)
    expect(panel(page)).to_contain_text("objective: cost 45")
    assert sorted(section(page, "Cost").locator("li").all_text_contents()) == ["north/large_0 30", "west/shared_0 15"]
    page = visit(offers, "#view=potentials&node=north/small")
    expect(section(page, "Policies")).to_contain_text("small_price Cost {per_instance: 12")


def test_switching_views_comes_back_to_the_same_instance(visit):
    page = visit(offers)
    for name in ("web_0", "web_2"):
        in_picture(page, f"{name} App").click()
        page.get_by_role("button", name="Potentials", exact=True).click()
        expect(title(page)).to_have_text("web")
        page.get_by_role("button", name="Chosen").click()
        expect(title(page)).to_have_text(name)


def test_an_instance_keeps_its_host_lit_and_shows_what_it_takes(visit):
    page = visit(offers)
    in_picture(page, "database_0 App").click()
    expect(box(page, "north/large_0")).to_have_css("opacity", "1")
    expect(box(page, "north/large_0")).to_contain_text("4 of 4")
    expect(box(page, "west/shared_0")).to_have_css("opacity", "0.22")
    expect(panel(page)).to_contain_text("north/large_0.host, takes cpus 2, memory 12 GB")


def test_a_load_can_be_traced_to_all_who_use_the_host(visit):
    page = visit(offers, "#node=west/shared_0")
    expect(section(page, "Load")).to_contain_text("host.cpus: 8 of 8")
    users = section(page, "Used by").inner_text()
    assert "west/tenant_0 host, in the inventory, takes cpus 4, memory 16 GB" in users
    assert sum(map(int, re.findall(r"takes cpus (\d+)", users))) == 8


def test_an_inner_instance_has_its_values_and_its_place(visit):
    page = visit(substitution)
    in_picture(page, "db_0/engine_0 Engine").click()
    expect(panel(page)).to_contain_text(re.compile(r"offer.yaml:\d+An instance of db/engine, and a part of db_0"))
    expect(section(page, "Properties")).to_contain_text("disk200")
    expect(section(page, "Requirements")).to_contain_text("host")
    expect(in_panel(page, "db_0/machine_0")).to_be_visible()
    page.get_by_role("button", name="Potentials", exact=True).click()
    expect(title(page)).to_have_text("db/engine")
    expect(section(page, "Instances in the plan")).to_contain_text("db_0/engine_0")
    expect(panel(page)).to_contain_text("db/machine.host chosen for db_0/engine_0")
    page.get_by_role("button", name="Chosen").click()
    expect(title(page)).to_have_text("db_0/engine_0")


@pytest.mark.parametrize(("result", "name"), [(flavour, "control"), (package, "VNF_0/control_0")])
def test_a_vdu_has_its_size_first_and_then_its_ports(visit, result, name):
    page = visit(result, f"#node={name}")
    assert page.locator("#panel h3").all_text_contents()[:2] == ["Size", "Ports"]
    expect(section(page, "Size")).to_contain_text("vCPUs4memory8 GBlocal disks20 GB")
    expect(section(page, "Ports")).to_have_text("control_oamexternal, as virtual_linkcontrol_coreon core")
    expect(section(page, "Ports")).to_be_in_viewport()
    expect(section(page, "Properties")).to_contain_text("min_ram2 GB")
    expect(section(page, "Properties")).not_to_contain_text("{")


def test_a_replan_has_the_changes_exclusions_and_notes_of_its_text(visit):
    page, text = visit(replan), tp.to_text(replan())
    moves = [" ".join(line.split()) for line in text.splitlines() if line.startswith("  move ")]
    assert len(moves) == 2
    assert set(moves) <= set(section(page, "Changes").inner_text().splitlines())
    expect(section(page, "Notes")).to_contain_text("excluded: west/shared_0")


def test_the_potentials_of_a_replan_say_what_is_excluded_and_left_out(visit):
    page = visit(lost_machine, "#view=potentials&node=voter&requirement=host")
    expect(section(page, "Potentials")).to_contain_text("excluded from the plan: machine_0")
    in_panel(page, "voter").click()
    expect(section(page, "Left out of the plan")).to_contain_text(re.compile(r"voter_\d .*ruled out by 'apart'"))


def test_a_rule_that_is_broken_is_named(visit):
    page = visit(over_budget)
    expect(panel(page)).to_contain_text("broken rules 1")
    expect(section(page, "Broken rules")).to_contain_text("policy 'apart' allows 1 member in each machine")


def test_a_plan_that_was_picked_says_so(visit):
    expect(panel(visit(picked))).to_contain_text("feasible: every rule holds, but it was picked at rank 2")


def test_a_conflict_stays_in_view_whole_and_leads_to_marked_boxes(visit):
    page = visit(infeasible)
    expect(panel(page)).to_contain_text(re.compile("infeasible: no plan exists.*excluded: spare_0"))
    in_picture(page, "tiny Server").click()
    expect(page.locator("#conflict ol > li")).to_have_count(15)
    expect(page.locator("#conflict").get_by_text("15 entries")).to_be_in_viewport()
    expect(page.locator("#conflict")).to_contain_text("requirement 'shop.host': it needs a host service.yaml:39")
    assert marked(page, "conflict") == ["large", "shop"]
    expect(box(page, "large").locator("polygon").last).to_have_css("stroke", "rgb(192, 28, 40)")
    page.locator("#conflict").get_by_role("link", name="shop").click()
    expect(title(page)).to_have_text("shop")


def test_a_partial_plan_says_what_is_left_out_and_what_came_next(visit):
    page = visit(partial)
    expect(section(page, "Left out")).to_have_text("web_3 no host has room for it")
    expect(section(page, "Runners-up")).to_contain_text(re.compile(r"1\. .*cost 45.*this plan.*2\. .*cost 54.*-1 "))
    in_picture(page, "web_0 App").click()
    expect(section(page, "Requirements").locator("~ p")).to_contain_text("mail 2 optional relationships left out")
    assert "stored-secret" not in page.content()


# Getting around


def test_the_address_keeps_the_choice_for_back_reload_and_links(visit):
    page = visit(offers)
    in_picture(page, "web_0 App").click()
    in_panel(page, "host").click()
    in_panel(page, "Show its potentials").click()
    assert page.url.endswith("#view=potentials&node=web&requirement=host&instance=web_0")
    page.reload()
    expect(title(page)).to_have_text("web host")
    for earlier in ("web_0 host", "web_0", "What was chosen"):
        page.evaluate("history.back()")
        expect(title(page)).to_have_text(earlier)
    page.evaluate("location.hash = 'view=nothing&node=gone_0'")
    expect(title(page)).to_have_text("What was chosen")


@pytest.mark.parametrize("tab", ["chromium"], indirect=True)
@pytest.mark.parametrize(
    "result", [selection, focused, focused_inside, package, without_design, empty, partial, infeasible, substitution]
)
def test_every_link_leads_to_what_it_names(visit, result):
    wrong = visit(result).evaluate(
        """() => {
            const hashes = new Set([""]), wrong = [];
            for (const hash of hashes) {
                follow(hash);
                const { node, requirement } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
                const [wanted, heading] = [[node, requirement].join(" ").trim(), panel.querySelector("h2").textContent];
                if (node && heading !== wanted || /undefined|\\[object/.test(panel.textContent)) wrong.push(hash);
                for (const anchor of document.querySelectorAll("aside a")) hashes.add(anchor.hash);
            }
            return wrong;
        }"""
    )
    assert wrong == []


def test_the_mouse_pans_and_zooms(visit):
    page = visit(design)
    fitted = in_sight(page)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(200, 300)
    page.mouse.up()
    assert in_sight(page)[0] > fitted[0]
    page.get_by_role("button", name="Zoom in").click()
    assert in_sight(page)[2] < fitted[2]
    page.get_by_role("button", name="Fit").click()
    assert in_sight(page) == fitted
    before = page.locator("svg").get_attribute("viewBox")
    page.mouse.move(300, 300)
    page.mouse.wheel(0, -300)
    expect(page.locator("svg")).not_to_have_attribute("viewBox", before)


def test_the_keyboard_goes_from_the_picture_to_the_panel_and_back(visit):
    page = visit(design)
    fitted = in_sight(page)
    for key in ("+", "ArrowDown"):
        page.keyboard.press(key)
    assert in_sight(page)[2] < fitted[2]
    assert in_sight(page)[1] > fitted[1]
    in_picture(page, "db Database").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert marked(page, "lit") == ["appliance", "db", "large"]
    expect(panel(page)).to_be_focused()
    page.keyboard.press("Tab")
    expect(in_panel(page, "db")).to_be_focused()
    page.keyboard.press("Escape")
    assert marked(page, "lit") == []
    expect(in_picture(page, "requirement host of db")).to_be_focused()


def test_escape_leaves_the_search_box(visit):
    page = visit(design)
    page.keyboard.type("/cr")
    page.keyboard.press("Escape")
    expect(page.locator("#canvas")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.keyboard.type("/cron\n")
    expect(title(page)).to_have_text("cron")
    expect(panel(page)).to_be_focused()


def test_the_first_view_is_readable_on_a_phone(visit):
    page = visit(cloud, viewport=PHONE)
    heights = page.locator(".picture:visible text").evaluate_all(
        """texts => texts.map((text) => text.getBoundingClientRect())
            .filter(({ left, top, right, bottom }) => document.elementFromPoint((left + right) / 2, (top + bottom) / 2)?.closest("svg"))
            .map(({ height }) => height)"""
    )
    assert len(heights) >= 4
    assert min(heights) >= 10
    expect(panel(page).get_by_text("optimal")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_picture_takes_the_colours_of_the_theme(visit):
    page = visit(design)
    name = page.locator("svg text").first
    expect(name).to_have_css("fill", "rgb(28, 36, 48)")
    page.get_by_role("button", name="Light or dark").click()
    expect(name).to_have_css("fill", "rgb(230, 235, 242)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 22, 28)")


@pytest.mark.parametrize("tab", ["chromium"], indirect=True)
def test_the_theme_follows_the_system(visit):
    """Firefox cannot be told to change it while it runs."""
    page = visit(design)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("svg text").first).to_have_css("fill", "rgb(230, 235, 242)")
    page.emulate_media(color_scheme="light")
