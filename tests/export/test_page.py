"""The interactive page, in a real Chromium."""

import os
import shutil
from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.export.test_pictures import farm
from tests.export.test_user_text import AWKWARD, awkward_service, shown
from tosca_potentials.topology.plans import ConflictEntry

pytest.importorskip("pygraphviz", reason="the extra 'draw' is not installed")
playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed, so the page is not tested")
expect = playwright.expect

VIEWS = Path(__file__).parents[1] / "data/views"
EXAMPLES = Path(__file__).parents[2] / "service_templates"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("there is no Chromium on the PATH, so the page is not tested")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, chromium_sandbox=not is_root)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's page. No test may cause a console message, an error, a dialog or a request."""
    context, path, events = browser.new_context(offline=True), tmp_path / "page.html", []
    context.set_default_timeout(10_000)

    def open_page(result):
        path.write_text(tp.to_html(result), encoding="utf-8")
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert events == []


@pytest.fixture
def page(visit, monkeypatch):
    monkeypatch.chdir(VIEWS)
    return visit(tp.load("service.yaml", allow_dangling=True))


def in_picture(page, label):
    return page.locator("#canvas").get_by_role("button", name=label, exact=True)


def lit_boxes(page):
    return sorted(page.locator(".picture:visible .node.lit text[font-weight=bold]").all_text_contents())


def in_sight(page):
    return [float(each) for each in page.locator("svg:visible").get_attribute("viewBox").split()]


def test_a_click_on_a_node_shows_its_type_properties_and_position(page):
    in_picture(page, "small Server").click()
    for words in ("Server", "service.yaml:16", "zonenorth", "host.cpus3"):
        expect(page.locator("#panel")).to_contain_text(words)


def test_a_click_on_a_requirement_lights_its_potentials_and_says_why_others_missed(page):
    in_picture(page, "requirement host of shop").click()
    assert lit_boxes(page) == ["large", "shop", "spare"]
    expect(page.locator(".edge.lit")).to_have_count(2)
    expect(page.locator("#panel")).to_contain_text("conditional: waits for the input 'spare_cpus'")
    expect(page.locator(".miss").first).to_contain_text(
        "small, small_toohas host.cpus 3; the filter asks for at least 4"
    )
    page.locator("#panel").get_by_role("button", name="tiny").click()
    expect(page.locator("#panel h2")).to_have_text("tiny")


def test_lighting_goes_through_a_junction(visit):
    page = visit(farm(6, lambda n: "Compute"))
    in_picture(page, "requirement host of app2").click()
    assert lit_boxes(page) == ["app2", *(f"host{n}" for n in range(6))]


def test_search_finds_names_and_types(page):
    page.get_by_role("searchbox").fill("SMALL")
    assert lit_boxes(page) == ["small", "small_too"]
    page.get_by_role("searchbox").fill("app")
    assert page.locator("#panel button").all_text_contents() == ["appliance", "shop", "cron"]
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("appliance")


def test_the_mouse_pans_and_zooms(page):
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


def test_the_keyboard_alone_is_enough(page):
    fitted = in_sight(page)
    for key in ("+", "ArrowDown"):
        page.keyboard.press(key)
    assert in_sight(page)[2] < fitted[2]
    assert in_sight(page)[1] > fitted[1]
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.getAttribute('aria-label')") == "requirement host of db":
            break
    page.keyboard.press("Enter")
    assert lit_boxes(page) == ["appliance", "db", "large"]
    page.keyboard.press("Escape")
    assert lit_boxes(page) == []
    page.keyboard.type("/cron\n")
    expect(page.locator("#panel h2")).to_have_text("cron")


def test_dark_follows_the_system_and_the_button(page):
    name = page.locator("svg text").first
    expect(name).to_have_css("fill", "rgb(28, 36, 48)")
    page.emulate_media(color_scheme="dark")
    expect(name).to_have_css("fill", "rgb(230, 235, 242)")
    page.get_by_role("button", name="Light or dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_plan_switches_between_what_was_chosen_and_the_potentials(visit):
    page = visit(
        tp.plan(tp.load(EXAMPLES / "multi-tier-2.0.yaml", inputs={"reserved_memory": "8 GB", "database_password": "x"}))
    )
    expect(page.locator("#panel")).to_contain_text("host.num_cpus: 4 of 8")
    expect(page.locator(".picture:visible")).to_contain_text("4 of 8")
    page.locator("#canvas").get_by_role("button", name="postgres_0").first.press("Enter")
    expect(page.locator("#panel")).to_contain_text("large_0.host")
    page.get_by_role("button", name="Potentials", exact=True).click()
    expect(page.locator("#panel h2")).to_have_text("postgres")
    expect(in_picture(page, "requirement host of postgres")).to_be_visible()
    page.get_by_role("button", name="Chosen").click()
    expect(page.locator("#panel h2")).to_have_text("postgres_0")


def test_the_page_of_an_infeasible_plan_has_the_conflict_beside_the_potentials(visit):
    graph = farm(1, lambda n: "Compute")
    conflict = ConflictEntry("count", "host0", "there are too few", "a.yaml", 3)
    page = visit(tp.Plan({}, (), "infeasible", conflict=(conflict,), graph=graph))
    expect(page.locator("#panel")).to_contain_text("a.yaml:3: count 'host0': there are too few")
    expect(in_picture(page, "requirement host of app0")).to_be_visible()


def test_a_folded_page_says_so_and_still_finds_every_node(visit):
    page = visit(farm(400, "host{}".format))
    expect(page.locator("#legend")).to_contain_text("800 templates are folded")
    page.keyboard.type("/app377\n")
    expect(page.locator("#panel")).to_contain_text("host377.host")


def test_what_users_wrote_stays_text(visit):
    page = visit(tp.load(awkward_service()))
    assert sorted(page.locator(".node text[font-weight=bold]").all_text_contents()) == sorted(map(shown, AWKWARD))
    for shape in page.locator("#canvas [role=button]").all():
        shape.dispatch_event("click")
        assert page.locator("img, b, #panel i, a[href]").count() == 0
    page.keyboard.type("/<b>bold\n")
    expect(page.locator("#panel h2")).to_have_text(AWKWARD[1])
    expect(page.locator("#panel td").first).to_have_text(AWKWARD[1])
    assert page.locator("script").count() == 2
    assert page.title() == "<i>&\\x1b.yaml"
