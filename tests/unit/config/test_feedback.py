"""What `develop` is told: points, from a file or as text, and numbers to fix."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.config.feedback import points_in, read_fixed, read_points
from incubator.config.options import DevelopOptions
from incubator.errors import ConfigError


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("week two.md").write_text("- Hire.\n- Ask ann@example.com again.\n")
    Path("notes").mkdir()


@pytest.mark.parametrize(
    ("feedback", "points"),
    [
        ("Raise the price.", ["Raise the price."]),
        ("1. Raise\n   the price.\n2) Hire.", ["Raise the price.", "Hire."]),
        ("Raise the price.\r\nBy half.\r\n\r\nHire.", ["Raise the price. By half.", "Hire."]),
        ("Never:\n- Discount.\n- Hire.\n\nSell.", ["Never: Discount.", "Never: Hire.", "Sell."]),
        ("Two paid. One said:\n\nToo dear.\n\nHire.", ["Two paid. One said: Too dear.", "Hire."]),
        ("Hire.\n\nTwo shops paid:", ["Hire.", "Two shops paid"]),
        ("# Pilot\n- Paid.\n# Price\nToo low.", ["Pilot: Paid.", "Price: Too low."]),
        (
            "\u2022 Price\n  - up\n    - by half\n\n  - soon\n* Hire",
            ["Price\n  - up\n    - by half\n  - soon", "Hire"],
        ),
        ("    - Sell.\n    - Hire.", ["Sell.", "Hire."]),
    ],
)
def test_feedback_is_read_as_points(feedback, points):
    assert points_in(feedback) == points


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "- ", "  - ", "\t* ", "1. ", "# ", "   ", "\n", "\n  "]),
            st.sampled_from(["", ":", ".", "\n"]),
        ),
        max_size=15,
    )
)
def test_no_word_of_the_feedback_is_lost(lines):
    feedback = "\n".join(f"{start}w{n}{end}" for n, (start, end) in enumerate(lines))
    assert set(re.findall(r"w\d+", " ".join(points_in(feedback)))) == set(re.findall(r"w\d+", feedback))


@pytest.mark.parametrize("named", ["week two.md", Path("week two.md")])
def test_a_file_is_read_and_contact_details_are_masked(named):
    assert read_points(named) == ["Hire.", "Ask [e-mail] again."]


@pytest.mark.parametrize(
    "text",
    [
        "Two shops have paid EUR 500 each for a pilot",
        "Charge 50/month for each van",
        "~20 shops said no.",
        "Cheaper!",
        "Try a price of 4.50",
        "\u628a\u4ef7\u683c\u63d0\u9ad8\u3002",
        "Too dear. " * 500 + "Halve it",
    ],
)
def test_text_is_taken_as_it_is(text):
    assert read_points(text) == [text]


@pytest.mark.parametrize(
    "named",
    [
        "fedback.md",
        "feedback",
        "week too.md",
        "my notes.docxx",
        "week two",
        "notes/week three",
        "./my notes",
        r"C:\My Files\notes",
        Path("Sell to farms."),
    ],
)
def test_a_mistyped_file_name_is_never_sent_as_feedback(named):
    with pytest.raises(ConfigError, match="does not exist"):
        read_points(named)


@pytest.mark.parametrize("text", [" ", "Go on. " * 3000, "- Hire.\n" * 21])
def test_too_little_or_too_much_is_refused(text):
    with pytest.raises(ConfigError, match="--notes"):
        read_points(text)


@pytest.mark.parametrize(
    ("given", "fixed"),
    [
        (["price=5400", "Gross-Margin = 74%"], {"price": 5400, "gross_margin": 0.74}),
        (["raise_amount=1,500,000", "currency=eur"], {"raise_amount": 1_500_000, "currency": "EUR"}),
        ({"price": 49.5, "yearly_churn": 1}, {"price": 49.5, "yearly_churn": 1}),
        ({"price": 5.125}, {"price": 5.125}),
        ("yearly_churn=0.125", {"yearly_churn": 0.125}),
    ],
)
def test_numbers_are_read_as_people_type_them(given, fixed):
    assert read_fixed(DevelopOptions(set=given)) == fixed


@pytest.mark.parametrize(
    ("given", "told"),
    [
        (["gross_margin=74"], "0.74 or 74%"),
        (["gross_margin=0,74"], "0.74 or 74%"),
        (["prize=1"], "any of currency, buyers"),
        (["price=1", "price=2"], "two values"),
        (["currency=euros"], "three letters"),
        *(([f"price={text}"], "plain number") for text in ("", "-1", "nan", "5.400", "5,4", "5%", "9" * 400)),
        ({"price": True}, "plain number"),
    ],
)
def test_a_number_with_no_one_meaning_is_refused(given, told):
    with pytest.raises(ConfigError, match=told):
        read_fixed(DevelopOptions(set=given))
