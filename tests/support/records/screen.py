"""An invented screen, taken through the product's own funnel."""

import json
from random import Random

from pydantic import BaseModel

from incubator.deals.answers import Answers
from incubator.deals.funnel import Funnel
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.scorecard import weighted_score
from incubator.schemas.deals import (
    Assessment,
    Criteria,
    Criterion,
    CriterionAnswer,
    Deal,
    DealDecision,
    DealMemo,
    Diligence,
    Evidence,
    Finding,
    Listing,
    Mark,
    Quoted,
    RuleAnswer,
)
from incubator.schemas.evidence import Lookup, Passage, Query, Search
from incubator.schemas.ideas import Detail, NearCompany, SourceRow
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout
from tests.support.records.run import PROVIDERS, STARTED, build_run
from tests.support.records.variants import changed

CRITERIA = Criteria(
    must={"geography": "Based in the US or the UK"},
    exclude={"defence": "Sells weapons or to the military"},
    scorecard={
        "team": Criterion(weight=30, ask="Have these people lived the problem?"),
        "market": Criterion(weight=25, ask="Is it large, and growing?"),
        "product": Criterion(weight=25, ask="Is it much better than what buyers use now?"),
        "traction": Criterion(weight=20, ask="Does anyone pay?"),
    },
)
PAGE = Passage(
    url="https://news.example/cold-chain?id=7",
    title="Who pays for spoiled freight",
    text="The firm has nine paying carriers. Spoiled freight costs carriers about $2 billion a year.",
    published=STARTED.date().replace(month=1),
    fetched=STARTED.date(),
)
_WRITTEN = {
    *("name", "source_id", "origin", "label", "value", "notes", "note", "unread", "reason", "description"),
    *(
        "quote",
        "source",
        "claim",
        "risks",
        "question",
        "questions",
        "overview",
        "strengths",
        "top_strength",
        "top_weakness",
        "ask",
    ),
    *("rationale", "would_change_mind", "title", "failure", "must", "exclude"),
}
_STEMS = ("Hem", "Cold", "Brin", "Tarn", "Oss", "Quill", "Marl", "Fen")
_ENDINGS = ("lark", "trail", "wick", "field", "mere", "stow", "gate")
_TRADES = ("refrigerated carriers", "dental clinics", "grain traders", "solar installers", "ship chandlers")
_SLIDES = {
    "team": ("slide 3", "Both founders ran a claims desk for six years."),
    "market": ("slide 5", "Unclaimed losses come to $2 billion a year."),
    "product": ("slide 6", "A claim is filed in four minutes, from records that buyers already keep."),
    "traction": ("slide 7", "We have 40 paying customers and $31,000 of monthly revenue."),
}
_FACTS = {"revenue": Quoted(quote="$31,000 of monthly revenue", source="slide 7")}


def build_screen(folder, *, deals=30, finalists=3, simulated=False, marks=None, searched=False, **manifest):
    """Every fifth deal states no traction, and every seventh is abroad. The last could not be read."""
    given = [_deal(n, (marks or {}).get(f"deal-{n:012x}")) for n in range(deals)]
    given[-1] = changed(given[-1], material=[], unread="The deck is encrypted.")
    roles = ["market_strategist", "technical_advisor", "financial_advisor"]
    funnel = Funnel(given, CRITERIA, finalists, PROVIDERS, PROVIDERS, roles, marks or {})
    heard = Answers()
    steps = {
        funnel.more_looks: _assessment,
        funnel.diligence: lambda ask: _diligence(ask, searched),
        funnel.decisions: _decision,
        funnel.memos: lambda ask: _memo(ask, searched),
    }
    for step, answer in steps.items():
        while asks := step(heard):
            heard = heard.plus(asks, map(answer, asks))
    ranking = rank_deals(funnel, heard)
    run = build_run(folder, ventures=1, ideas=1, simulated=simulated, **manifest).manifest
    return ScreenRecord(
        folder=folder,
        manifest=changed(run, ventures=[], settings=changed(run.settings, kind="screen")),
        criteria=CRITERIA,
        outcomes=outcomes(funnel, heard, ranking),
        ranking=ranking,
        assessments=[one for one in heard.all if isinstance(one, Assessment)],
        diligence=[one for one in heard.all if isinstance(one, Diligence)],
        decisions=[one for one in heard.all if isinstance(one, DealDecision)],
        memos=list(heard.memos.values()),
        evidence=[one for deal in funnel.finalists(heard) if searched for one in lookups(deal, simulated)],
    )


def with_outcome(record, position, *, deal=None, **fields):
    """The screen with fields of one outcome, and of its deal, replaced."""
    found = list(record.outcomes)
    found[position] = changed(found[position], deal=changed(found[position].deal, **deal or {}), **fields)
    return changed(record, outcomes=found)


def lookups(subject_id, simulated=False):
    """One search that found a page and a namesake, one that found nothing, and one that failed."""
    company, rivals, market = (Query(topic=topic, text="claims") for topic in ("company", "rivals", "market"))
    service = "simulated" if simulated else "tavily"
    namesake = changed(PAGE, url="https://bakery.example/", text="Fresh bread daily.")
    found = Search(service=service, query=company, passages=[PAGE], set_aside=[namesake], usd=0)
    return [
        Lookup(subject_id=subject_id, query=company, found=found),
        Lookup(
            subject_id=subject_id, query=rivals, found=changed(found, query=rivals, passages=[], set_aside=[])
        ),
        Lookup(subject_id=subject_id, query=market, failure="The service answered 503."),
    ]


def _deal(n, mark):
    name = _STEMS[n % 8] + _ENDINGS[n % 7] + (f" {n // 56}" if n >= 56 else "")
    description = f"{name} recovers the money that {_TRADES[n % 5]} lose to claims they never file."
    parts = [("name", name), ("description", description), *_SLIDES.values()]
    return Deal(
        deal_id=f"deal-{n:012x}",
        source_id=f"C-{n}",
        name=name,
        origin=f"crm.csv, row {n + 2}",
        material=[Detail(label=label, value=value) for label, value in parts],
        fund_note=mark.note if mark else "",
    )


def _score(ask, about):
    merit = Random(ask.deal_id).gauss(5.8, 1.4) + Random(f"{ask} {about}").gauss(0, 1)
    return min(10, max(1, round(merit)))


def _assessment(ask):
    n = int(ask.deal_id.removeprefix("deal-"), 16)
    lines = {
        name: CriterionAnswer(quote=words, source=slide, score=_score(ask, name))
        for name, (slide, words) in _SLIDES.items()
    } | ({} if n % 5 else {"traction": CriterionAnswer()})
    place, holds = ("Leeds, UK", "yes") if n % 7 else ("Lyon, France", "no")
    geography = RuleAnswer(quote=place, source="location", holds=holds) if n % 4 != 1 else RuleAnswer()
    return Assessment(
        deal_id=ask.deal_id,
        reviewer_provider=ask.judge,
        rules={"geography": geography, "defence": RuleAnswer()},
        criteria=lines,
        facts=_FACTS,
        top_strength="The founders have done this job by hand.",
        top_weakness="Insurers could offer the same for nothing.",
        question="How many customers came without a founder's introduction?",
        score=weighted_score({name: line.score for name, line in lines.items()}, CRITERIA),
    )


def _diligence(ask, searched):
    first, second = PAGE.text.split(". ")
    tested = [
        ("traction", "It has 40 customers, which is its main proof of demand.", first, "contradicts"),
        ("market", "Buyers lose $2 billion a year, enough for a large company.", second, "supports"),
        ("team", "They know the buyer's work at first hand.", None, "open"),
    ]
    findings = [
        Finding(
            claim=claim,
            quote=_SLIDES[line][1],
            source=_SLIDES[line][0],
            checked=True,
            evidence=Evidence(quote=words, source=words and PAGE.url, bearing=bearing) if searched else None,
        )
        for line, claim, words, bearing in tested
    ]
    return Diligence(
        deal_id=ask.deal_id,
        reviewer_provider=ask.judge,
        advisor_role=ask.role,
        findings=[*findings, Finding(claim="It holds three patents.", checked=False)],
        risks=["Revenue depends on a few large claims.", "Insurers may close the gap themselves."],
        questions=["What share of filed claims is paid?", "Who signs the contract, and how soon?"],
    )


def _memo(ask, searched):
    return DealMemo(
        overview="It files claims for others, and has paying customers.",
        facts=_FACTS,
        strengths=["The founders know the work."],
        reading=_diligence(ask, searched),
    )


def _decision(ask):
    conviction = _score(ask, "decision")
    return DealDecision(
        deal_id=ask.deal_id,
        investor_provider=ask.judge,
        decision="meet" if conviction >= 7 else "pass",
        conviction_score=conviction,
        rationale="The team knows the buyer." if conviction >= 7 else "Too little shows that buyers stay.",
        would_change_mind="A year of renewals.",
    )


def with_hostile_text(record, text):
    """The first deal gains every kind of flag. Then all that a user, a model or a page wrote is `text`."""
    first = record.outcomes[0].deal.deal_id
    passages = [Detail(label="-", value="-")]
    mark = Mark(subject_id=first, verdict="meet", note="-", marked_at=STARTED)
    own = {"planted": passages, "hidden": passages, "notes": ["-"]}
    record = with_outcome(record, 0, deal=own, planted=passages, mark=mark)
    near = NearCompany(company=SourceRow(row=2, name="-", description="-"), similarity=0.7, status=text)

    def replaced(value, field=""):
        if isinstance(value, BaseModel):
            return changed(value, **{name: replaced(inner, name) for name, inner in value})
        if isinstance(value, list):
            return [replaced(item, field) for item in value]
        if isinstance(value, dict):
            return {name: replaced(item, field) for name, item in value.items()}
        return text if field in _WRITTEN and isinstance(value, str) and value != PAGE.url else value

    manifest = changed(record.manifest, warnings=[text])
    return changed(replaced(changed(record, neighbours={first: [near]})), manifest=manifest)


def write_screen(record, given=None):
    """Writes the files that `read_screen` reads. `given` is what the next screen may take over."""
    settings = changed(record.manifest.settings, criteria=record.criteria)
    files = {
        layout.MANIFEST: [changed(record.manifest, settings=settings, run_id=record.folder.name[4:])],
        layout.LISTINGS: [Listing(deal=one.deal) for one in record.outcomes],
        layout.DEAL_OUTCOMES: record.outcomes,
        layout.ASSESSMENTS: record.assessments,
        layout.DILIGENCE: record.diligence,
        layout.DEAL_DECISIONS: record.decisions,
    }
    record.folder.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        (record.folder / name).write_text("".join(f"{one.model_dump_json()}\n" for one in records), "utf-8")
    choices = {"screen": {"previous_run_id": record.previous_run_id}, "given": given or {}}
    (record.folder / layout.CHOICES).write_text(json.dumps(choices))
