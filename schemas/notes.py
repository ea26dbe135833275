"""How much of the field notes one prompt holds, and which part."""

from collections.abc import Sequence

from incubator.schemas.ideas import Detail
from incubator.schemas.settings import ProviderConfig

# About 8,000 tokens, and for the keyless model 1,000.
ROOM, LOCAL_ROOM = 32_000, 4_000


def room_for_notes(seat: ProviderConfig) -> int:
    """How many characters of notes one of a seat's prompts holds."""
    return LOCAL_ROOM if seat.type == "local" else ROOM


def dealt(passages: Sequence[Detail], room: int, turn: int) -> list[Detail]:
    """Passages that follow each other and fit. Each turn goes on where the last stopped, round and round."""
    hands: list[list[Detail]] = [[]]
    left = room
    for passage in passages:
        if passage.size > left and hands[-1]:
            hands.append([])
            left = room
        hands[-1].append(passage)
        left -= passage.size
    # The last hand is filled from the start, so that nobody is dealt a scrap.
    for passage in hands[0] if len(hands) > 1 else ():
        if (left := left - passage.size) >= 0:
            hands[-1].append(passage)
    return hands[turn % len(hands)]
