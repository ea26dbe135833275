"""Makes deals of rows, and recognises the companies that earlier screens saw."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from incubator.deals.quotes import GAP
from incubator.intake import headings
from incubator.intake.names import LEGAL_FORMS
from incubator.schemas.deal_replies import FACTS
from incubator.schemas.deals import Company, Deal
from incubator.schemas.ideas import Detail, SourceRow

_LONGEST_MADE_NAME = 40
_SHARED_WORDS = 0.6
"""The share of the shorter text's words that two accounts of one company have in common, at the least."""
UNRELATED, IN_DOUBT, PROBABLY = -1, 0, 1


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


def likeness(one: Company, other: Company) -> int:
    """Above `IN_DOUBT` they are one company, and the higher the surer. Neither an id nor a name is enough."""
    both_named, both_ids = bool(one.name and other.name), bool(one.source_id and other.source_id)
    same_id = both_ids and one.source_id == other.source_id
    same_name = both_named and _name(one) == _name(other)
    same_deck = bool(one.deck) and one.deck == other.deck
    same_words = same_deck or (bool(one.description) and _plain(one.description) == _plain(other.description))
    if same_id and (same_name or same_words or (not both_named and _read_alike(one, other))):
        return 4 + same_name + same_words
    if same_deck or (same_words and (same_name or not both_named)):
        return 3
    if same_name and _read_alike(one, other):
        return PROBABLY if both_ids else 2
    return IN_DOUBT if same_id or same_name or same_words else UNRELATED


def compared_with(companies: Sequence[Company]) -> Callable[[Company], dict[int, int]]:
    """Gives a function from a company to its likeness to each related one of these, by place."""
    index = defaultdict(list)
    for at, company in enumerate(companies):
        for key in _keys(company):
            index[key].append(at)
    return lambda one: {at: likeness(one, companies[at]) for key in _keys(one) for at in index[key]}


def recognised(deals: Sequence[Deal], known: Sequence[Company]) -> list[Deal]:
    """Each deal with its company's id, or with one that no other has had. `known` is newest first."""
    likenesses, claims = compared_with(known), defaultdict(list)
    for at, deal in enumerate(deals):
        for age, sure in likenesses(deal.company).items():
            if sure > IN_DOUBT:
                claims[bool(deal.unread), -sure, deal.deal_id != known[age].deal_id, age].append(at)
    ids: dict[int, str] = {}
    free = {company.deal_id for company in known}
    taken = set(free)
    for (*_, age), places in sorted(claims.items()):
        waiting = [at for at in places if at not in ids]
        if waiting and known[age].deal_id in free:
            free.remove(known[age].deal_id)
            # Of two that fit it equally well, neither is taken for it.
            ids |= dict.fromkeys(waiting if len(waiting) == 1 else [], known[age].deal_id)
    for at, deal in enumerate(deals):
        if at not in ids:
            ids[at] = deal.deal_id
            while ids[at] in taken:
                ids[at] = _deal_id(ids[at], deal.fingerprint)
            taken.add(ids[at])
    return [deal.model_copy(update={"deal_id": ids[at]}) for at, deal in enumerate(deals)]


def without_our_facts(deals: Sequence[Deal], known: Sequence[Company]) -> list[Deal]:
    """Leaves out the facts of `deals.csv` where a CRM gives them back.

    A fund's own "Stage" has the same heading. Ours is new to the list, and mostly quotes the other material.
    """
    columns = {company.deal_id: company.columns for company in known}
    seen = [deal for deal in deals if columns.get(deal.deal_id)]
    before = {label for deal in seen for label in columns[deal.deal_id]}
    recased = {label.casefold() for label in before - {part.label for d in seen for part in d.material}}
    quoting = defaultdict(list)
    for deal in seen:
        for part in deal.material:
            is_new = part.label not in before and part.label.casefold() not in recased
            if is_new and headings.as_ours(part.label) in FACTS:
                quoting[part.label].append(_quotes_the_rest(part, deal))
    ours = {label for label, quotes in quoting.items() if 2 * sum(quotes) > len(quotes)}
    # They come back together, so two vouch for one that a newer deck has outdated.
    ours = set(quoting) if len(ours) > 1 else ours
    return [_without(ours, deal) for deal in deals]


def _without(labels: set[str], deal: Deal) -> Deal:
    lost = [part.label for part in deal.material if part.label in labels and not _quotes_the_rest(part, deal)]
    notes = [
        f'Judges did not see "{label}", which seems to come from an earlier deals.csv.' for label in lost
    ]
    material = [part for part in deal.material if part.label not in labels]
    return deal.model_copy(update={"material": material, "notes": [*deal.notes, *notes]})


def _quotes_the_rest(part: Detail, deal: Deal) -> bool:
    rest = _plain(" ".join(other.value for other in deal.material if other is not part))
    return all(_plain(passage) in rest for passage in part.value.split(GAP))


def _keys(company: Company) -> set[str]:
    return {company.source_id or "", _name(company), _plain(company.description), company.deck} - {""}


def _name(company: Company) -> str:
    return _plain(re.sub(rf"(?i)[\s,]+{LEGAL_FORMS}\.?$", "", company.name))


def _read_alike(one: Company, other: Company) -> bool:
    """True too if one has no words to go by, as a mark of version 1 whose screen is gone."""
    ours, theirs = ([_words(text, c.name) for text in (c.description, c.deck) if text] for c in (one, other))
    shares = (len(a & b) / max(1, min(len(a), len(b))) for a in ours for b in theirs)
    return max(shares, default=1) >= _SHARED_WORDS


def _words(text: str, name: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold())) - set(name.casefold().split())


def _fullness(deal: Deal) -> tuple[bool, int, list[str]]:
    values = [part.value for part in deal.material]
    return not deal.unread, sum(map(len, values)), values


def _description(material: Sequence[Detail]) -> str:
    return next((part.value for part in material if part.label != "name"), "")


def _plain(text: str) -> str:
    return re.sub(r"[\s.,'\u2019]+", "", unicodedata.normalize("NFKC", text).casefold())


def _deal_id(*identity: str) -> str:
    return "deal-" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]
