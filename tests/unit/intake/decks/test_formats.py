"""What each reader sees, and what it leaves out."""

from io import BytesIO

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from incubator.intake.decks.child import read_pages
from tests.support import decks
from tests.support.decks import SECRET, SEEN, pdf, saved, words

FRAME = (0, Inches(4), Inches(6), Inches(2))


def pages(file, ocr=False):
    return list(read_pages(file if isinstance(file, bytes) else saved(file), ocr))


@pytest.mark.parametrize(("form", "kind"), decks.HIDINGS)
def test_hidden_text_is_left_out_and_reported(form, kind):
    [page] = pages(decks.hiding(form, kind))
    assert (page.text, page.hidden) == (SEEN, SECRET)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("0.1 g 0 0 720 405 re f " + words(SEEN, state="1 g"), ""),
        (decks.WHOLE_PAGE_IMAGE + words(SEEN, state="1 g"), ""),
        (words(SEEN, state="0.8 g"), ""),
        (words(SEEN, size=5), ""),
        (words(SEEN), "/Rotate 90"),
        (words(SEEN), "/CropBox[50 200 600 400]"),
    ],
)
def test_light_small_and_turned_text_in_a_pdf_is_seen(content, keys):
    [page] = pages(pdf(content, page_keys=keys))
    assert (page.text, page.hidden) == (SEEN, "")


@pytest.mark.parametrize(
    "darken",
    [
        lambda slide: decks.filled(slide.background, "102040"),
        lambda slide: decks.filled(slide.slide_layout.slide_master.background, "102040"),
        lambda slide: decks.panel(slide, "102040"),
        lambda slide: decks.photo(slide, decks.picture("~" * 30, colour="navy", ink="white")),
    ],
)
def test_white_on_a_dark_slide_is_seen(darken):
    deck = decks.slides("")
    darken(deck.slides[0])
    decks.text_box(deck.slides[0], SEEN, colour="FFFFFF")
    [page] = pages(deck)
    assert (page.text, page.hidden) == (SEEN, "")


def test_white_on_dark_shading_in_word_is_seen():
    made = decks.document("")
    decks.word_run(made, SEEN, colour="FFFFFF", shading="102040")
    assert [(page.text, page.hidden) for page in pages(made)] == [(SEEN, "")]


def test_tables_groups_and_charts_are_read():
    deck = decks.slides("Traction")
    shapes = deck.slides[0].shapes
    table = shapes.add_table(2, 2, 0, Inches(2), Inches(6), Inches(1)).table
    for cell, text in zip(table.iter_cells(), ["Year", "ARR", "2026", "$310k\nsigned"], strict=True):
        cell.text = text
    decks.text_box(shapes.add_group_shape().shapes.add_group_shape(), "In a group")
    data = CategoryChartData(number_format="0%")
    data.categories = ["Q1", "Q2", "Q3"]
    data.add_series("Margin", [0.31, None, 0.4])
    data.add_series("Churn", [0.02, 0.03, 0.01])
    chart = shapes.add_chart(XL_CHART_TYPE.LINE, *FRAME, data).chart
    chart.has_legend, chart.chart_title.text_frame.text = True, "By quarter"
    assert pages(deck)[0].text.splitlines() == [
        "Traction",
        "Year | ARR",
        "2026 | $310k signed",
        "In a group",
        "By quarter",
        "| Q1 | Q2 | Q3",
        "Margin | 31% | | 40%",
        "Churn | 2% | 3% | 1%",
    ]


def test_a_series_name_that_no_legend_shows_is_hidden():
    deck, data = decks.slides(SEEN), CategoryChartData()
    data.categories = ["Q1"]
    data.add_series(SECRET, [4])
    chart = deck.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, *FRAME, data).chart
    chart.has_legend = chart.has_title = False
    [page] = pages(deck)
    assert (page.text, page.hidden) == (f"{SEEN}\n| Q1\n| 4", SECRET)


def test_word_sections_follow_headings_and_keep_rows():
    made = decks.document()
    made.add_heading("Traction")
    for cell, text in zip(made.add_table(2, 2)._cells, ["Year", "ARR", "2026", "$310k"], strict=True):
        cell.text = text
    made.sections[0].footer.paragraphs[0].text = SECRET
    found = pages(made)
    assert [page.text for page in found] == [SEEN, "Traction\nYear | ARR\n2026 | $310k"]
    assert found[0].remarks == ("margins",)


def test_an_upright_pdf_has_pages_and_no_contact_details():
    text = words("Write to team@hemlark.example.com or +44 20 7946 0958")
    [page] = pages(pdf(text, size=(612, 792)))
    assert (page.unit, page.text) == ("page", "Write to [e-mail] or [phone]")


@pytest.mark.slow
def test_ocr_reads_a_scan_and_not_its_invisible_layer():
    layer = words(SEEN, state="3 Tr")
    scans = [decks.WHOLE_PAGE_IMAGE + layer, decks.WHOLE_PAGE_IMAGE + words(SECRET, state="3 Tr")]
    honest, rigged = pages(pdf(*scans, image=decks.picture(SEEN)), ocr=True)
    assert (honest.text, honest.by_ocr, honest.hidden) == ("", SEEN, "")
    assert (rigged.by_ocr, rigged.hidden) == (SEEN, SECRET)


@pytest.mark.slow
def test_ocr_reads_pictures_in_office_files_as_cropped():
    deck, made = decks.slides(""), decks.document("")
    decks.photo(deck.slides[0], decks.picture(SEEN, *[""] * 5, SECRET)).crop_bottom = 0.3
    made.add_picture(BytesIO(saved(decks.picture(SEEN), "PNG")))
    assert [page.by_ocr for file in (deck, made) for page in pages(file, ocr=True)] == [SEEN, SEEN]
