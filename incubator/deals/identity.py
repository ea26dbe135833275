"""Makes deals of rows, and gives each the id that it keeps from run to run, in any order of rows."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from incubator.schemas.deals import Deal
from incubator.schemas.ideas import Detail, SourceRow

_LONGEST_MADE_NAME = 40


def deal_of_row(row: SourceRow, place: str) -> Deal:
    """`place` is what comes before the row's number, such as "crm.csv, row"."""
    return new_deal(row.source_id, row.name, f"{place} {row.row}", material_of(row))


def material_of(row: SourceRow) -> list[Detail]:
    fields = {"name": row.name, "description": row.description}
    return [*(Detail(label=label, value=value) for label, value in fields.items() if value), *row.context]


def new_deal(
    source_id: str | None, name: str | None, origin: str, material: list[Detail], unread: str | None = None
) -> Deal:
    """Known by the user's id, else its name, else its description. A skipped row has only its origin."""
    text = _description(material) or origin
    identity = ("id", source_id) if source_id else ("name", _plain(name)) if name else ("text", _plain(text))
    words = " ".join(text.split())
    made_name = words if len(words) <= _LONGEST_MADE_NAME else f"{words[:_LONGEST_MADE_NAME].rstrip()}…"
    return Deal(
        deal_id=_deal_id(*identity),
        source_id=source_id,
        name=name or made_name,
        origin=origin,
        material=material,
        unread=unread,
    )


def with_unique_ids(deals: Sequence[Deal]) -> list[Deal]:
    """The same deals in the same order, no two with one id.

    One id under two names, or one name over two descriptions, is two companies. Anything else is one
    company listed twice: its fullest listing is read, so that it cannot take two places.
    """
    companies: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, deal in enumerate(deals):
        difference = _plain(deal.name if deal.source_id else _description(deal.material))
        companies[deal.deal_id][difference].append(at)
    apart = list(deals)
    for shared_id, namesakes in companies.items():
        for difference, listings in namesakes.items():
            first, *copies = sorted(listings, key=lambda at: _fullness(deals[at]), reverse=True)
            if len(namesakes) > 1:
                note = f"Another deal has the same {'id' if deals[first].source_id else 'name'}."
                own = {"deal_id": _deal_id(shared_id, difference), "notes": [*deals[first].notes, note]}
                apart[first] = deals[first].model_copy(update=own)
            for number, at in enumerate(copies, start=2):
                unread = deals[at].unread or f"Listed twice: see {deals[first].origin}."
                own = {"deal_id": f"{apart[first].deal_id}-{number}", "unread": unread}
                apart[at] = deals[at].model_copy(update=own)
    return apart


def _fullness(deal: Deal) -> tuple[bool, int, list[str]]:
    values = [part.value for part in deal.material]
    return not deal.unread, sum(map(len, values)), values


def _description(material: Sequence[Detail]) -> str:
    return next((part.value for part in material if part.label != "name"), "")


def _plain(text: str) -> str:
    return re.sub(r"[\s.,'\u2019]+", "", unicodedata.normalize("NFKC", text).casefold())


def _deal_id(*identity: str) -> str:
    return "deal-" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]
