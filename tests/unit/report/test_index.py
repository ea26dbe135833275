import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from incubator.ledger import Ledger
from incubator.ledger.database import VARIABLE
from incubator.ledger.history import best_ventures, list_runs
from incubator.report.index import spend_chart, write_index
from incubator.store import layout
from incubator.store.lines import append_line
from tests.support.browser import DESKTOP, PHONE, chromium, opened, sideways_scroll
from tests.support.command import invoke
from tests.support.ledgers import amended, night, retitled
from tests.support.records import changed, developed, with_numbers, write_run
from tests.support.records.parts import build_ranking
from tests.support.records.screen import build_screen

MARKUP = "<script>alert(1)</script><img src=x>" + "W" * 70


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    with Ledger.open(tmp_path / "out") as ledger:
        yield ledger


@pytest.mark.slow
def test_the_page_works_after_a_move_on_desktop_and_phone(ledger, tmp_path):
    out = tmp_path / "out"
    runs = [
        retitled(night(out, 0), *[MARKUP] * 4),
        night(out, 2, cost_usd=2.5, status="partial", stop_reason=MARKUP),
        night(out, 3, cost_usd=None),
        retitled(night(out, 4, simulated=True, cost_usd=100), *["Pretend"] * 4),
    ]
    for run in runs:
        (run.folder / "report.html").write_text("report")
    runs[0].folder.rename(out / "run_000 #1?")
    ledger.record(elsewhere := night(out, 1, cost_usd=0))
    shutil.rmtree(elsewhere.folder)
    ledger.sync(out)
    write_index(out, ledger)
    moved = out.rename(tmp_path / "moved")
    with chromium() as browser:
        for width in (DESKTOP, PHONE):
            with opened(browser, moved / "index.html", width) as page:
                links = page.eval_on_selector_all("a", "links => links.map(link => link.href)")
                assert set(links) == {report.as_uri() for report in moved.glob("*/report.html")}
                real = page.inner_text("#real")
                assert all(
                    part in real for part in (MARKUP, "$7.50", "price is unknown in 1 run", "not one ranking")
                )
                assert "Pretend" not in real
                assert "Pretend" in page.inner_text("#simulated")
                bars = page.eval_on_selector_all("#real .bars i", "bars => bars.map(bar => bar.offsetHeight)")
                assert bars[:3] == pytest.approx([bars[0], 0, bars[0] / 2], abs=1)
                assert bars[0] > 100
                assert page.locator("#real .incomplete").count() == 1
                assert sideways_scroll(page) == 0


def test_runs_that_finish_together_are_all_on_the_page(ledger, tmp_path):
    out = tmp_path / "out"

    def finish(run):
        with Ledger.open(out) as own:
            own.record(run)
            write_index(out, own)

    runs = [night(out, n) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(finish, runs))
    page = (out / "index.html").read_text()
    assert all(run.folder.name in page for run in runs)


def test_a_long_history_is_charted_by_month(ledger, tmp_path):
    for number in (0, 1, 300):
        ledger.record(night(tmp_path / "out", number))
    chart = spend_chart(list_runs(ledger, simulated=False))
    assert chart.period == "month"
    assert [bar.usd for bar in chart.bars] == [10, *[0] * 9, 5]
    assert [bar.label for bar in chart.bars[-2:]] == ["2026-12", "2027-01"]


def test_an_empty_ledger_gives_a_page_that_says_so(ledger, tmp_path):
    write_index(tmp_path / "out", ledger)
    assert "No runs yet" in (tmp_path / "out" / "index.html").read_text()


def test_a_page_that_someone_else_wrote_is_not_replaced(ledger, tmp_path):
    page = tmp_path / "index.html"
    page.write_text("<title>Our studio</title>")
    with pytest.raises(FileExistsError, match="Move it"):
        write_index(tmp_path, ledger)
    assert page.read_text() == "<title>Our studio</title>"


def test_a_company_that_was_screened_again_is_among_the_best_once(ledger, tmp_path):
    for number in (1, 2, 3):
        ledger.record(night(tmp_path / "out", number, own_ideas=number > 1))
    best = best_ventures(ledger, simulated=False, limit=20)
    assert sorted(one.latest.run_id for one in best) == ["001"] * 4 + ["003"] * 4
    assert [one.latest.score for one in best] == sorted((one.latest.score for one in best), reverse=True)


def test_a_developed_venture_is_shown_once_with_its_latest_score_and_its_mark(tmp_path):
    def scored(number, score):
        run = night(tmp_path, number, ventures=1, ideas=1)
        ranking = build_ranking([("i0000", score)] if score else [], [], [])
        write_run(changed(run, rankings=changed(run.rankings, portfolio=ranking)))

    for number, score in enumerate([8.8, 4.4, None], 1):
        scored(number, score)
    invoke("mark", "i0000", "--meet", "--note", "Call the broker", "--out", tmp_path)
    for words in ([], ["coldtrail"]):
        shown = invoke("history", *words, "--out", tmp_path, "--rebuild", columns=400).stdout
        [line] = [line for line in shown.splitlines() if "investors' score" in line]
        assert re.search("run_002.*score of 4.4.*no score on.*8.8 on.*meet, Call the broker", line)
    best = (tmp_path / "index.html").read_text().partition('class="stack best"')[2].partition("</table>")[0]
    assert best.count("<strong>") == 1
    assert re.search(r"(?s)mark: meet.*Call the broker.*\(8\.8\).*>4\.4<", best)


def test_a_development_is_no_new_idea(tmp_path):
    night(tmp_path, 1, ventures=1, ideas=4)
    write_run(developed(with_numbers(night(tmp_path, 2, ventures=1, ideas=1))))
    invoke("history", "--out", tmp_path, "--rebuild")
    assert "<dt>Ideas</dt><dd>4<" in (tmp_path / "index.html").read_text()


def test_a_screen_s_line_counts_the_deals_to_ask_first(tmp_path):
    screen = build_screen(tmp_path / "run_1", deals=10)
    screen.folder.mkdir(exist_ok=True)
    (screen.folder / layout.MANIFEST).write_text(screen.manifest.model_dump_json(), encoding="utf-8")
    for outcome in screen.outcomes:
        append_line(screen.folder / layout.DEAL_OUTCOMES, changed(outcome, verdict="ask"))
    shown = invoke("history", "--out", tmp_path, "--rebuild", columns=200).stdout
    assert all("10 to ask first" in text for text in (shown, (tmp_path / "index.html").read_text()))


def test_back_tests_and_their_spend_are_on_the_page(ledger, tmp_path):
    run = night(tmp_path / "out", 1, cost_usd=7, ventures=0)
    ledger.record(amended(run, settings=changed(run.manifest.settings, kind="backtest")))
    ledger.record(night(tmp_path / "out", 2))
    write_index(tmp_path / "out", ledger)
    page = (tmp_path / "out" / "index.html").read_text()
    assert "A back-test" in page
    assert "<dd>$12.00" in page
