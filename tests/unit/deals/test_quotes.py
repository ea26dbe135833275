from random import Random

import pytest

from incubator.deals.quotes import Quotable
from incubator.schemas.ideas import Detail

TEXT = (
    "Acme\u2019s \ufb01rst product is un-\nbeatable. "
    "We are unprofitable, with 15 customers and $1.5M; growth is -5%."
)
PARTS = [
    Detail(label="name", value="Acme"),
    Detail(label="slide 7", value=TEXT),
    Detail(label="Country", value="London, UK"),
    Detail(label="说明", value="我们为牙科诊所提供软件。"),
]
MATERIAL = Quotable(PARTS, "Acme")


@pytest.mark.parametrize(
    ("quote", "source", "shown"),
    [
        ('"ACME\'S  first product"', "slide 7", "Acme\u2019s \ufb01rst product"),
        ("product is unbeatable", "slide 7", "product is un- beatable"),
        ("product is un-\\nbeatable", "slide 7", "product is un- beatable"),
        ("We are ... with 15 customers…", "slide 7", "We are unprofitable, with 15 customers"),
        ("5%", "slide 7", "-5%"),
        ("uk", "Country", "UK"),
        ('"Country":"London, UK"', "Country", "London, UK"),
        ("牙科诊所", "说明", "牙科诊所"),
    ],
)
def test_a_quote_comes_back_in_the_sources_own_words_with_its_address(quote, source, shown):
    assert MATERIAL.find(quote) == Detail(label=source, value=shown)


@pytest.mark.parametrize(
    "quote",
    [
        "profitable, with 15",
        "5 customers",
        "with 1 5 customers",
        "and $15M",
        "and €1.5M",
        "15 customers ... We are",
    ],
)
def test_a_quote_that_changes_the_meaning_is_not_found(quote):
    assert MATERIAL.find(quote) is None


@pytest.mark.parametrize(
    "quote", [None, "", " ... ", "we are", "Acme", "Acme's", "product", "slide 7", "Country"]
)
def test_a_trivial_quote_proves_nothing(quote):
    assert MATERIAL.find(quote) is None


def test_any_run_of_words_is_found_however_it_is_retyped_and_none_with_a_word_changed():
    random = Random(0)
    words = ["".join(random.choices("bcdéñß", k=random.randint(3, 8))) for _ in range(3000)]
    material = Quotable([Detail(label="page 1", value=" ".join(words))])
    for _ in range(200):
        start = random.randrange(len(words) - 12)
        run = words[start : start + random.randint(4, 12)]
        retyped = random.choice(["  ", "\n", "\u00a0", " \u2013 "]).join(run).upper()
        assert material.find(f"\u201c{retyped}\u201d").value == " ".join(run)
        assert material.find(" ".join([*run[:2], "other", *run[3:]])) is None


CELLS = {
    "description": "We do not sell to the military. Built on gpt-6.1-terra for clinics in Leeds. "
    "Churn is <2%.",
    "Stage": "Series A",
    "Raising": "$20M",
    "Profitable": "No",
    "Sells arms": "No",
    "slide 3": "We don\u2019t, and never will, sell weapons.\nWir verkaufen keine Waffen an Armeen.",
}
ROW = Quotable([Detail(label=label, value=value) for label, value in CELLS.items()])


@pytest.mark.parametrize(
    ("quote", "source", "shown"),
    [
        ('"Stage":"Series A","Raising":"$20M"', "Stage", "Series A … Raising: $20M"),
        ('Series A","Raising":"$20M', "Stage", "Series A … Raising: $20M"),
        ("Stage: Series A\nRaising: $20M", "Stage", "Series A … Raising: $20M"),
        ("Raising: $20M; Sells arms: No", "Raising", "$20M … Sells arms: No"),
        ("Series A, $20M", "Stage", "Series A … Raising: $20M"),
        ("description: clinics in Leeds", "description", "clinics in Leeds"),
        ("clinics in Leeds (description)", "description", "clinics in Leeds"),
        ("Leeds", "description", "Leeds"),
        ("Churn is &lt;2%", "description", "Churn is <2%"),
        ("Built on an AI model for clinics", "description", "Built on gpt-6.1-terra for clinics"),
        ("We do not ... the military", "description", "We do not sell to the military"),
    ],
)
def test_what_the_judge_was_shown_is_found(quote, source, shown):
    assert ROW.find(quote) == Detail(label=source, value=shown)


@pytest.mark.parametrize(
    "quote",
    [
        "We do ... sell to the military",
        "We do\nsell to the military",
        "sell to the military",
        "We ... sell weapons",
        "Series A; sell weapons",
        "Wir verkaufen … Waffen an Armeen",
        "Stage: Series A\nRaising: $2M",
        "Raising: Series A",
    ],
)
def test_no_quote_can_drop_a_not_or_move_a_value(quote):
    assert ROW.find(quote) is None


def test_our_marks_are_never_quoted_and_a_cross_is_never_dropped():
    text = "Revenue doubled ⟦a chart here was not read⟧ last year\nSOC 2 certified | ✗"
    material = Quotable([Detail(label="slide 2", value=text)])
    for quote in ("a chart here was not read", "Revenue doubled ⟦a chart here", "SOC 2 certified ✓"):
        assert material.find(quote) is None
    assert material.find("Revenue doubled").value == "Revenue doubled"
    assert material.find("SOC 2 certified ✗").value == "SOC 2 certified | ✗"
