import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from incubator.report.outline import Quote, short_quote
from incubator.report.text import EXCEL_CELL_LIMIT, cell, markdown, money, plain, sentences, shorten

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_[]()<>!#|~&$=+-:;.\"'@ \n\r\t1a\x1b\x9b\u202e",
    "http://",
    "www.",
    "&amp;",
    "<b>",
    "1. ",
    "---",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\r\nb\tc\u2028d", "a b c d"),
        ("\x1b[31mred\x1b[0m\x1b[2J", "red"),
        ("\x1b]8;;http://x.test\x07link\x1b]8;;\x1b\\", "link"),
        ("\x1b]0;never closed", "]0;never closed"),
        ("pay \u202e001$\u202c", "pay 001$"),
        ("half a pair \ud83d", "half a pair"),
        ("می\u200cشود 東京", "می\u200cشود 東京"),
    ],
)
def test_plain_keeps_only_what_can_be_read(text, expected):
    assert plain(text) == expected


@seeded
@given(awkward)
def test_plain_has_no_control_characters(text):
    assert not {unicodedata.category(character) for character in plain(text)} & {"Cc", "Zl", "Zp", "Cs"}


@seeded
@given(awkward)
@example("![x](http://x.test/a.png) <img src=x> [a]: b")
@example("`a@b.test`|www.x.test\\|")
@example("1)")
def test_markdown_reads_back_as_the_same_text_wherever_it_is_put(text):
    escaped = markdown(text)
    if not plain(text):
        assert escaped == ""
        return
    for frame in ("{}", "## {}", "- {}", "> {}", "| {} |\n| --- |"):
        empty_frame = [token.type for token in GFM.parse(frame.format("x"))]
        tokens = GFM.parse(frame.format(escaped))
        assert [token.type for token in tokens] == empty_frame
        pieces = next(token.children for token in tokens if token.children)
        assert {piece.type for piece in pieces} <= {"text", "code_inline"}
        assert "".join(piece.content for piece in pieces) == plain(text)


@pytest.mark.parametrize("address", ["https://x.test/a", "WWW.x.test", "a@x.test", "mailto:a@x.test"])
def test_addresses_go_in_code_spans_where_no_renderer_links_them(address):
    assert markdown(f"see ({address}) now") == f"see (`{address}`) now"


def test_markdown_leaves_ordinary_prose_alone():
    prose = "We ask $1.5M (at $8M): it's 20% of year-one sales, isn't it?"
    assert markdown(prose) == prose


def test_markdown_cannot_turn_the_next_link_into_an_image():
    assert "<img" not in GFM.render(markdown("Look!") + "[a](b)")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=1+1", "'=1+1"),
        (" \t\r\n@SUM(A1)", "'@SUM(A1)"),
        ("\x00\ufeff-2+3", "'-2+3"),
        ("\uff1d1+1", "'\uff1d1+1"),
        ("a;=1+1", "a; =1+1"),
        ("$1.5M, e-mail", "$1.5M, e-mail"),
    ],
)
def test_a_cell_is_never_a_formula(text, expected):
    assert cell(text) == expected


def test_a_cell_fits_excel():
    assert len(cell("=" * 40_000)) == EXCEL_CELL_LIMIT


@seeded
@given(awkward, st.integers(1, 20))
def test_shorten_keeps_to_its_limit_and_marks_a_cut(text, limit):
    short = shorten(text, limit)
    assert len(short) <= limit
    assert short == plain(text) or (short.endswith("…") and plain(text).startswith(short[:-1]))


@pytest.mark.parametrize(
    ("sums", "expected"),
    [
        ((0,), "$0.00"),
        ((1234.5,), "$1,234.50"),
        ((0.0042,), "$0.0042"),
        ((1e-9,), "$0.0001"),
        ((1.23, 0.4), "$1.23 (plus up to $0.40 unconfirmed)"),
        ((None, 0.4), "cost unknown"),
    ],
)
def test_money(sums, expected):
    assert money(*sums) == expected


def test_a_sentence_does_not_end_at_an_abbreviation():
    whole = ["It costs approx. EUR 5.50, e.g. Acme's price.", "Am 3. Mai inkl. Steuer, z. B. Köln!", "Why?"]
    assert sentences(" ".join(whole)) == whole


def test_a_sentence_ends_before_a_quarter_or_an_assumption():
    whole = ["Q1: ten ovens a day.", "Q2: one in ten.", "Assumption: they pay."]
    assert sentences(" ".join(whole)) == whole


def test_a_long_quote_ends_with_a_whole_sentence():
    first = "We file spoilage claims for " + "many " * 70 + "distributors."
    assert short_quote(Quote(f"{first} We began in March.", "pitch")).words == f"{first} …"
