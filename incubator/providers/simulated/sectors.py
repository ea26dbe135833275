"""Who might buy, and what they struggle with. Within a sector, any chore suits any buyer."""

import re
from typing import NamedTuple

from incubator.providers.simulated.call import clip


class Sector(NamedTuple):
    keywords: str
    """A pattern for the start of a word in a sector focus."""
    buyers: str
    """Separated by commas."""
    chores: dict[str, str]
    """Each chore, and what the buyers do about it today."""


SECTORS = (
    Sector(
        r"health|medic|clinic|dental|care\b|pharma",
        "dental groups, rural clinics, home care agencies, imaging centres, eye clinics, therapy practices",
        {
            "claim appeal": "write off denied claims that they could have won",
            "referral intake": "retype faxed referrals while patients wait",
            "prior authorisation": "spend hours on hold to get treatment approved",
            "staff credentialing": "pay new clinicians for weeks before they may bill",
            "patient recall": "lose track of patients who are due to come back",
            "cancellation backfill": "leave cancelled slots empty despite a waiting list",
        },
    ),
    Sector(
        "fintech|financ|bank|payment|lend|credit",
        "credit unions, community banks, equipment lenders, payment processors, invoice financiers, neobanks",
        {
            "dispute handling": "miss deadlines on disputes that they should win",
            "business onboarding": "lose good applicants during a week of document checks",
            "ledger reconciliation": "match thousands of transactions by eye at month end",
            "fraud triage": "bury real fraud under false alarms",
            "regulatory reporting": "rebuild the same returns from scratch every quarter",
            "arrears outreach": "call late payers only once the debt has gone bad",
        },
    ),
    Sector(
        "climate|energy|solar|clean|carbon|green|sustainab",
        "solar installers, heat pump fitters, battery operators, charging networks, wind farms, microgrids",
        {
            "grid connection": "wait months on applications returned for small errors",
            "rebate filing": "leave incentives unclaimed because the forms keep changing",
            "fault diagnosis": "send a van to find out what the meter already knows",
            "site survey": "visit each site twice before they can price the work",
            "carbon reporting": "piece emissions figures together from old bills",
            "warranty recovery": "pay for failed parts that the maker should replace",
        },
    ),
    Sector(
        "logistic|freight|supply|shipping|transport|truck",
        "freight brokers, regional hauliers, cold stores, port truckers, parcel couriers, freight forwarders",
        {
            "detention billing": "absorb the cost of trucks that wait at the dock",
            "customs paperwork": "have loads held at the border over one wrong code",
            "dock scheduling": "book loading slots by phone and whiteboard",
            "damage claim": "settle cargo claims with no record of who was at fault",
            "backhaul planning": "pay for vehicles that come home empty",
            "spot quoting": "lose loads to whoever answers the email first",
        },
    ),
    Sector(
        "construct|building|contractor|infrastruct",
        "roofing firms, electrical contractors, home builders, civil contractors, plumbing firms, glaziers",
        {
            "change order": "do extra work on a handshake and never bill it",
            "permit tracking": "keep crews idle while a permit sits in a queue",
            "bid takeoff": "spend evenings measuring drawings for bids that they lose",
            "snag list": "wait for final payment over defects that nobody logged",
            "safety briefing": "keep their safety records on paper in the van",
            "materials ordering": "stop work for parts that were ordered too late",
        },
    ),
    Sector(
        "agri|agtech|farm|crop",
        "orchards, vineyards, grain co-ops, greenhouse growers, seed producers, vegetable farms",
        {
            "spray record": "rebuild their spray logs the night before an audit",
            "harvest staffing": "find out at dawn that they are short of pickers",
            "irrigation planning": "water by the calendar and not by the soil",
            "crop grading": "learn what a lot is worth only when the buyer rejects it",
            "subsidy filing": "miss payments that they qualify for",
            "machinery upkeep": "lose harvest days to breakdowns that gave fair warning",
        },
    ),
    Sector(
        "educat|edtech|school|universit|teach",
        "trade schools, community colleges, language schools, tutoring centres, academies, online colleges",
        {
            "dropout prevention": "notice a struggling student only after the last class",
            "timetable planning": "redo the whole timetable when one teacher leaves",
            "credit transfer": "take weeks to tell applicants what their courses count for",
            "accreditation evidence": "pull teachers out of class to prepare for inspection",
            "placement matching": "fill work placements from one person's address book",
            "bursary processing": "lose applicants who cannot wait for a funding decision",
        },
    ),
    Sector(
        "manufactur|industr|factor|hardware",
        "machine shops, metal fabricators, plastics moulders, circuit assemblers, foundries, box makers",
        {
            "job quoting": "rely on one veteran to price every drawing",
            "defect tracing": "scrap whole batches for want of a root cause",
            "shift handover": "lose the first hour of each shift to missing notes",
            "spare parts": "stop a line for a part that costs less than lunch",
            "supplier certificate": "hold shipments while they hunt for paperwork",
            "changeover planning": "leave machines idle between badly ordered jobs",
        },
    ),
    Sector(
        "food|restaurant|hospitality|hotel|cater",
        "bakery chains, caterers, restaurant groups, boutique hotels, school kitchens, coffee chains",
        {
            "food waste": "throw out each night what they guessed wrong each morning",
            "allergen labelling": "update allergen sheets by hand when a supplier swaps an item",
            "shift cover": "fill gaps in the rota through a group chat",
            "menu costing": "learn months late that a best seller loses money",
            "delivery checking": "pay for goods that never came off the truck",
            "hygiene logging": "fill in temperature logs from memory",
        },
    ),
    Sector(
        "insur|underwrit",
        "marine insurers, crop insurers, mutual insurers, pet insurers, travel insurers, fleet insurers",
        {
            "submission triage": "leave their best risks unread in a shared inbox",
            "policy checking": "find wording errors only when a claim arrives",
            "renewal pricing": "renew on last year's facts",
            "loss adjusting": "take weeks to settle claims that nobody disputes",
            "subrogation": "fail to recover losses that someone else caused",
            "complaint handling": "answer complaints after the regulator's deadline",
        },
    ),
    Sector(
        "propert|proptech|real estate|housing|landlord",
        "letting agents, housing associations, student landlords, block managers, office landlords, co-ops",
        {
            "repair dispatch": "send the wrong trade to a badly described fault",
            "lease review": "miss rent reviews that are buried in old leases",
            "deposit settlement": "argue over damage with no record of move-in day",
            "utility recharging": "swallow bills that their tenants should share",
            "vacancy turnaround": "leave units empty for weeks between tenants",
            "fire inspection": "discover lapsed certificates during an audit",
        },
    ),
    Sector(
        "software|developer|devtool|saas|cyber|security",
        "software agencies, game studios, data teams, platform teams, IT service firms, app publishers",
        {
            "access review": "leave former staff with live accounts for months",
            "cloud spend": "pay for servers that nobody remembers starting",
            "incident follow-up": "suffer the same outage twice",
            "dependency upgrade": "put off upgrades until one becomes an emergency",
            "security questionnaire": "answer the same 200 questions for every customer",
            "flaky test": "rerun failing builds until they happen to pass",
        },
    ),
)

_ANY_BUSINESS = {
    "invoice chasing": "wait two months for money that was due in one",
    "contract renewal": "notice a renewal date after it has passed",
    "supplier vetting": "approve suppliers on trust and an old certificate",
    "staff training": "teach each new hire from scratch",
    "demand planning": "plan next quarter from last year's spreadsheet",
    "tender writing": "skip tenders that they could win for lack of time",
}
_KINDS_OF_BUSINESS = ("startups", "suppliers", "operators", "consultancies", "distributors", "retailers")
_EXCEPT = re.compile(r"\b(?:but|not|no|except|excluding|avoid)\s", re.IGNORECASE)

PAINS = {chore: pain for sector in SECTORS for chore, pain in sector.chores.items()} | _ANY_BUSINESS


def sectors_for(focus: str) -> list[Sector]:
    """The sectors that a focus names. One that the banks lack gets chores that any business has."""
    wanted, *unwanted = _EXCEPT.split(focus, maxsplit=1)
    allowed = [sector for sector in SECTORS if not _names("".join(unwanted), sector)] or list(SECTORS)
    if wanted.strip(" ,;").lower() in ("", "any", "anything", "everything", "all"):
        return allowed
    if named := [sector for sector in allowed if _names(wanted, sector)]:
        return named
    field = clip(wanted.replace(",", ""), 40).strip(". ")
    return [Sector("", ", ".join(f"{field} {kind}" for kind in _KINDS_OF_BUSINESS), _ANY_BUSINESS)]


def _names(words: str, sector: Sector) -> bool:
    return bool(re.search(rf"\b(?:{sector.keywords})", words.lower()))
