"""A business idea as a buyer, a chore and a kind of product. Its title is enough to rebuild it."""

import re
from typing import NamedTuple

from incubator.providers.simulated.call import Json, clip, dice, text
from incubator.providers.simulated.sectors import PAINS

LABEL = "[Simulated]"


class Product(NamedTuple):
    does: str
    moat: str


PRODUCTS = {
    "autopilot": Product(
        "clears routine {chore} work unattended and hands staff only the exceptions",
        "every exception that staff resolve becomes a rule that a rival lacks",
    ),
    "copilot": Product(
        "drafts each {chore} step for a person to approve in one click",
        "it learns each customer's house style from their corrections",
    ),
    "radar": Product(
        "spots {chore} trouble days ahead and says who should act",
        "its warnings sharpen with outcomes pooled across customers",
    ),
    "desk": Product(
        "takes over {chore} work as a managed service, with specialists behind the software",
        "customers who hand the work over rarely rebuild the team",
    ),
    "network": Product(
        "puts everyone involved in {chore} work on one shared record",
        "each customer brings its partners onto the network",
    ),
    "benchmark": Product(
        "compares {chore} results with those of peers and shows which habit to copy",
        "peer figures are open only to those who contribute their own",
    ),
    "inbox": Product(
        "turns {chore} emails and scans into one ranked queue",
        "it reads the odd documents of this trade that general tools get wrong",
    ),
    "hotline": Product(
        "lets staff finish {chore} tasks in a phone call, with no forms",
        "it understands the shorthand that this trade speaks",
    ),
    "marketplace": Product(
        "matches {chore} jobs with vetted specialists at a fixed price",
        "the best specialists stay where the steady work is",
    ),
    "simulator": Product(
        "tests {chore} decisions against last year's records before anyone commits",
        "it is calibrated on years of each customer's own history",
    ),
    "playbook": Product(
        "guides new staff through {chore} work the way the best veteran does it",
        "the customer's own know-how comes to live in it",
    ),
    "toolkit": Product(
        "adds {chore} automation to the software that they already run",
        "its connectors to ageing systems take years to get right",
    ),
}
_UNKNOWN_PRODUCT = Product(
    "starts with the narrowest version that a customer would pay for",
    "it is built around one kind of customer that broader tools neglect",
)
_TITLE = re.compile(rf"(.+?) ({'|'.join(PRODUCTS)}) for (.+)")
_SHIFTS = (
    "Software can now read the messy documents behind {chore} work for cents a page.",
    "The people who know {chore} work at {buyers} are retiring faster than they are replaced.",
    "The systems that {buyers} run on have begun to open their data to other tools.",
    "Wages have outrun prices, so {buyers} can no longer hire their way through {chore} work.",
    "Auditors and customers now ask {buyers} for records that a spreadsheet cannot give.",
    "Owners are merging small {buyers} into groups that want one way of working.",
)
_PAYERS = ("head of operations", "finance director", "general manager", "managing director")


class Concept(NamedTuple):
    title: str
    """Without the label."""
    quality: float
    """What every judge half sees, on the scale of a score."""
    words: dict[str, str]

    def say(self, template: str) -> str:
        sentence = template.format_map(self.words)
        # A user's "eBike" keeps its spelling.
        return sentence if sentence[1:2].isupper() else sentence[:1].upper() + sentence[1:]


def title_of(chore: str, product: str, buyers: str) -> str:
    return f"{chore.capitalize()} {product} for {buyers}"


def concept_of(idea: Json) -> Concept:
    """Any idea will do: one that is not from the word banks is described in its own words."""
    title = text(idea, "title").removeprefix(LABEL).strip() or "Untitled idea"
    name = clip(title, 70).rstrip(".")
    parts = _TITLE.fullmatch(title)
    if parts and (chore := parts[1].lower()) in PAINS:
        buyers, product, pain = parts[3], PRODUCTS[parts[2]], PAINS[chore]
        name = f"the {chore} {parts[2]}"
        offer = f"Our {parts[2]} {product.does.format(chore=chore)}."
        lead = f"{buyers} {pain}. {offer}"
    else:
        chore, buyers, pain = "day-to-day", "target customers", "make do with workarounds"
        product = _UNKNOWN_PRODUCT
        summary = clip(text(idea, "summary").rstrip("."), 200) or product.does
        offer = f"{name}: {summary}" if not summary.startswith(name) else summary
        offer += "" if offer.endswith((".", "!", "?")) else "."
        lead = offer
    roll = dice("concept", title)
    quality = roll.triangular(2.5, 8.5)
    accounts, monthly = roll.randrange(12, 90) * 1000, roll.randrange(6, 40) * 50
    market, raised = accounts * monthly * 12, roll.randrange(4, 13) * 250_000
    payback, margin = roll.randrange(7, 19), roll.randrange(62, 85)
    words = {
        "name": name,
        "chore": chore,
        "buyers": buyers,
        "pain": pain,
        "offer": offer,
        "lead": lead,
        "moat": product.moat,
        "shift": roll.choice(_SHIFTS).format(chore=chore, buyers=buyers),
        "payer": roll.choice(_PAYERS),
        "hours": str(roll.randrange(12, 45)),
        "accounts": f"{accounts:,}",
        "price": f"${monthly:,} a month",
        "tam": dollars(market),
        "sam": dollars(market * 0.3),
        "som": dollars(market * 0.015),
        "growth": f"{roll.randrange(5, 19)}%",
        "margin": f"{margin}%",
        "payback": f"{payback} months",
        "cost_to_win": f"${round(monthly * payback * margin / 100, -2):,.0f}",
        "goal": str(roll.randrange(4, 10) * 10),
        "ask": dollars(raised),
        "cheque": dollars(raised / 2),
        "valuation": dollars(raised * 5),
        "low_valuation": dollars(raised * 4),
    }
    return Concept(title, quality, words)


def dollars(amount: float) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M")):
        if amount >= size * 0.9995:
            return f"${amount / size:.3g}{unit}"
    return f"${amount / 1e3:.0f}K"
