import csv
import random

import pytest

from incubator.config.options import BacktestOptions
from incubator.deals.backtest.giveaways import gives_away
from incubator.deals.backtest.history import read_history
from incubator.deals.backtest.masking import masked
from incubator.errors import ConfigError
from tests.support.deals import deal

POSITIVES = [number % 4 == 0 for number in range(40)]


def read(tmp_path, positive=("yes",), keep_names=False, keep_column=(), **columns):
    columns = {
        "Company": [f"Firm{number}x" for number in range(40)],
        "Description": [f"Firm{number}x sells pumps to farms." for number in range(40)],
        "Backed": ["Yes" if positive else "No" for positive in POSITIVES],
    } | columns
    path = tmp_path / "past.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    options = {"positive": positive, "keep_names": keep_names, "keep_column": keep_column}
    return read_history(BacktestOptions(path, outcome_column="Backed", **options))


def shown(history):
    return {part.label: part.value for part in history.cases[0].deal.material}


def test_judges_get_neither_the_outcome_nor_the_name(tmp_path):
    history = read(tmp_path, Website=[f"https://firm{number}x.com" for number in range(40)])
    assert shown(history) == {"description": "[company] sells pumps to farms."}
    assert [case.positive for case in history.cases] == POSITIVES
    assert history.cases[0].deal.name == "Firm0x"
    assert shown(read(tmp_path, keep_names=True))["name"] == "Firm0x"


@pytest.mark.parametrize(
    ("cells", "positive", "count"),
    [
        (["Invested", "INVESTED ", "Exited", "No"], ["invested"], 20),
        (["Invested", "INVESTED ", "Exited", "No"], ["exited, Invested,"], 30),
        (["Yes, led", "Yes", "No", "No"], ["yes, led"], 10),
        (["1.0", "0.0", "0.0", "0.0"], ["1"], 10),
        (["1", "1", "1", "0"], 0, 10),
    ],
)
def test_positive_values_match_as_a_person_would_match_them(tmp_path, cells, positive, count):
    assert sum(case.positive for case in read(tmp_path, positive, Backed=cells * 10).cases) == count


@pytest.mark.parametrize(
    ("positive", "cells", "words"),
    [
        (["yes,Funded"], ["Yes", "No"], r'No row has "Funded" .* "Yes" \(20\) and "No" \(20\)'),
        ([" , "], ["Yes", "No"], "No value of .* is chosen"),
        (["yes,no"], ["Yes", "No"], "every row"),
        (["yes"], ["", "n/a"], "No row has an outcome"),
    ],
)
def test_outcomes_that_cannot_be_measured_are_refused(tmp_path, positive, cells, words):
    with pytest.raises(ConfigError, match=words):
        read(tmp_path, positive, Backed=cells * 20)


def test_rows_that_are_left_out_are_counted(tmp_path):
    history = read(
        tmp_path,
        Backed=["", "N/A", *["Yes", "No"] * 19],
        Company=[f"Firm{min(number, 38)}x" for number in range(40)],
        Description=["Sells pumps.", "", "", *["Sells pumps."] * 37],
    )
    assert (history.without_outcome, history.unreadable, len(history.cases)) == (2, 2, 36)


def test_a_telling_column_is_withheld_unless_it_is_asked_for(tmp_path):
    seats = ["Observer" if positive else "" for positive in POSITIVES]
    history = read(tmp_path, Board=seats)
    assert history.notes[-1].startswith('Withheld "Board", which gives the outcome away by whether it is')
    assert "Board" not in shown(history)
    kept = read(tmp_path, keep_column=["board"], Board=seats)
    assert shown(kept)["Board"] == "Observer"
    assert "may give the outcome away" in kept.warnings[0]


def test_a_telling_description_is_warned_of(tmp_path):
    texts = [f"Sells pump {at}.{' Since acquired.' * positive}" for at, positive in enumerate(POSITIVES)]
    assert 'Judges see "description"' in read(tmp_path, Description=texts).warnings[0]


@pytest.mark.parametrize(
    ("if_positive", "otherwise", "how"),
    [
        (lambda at: f"${at}00k" if at > 12 else "", lambda at: "", "filled in"),
        (lambda at: "", lambda at: f"Reason {at}" if at > 12 else "", "filled in"),
        (lambda at: ["Fund I", "Fund II"][at % 8 == 0], lambda at: ["Dead", "Cold"][at % 2], "its values"),
        (lambda at: f"${at + 1},000", lambda at: "0", "its values"),
        (lambda at: str(100 + at), lambda at: str(at), "figures"),
        (lambda at: f"Call {at}, then wired", lambda at: f"Call {at}, then nothing {at}", "the word"),
    ],
)
def test_each_kind_of_giveaway_is_found(if_positive, otherwise, how):
    values = [(if_positive if positive else otherwise)(at) for at, positive in enumerate(POSITIVES)]
    assert how in gives_away(values, POSITIVES)


def test_a_fair_reason_to_pass_is_no_giveaway():
    countries = ["Peru" if at % 4 > 1 else "Canada" for at in range(40)]
    assert gives_away(countries, POSITIVES) is None


def test_columns_of_noise_are_seldom_withheld():
    chance, withheld = random.Random(0), 0
    for _ in range(1000):
        rows, kinds, filled = chance.choice([6, 12, 30, 100]), chance.choice([2, 5, 50]), chance.random()
        positives = [True, False, *(chance.random() < 0.25 for _ in range(rows))]
        values = [str(chance.randrange(kinds)) if chance.random() < filled else "" for _ in positives]
        withheld += bool(gives_away(values, positives))
    assert withheld <= 5


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("ClassDojo", "CLASSDOJO, Class Dojo's and @classdojo", "[company], [company]'s and @[company]"),
        ("The Rumie Initiative, Inc.", "Rumie is a charity", "[company] is a charity"),
        ("Acme (formerly Zenbox)", "Zenbox and AcmePay", "[company] and [company]Pay"),
        ("Sense", "Sense makes sense of sensors", "[company] makes sense of sensors"),
        ("sense", "sense reads meters", "[company] reads meters"),
        ("Smart Meters", "Smart Meters is smart. Smart!", "[company] is smart. Smart!"),
        ("Arc", "Search the archive", "Search the archive"),
        ("Company", "Company is at acme.io", "[company] is at [web address]"),
        ("C++ (.*", "Sells pumps", "Sells pumps"),
        ("星河", "星河是一家公司", "[company]是一家公司"),
        ("Acme", "See https://www.b.org/a?c=1, b.co.uk/x.", "See [web address], [web address]."),
        ("Acme", "Node.js, e.g. $1.5bn.It is U.S. made", "Node.js, e.g. $1.5bn.It is U.S. made"),
        ("Ramp", "Ramp fits a ramp to any van.", "[company] fits a ramp to any van."),
        ("Open Road", "Open Road maps the open road.", "[company] maps the open road."),
        ("Brexo", "Try brexo today.", "Try [company] today."),
        ("Acme", "Oldco sells to Shopco (shopco.com)", "[company] sells to Shopco ([web address])"),
    ],
)
def test_masking(name, text, expected):
    other = deal("Other", description="It makes sense to be smart.")
    one, _ = masked([deal(name, description=text, site="http://www.oldco.com/"), other])
    assert [(part.label, part.value) for part in one.material] == [("description", expected)]
