"""What judges praise and fault. A fault that a plan has fixed is not raised again."""

from typing import NamedTuple

from incubator.providers.simulated.call import Json, record, text
from incubator.providers.simulated.concept import Concept


class Concern(NamedTuple):
    seat: str
    """A word in the role of the advisor who is likeliest to raise it."""
    section: str
    """The text of the plan that answers it, as a dotted path."""
    fault: str
    advice: str
    fix: str

    @property
    def shows_in_an_idea(self) -> bool:
        """The others are about details that only a plan has."""
        return not any(detail in self.fault for detail in ("{margin}", "{payback}", "{ask}", "release"))


CONCERNS = (
    Concern(
        "market",
        "go_to_market",
        "Selling to {buyers} one at a time is slow.",
        "Name a channel that reaches dozens at once.",
        "A trade association will resell to its members for a fifth of first-year revenue.",
    ),
    Concern(
        "market",
        "market.reasoning",
        "The count of {accounts} buyers includes many too small to pay.",
        "Size the market by those with a budget.",
        "Only buyers with twenty or more staff count towards the serviceable market.",
    ),
    Concern(
        "market",
        "problem",
        "Nothing shows that the {payer} ranks {chore} work as urgent.",
        "Interview twenty buyers before building.",
        "Twenty buyer interviews come first, and we stop if fewer than eight call it a top problem.",
    ),
    Concern(
        "market",
        "solution",
        "An existing vendor could add {name} as a feature.",
        "Show what a bundled copy could not do.",
        "It works across rival systems, which no single vendor has a reason to offer.",
    ),
    Concern(
        "market",
        "go_to_market",
        "Pilots with {buyers} may drift on without converting.",
        "Agree the price and the success test up front.",
        "Each pilot is paid, lasts sixty days and converts when it meets an agreed target.",
    ),
    Concern(
        "tech",
        "solution",
        "One visible error in {chore} work could end a customer's trust.",
        "Say what happens when the product is unsure.",
        "Uncertain cases go to a person, and every action can be undone.",
    ),
    Concern(
        "tech",
        "twelve_month_roadmap",
        "The systems that {buyers} run are old and hard to connect to.",
        "Start with an import that needs no vendor's consent.",
        "File import ships first, and direct connectors follow for the two commonest systems.",
    ),
    Concern(
        "tech",
        "solution",
        "There is no data for {name} to learn from on day one.",
        "Make it useful to the very first customer.",
        "Set-up loads a year of the customer's own records, so it is useful in week one.",
    ),
    Concern(
        "tech",
        "twelve_month_roadmap",
        "Sensitive records will stall {name} in security review.",
        "Budget for an outside audit.",
        "An outside security audit is booked for the second quarter.",
    ),
    Concern(
        "tech",
        "solution",
        "The first release of {name} is too wide for a small team.",
        "Cut it to one workflow.",
        "Reporting and the mobile app wait until the core workflow is in daily use.",
    ),
    Concern(
        "financ",
        "business_model.pricing",
        "The price of {price} is untested.",
        "Quote it to ten buyers and count the refusals.",
        "The first thirty quotes will test three price points.",
    ),
    Concern(
        "financ",
        "business_model.unit_economics",
        "A gross margin of {margin} leaves out hands-on onboarding.",
        "Charge for set-up or count its cost.",
        "A set-up fee of one month's price covers onboarding.",
    ),
    Concern(
        "financ",
        "business_model.unit_economics",
        "Payback in {payback} assumes that nobody leaves.",
        "Show the sums with realistic churn.",
        "The downside case assumes that 15% of customers leave each year.",
    ),
    Concern(
        "financ",
        "funding_ask.use_of_funds",
        "The {ask} round leaves no slack if sales slip.",
        "Tie hiring to revenue.",
        "Sales hires wait for the tenth paying customer, which adds five months of runway.",
    ),
    Concern(
        "financ",
        "business_model.revenue_model",
        "Revenue from {buyers} does not grow after the first sale.",
        "Add a reason for accounts to expand.",
        "Each further site adds half of the base price.",
    ),
)

STRENGTHS = (
    "The pain is concrete: {buyers} {pain}.",
    "There is one clear buyer for {name}, the {payer}, who already pays for this work in wages.",
    "At {price}, {name} pays for itself if it saves even half of {hours} hours a week.",
    "The edge of {name} grows with use: {moat}.",
    "The timing favours {name}. {shift}",
    "A narrow start with {buyers} keeps the first product small and the first sale simple.",
)


def _slot(plan: Json, section: str) -> tuple[Json, str]:
    """The object and the key that hold a section's text."""
    outer, _, inner = section.partition(".")
    return (record(plan, outer), inner) if inner else (plan, outer)


def amend(plan: Json, concern: Concern) -> None:
    holder, key = _slot(plan, concern.section)
    holder[key] = f"{holder[key]} {concern.fix}"


def still_open(plan: Json) -> list[Concern]:
    return [concern for concern in CONCERNS if concern.fix not in text(*_slot(plan, concern.section))]


def raised_in(remark: str, concept: Concept) -> Concern | None:
    return next((concern for concern in CONCERNS if concept.say(concern.fault) in remark), None)
