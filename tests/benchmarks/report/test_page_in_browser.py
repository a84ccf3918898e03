import pytest
from playwright.sync_api import expect

from tests.support.outcomes import easy_and_hard, row, write_rows
from tests.support.studies import specroute

MARKUP = '</script><img src=x onerror="window.ran=1"><script>window.ran=1</script><!--{{7*7}}'
MODEL = "<i>odd</i> & co"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rows = [*easy_and_hard(60), row(MARKUP, f"Needle {MARKUP} {'long ' * 60}the end", cheap=0, strong=1)]
    for item in rows:
        item["outcomes"][MODEL] = item["outcomes"]["cheap"]
    specroute("eval", "--outcomes", write_rows(folder / "in.jsonl", rows), "--html", folder / "report.html")
    return folder / "report.html"


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def test_it_shows_the_frontier_calibration_and_features(page):
    expect(section(page, "Frontier").get_by_role("img")).to_contain_text("oracle")
    expect(section(page, "Calibration").get_by_role("img")).to_have_count(3)
    expect(section(page, "Which features matter").locator("tbody tr").first).to_be_visible()
    expect(page.locator(".notes")).to_contain_text("Costs are assumed")


def test_decisions_are_paged_and_searchable(page):
    rows, status = page.locator(".listing tbody tr"), page.locator(".listing output")
    expect(status).to_have_text("1–25 of 61")
    for _ in range(2):
        page.get_by_role("button", name="Next").click()
    expect(rows).to_have_count(11)
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("searchbox").fill("T17.js generate")
    expect(rows.locator("td:first-child")).to_have_text(["t17"])
    page.get_by_role("searchbox").fill("(.*")
    expect(status).to_have_text("Nothing matches")


def test_task_text_and_model_names_stay_text(page):
    page.get_by_role("searchbox").fill("needle")
    cells = page.locator(".listing tbody td")
    expect(cells.first).to_have_text(MARKUP)
    cells.last.locator("summary").click()
    expect(cells.last.locator("p")).to_be_visible()
    expect(cells.last.locator("p")).to_contain_text(f"Needle {MARKUP}")
    expect(section(page, "Policies")).to_contain_text(f"always:{MODEL}")
    expect(page.locator("img, i")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_phone_shows_the_whole_frontier_and_the_pass_rates(page):
    page.set_viewport_size({"width": 375, "height": 700})
    chart = section(page, "Frontier").get_by_role("img")
    for part in (chart, section(page, "Policies").locator("td.rate").first):
        box = part.bounding_box()
        assert box["x"] + box["width"] <= 375
    assert chart.locator("text").first.bounding_box()["height"] >= 10
