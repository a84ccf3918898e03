import pytest
from playwright.sync_api import expect

from tests.support.agent_logs import START, ClaudeLog, CodexLog, stalling, tampering
from tests.support.studies import specroute

MARKUP = '</script><img src=x onerror="window.ran=1"><script>window.ran=1</script><!--{{7*7}}'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    for n in range(30):
        stalling(CodexLog(time=START - n * 40_000)).answer().write(folder / f"{n}.jsonl")
    odd = tampering(ClaudeLog(MARKUP, model=MARKUP, folder=f"/{MARKUP}", time=START + 9000)).edit(MARKUP)
    odd.add("ai-title", aiTitle=f"Needle {MARKUP}").write(folder / "odd.jsonl")
    assert specroute("audit", folder, "--no-cache", "--html", folder / "audit.html").code == 0
    return folder / "audit.html"


def test_it_shows_the_days_and_each_conversations_edits_runs_and_moves(page):
    expect(page.get_by_role("img", name="Cost by day").first).to_contain_text("2026-11-03")
    lane = page.locator(".lanes details").nth(1)
    for kind, count in (("edit", 2), ("red", 3), ("stall", 1), ("move", 1)):
        expect(lane.locator(f".tick.{kind}")).to_have_count(count)
    places = [tick.bounding_box()["x"] for tick in lane.locator(".tick.red").all()]
    assert places[0] < places[1] < places[2]
    lane.locator("summary").click()
    expect(lane.locator("pre")).to_be_visible()
    expect(lane.locator("pre")).to_contain_text("auto would move: Moved up")
    expect(lane.locator("code")).to_contain_text("codex resume")
    expect(page.locator(".timelines output")).to_have_text("1–25 of 31")


def test_a_logs_text_stays_text_and_can_be_searched(page):
    page.locator(".timelines").get_by_role("searchbox").fill("needle tampered")
    expect(page.locator(".lanes details")).to_have_count(1)
    expect(page.locator(".lanes b")).to_contain_text(f"Needle {MARKUP}")
    expect(page.locator(".listing")).to_contain_text('skipped "takes off a discount"')
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
