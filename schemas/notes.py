"""How much of the field notes one prompt holds, and which part."""

from collections.abc import Sequence

from incubator.schemas.ideas import Detail
from incubator.schemas.settings import ProviderConfig

# About 8,000 tokens, and for the keyless model 1,000.
ROOM, LOCAL_ROOM = 32_000, 4_000


def room_for_notes(seat: ProviderConfig) -> int:
    """How many characters of notes one of a seat's prompts holds."""
    return LOCAL_ROOM if seat.type == "local" else ROOM


def share_that_fits(passages: Sequence[Detail], room: int, turn: int) -> list[Detail]:
    """Passages that follow each other and fit. Each turn goes on where the last stopped, round and round."""
    shares: list[list[Detail]] = [[]]
    left = room
    for passage in passages:
        if passage.size > left and shares[-1]:
            shares.append([])
            left = room
        shares[-1].append(passage)
        left -= passage.size
    # The last share is filled from the start, so that nobody gets a scrap.
    for passage in shares[0] if len(shares) > 1 else ():
        if (left := left - passage.size) >= 0:
            shares[-1].append(passage)
    return shares[turn % len(shares)]
