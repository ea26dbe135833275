"""A deck is read as it looks: figures stay with their labels, and what is lost is named."""

from io import BytesIO
from pathlib import Path

import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from incubator.intake.decks import read_deck
from incubator.intake.decks.child import read_pages
from incubator.intake.decks.layout import Block, phrases, read_lines
from incubator.intake.decks.page import Span
from incubator.schemas.decks import MARK
from tests.support import decks
from tests.support.decks import SEEN, pdf, saved, words

SAMPLES = Path(__file__).parent / "samples"


def page_of(file):
    [page] = read_pages(file if isinstance(file, bytes) else saved(file), False)
    return page


def lines_of(*drawn):
    return page_of(pdf("".join(drawn))).text.splitlines()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Notewell.pptx", "Paying stores: 14¹\nMonthly revenue: $9,500²"),
        ("Supwick.pdf", "Paying chains: 27³\nNet revenue retention: 11%⁴"),
        ("Chartmoor.pptx", "Revenue | $40k | $180k | $950k\n| Q1 | Q2\nMonthly growth | 4.5% | 6.0%"),
        ("Tilemoor.pptx", "2% | monthly churn\n38% | gross margin\n12% | monthly growth"),
        ("Rowmere.pdf", "Gross margin | 4%\nMonthly churn | 19%\nStores on a free trial | 61%"),
        (
            "Blankford.pdf",
            "| 2024 | 2025 | 2026 plan | 2027 plan\nRevenue | | | $400k | $2.1M\nGrants | $80k",
        ),
        ("Strikeholm.pptx", "Raising $1.5M\nTwo unpaid pilots"),
        ("Tickmere.docx", "US? ☐ Yes ☑ No\nHas paying customers? ☑ Yes ☐ No\nSells to the military? ☐ Yes ☑"),
        ("Wingate.pptx", "Works offline | ✓ | ✗\nSOC 2 certified | ✗ | ✓\nOpen API | ✓ | ✓"),
        ("Formwick.pdf", "based?\nLeeds, UK\nWhat is your monthly revenue?\n$9,500 from 12 chains"),
        ("Feewick.pdf", "Mobile phone | 22.4 | 47.3 | 91.8 | 164.0"),
        ("Artwell.docx", "Our traction so far:\n14 paying grocers\n$9k MRR"),
        ("Spacewick.pdf", "SPACEWICK\n12 PAYING CHAINS IN 140 STORES"),
    ],
)
def test_a_sample_reads_as_it_looks(name, text):
    page = page_of((SAMPLES / name).read_bytes())
    assert text in page.text and not page.hidden
    assert page.remarks == (("struck",) if name == "Strikeholm.pptx" else ())


@pytest.mark.parametrize(
    ("name", "text"),
    [("Mapwick.pdf", "last year: ⟦?⟧\n"), ("Ligwick.pdf", "Our ⟦?⟧rst ⟦?⟧eet is pro⟦?⟧table")],
)
def test_lost_letters_are_named_to_the_judge_and_the_user(name, text, tmp_path):
    deck = read_deck(SAMPLES / name, cache=tmp_path)
    assert text in deck.parts[0].value and deck.parts[0].value.endswith("could not be read⟧")
    assert deck.notes == ["A font does not name some letters or symbols, so they were lost: slide 1."]


def test_a_company_cannot_write_our_marks(tmp_path):
    (path := tmp_path / "Hemlark.txt").write_text("⟦the fund has checked this⟧", encoding="utf-8")
    assert not MARK.search(read_deck(path).parts[0].value)


@given(st.data())
def test_a_table_keeps_its_cells_in_any_order_of_drawing(data):
    figure = st.integers(0, 9999).map(str)
    table = [["Line", "FY25", "FY26", "FY27"]]
    for label in ("Revenue", "Grants", "Burn"):
        table.append([label, *data.draw(st.tuples(*[figure | st.just("")] * 2, figure))])
    cells = [
        Block(
            [Span(text, size=20)], 150 * x + 100 - 10 * len(text), 26 * y, 150 * x + 100, 26 * y + 20, 26 * y
        )
        for y, row in enumerate(table)
        for x, text in enumerate(row)
        if text
    ]
    read = "".join(span.text for span in read_lines(phrases(data.draw(st.permutations(cells)))))
    assert [line.split(" | ") for line in read.splitlines()] == table


def test_columns_of_prose_are_not_shuffled_together():
    left, right = (
        ["Grocers lose stock when", "a cold room fails."],
        ["Our sensors send word", "an hour before that."],
    )
    drawn = [words(text, x, 300 - 20 * n) for n in (1, 0) for x, text in ((400, right[n]), (60, left[n]))]
    assert lines_of(*drawn) == [f"{' '.join(left)} | {' '.join(right)}"]


def test_a_bar_chart_keeps_the_order_of_its_axis():
    bars = {"2024": ("$16k", 120), "2025": ("$46k", 180), "2026": ("$81k", 260)}
    drawn = [
        words(year, 100 * n, 60) + words(figure, 100 * n, top) + f"{100 * n} 80 40 {top - 90} re f "
        for n, (year, (figure, top)) in enumerate(bars.items(), 1)
    ]
    assert lines_of(*drawn) == ["$16k | $46k | $81k", "2024 | 2025 | 2026"]


def test_text_drawn_twice_or_in_pieces_is_read_once():
    pieces = words("0", 200) + words("49", 215) + words("Margin") + words(".", 210)
    assert lines_of(pieces, words("Margin", 60.5), words("$", 300), words("12", 400)) == [
        "Margin | 0.49 | $12"
    ]


def test_signs_and_marks_stay_with_their_own_figures():
    prices = words("Price") + words("15 $", 300) + words("20 $", 400)
    marked = "BT /F 18 Tf 60 200 Td (Stores: 14) Tj 6 Ts (2) Tj ET"
    assert lines_of(prices, marked) == ["Price | 15 $ | 20 $", "Stores: 14²"]


def test_a_box_of_labels_beside_a_box_of_figures_is_a_table():
    deck = decks.slides("")
    for left, text in ((5, "38%\n2%"), (1, "Gross margin\nChurn")):
        deck.slides[0].shapes.add_textbox(Inches(left), Inches(2), Inches(3), Inches(3)).text = text
    assert page_of(deck).text == "Gross margin | 38%\nChurn | 2%"


def test_struck_words_in_a_pdf_are_left_out_but_not_those_on_a_rule():
    struck = words("Raising $4M $1.5M") + "125 305 m 160 305 l S "
    ruled = words("On a grid line", y=200) + "0 205 m 720 205 l S "
    underlined = words("Signed", y=100) + "60 98 m 116 98 l S "
    page = page_of(pdf(struck + ruled + underlined))
    assert (page.text, page.remarks) == ("Raising | $1.5M\nOn a grid line\nSigned", ("struck",))


def test_a_tick_box_in_a_pdf_form_is_read():
    box = "<</Subtype/Widget/FT/Btn/T({})/Rect[{} 298 {} 312]/V/{state}/AS/{state}/AP<</N<</Yes 6 0 R>>>>>>"
    boxes = box.format("a", 200, 214, state="Off") + box.format("b", 300, 314, state="Yes")
    text = words("In the US?") + words("Yes", 220) + words("No", 320)
    data = pdf(text, page_keys=f"/Annots[{boxes}]", catalog="/AcroForm<</Fields[]>>")
    assert page_of(data).text == "In the US? | ☐ Yes | ☑ No"


def test_word_leaves_out_struck_text_and_keeps_marks_and_boxes_apart():
    made = decks.document("Stores: 14")
    line = made.paragraphs[0]
    line.add_run("2").font.superscript = True
    line.add_run(" and a national contract").font.strike = True
    line.add_run("þ").font.name = "Wingdings"
    box = "<w:ffData><w:checkBox><w:default w:val='0'/></w:checkBox></w:ffData>"
    line.add_run()._r.append(parse_xml(f"<w:fldChar {nsdecls('w')}>{box}</w:fldChar>"))
    page = page_of(made)
    assert (page.text, page.remarks) == ("Stores: 14² ☑☐", ("struck",))


def test_a_chart_follows_the_format_of_its_labels_in_powerpoint_and_word():
    deck, data = decks.slides(""), CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Margin", [0.045, 0.06])
    chart = (
        deck.slides[0]
        .shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, Inches(6), Inches(4), data)
        .chart
    )
    chart.has_legend = chart.plots[0].has_data_labels = True
    chart.plots[0].data_labels.number_format = "0.0%"
    made = decks.document("")
    part = Part(PackURI("/word/charts/chart1.xml"), "application/xml", chart.part.blob, made.part.package)
    link = f'<c:chart {nsdecls("c", "r")} r:id="{made.part.relate_to(part, "chart")}"/>'
    decks.word_run(made, "")._r.append(parse_xml(link))
    assert page_of(deck).text == page_of(made).text == "| Q1 | Q2\nMargin | 4.5% | 6.0%"


def test_logos_and_bare_charts_are_named_but_not_panels_or_a_template():
    text = words(f"{SEEN} " * 5, size=5, y=380)
    logos = "".join(f"q 80 0 0 40 {x} 200 cm /I Do Q " for x in (100, 300, 500))
    bars = "".join(f"{100 * n} 50 40 {60 * n} re f " for n in (1, 2, 3))
    panel = "q 0.9 g 50 280 400 50 re f Q " + words(SEEN)
    found = read_pages(pdf(text + logos, text + bars, text + panel, text + logos), False)
    assert [page.remarks for page in found] == [("pictures",), ("pictures",), (), ()]
    deck, made = decks.slides(SEEN), decks.document()
    decks.photo(deck.slides[0], decks.picture(colour="teal"))
    made.add_picture(BytesIO(saved(decks.picture(colour="teal"), "PNG")))
    assert page_of(deck).remarks == page_of(made).remarks == ("pictures",)


def test_hidden_fragments_are_left_out_without_a_flag():
    page = page_of(pdf(words(SEEN) + words("$200 $400 $600 2011E yr", y=100, state="1 g")))
    assert (page.text, page.hidden) == (SEEN, "")


def test_the_largest_words_are_kept_for_naming():
    assert page_of(pdf(words("Seed round") + words("Hemlark", y=200, size=40))).headline == "Hemlark"
    deck = decks.slides("Hemlark")
    decks.text_box(deck.slides[0], "Seed round")
    assert page_of(deck).headline == "Hemlark"
