"""report.html in a real browser."""

import re

import pytest
from pypdfium2 import PdfDocument

from incubator.report import screen
from incubator.report.portfolio.write import write_reports
from incubator.schemas.ideas import Detail
from incubator.schemas.run import Gap
from incubator.store import layout
from tests.support.browser import DESKTOP, PHONE, chromium, opened, sideways_scroll
from tests.support.records import build_run, changed, unjudged, with_memory, with_text_everywhere
from tests.support.records.screen import build_screen, with_hostile_text, with_outcome

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report_page")]

HOSTILE = "\"'></style></title><script>document.title='x'</script><img src=http://127.0.0.1:9/x> {{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def record(tmp_path):
    run = build_run(
        tmp_path / "run_1",
        ventures=3,
        ideas=27,
        own_ideas=True,
        simulated=True,
        thesis="Dull software.",
        status="partial",
        stop_reason="Interrupted",
        missing=[Gap(what="A decision", why="No credit", idea_id="i0002")],
        warnings=["The repeat check was skipped."],
    )
    return with_memory(unjudged(run, 2))


def page_of(record):
    write_reports(record)
    return record.folder / layout.REPORT


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_warnings_come_first_and_the_chart_is_to_scale(browser, record, width):
    with opened(browser, page_of(record), width) as page:
        top = page.inner_text("main > header")
        for expected in ("Partial run.", "No credit", "--resume", "Simulated run.", "unchecked", "$5.00"):
            assert expected in top
        assert "Unranked: no investor judged it" in page.inner_text("#portfolio tbody tr:last-child")

        standings = record.rankings.portfolio.standings
        for plot, standing in zip(page.locator("#portfolio .plot").all(), standings, strict=True):
            scale, bar, dot = (
                part.bounding_box() for part in (plot, plot.locator(".range"), plot.locator(".dot"))
            )
            edges = [bar["x"], dot["x"] + dot["width"] / 2, bar["x"] + bar["width"]]
            drawn = [1 + 9 * (x - scale["x"]) / scale["width"] for x in edges]
            assert drawn == pytest.approx([standing.low, standing.score, standing.high], abs=0.1)

        targets = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash.slice(1))")
        assert set(targets) <= set(page.eval_on_selector_all("[id]", "parts => parts.map(part => part.id)"))
        assert page.locator("#screen a.tag").count() == 3
        assert "Icebox" in page.inner_text("#run")
        assert sideways_scroll(page) == 0


def test_hostile_text_stays_text_and_long_words_wrap(browser, record):
    text = f"{HOSTILE} {'W' * 200}"
    with opened(browser, page_of(with_text_everywhere(record, text))) as page:
        assert page.locator("script, img").count() == 0
        assert page.inner_text(".memo .lede >> nth=0") == text
        for width in (DESKTOP, 1000, 710, 320):
            page.set_viewport_size({"width": width, "height": 900})
            assert sideways_scroll(page) == 0


def test_collapsed_parts_print_and_paper_stays_light(browser, record):
    is_shown = "part => part.checkVisibility()"
    ink = "getComputedStyle(document.body).color"
    with opened(browser, page_of(record), color_scheme="dark", java_script_enabled=False) as page:
        folded = page.locator(".memo details .point").first
        assert not folded.evaluate(is_shown)
        assert page.evaluate(ink) == "rgb(231, 229, 223)"
        page.emulate_media(media="print")
        assert folded.evaluate(is_shown)
        assert page.evaluate(ink) == "rgb(27, 31, 36)"


def test_a_screen_s_table_is_searched_sorted_and_filtered_on_a_phone(browser, tmp_path):
    record = build_screen(tmp_path, deals=130)
    screen.write_reports(record)
    names = [one.deal.name for one in record.outcomes]
    excluded = [one.deal.name for one in record.outcomes if one.verdict == "excluded"]

    with opened(browser, tmp_path / layout.REPORT, PHONE) as page:
        shown = page.locator("#table .name b").all_inner_texts
        assert shown() == names[:100]
        page.click(f"#criteria a:text-is('{excluded[0]}')")
        assert shown() == excluded[:1]
        assert page.locator("#table .quote", has_text="Lyon, France").is_visible()
        page.fill("#search", "")
        page.click("#more")
        assert shown() == names
        assert sideways_scroll(page) == 0

        page.click(".chips button:has-text('excluded')")
        assert shown() == excluded
        page.click("#table th.name button")
        assert shown() == sorted(excluded)
        page.click("#table th.name button")
        assert shown() == sorted(excluded, reverse=True)
        page.click(".chips button:has-text('all')")
        page.fill("#search", "DÉNTAL coldtrail")
        assert shown() == ["Coldtrail"]
        page.fill("#search", "no such company")
        assert (shown(), page.inner_text("#shown")) == ([], "No deal matches.")
        page.fill("#search", "")
        page.select_option("#list", label="Finalists")
        page.click("#table th.score button")
        assert shown() == names[:3]

    # A phone's preview of an attachment runs no script.
    with opened(browser, tmp_path / layout.REPORT, PHONE, java_script_enabled=False) as page:
        assert page.locator(".deals .name b:visible").count() == len(names)


@pytest.fixture
def long_screen(tmp_path):
    record = changed(build_screen(tmp_path, deals=130), previous_run_id="earlier")
    record = changed(record, outcomes=[changed(one, change="same") for one in record.outcomes])
    material = [*record.outcomes[1].deal.material, Detail(label="Industry", value="Aquaculture")]
    record = with_outcome(record, 1, deal={"material": material}, change="new")
    screen.write_reports(record)
    return record


def test_back_from_a_memo_finds_the_table_as_it_was_left(browser, long_screen, tmp_path):
    with browser.new_page() as page:
        page.goto((tmp_path / layout.REPORT).as_uri())
        page.select_option("#list", label="New or changed")
        page.click("#table a.tag")
        page.wait_for_url("**/memos/*")
        page.go_back()
        assert page.locator("#table .name b").all_inner_texts() == [long_screen.outcomes[1].deal.name]
        assert page.input_value("#list") == "changed"


def test_search_reads_every_column(browser, long_screen, tmp_path):
    with opened(browser, tmp_path / layout.REPORT) as page:
        page.fill("#search", "aquaculture")
        assert page.locator("#table .name b").all_inner_texts() == [long_screen.outcomes[1].deal.name]


def test_every_deal_is_printed(browser, long_screen, tmp_path):
    with opened(browser, tmp_path / layout.REPORT) as page, PdfDocument(page.pdf()) as printed:
        words = " ".join(sheet.get_textpage().get_text_range() for sheet in printed)
        assert [one.deal.name for one in long_screen.outcomes if one.deal.name not in words] == []
        assert page.locator("#table > tbody").count() == 100


def test_wordy_and_hostile_memos_stay_text_and_print_on_a_few_pages(browser, record, tmp_path):
    text = f"{HOSTILE}</noscript> {'W' * 30} {'and so on, at some length ' * 40}".strip()
    screened = with_hostile_text(build_screen(tmp_path, deals=6, searched=True, simulated=True), text)
    # No two alike, so that none is dropped as a repeat.
    wordy = [
        changed(
            one.reading,
            findings=[changed(one.reading.findings[0], quote=f"{n} {text}") for n in range(6)],
            risks=[f"{n} {text}" for n in range(5)],
            questions=[f"{n} {text}" for n in range(5)],
        )
        for one in screened.memos
    ]
    memos = [changed(one, reading=long) for one, long in zip(screened.memos, wordy, strict=True)]
    screen.write_reports(changed(screened, diligence=wordy, memos=memos))
    write_reports(with_text_everywhere(record, text))

    with opened(browser, tmp_path / layout.REPORT, PHONE) as page:
        assert page.locator("#table > tbody").count() == 6
        assert page.locator("main img, #table script").count() == 0
        assert sideways_scroll(page) == 0
        memo = tmp_path / page.get_attribute("#table a.tag", "href")
    for path, most in ((memo, 3), (record.folder / "memos/memo_openai.html", 4)):
        with opened(browser, path, PHONE) as page:
            assert page.locator("script, img").count() == 0
            assert sideways_scroll(page) == 0
            assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) <= most
