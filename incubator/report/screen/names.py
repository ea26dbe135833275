"""File names made of companies' names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from incubator.schemas.deals import Deal
from incubator.store import layout

_MOST_BYTES = 100
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def memo_paths(deals: Sequence[Deal]) -> dict[str, str]:
    """By deal_id. Namesakes are told apart by id, so that no file passes from one to the other with rank."""
    stems = {deal.deal_id: _stem(deal.name) for deal in deals}
    uses = Counter(map(_as_a_disk_sees, stems.values()))
    for deal_id, stem in stems.items():
        if not stem or uses[_as_a_disk_sees(stem)] > 1 or _WINDOWS_DEVICE.fullmatch(stem):
            # No name gives an underscore, so this takes no other company's file.
            stems[deal_id] = f"{stem or 'company'}_{_stem(deal_id.removeprefix('deal-'))}"
    return {deal_id: f"{layout.MEMOS}/{stem}.html" for deal_id, stem in stems.items()}


def _stem(name: str) -> str:
    """Letters and digits of any script, with a dash for whatever is between them."""
    letters = unicodedata.normalize("NFKC", name)
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in letters).split()
    return "-".join(words).encode()[:_MOST_BYTES].decode(errors="ignore").rstrip("-")


def _as_a_disk_sees(stem: str) -> str:
    return unicodedata.normalize("NFD", stem.upper().casefold())
