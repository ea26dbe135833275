"""A plan's numbers in the memo, the chart, the workbook and the deck."""

import io
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import openpyxl
import pypdfium2
import pytest
from lxml import etree
from pptx import Presentation

from incubator.report.portfolio import deck, write_reports
from incubator.report.portfolio.chart import cash_chart
from incubator.report.portfolio.numbers import LABELS
from incubator.report.portfolio.rounds import movement
from incubator.report.portfolio.view import RunView
from incubator.report.portfolio.workbook import workbook
from incubator.schemas.plans import Plan
from incubator.store import layout
from incubator.ventures.sums import compute, months
from tests.support.browser import DESKTOP, PHONE, chromium, opened, sideways_scroll
from tests.support.numbers import VALUES, numbers
from tests.support.records import build_run, developed, with_numbers, with_text_everywhere
from tests.unit.report.test_files import HOSTILE, sections

CASES = {
    "usual": {},
    "zeros": dict.fromkeys(VALUES, 0),
    "one_sale": {"yearly_churn": 1, "gross_margin": 1, "reachable_buyers": 100},
    "no_churn": {"yearly_churn": 0, "acquisition_cost": 0},
    "no_margin": {"gross_margin": 0, "raise_amount": 0},
    "just_enough": {"price": 0, "acquisition_cost": 0, "monthly_costs_1": 0.1, "raise_amount": 1.2},
    "huge": {name: 1e15 if value > 1 else value for name, value in VALUES.items()},
}
GERMAN = (
    "Mittelständische Lebensmittelgroßhändler verlieren z. B. durch Kühlkettenunterbrechungen ca. 3 % ihres "
    "Warenwerts, weil Schadensersatzansprüche zu spät bei der Transportversicherung eingehen. "
)


@pytest.fixture
def record(tmp_path):
    return with_numbers(build_run(tmp_path / "run_1", ventures=1), raise_amount=400_000)


def read(record, path):
    return (record.folder / path).read_text(encoding="utf-8")


def slide_texts(path):
    return [
        "\n".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)
        for slide in Presentation(path).slides
    ]


def convert(kind, paths, folder):
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not on PATH")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=200)


def test_a_memo_opens_with_the_experiment_and_shows_the_sums(record):
    write_reports(record)
    text = read(record, layout.memo("openai"))
    memo, plan = sections(text), record.ventures[0].plans[-1]
    assert next(iter(memo)) == "Run this experiment first"
    assert "**Pass mark:** 3 of 20 pay EUR 500.\n- **Cost:** EUR 800 · 14 days" in text
    assert "**Payback:** 12.4 months" in memo["The numbers"]
    assert plan.computed.problems[0] in memo["The numbers"]
    assert "| Price a year | EUR 5,400 | Assumed. |" in memo["The assumptions"]
    assert "| Price a year | EUR 4,800 | EUR 5,400 |" in memo["Round by round"]
    assert "| Cost to win a customer |" in memo["What matters most"]

    files = {layout.workbook("openai"), layout.deck("openai")}
    assert set(re.findall(r"\]\(\.\./(.*?)\)", text)) == {*files, layout.chart("openai")}
    assert all((record.folder / path).is_file() for path in (*files, layout.chart("openai")))
    for page in (read(record, layout.REPORT), read(record, layout.sheet("openai"))):
        assert cash_chart(plan.numbers) in page
        assert files <= {unquote(link) for link in re.findall(r'href="(?:\.\./)?(.*?)"', page)}


def test_a_developed_venture_shows_results_conditions_and_checked_notes(record):
    write_reports(developed(record))
    memo = sections(read(record, layout.memo("openai")))
    assert re.search("(?s)Failed.*3 of 20 pay.*“Two shops.*feedback 1, point 1", memo["Results so far"])
    assert memo["The investors' conditions"].count("**Partly met:** Asked for:") == 3
    assert "“we just write them off” (calls.md, paragraph 4)" in memo["From your field notes"]
    assert "Everyone hates it" not in memo["From your field notes"]
    assert "| Price a year | EUR 4,800 | EUR 5,400 |" in memo["Your feedback, and what changed"]
    assert "EUR 5,400" in memo["The assumptions"]

    slides = "\n".join(slide_texts(record.folder / layout.deck("openai")))
    for sent_on in (slides, read(record, layout.sheet("openai"))):
        assert not [words for words in ("Two shops", "write them off") if words in sent_on]
    assert not [words for words in ("conviction", "$500K", "anthropic", "Two, not five") if words in slides]


def test_a_change_in_the_count_of_buyers_is_not_called_growth(record):
    plan = record.ventures[0].plans[-1]
    recounted = plan.model_copy(update={"market": plan.market.model_copy(update={"reasoning": "By phone."})})
    assert [point.label for point in movement(RunView(record), plan, recounted, "").points] == ["Buyers"]


def test_the_comparison_of_two_plans_misses_no_field(record):
    view, plan = RunView(record), record.ventures[0].plans[-1]
    assert movement(view, plan, plan, "").note == "Nothing changed."
    stored = plan.model_dump()

    def leaves(part):
        for key, value in part.items() if isinstance(part, dict) else enumerate(part):
            yield from leaves(value) if isinstance(value, dict | list) else [(part, key, value)]

    of_the_record = ("idea_id", "founder_provider", "version", "computed", "changelog")
    written = {name: value for name, value in stored.items() if name not in of_the_record}
    for part, key, value in leaves(written):
        other = {"currency": "CHF", "severity": "high"}.get(key, "Different")
        part[key] = other if isinstance(value, str) else value / 2 if isinstance(value, float) else value + 1
        moved = movement(view, plan, Plan.model_validate(stored | written), "")
        assert moved.points or moved.table, key
        part[key] = value


@pytest.mark.parametrize("case", CASES)
def test_the_chart_is_to_scale(case):
    given = numbers(**CASES[case])
    chart = etree.fromstring(cash_chart(given))
    heights = [float(point.split(",")[1]) for point in chart.find(".//{*}polyline").get("points").split()]
    cash = [given.raise_amount.value, *(month.cash for month in months(given))]
    zero, top = (float(re.search(r"M0\.15 (.*?)V", chart.find(".//{*}path").get("d"))[1]), max(cash, key=abs))
    scale = (zero - heights[cash.index(top)]) / top if top else 0
    assert heights == pytest.approx([zero - value * scale for value in cash], abs=1e-3)
    assert all(0 <= height <= 1 for height in heights)
    assert ("No cash" in cash_chart(given)) == (compute(given).runway_months is not None)


def test_models_text_stays_text_in_the_workbook_and_the_deck(record):
    write_reports(with_text_everywhere(record, f"{HOSTILE}\uffff"))
    sheet = openpyxl.load_workbook(record.folder / layout.workbook("openai"))["Numbers"]
    cells = [cell for row in sheet for cell in row if "cmd" in str(cell.value)]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * (1 + len(LABELS))
    assert slide_texts(record.folder / layout.deck("openai"))[0].startswith('=cmd|"x"!A1 <i>')


@pytest.mark.parametrize(("simulated", "label"), [(True, "Simulated"), (False, "by a language model")])
def test_a_deck_has_native_charts_and_says_who_wrote_it(tmp_path, simulated, label):
    record = with_numbers(build_run(tmp_path, ventures=1, simulated=simulated))
    write_reports(record)
    path, given = tmp_path / layout.deck("openai"), record.ventures[0].plans[-1].numbers
    assert [label in text for text in slide_texts(path)] == [True] * 11
    *_, cash = (one.chart for slide in Presentation(path).slides for one in slide.shapes if one.has_chart)
    assert cash.series[0].values == pytest.approx([month.cash for month in months(given)], abs=0.01)


def test_an_edited_file_is_kept_and_a_failed_one_fails_no_report(record, monkeypatch):
    edited = record.folder / layout.workbook("openai")
    edited.parent.mkdir(parents=True)
    edited.write_bytes(b"the studio's own")
    monkeypatch.setattr(deck, "presentation", lambda *_: 1 / 0)
    write_reports(record)
    assert edited.read_bytes() == b"the studio's own"
    assert "Deck not written" in read(record, layout.REPORT)
    assert layout.deck("openai") not in read(record, layout.REPORT)


@pytest.mark.slow
def test_libreoffice_gets_our_figures_also_at_another_price(tmp_path):
    def by_label(file):
        book = openpyxl.load_workbook(file, data_only=True)
        return {(sheet.title, row[0]): row[1:] for sheet in book for row in sheet.iter_rows(values_only=True)}

    expected = {}
    for name, values in CASES.items():
        # Saving drops the values that the formulas hold, so LibreOffice has to work them out.
        book = openpyxl.load_workbook(io.BytesIO(workbook("Title", "", numbers(**values))))
        book.save(tmp_path / f"{name}.xlsx")
        expected[f"{name}.xlsx"] = numbers(**values)
        if values.get("price") != 0:
            book["Numbers"][book.defined_names["price"].value.split("!")[1].replace("$", "")] = 950.5
            book.save(tmp_path / f"{name}_cheap.xlsx")
            expected[f"{name}_cheap.xlsx"] = numbers(**values | {"price": 950.5})
    assert by_label(tmp_path / "usual.xlsx")["Numbers", "Total market"][0] is None
    convert("xlsx", [tmp_path / name for name in expected], tmp_path / "done")

    for name, given in expected.items():
        theirs, ours = by_label(tmp_path / "done" / name), by_label(io.BytesIO(workbook("Title", "", given)))
        for key, row in ours.items():
            near = [pytest.approx(v, rel=1e-9, abs=1e-6) if isinstance(v, int | float) else v for v in row]
            assert list(theirs[key]) == near, (name, key)
        assert theirs["Numbers", "Lowest cash"][0] == pytest.approx(compute(given).lowest_cash)


@pytest.mark.slow
@pytest.mark.parametrize("sentences", [2, 12])
def test_long_german_answers_stay_whole_and_within_their_boxes(record, sentences):
    text = (GERMAN * sentences).strip()
    write_reports(with_text_everywhere(record, text))
    path = record.folder / layout.deck("openai")
    convert("pdf", [path], record.folder)
    pages = pypdfium2.PdfDocument(record.folder / "openai.pdf")
    for slide, page in zip(Presentation(path).slides, pages, strict=True):
        drawn = page.get_textpage()
        for shape in (one for one in slide.shapes if one.has_text_frame):
            left, top, height = shape.left.pt, 540 - shape.top.pt, shape.height.pt
            inside = drawn.get_text_bounded(left - 1, top - height, left + shape.width.pt + 1, top)
            assert len(re.findall(r"\w", inside)) == len(re.findall(r"\w", shape.text_frame.text))
            lines = [] if shape == slide.shapes.title else shape.text_frame.text.splitlines()
            assert all(line.endswith(("eingehen.", "days")) for line in lines if "Mittel" in line)
    assert "".join(slide_texts(path)).count("eingehen.") >= 30 * sentences


@pytest.mark.slow
def test_the_pages_of_a_developed_venture_fit_a_phone(record):
    write_reports(with_text_everywhere(developed(record), f"<script>1</script> {'W' * 200}"))
    with chromium() as browser:
        for path in (layout.REPORT, layout.sheet("openai")):
            for width in (DESKTOP, PHONE):
                with opened(browser, record.folder / path, width) as page:
                    assert page.locator("script").count() == 0
                    assert page.locator("svg.cash").bounding_box()["width"] < width
                    assert sideways_scroll(page) == 0
