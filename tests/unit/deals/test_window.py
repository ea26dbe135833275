from hypothesis import given
from hypothesis import strategies as st

from incubator.deals.answers import Ask
from incubator.deals.state import ScreenState
from incubator.deals.window import CUT, fit, notes_on_cuts
from incubator.schemas.deals import Deal, Listing
from incubator.schemas.decks import unmarked
from incubator.schemas.ideas import Detail
from incubator.schemas.settings import PipelineConfig, ProviderConfig, Roles, Settings
from tests.support.records.screen import CRITERIA

SEATS = [
    ProviderConfig(name="hosted", type="openai_responses", model="m", api_key_env="OPENAI_API_KEY"),
    ProviderConfig(name="roomy", type="local", model="m", deck_characters=20_000),
    ProviderConfig(name="local", type="local", model="m"),
    ProviderConfig(
        name="ollama", type="openai_compatible_chat", model="m", base_url="http://localhost:11434"
    ),
]


def deck_of(lengths):
    return {f"slide {n}": ("$310k " * size)[:size] for n, size in enumerate(lengths, 1)}


def test_the_longest_parts_of_a_deck_are_cut_between_words_and_a_row_is_not():
    deck = deck_of([100, 5000, 900, 50])
    fitted = fit({"description": "x" * 3000, **deck}, deck, 1000)
    assert [len(text) for text in fitted.values()] == [3000, 100, 424, 424, 50]
    assert fitted["slide 2"].endswith(f"$310k{CUT}")


def test_a_very_long_deck_loses_its_end_and_says_so():
    deck = deck_of([200] * 9)
    assert [*fit(deck, deck, 1000).items()][-1] == ("slide 6", "⟦left out for length, with all after it⟧")


@given(st.lists(st.integers(1, 3000), max_size=40), st.integers(200, 20_000))
def test_a_deck_fits_and_any_loss_is_marked(lengths, characters):
    deck = deck_of(lengths)
    fitted = fit(deck, deck, characters)
    assert sum(len(unmarked(text)) for text in fitted.values()) <= characters
    assert (fitted == deck) == (sum(lengths) <= characters) == ("⟦" not in "".join(fitted.values()))
    assert all(deck[label].startswith(unmarked(text)) for label, text in fitted.items())


def test_only_a_small_seat_is_shown_less_than_the_whole_deck():
    deck = deck_of([1000] * 20)
    material = [Detail(label=label, value=text) for label, text in deck.items()]
    deals = [Deal(deal_id=n, name=n, origin="", material=material, from_deck=[*deck]) for n in "AB"]
    roles = Roles(founders=[], advisors=["hosted"], investors=["hosted"])
    settings = Settings.model_construct(
        providers=SEATS, roles=roles, criteria=CRITERIA, pipeline=PipelineConfig(), advisor_roles=[]
    )
    state = ScreenState.of(settings, [Listing(deal=deal) for deal in deals])
    for seat in SEATS:
        look = state.question(Ask("assessment", "A", seat.name)).material
        pair = state.question(Ask("deal_comparison", "A", seat.name, "B")).material
        shown = deck if seat.name in ("hosted", "roomy") else fit(deck, deck, 12_000)
        assert look["deal"] == pair["deal_a"] == pair["deal_b"] == shown
    assert [note.split(". ")[0] for note in notes_on_cuts(deals, SEATS)] == [
        f"{name} reads 12,000 characters of a deck, so it saw only part of A, B"
        for name in ("local", "ollama")
    ]
