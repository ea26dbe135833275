"""Fits a long deck into what a model is shown."""

from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail

# About 3,000 tokens, which leaves room for the prompt and the reply in a window of 8,192.
DEFAULT_CHARACTERS = 12_000
CUT = " […]"
_SHORTEST_SHARE = 200


def fit(deck: Deck, characters: int = DEFAULT_CHARACTERS) -> Deck:
    """Short parts stay whole, and the longest are cut to one length, so the team and the ask still appear.

    If that length would be under 200 characters, parts are dropped from the end, where appendices are.
    """
    parts = list(deck.parts)
    while len(parts) > 1 and _share(parts, characters) < _SHORTEST_SHARE:
        parts.pop()
    share = _share(parts, characters)
    kept = [Detail(label=part.label, value=_cut(part.value, share)) for part in parts]
    losses = []
    if shortened := [part.label for part in parts if len(part.value) > share]:
        losses.append(f"all but the first {share:,} characters of {', '.join(shortened)}")
    if dropped := deck.parts[len(parts) :]:
        losses.append(f"everything from {dropped[0].label} on")
    if not losses:
        return deck
    note = f"To fit {characters:,} characters, this was left out: {'; and '.join(losses)}."
    return deck.model_copy(update={"parts": kept, "notes": [*deck.notes, note]})


def _share(parts: list[Detail], characters: int) -> int:
    """The most that one part may keep."""
    left = characters
    for done, length in enumerate(sorted(len(part.value) for part in parts)):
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
