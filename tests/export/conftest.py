"""Real browsers for the tests of the page."""

import os
import shutil

import pytest

import tosca_potentials as tp

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
DESKTOP = {"width": 1280, "height": 720}


@pytest.fixture(scope="module", params=PROGRAMS)
def tab(request):
    """One tab of an installed browser, and the list of all that it did which no page should."""
    pytest.importorskip("pygraphviz", reason="the extra 'draw' is not installed")
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        pytest.skip(f"there is no {request.param} on the PATH")
    with playwright.sync_playwright() as driver:
        if request.param == "firefox":
            # This channel drives an ordinary Firefox, through WebDriver BiDi.
            browser = driver.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            is_root = hasattr(os, "geteuid") and os.geteuid() == 0
            browser = driver.chromium.launch(executable_path=program, chromium_sandbox=not is_root)
        page, events = browser.new_page(viewport=DESKTOP), []
        page.set_default_timeout(15_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or events.append(sent))
        yield page, events
        browser.close()


@pytest.fixture(scope="session")
def page_files(tmp_path_factory):
    """Returns the file of the page that a function makes, or makes the result for. Each is written once, for both browsers."""
    folder, paths = tmp_path_factory.mktemp("pages"), {}

    def page_file(make):
        if make not in paths:
            result, path = make(), folder / f"{len(paths)}.html"
            path.write_text(result if isinstance(result, str) else tp.to_html(result), encoding="utf-8")
            paths[make] = path
        return paths[make]

    return page_file


@pytest.fixture
def visit(tab, page_files, request):
    """Opens a page afresh. No test may cause a console message, an error, a dialog or a request."""
    page, events = tab

    def open_page(make, address="", viewport=DESKTOP):
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        # With a query of its own, the page is loaded again even if the last test had it open.
        page.goto(f"{page_files(make).as_uri()}?{request.node.originalname}{address}")
        return page

    yield open_page
    unwanted = list(events)
    events.clear()
    assert unwanted == []
