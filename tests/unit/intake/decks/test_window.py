from hypothesis import given
from hypothesis import strategies as st

from incubator.intake.decks import fit
from incubator.intake.decks.deck import CUT
from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail


def deck_of(lengths):
    parts = [Detail(label=f"slide {n}", value=("$310k " * size)[:size]) for n, size in enumerate(lengths, 1)]
    return Deck(name="Hemlark", path="Hemlark.pdf", parts=parts)


def test_the_longest_parts_are_cut_between_words_and_named():
    fitted = fit(deck_of([100, 5000, 900, 50]), 1000)
    assert [len(part.value) for part in fitted.parts] == [100, 423, 423, 50]
    assert fitted.parts[1].value.endswith(f"$310k{CUT}")
    assert "all but the first 425 characters of slide 2, slide 3." in fitted.notes[0]


def test_a_very_long_deck_loses_its_end():
    assert fit(deck_of([200] * 9), 1000).notes[0].endswith("left out: everything from slide 6 on.")


@given(st.lists(st.integers(1, 3000), max_size=40), st.integers(200, 20_000))
def test_a_deck_fits_and_any_loss_is_said(lengths, characters):
    deck = deck_of(lengths)
    fitted = fit(deck, characters)
    assert sum(len(part.value) for part in fitted.parts) <= characters
    assert (fitted == deck) == (sum(lengths) <= characters) == (not fitted.notes)
    for kept, whole in zip(fitted.parts, deck.parts, strict=False):
        assert kept.label == whole.label and whole.value.startswith(kept.value.removesuffix(CUT))
