"""Cuts a deck for a seat that cannot read it whole. Every other seat sees all of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from incubator.money.prices import is_on_this_machine
from incubator.providers.vendors import address_of
from incubator.schemas.deals import Deal
from incubator.schemas.decks import mark
from incubator.schemas.settings import ProviderConfig

# About 3,000 tokens, which leaves room in a window of 8,192; and 30,000, so two fit in any vendor's.
SMALL, LARGE = 12_000, 120_000
CUT = " " + mark("cut for length")
_SHORTEST_SHARE = 200


def room_of(seat: ProviderConfig) -> int:
    """The characters of one deck that a seat reads. A keyless server on this machine is taken to be small."""
    is_own = not address_of(seat).key_variable and is_on_this_machine(seat)
    return seat.deck_characters or (SMALL if seat.type == "local" or is_own else LARGE)


def notes_on_cuts(deals: Sequence[Deal], seats: Iterable[ProviderConfig]) -> list[str]:
    sizes = [(d.name, sum(len(p.value) for p in d.material if p.label in d.from_deck)) for d in deals]
    return [
        f"{seat.name} reads {room:,} characters of a deck, so it saw only part of {', '.join(cut[:10])}"
        f"{' and more' * (len(cut) > 10)}. If its model can take more, raise its `deck_characters`."
        for seat, room in ((seat, room_of(seat)) for seat in seats)
        if (cut := [name for name, size in sizes if size > room])
    ]


def fit(material: Mapping[str, str], from_deck: Collection[str], characters: int) -> dict[str, str]:
    """The deck's longest parts are cut to one length, so that the last still appear.

    If that length would be under 200 characters, parts are dropped from the end, where appendices are.
    """
    parts = {label: text for label, text in material.items() if label in from_deck}
    dropped = []
    while len(parts) > 1 and _share(parts, characters) < _SHORTEST_SHARE:
        dropped.append(parts.popitem()[0])
    share = _share(parts, characters)
    kept = {label: _cut(text, share) for label, text in parts.items()}
    ending = {label: mark("left out for length, with all after it") for label in dropped[-1:]}
    return {label: text for label, text in material.items() if label not in dropped} | kept | ending


def _share(parts: Mapping[str, str], characters: int) -> int:
    """The most that one part may keep."""
    left = characters
    for done, length in enumerate(sorted(map(len, parts.values()))):
        if length > (share := left // (len(parts) - done)):
            return share
        left -= length
    return characters


def _cut(text: str, length: int) -> str:
    """At a space where there is one, since half of a figure is another figure."""
    if len(text) <= length:
        return text
    start = text[: max(length - len(CUT), 0)]
    end = max(start.rfind(" "), start.rfind("\n"))
    return (start[:end] if end > len(start) / 2 else start) + CUT
