"""A week's work in the browser, after one `incubator serve` and with no other command."""

import csv
import os
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.hosting.test_serve import serving
from tests.support.browser import DESKTOP, PHONE, chromium, sideways_scroll
from tests.support.decks import pdf, words
from tests.support.night import TINY, Hold, repeated
from tests.support.prefect_cluster import CHAT_PAIR
from tests.support.process import shared_studio
from tests.support.studio import manifest

pytestmark = [pytest.mark.xdist_group("workspace"), pytest.mark.timeout(600)]
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_studio(tmp_path_factory) as studio:
        studio.configure(CHAT_PAIR, **TINY)
        os.environ["INCUBATOR_HOME"] = str(tmp_path_factory.mktemp("incubator home"))
        with serving(studio) as studio.serve:
            yield studio


@pytest.fixture
def page(site):
    """It fails on a script's error, or a request to another host."""
    faults = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": DESKTOP, "height": 900})
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(site.serve.served.url) or faults.append(asked))
        page.goto(site.serve.link)
        yield page
    assert faults == []


def reach(page, role, name):
    """Gets to a control with the Tab key alone."""
    control = page.get_by_role(role, name=name).first
    control.wait_for()
    for _ in range(200):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The Tab key does not reach {name}.")


def press(page, name, role="button"):
    reach(page, role, name)
    assert "sk-loopback" not in page.content()
    assert sideways_scroll(page) == 0
    with page.expect_navigation():
        page.keyboard.press("Enter")


def write(page, name, text):
    reach(page, "textbox", name)
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(text)


def heading(page, words):
    expect(page.get_by_role("heading", level=1)).to_have_text(words)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_studios_week_by_keyboard(site, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    site.server.calls.clear()
    site.server.latency = decisions = Hold(lambda call: call.step == "decision")

    press(page, "Start", "link")
    write(page, "Brief", "Tools for cold stores.")
    write(page, "Field notes", "Owners write spoiled stock off.")
    press(page, "See the cost")
    expect(page.locator("main")).to_contain_text("Likely cost")
    assert not site.server.calls
    press(page, "Start")
    decisions.wait_for(1)
    expect(page.get_by_role("progressbar")).to_have_count(2)
    expect(page.get_by_role("heading", name="Ideas")).to_be_visible()
    decisions.let_go()
    heading(page, "Complete")

    title = page.locator("#progress a").first.inner_text()
    press(page, "Ventures", "link")
    reach(page, "searchbox", "Search")
    page.keyboard.insert_text(title)
    press(page, "Show")
    press(page, title, "link")
    write(page, "Note", "Call the co-op.")
    press(page, "Meet")
    expect(page.get_by_role("button", name="Meet")).to_have_attribute("aria-pressed", "true")
    for file, part in (("Workbook", "xl/workbook.xml"), ("Deck", "ppt/presentation.xml")):
        reach(page, "link", file)
        with page.expect_download() as saved:
            page.keyboard.press("Enter")
        with zipfile.ZipFile(saved.value.path()) as archive:
            assert part in archive.namelist()

    calls, curve = len(site.server.calls), page.locator("polyline").get_attribute("points")
    write(page, "Price a year", "98,765")
    expect(page.locator("polyline")).not_to_have_attribute("points", curve)
    assert len(site.server.calls) == calls
    write(page, "Feedback or a result", "Two of five owners paid for a pilot")
    press(page, "Fix 1 number and develop")
    expect(page.locator("main")).to_contain_text("With your feedback. Fixed from now on: price at 98,765.")
    press(page, "Start")
    heading(page, "Complete")
    developed = manifest(max(site.out.glob("run_*")))["settings"]["origin"]
    assert developed["points"] == ["Two of five owners paid for a pilot"]
    assert (developed["fixed"], developed["mark"]["note"]) == ({"price": 98765}, "Call the co-op.")

    press(page, title, "link")
    expect(page.get_by_role("textbox", name="Price a year")).to_have_value("98,765")
    expect(page.locator("#history + table tbody tr")).to_have_count(2)
    write(page, "Your question", "Who pays first?")
    press(page, "See the cost of asking")
    press(page, "Start")
    heading(page, "Complete")
    expect(page.get_by_role("heading", name="Who pays first?")).to_be_visible()
    press(page, "Back to the venture", "link")
    press(page, title, "link")
    expect(page.get_by_role("heading", name="Who pays first?")).to_be_visible()


def test_a_double_click_starts_one_run_which_is_stopped_and_then_finished(site, page):
    site.server.calls.clear()
    site.server.latency = plans = Hold(lambda call: call.step == "plan")
    before = set(site.out.glob("run_*"))
    press(page, "Start", "link")
    press(page, "See the cost")
    again = page.url
    page.get_by_role("button", name="Start").dblclick()
    page.wait_for_url(re.compile("/runs/"))
    assert page.request.post(again).url == page.url

    plans.wait_for(1)
    heading(page, "Running")
    press(page, "Stop")
    heading(page, "Stopping")
    [folder] = set(site.out.glob("run_*")) - before
    page.wait_for_timeout(5_000)  # A deployed run asks for its state every two seconds.
    plans.let_go()
    heading(page, "Stopped")
    assert manifest(folder)["status"] == "partial"

    press(page, "See the cost of finishing")
    press(page, "Start")
    heading(page, "Complete")
    assert set(site.out.glob("run_*")) - before == {folder}
    assert not repeated(site)

    press(page, "Runs", "link")
    expect(page.locator("tbody tr").first).to_contain_text("complete")
    page.locator("tbody a").first.click()
    page.get_by_role("link", name="Open in Prefect").click()
    expect(page.get_by_text("Completed").first).to_be_visible()


def test_a_run_that_is_refused_says_why(site, page):
    press(page, "Start", "link")
    press(page, "See the cost")
    (site.folder / "pipeline.yaml").write_text("providers: 3")
    try:
        press(page, "Start")
        heading(page, "Refused")
    finally:
        site.configure(CHAT_PAIR, **TINY)
    expect(page.locator(".severe:visible")).to_contain_text("providers")
    press(page, "Runs", "link")
    expect(page.locator("tbody tr").first).to_contain_text("refused")


def drop(page, name, content):
    """As from a file manager."""
    dragged = page.evaluate_handle(
        """([name, bytes]) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], name));
            return dragged;
        }""",
        [name, list(content)],
    )
    page.dispatch_event("#next", "drop", {"dataTransfer": dragged})


def screen_now(page):
    press(page, "See the cost of a screen")
    expect(page.locator("main")).to_contain_text("Likely cost")
    press(page, "Start")
    heading(page, "Complete")
    press(page, "Open the deals", "link")


@pytest.mark.parametrize(("width", "late"), [(DESKTOP, "Brinwick"), (PHONE, "Tarnmere")])
def test_a_funds_week_by_keyboard(site, page, width, late):
    page.set_viewport_size({"width": width, "height": 800})
    site.server.calls.clear()
    site.server.latency = 0
    press(page, "Deals", "link")
    press(page, "Thesis and criteria", "link")
    write(page, "Thesis", f"Dull software, {width}.")
    write(page, "Must-haves", "Based in the UK")
    press(page, "Save")

    names = [f"{stem} {width}" for stem in ("Hemlark", "Coldtrail", "Ossgate")]
    rows = [f"{name},{name} files claims for carriers and has 40 customers in Leeds." for name in names]
    files = {"crm.csv": "\n".join(["Company,Description", *rows]).encode(), "torn.pdf": b"%PDF-1.4"}
    reach(page, "button", "Add to the next screen")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files([{"name": n, "mimeType": "text/plain", "buffer": files[n]} for n in files])
    expect(page.locator("#uploading")).to_contain_text("torn.pdf is damaged")
    expect(page.locator("#uploads")).to_contain_text("Waiting: 1 file")
    assert not site.server.calls
    screen_now(page)
    settings = manifest(max(site.out.glob("run_*")))["settings"]
    assert settings["thesis"] == f"Dull software, {width}."
    assert list(settings["criteria"]["must"].values()) == ["Based in the UK"]

    first, second, _ = shown = page.locator(".deal h2").all_inner_texts()
    assert sorted(shown) == sorted(names)
    page.keyboard.type("jmjpnmaybe just pricey\nk")
    expect(page.locator(".deal [aria-pressed=true]")).to_have_text(["Meet", "Pass"])
    expect(page.locator(".deal [role=status]")).to_have_text(["Saved", "Saved", ""])
    press(page, first, "link")
    deal = page.url
    write(page, "Your question", "Who pays first?")
    press(page, "See the cost of asking")
    press(page, "Start")
    heading(page, "Complete")
    page.goto(deal)
    expect(page.get_by_role("heading", name="Who pays first?")).to_be_visible()

    press(page, "Deals", "link")
    drop(page, "deck.pdf", pdf(words(late, size=40), words(f"{late} keeps the books of dental clinics.")))
    expect(page.locator("#uploads")).to_contain_text("deck.pdf")
    screen_now(page)
    expect(page.locator(".deal h2").first).to_have_text(late)
    reach(page, "link", "Download deals.csv")
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    table = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    assert {row["name"]: row["mark"] for row in table if row["mark"]} == {first: "meet", second: "pass"}

    # By mouse, and Back shows the mark that was made.
    card = page.locator(".deal", has_text=second)
    expect(card.get_by_role("textbox")).to_have_value("maybe just pricey")
    card.get_by_role("button", name="Meet").click()
    expect(card.locator("[aria-pressed=true]")).to_have_text("Meet")
    card.get_by_role("link", name=second).click()
    heading(page, second)
    page.go_back()
    expect(card.locator("[aria-pressed=true]")).to_have_text("Meet")
    page.get_by_text("earlier uploads").click()
    press(page, "Remove deck.pdf")
    expect(page.locator("#uploads")).not_to_contain_text("deck.pdf")
