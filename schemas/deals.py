"""A screen of real companies: the deals, the fund's criteria, the judges' opinions and the outcomes."""

import hashlib
import re
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from incubator.schemas.base import Record, Score, Text
from incubator.schemas.decks import Pdf, unmarked
from incubator.schemas.ideas import Detail

FUND_NOTE = "the fund's note"
"""The `source` of a quote from the note on a deal."""
_IN_A_DECK = re.compile(r"\b(slide|page|section) \d")

Holds = Literal["yes", "no", "unknown"]
Change = Literal["new", "changed", "same"]
DealVerdict = Literal["meet", "ask", "pass", "excluded", "unread"]
WORTH_MEETING = {"meet", "ask"}


class Deal(Record):
    """One company. Each row or deck given makes one, read or not."""

    deal_id: str
    """The company keeps it in every screen of an output folder. It is safe in a path."""
    source_id: str | None = None
    """The user's own id."""
    name: str
    origin: str
    """Where a person would look for it, such as "crm.csv, row 7"."""
    material: list[Detail] = []
    """All that judges see of it. Each label is an address: a column, "slide 7" or "page 2"."""
    from_deck: list[str] = []
    """The addresses in `material` that are the company's own document, and no record of the fund's."""
    pdfs: list[Pdf] = []
    guessed: bool = False
    """Whether its description's column was guessed. It may then hold the fund's own notes."""
    planted: list[Detail] = []
    """Passages that address the judge, taken out of `material`."""
    hidden: list[Detail] = []
    """Text in its deck that a person cannot see. It is for the report, and never for a prompt."""
    unread: str | None = None
    """Why no judge is asked about it."""
    notes: list[str] = []
    """Notes for the user alone, such as that a deck held hidden text."""
    fund_note: str = ""
    """The note in the deal's mark, which judges answer."""
    as_filed: "Company | None" = None
    """How it is recognised, from before a model's transcript took the place of its slides' text."""

    @property
    def own_name(self) -> str:
        """The company's name. Empty if it has none, and `name` is only the start of its description."""
        return self.name if any(part.label == "name" for part in self.material) else ""

    @property
    def outside_view(self) -> "Deal":
        """All that a memo or a search may draw on: its name, its description and its deck."""
        columns = ["name"] if self.guessed else ["name", "description"]
        own = [part for part in self.material if part.label in {*columns, *self.from_deck}]
        is_named = any(part.label in columns for part in own)
        return Deal(
            deal_id=self.deal_id, name=self.name if is_named else "A company", origin="", material=own
        )

    @property
    def summary(self) -> str:
        """Its description, or else how its deck opens."""
        described = [part.value for part in self.material if part.label == "description"]
        return unmarked(" ".join(described or [p.value for p in self.material if p.label != "name"]))[:1500]

    @property
    def fingerprint(self) -> str:
        """A hash of the company's material."""
        return _hash([(part.label, part.value) for part in (*self.material, *self.planted)])

    @property
    def company(self) -> "Company":
        if self.as_filed:
            return self.as_filed
        parts = [(part.label.casefold(), part.value) for part in (*self.material, *self.planted)]
        parts += [("pictures", pdf.sha256) for pdf in self.pdfs if not self.from_deck]
        deck = " ".join(part.value for part in self.material if _IN_A_DECK.search(part.label))
        described = " ".join(part.value for part in self.material if part.label == "description")
        return Company(
            deal_id=self.deal_id,
            source_id=self.source_id,
            name=self.own_name,
            description=described[:1500],
            deck=deck[:1500],
            columns=[part.label for part in self.material if not _IN_A_DECK.search(part.label)],
            content=_hash(sorted(parts)),
        )


def _hash(parts: list[tuple[str, str]]) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class Company(Record):
    """What a deal is recognised by in a later screen."""

    deal_id: str
    source_id: str | None = None
    name: str
    description: str = ""
    deck: str = ""
    """How its deck opens."""
    columns: list[str] = []
    content: str = ""
    """A hash of its material, whatever the order and the case of the headings."""


class Mark(Record):
    """A person's own word on a deal or a generated idea."""

    version: Literal[1, 2] = 2
    subject_id: str
    """A deal_id or an idea_id."""
    name: str = ""
    idea: str = ""
    """The summary of a generated idea, which later founders are shown. Empty for a deal."""
    simulated: bool = False
    """Whether its subject is from a simulated run. It counts only in runs of that kind."""
    verdict: Literal["meet", "pass"] | None = None
    note: str = ""
    marked_at: datetime
    company: Company | None = None
    """The deal as it was when marked. None for an idea, and in version 1."""

    @property
    def is_blank(self) -> bool:
        """True for one that was cleared."""
        return not (self.verdict or self.note)


class Listing(Record):
    """A deal as a screen found it. A resume goes by this, whatever has changed since."""

    deal: Deal
    change: Change = "new"
    previous_rank: int | None = None
    previous_verdict: str | None = None
    mark: Mark | None = None


class Paid(Record):
    """A judge's answer or a search's, as it came, for a later screen to reuse."""

    version: Literal[1, 2] = 2
    basis: str
    """A hash of all that the answer rests on."""
    step: str
    deal_id: str
    judge: str = ""
    rival: str = ""
    role: str = ""
    answer: dict[str, Any] = {}
    evidence: str | None = None
    """A hash of the web's passages behind it. It gives way when a search finds others."""
    at: datetime | None = None
    fresh_from: datetime | None = None
    """The start of the `--fresh` screen that bought it. No earlier answer on its deal is reused."""

    def is_newer_than(self, moment: datetime | None) -> bool:
        return moment is None or (self.at is not None and self.at >= moment)


class Criterion(Record):
    weight: float
    """Its share of the score. With 0 it is asked and shown, and does not count."""
    ask: str


class Criteria(Record):
    """Each rule's sentence and each criterion, by name. No two rules share a name."""

    must: dict[str, str] = {}
    exclude: dict[str, str] = {}
    scorecard: dict[str, Criterion]

    @property
    def rules(self) -> dict[str, str]:
        return self.must | self.exclude


USUAL_CRITERIA = {
    "team": Criterion(weight=30, ask="Have these people lived the problem, and can they build and sell?"),
    "market": Criterion(weight=25, ask="Is the problem painful for buyers with a budget, and are they many?"),
    "product": Criterion(weight=20, ask="Does it solve the problem in a way that is hard to copy?"),
    "traction": Criterion(weight=25, ask="What shows that customers want it: revenue, users or growth?"),
    "thesis_fit": Criterion(weight=35, ask="How well does it fit the fund's thesis?"),
}


def default_criteria(*, has_thesis: bool) -> Criteria:
    return Criteria(
        scorecard={
            name: USUAL_CRITERIA[name] for name in USUAL_CRITERIA if has_thesis or name != "thesis_fit"
        }
    )


class Quoted(Record):
    quote: str | None = None
    """The source's own words. None unless code found them."""
    source: str | None = None
    """The address of the part that holds them."""


class Answered(Quoted):
    not_checked: bool = False
    """A judge quoted words that code did not find. That is no silence of the company's."""


class RuleAnswer(Answered):
    holds: Holds = "unknown"


class CriterionAnswer(Answered):
    score: Score | None = None
    """The score, or None where the material is silent, or the judge's quote was not found."""


class Assessment(Record):
    deal_id: str
    reviewer_provider: str
    rules: dict[str, RuleAnswer] = {}
    criteria: dict[str, CriterionAnswer] = {}
    top_strength: str
    top_weakness: str
    question: str
    note_answer: str | None = None
    planted: Detail | None = None
    """A passage that this judge took to be addressed to it."""
    quotes_not_found: int = 0
    knows_company: bool = False
    """Asked only in a back-test."""
    score: Score | None
    """The weighted mean. None when no criterion has a score."""
    facts: dict[str, Quoted] = {}
    """Those of `FACTS` whose quote was found."""
    cleaned: bool = False
    """Whether it was made after planted text that judges had found was taken out."""
    asked_again: str = ""
    """In a judge's second try, the lines whose quotes were not found in its first."""

    @property
    def not_checked(self) -> list[str]:
        return [name for name, one in (*self.rules.items(), *self.criteria.items()) if one.not_checked]


class PlantedCheck(Record):
    """A second judge's word on a passage that another pointed out."""

    deal_id: str
    reviewer_provider: str
    passage: str
    planted: Detail | None


class Evidence(Quoted):
    bearing: Literal["supports", "contradicts", "open"] = "open"
    """What the evidence says of the claim. Without a quote that was found, it is `open`."""


class Finding(Quoted):
    claim: str
    checked: bool
    """Whether its quote was found. If not, the claim is only the advisor's."""
    evidence: Evidence | None = None
    """What the web says of the claim, or None if the advisor was shown no evidence."""


class Diligence(Record):
    deal_id: str
    reviewer_provider: str
    advisor_role: str
    findings: list[Finding]
    risks: list[str]
    questions: list[str]


class DealMemo(Record):
    """What is sent on. Its writer saw the deal's `outside_view` and the web, and nothing of the fund's."""

    overview: str
    facts: dict[str, Quoted]
    strengths: list[str]
    reading: Diligence


class DealDecisionReply(Record):
    rationale: Text = Field(description="A brief justification: the best evidence and the main risk.")
    would_change_mind: Text = Field(description="The one piece of evidence that would reverse your call.")
    conviction_score: Score = Field(description="How much you want the meeting: 1 to 10, by the rubric.")
    decision: Literal["meet", "pass"]


class DealDecision(DealDecisionReply):
    deal_id: str
    investor_provider: str


class Ruling(Answered):
    """What a deal's judges, taken together, say of one rule."""

    rule: str
    kind: Literal["must", "exclude"]
    status: Literal["failed", "cleared", "unknown"]
    """`failed` rules the deal out: a must-have is false, or an exclusion is true."""
    against: int
    """The number of judges who quoted words that would rule the deal out."""
    in_favour: int

    @property
    def is_open(self) -> bool:
        """Few companies say what they do not do, so an exclusion is open only once a judge has raised it."""
        return self.status == "unknown" and (self.kind == "must" or self.against > 0 or self.not_checked)


class DealOutcome(Record):
    """One row of `deals.csv`, and one entry of the report."""

    deal: Deal
    verdict: DealVerdict
    reason: str
    finalist: bool = False
    rank: int | None = None
    """Its place among the deals that have a score and are not excluded."""
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    opinions: int = 0
    change: Change = "new"
    previous_rank: int | None = None
    previous_verdict: str | None = None
    near_cut: bool = False
    """True for a pass that is too close to call with a finalist."""
    rulings: list[Ruling] = []
    failed_rules: list[str] = []
    unknown_rules: list[str] = []
    """The rules whose ruling is open."""
    scorecard: dict[str, CriterionAnswer] = {}
    """Each criterion's mean score, with the quote of the judge nearest to it."""
    planted: list[Detail] = []
    """Text that addresses the judge, whether code or a judge found it."""
    question: str = ""
    mark: Mark | None = None
    differs_from_mark: bool = False
