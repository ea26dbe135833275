"""From opinions to backtest.json, backtest.csv and the page."""

import csv
import json
import re

import numpy as np
import pytest

from incubator.deals.answers import Answers
from incubator.deals.backtest.agreement import agreement_of, best_column, judged_cases
from incubator.deals.funnel import Funnel
from incubator.report.backtest import credit, doubt, finding, write_reports
from incubator.schemas.backtest import BacktestRecord, Case, History
from tests.support.browser import DESKTOP, PHONE, chromium, opened, sideways_scroll
from tests.support.deals import CRITERIA, assessment, deal
from tests.support.records import build_run

JUDGES = ["openai", "gemini"]
HOSTILE = "=1+1\"'></style><script>document.title='x'</script><img src=x> {{ 7*7 }} " + "W" * 200


def backtest(folder, opinions, rows=60, text=lambda at: "Sells pumps.", name="d{}".format):
    """Every fifth row is positive. `opinions` gives a row's assessments."""
    cases = [
        Case(
            deal=deal(f"d{at}", description=text(at)).model_copy(update={"name": name(at)}),
            outcome="Passed" if at % 5 else "Invested",
            positive=at % 5 == 0,
        )
        for at in range(rows)
    ]
    history = History(positive=["Invested"], keep_names=False, cases=cases)
    funnel = Funnel([case.deal for case in cases], CRITERIA, 0, JUDGES, [], [])
    answers = Answers([one for at in range(rows) for one in opinions(at)])
    vectors = np.random.default_rng(0).normal(size=(rows, 8)).astype("float32")
    judged = judged_cases(history, funnel, answers, vectors)
    agreement = agreement_of(history, judged, funnel, simulated=False)
    manifest = build_run(folder, ventures=2, ideas=2, providers=(*JUDGES, "other")).manifest
    manifest = manifest.model_copy(
        update={"settings": manifest.settings.model_copy(update={"criteria": CRITERIA})}
    )
    record = BacktestRecord(
        folder=folder, manifest=manifest, history=history, judged=judged, agreement=agreement
    )
    write_reports(record)
    return record


def sharp(at):
    return [assessment(f"d{at}", judge, 4 if at % 5 else 8) for judge in JUDGES]


def sharp_but_for_two(at):
    return [assessment(f"d{at}", judge, {0: 2, 1: 10}.get(at, 4 if at % 5 else 8)) for judge in JUDGES]


def test_a_panel_that_agrees_beats_everything(tmp_path):
    found = backtest(tmp_path, sharp).agreement
    assert doubt(found) == ""
    assert re.findall(r"\d+(?:\.\d)?", finding(found)) == ["12", "12", "2.4"]
    stored = json.loads((tmp_path / "backtest.json").read_text())
    assert [stored[key] for key in ("format_version", "rows", "positives", "auc", "auc_high")] == [
        1,
        60,
        12,
        1,
        1,
    ]
    assert 0.8 < stored["auc_low"] < 1
    assert (stored["recall"]["10"], stored["recall"]["20"]) == (0.5, 1)
    assert stored["judges"] == {"openai": 1, "gemini": 1}
    assert list(stored["baselines"]) == ["length", "neighbours", "column"]


@pytest.mark.parametrize(
    ("opinions", "options", "words"),
    [
        (sharp, {"rows": 45}, "too few positives to tell: 9"),
        (
            sharp,
            {"text": lambda at: "x" * (5 if at % 5 else 50)},
            "1.00, against 1.00 for the text's length.",
        ),
        (lambda at: [assessment(f"d{at}", "openai")], {}, "does not beat chance or the free baselines"),
        (sharp, {"text": lambda at: "x" * (5 if at % 5 or not at else 50)}, "by more than luck explains"),
        (lambda at: sharp(at) if at % 5 else [], {}, "too few positives to tell: 0"),
        (lambda at: [], {}, "No row was read"),
    ],
)
def test_the_page_says_first_why_not_to_trust_the_panel(tmp_path, opinions, options, words):
    found = backtest(tmp_path, opinions, **options).agreement
    assert words in doubt(found)
    assert f'<p class="lede"><b class="bad">{doubt(found)[:16]}' in (tmp_path / "report.html").read_text()


def test_the_page_says_when_the_panel_wins_and_gives_the_figure_without_companies_it_knew(tmp_path):
    def opinions(at):
        known = [one.model_copy(update={"knows_company": True}) for one in sharp(at)]
        return known if at < 60 else [assessment(f"d{at}", judge, 6) for judge in JUDGES]

    found = backtest(tmp_path, opinions, rows=120).agreement
    assert (found.recognised, found.unrecognised.rows, found.unrecognised.auc) == (60, 60, 0.5)
    assert found.auc == 0.875
    page = (tmp_path / "report.html").read_text()
    assert "The panel beats chance and every free baseline" in page and "the AUC is 0.50" in page


def test_a_baseline_that_orders_every_row_wrongly_is_named_with_the_others(tmp_path):
    found = backtest(tmp_path, sharp, text=lambda at: "x" * (50 if at % 5 else 5)).agreement
    assert "0.00 for the text's length" in credit(found)
    only_length = found.model_copy(update={"baselines": {"length": 0.0, "neighbours": None, "column": None}})
    assert credit(only_length).endswith("against 0.00 for the text's length.")


def test_the_best_column_of_figures_is_a_baseline_whichever_way_it_runs():
    rows = [
        ("3", "$2M", True),
        ("9", "$1.5M", False),
        ("", "$900k", True),
        ("12", "$3M", False),
        ("1", "", True),
    ]
    cases = [
        Case(deal=deal(f"d{at}", team=team, raised=raised), outcome="", positive=positive)
        for at, (team, raised, positive) in enumerate(rows)
    ]
    assert best_column(cases) == ("team", [-3, -9, -6, -12, -1])


def test_each_judge_has_its_own_figure_and_rows_not_reached_are_counted(tmp_path):
    def opinions(at):
        contrary = [assessment(f"d{at}", "gemini", 6 if at % 5 else 5)] * (at < 20)
        return [sharp(at)[0], *contrary] * (at < 50)

    found = backtest(tmp_path, opinions).agreement
    assert found.judges == {"openai": 1, "gemini": 0}
    assert (found.rows, found.positives, found.left_out["not_reached"]) == (50, 10, 10)


def test_excluded_rows_rank_last_and_unscored_ones_just_above(tmp_path):
    def opinions(at):
        score, geography = {0: (10, "no"), 1: (None, "yes")}.get(at, (1, "yes"))
        return [assessment(f"d{at}", judge, score, geography) for judge in JUDGES]

    found = backtest(tmp_path, opinions, rows=5).agreement
    assert (found.auc, found.judges["openai"]) == (0, 0)
    with (tmp_path / "backtest.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["name"], row["rank"], row["excluded"]) for row in csv.DictReader(file)]
    assert rows[3:] == [("d1", "4", "0"), ("d0", "5", "1")]


def test_a_name_is_no_formula(tmp_path):
    backtest(tmp_path, sharp, rows=5, name=lambda at: "=1+1")
    assert (tmp_path / "backtest.csv").read_text().count(",'=1+1,") == 5


@pytest.mark.slow
def test_the_page_is_to_scale_and_text_stays_text(tmp_path):
    record = backtest(
        tmp_path, sharp_but_for_two, text=lambda at: HOSTILE, name=lambda at: f"d{at} {HOSTILE}"
    )
    with chromium() as browser, opened(browser, tmp_path / "report.html") as page:
        assert page.locator("script, img").count() == 0
        assert [page.inner_text(f"#{part} h3")[:3] for part in ("missed", "overrated")] == ["d0 ", "d1 "]
        assert "Weak." in page.inner_text("#missed") and "Strong." in page.inner_text("#overrated")
        points = dict(point.split(",") for point in page.get_attribute("polyline.panel", "points").split())
        assert 1 - float(points["20"]) / 100 == pytest.approx(record.agreement.recall["20"], abs=0.001)
        for width in (DESKTOP, 710, PHONE):
            page.set_viewport_size({"width": width, "height": 900})
            assert sideways_scroll(page) == 0
