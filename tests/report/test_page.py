"""The page in a real browser."""

from xml.etree import ElementTree

import pytest

from gwaspath.report.stage import build_report, write_figures, write_report
from tests.report.made import gene, nulls, pathway, result

TAGGED = '<img src=x onerror="alert(1)"><b>bold</b> & </script><!-- {{ 7*7 }}'
ODD_GENE = "$x^2$<i>&"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def found():
    odd, other = gene(ODD_GENE, 1, 10), gene("ABCA1", 9, 107)
    artp = [
        pathway(TAGGED, 1e-12, odd, other, without=1e-4),
        pathway("Lipid transport", 1e-9, other, without=0.5),
        pathway("Apoptosis", 1e-7, gene("CASP8", 2, 202), without=0.5),
        pathway("Too small", None),
        *nulls(10_000),
    ]
    competitive = [pathway("Apoptosis", 2e-8), pathway("Lipid transport", 0.03), pathway(TAGGED, 0.004)]
    dropped = [{"what": "samples", "reason": "not in --pheno", "count": 1, "examples": ["PERSON-17"]}]
    trait = "<u>trait</u>"
    results = [result(artp, trait=trait, dropped=dropped), result(competitive, "competitive", trait=trait)]
    return build_report(results, top=2)


@pytest.fixture(scope="module")
def opened(found, program, tmp_path_factory):
    """The open page, and the complaints and requests that it has made."""
    chromium, api = program("chromium"), pytest.importorskip("playwright.sync_api")
    path = tmp_path_factory.mktemp("page") / "report.html"
    write_report(found, path)
    complaints, requests = [], []
    with api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda happened: complaints.append(str(happened)))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        yield tab, complaints, requests


@pytest.fixture
def page(opened):
    """The page as it first opens. Whatever a test does to it must cause no error and no request."""
    tab, complaints, requests = opened
    tab.reload()
    yield tab
    assert complaints == []
    assert {url for url in requests if not url.startswith("data:")} == {tab.url.partition("#")[0]}


def names(page):
    return page.locator(".browser tbody td.name").all_text_contents()


def test_the_answer_comes_first_and_names_are_text(page):
    assert page.locator(".answer").inner_text().startswith("3 of the 10,003 pathways are significant")
    assert page.locator("h1").inner_text() == "Pathway analysis of <u>trait</u>"
    assert names(page)[:3] == [TAGGED, "Lipid transport", "Apoptosis"]
    assert page.locator(".card summary b").first.text_content() == TAGGED
    assert ODD_GENE in page.locator(".card svg text").all_text_contents()
    assert page.locator("img, u").count() == 0
    assert "PERSON-17" not in page.content()


def test_sorting(page):
    page.get_by_label("competitive p").click()
    assert names(page)[:4] == ["Apoptosis", TAGGED, "Lipid transport", "null 0"]
    page.get_by_label("competitive p").click()
    assert names(page)[:4] == ["Lipid transport", TAGGED, "Apoptosis", "null 0"]
    page.get_by_role("button", name="Pathway", exact=True).click()
    assert names(page)[1:6] == ["Apoptosis", "Lipid transport", "null 0", "null 1", "null 2"]


def test_searching_by_name_and_by_driver_gene(page):
    search = page.get_by_role("searchbox")
    for words, expected in [
        ("<B>bold", [TAGGED]),
        ("abca1", [TAGGED, "Lipid transport"]),
        ("9999 null", ["null 9999"]),
        ("too small", ["Too small"]),
        (".*", []),
    ]:
        search.fill(words)
        assert names(page) == expected
    assert page.locator("output").inner_text() == "No pathway matches"


def test_only_a_page_of_rows_is_in_the_document(page):
    assert len(names(page)) == 20
    page.get_by_role("button", name="Next").click()
    assert names(page)[0] == "null 17"
    assert page.locator("output").inner_text() == "21\N{EN DASH}40 of 10,004"


def test_a_signal_links_to_its_pathways(page):
    page.locator("a[data-signal='1']").click()
    assert names(page) == [TAGGED, "Lipid transport"]
    cells = page.locator(".browser tbody tr").nth(1).locator("td").all_text_contents()
    assert cells[2:] == ["1", "1.0e-9", "5.0e-6", "0.030", "0.030", "ABCA1chr9:107.0 Mb", "0.50"]


def test_figures_are_well_formed_files_with_safe_names(found, tmp_path):
    write_figures(found, tmp_path / "new")
    files = sorted(path.name for path in (tmp_path / "new").iterdir())
    assert files == [
        "drivers-01-img-src-x-onerror-alert-1-b-bold-b-script-7-7.svg",
        "drivers-02-apoptosis.svg",
        "qq.svg",
        "size.svg",
    ]
    texts = [[each.text for each in ElementTree.parse(tmp_path / "new" / name).iter()] for name in files]
    assert {TAGGED, ODD_GENE} <= set(texts[0])
    assert {"artp", "competitive"} <= set(texts[2])
