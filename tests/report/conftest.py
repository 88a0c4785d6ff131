import pytest

from gwaspath.report.stage import write_report
from tests.report.reading import ready

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser(program):
    chromium, api = program("chromium"), pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        complaints, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda happened: complaints.append(str(happened)))
        tab.on("request", lambda request: requests.append(request.url))
        yield tab, complaints, requests


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """`saved(report)` is the path of its page."""

    def save(found):
        path = tmp_path_factory.mktemp("page") / "report.html"
        write_report(found, path)
        return path

    return save


@pytest.fixture
def visit(browser):
    """`visit(path, ...)` opens a page afresh. Whatever a test does to it must cause no error and no request."""
    tab, complaints, requests = browser
    opened = set()

    def open_page(path, width=1200, fragment=""):
        opened.add(path.as_uri())
        tab.goto("about:blank")
        tab.emulate_media(media="null")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri() + fragment)
        return ready(tab)

    complaints.clear()
    requests.clear()
    yield open_page
    assert complaints == []
    assert {url.partition("#")[0] for url in requests if not url.startswith(("data:", "blob:"))} == opened
