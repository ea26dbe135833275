from pathlib import Path

import pytest

from incubator.intake.decks import CrmRow, join_decks
from incubator.intake.decks.naming import company_name

ROWS = [
    CrmRow("Hemlark, Inc.", "D-101"),
    CrmRow("Gull Watch", "D-1011", ["birds (2).pdf (https://files.example.com/x), terms.docx"]),
    CrmRow("Café Brine", "3", ["https://files.example.com/u/Salt%20story.pdf?key=1"]),
    CrmRow("Seed Tally Labs", "4417", ["deck.pdf"]),
    CrmRow("Twin", "5", ["deck.pdf"]),
    CrmRow("Twin", "6"),
    CrmRow(None),
]


def outcome(*names):
    joined = join_decks([Path(name) for name in names], ROWS)
    return [joined.row_of.get(Path(name), "doubt" if Path(name) in joined.doubts else None) for name in names]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("Hemlark deck v3.pdf", 0),
        ("2026-03_HemlarkPitchDeck (1).pptx", 0),
        ("d-101.pdf", 0),
        ("D-1011 anything.pdf", 1),
        ("gullwatch-seed-round-final.pdf", 1),
        ("Birds (2).pdf", 1),
        ("Salt story.pdf", 2),
        ("cafe brine.docx", 2),
        ("Seed Tally Labs seed deck.pdf", 3),
        ("6 Twin.pdf", 5),
        ("Twin.pdf", "doubt"),
        ("deck.pdf", "doubt"),
        ("Hemlark Robotics.pdf", "doubt"),
        ("Gull deck.pdf", "doubt"),
        ("D-101 Gull Watch.pdf", "doubt"),
        ("3 Kilnshift.pdf", "doubt"),
        ("Kilnshift deck (3).pdf", None),
        ("Hemlarks.pdf", None),
        ("story.pdf", None),
        ("_.pdf", None),
    ],
)
def test_a_deck_joins_only_the_row_that_it_surely_means(name, row):
    assert outcome(name) == [row]


def test_a_row_takes_one_deck_and_prefers_its_attachment():
    assert outcome("Hemlark v2.pdf", "Hemlark v3.pdf") == ["doubt", "doubt"]
    assert outcome("Gull Watch.pdf", "birds (2).pdf") == ["doubt", 1]
    assert outcome("a/birds (2).pdf", "b/birds (2).pdf") == ["doubt", "doubt"]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("2026-03 Hemlark_pitch-deck v3 (1).pdf", "Hemlark"),
        ("Copy of Seed Tally - Series A.pptx", "Seed Tally"),
        ("deck.pdf", "deck"),
    ],
)
def test_a_deck_is_named_after_its_file(file, name):
    assert company_name(Path(file)) == name
