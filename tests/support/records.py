"""Invented runs for tests of whatever reads a run's folder."""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import fmean

from pydantic import BaseModel

from incubator.schemas.ideas import (
    USER,
    Detail,
    Feedback,
    Idea,
    NearCompany,
    PastIdea,
    RepeatCheck,
    Selection,
    SourceRow,
)
from incubator.schemas.pitches import Comparison, Decision, Pitch, Terms
from incubator.schemas.plans import Deliberation, Plan, Review
from incubator.schemas.ranking import Leniency, Ranking, Rankings, Standing
from incubator.schemas.run import Manifest, ProviderSpend, Round, RunRecord, Tokens, Venture, VentureSeat
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES, Settings
from incubator.store import layout

PROVIDERS = ("openai", "anthropic", "deepseek", "gemini")
STARTED = datetime(2026, 3, 14, 2, 0, tzinfo=UTC)
PRODUCTS = [
    ("Coldtrail", "spoilage claims", "regional food distributors"),
    ("Permitwise", "building permit filings", "small solar installers"),
    ("Ledgerlark", "grant reporting", "community health clinics"),
    ("Dockhand", "demurrage disputes", "mid-size freight forwarders"),
    ("Rotawell", "shift cover", "independent care homes"),
]
STRENGTHS = [
    "The buyer already pays staff to do this by hand, so the budget exists and the saving is easy to show.",
    "Each case handled adds to a record of outcomes that a newcomer could not buy.",
    "The first product is narrow enough to ship in a quarter and to charge for from the first day.",
]
WEAKNESSES = [
    "The system of record could add this as a feature, and the plan has no answer to that.",
    "A nine-month payback assumes that small firms buy without a site visit, which is untested.",
    "The market sum counts every firm as a buyer, though most have too few cases to pay.",
]


def build_run(
    folder,
    *,
    ventures=4,
    ideas=12,
    own_ideas=False,
    simulated=False,
    thesis="",
    seed=0,
    providers=PROVIDERS,
    **manifest,
):
    """A complete run. Further arguments replace fields of its manifest, such as `status` or `cost_usd`."""
    chance = random.Random(seed)
    pool = [_idea(n, providers, own_ideas) for n in range(max(ideas, ventures))]
    feedback = [
        Feedback(
            idea_id=idea.idea_id,
            reviewer_provider=judge,
            score=chance.randint(3, 9),
            top_strength=chance.choice(STRENGTHS),
            top_weakness=chance.choice(WEAKNESSES),
            suggestion="Pre-sell three pilots before building.",
        )
        for idea in pool
        for judge in providers
        if judge != idea.proposer_provider
    ]
    built = [_venture(n, pool[n], providers, ventures, thesis, chance) for n in range(ventures)]
    comparisons = [
        Comparison(
            idea_a=a.idea.idea_id,
            idea_b=b.idea.idea_id,
            investor_provider=judge,
            winner=chance.choice("AB"),
            rationale="The winner has a clearer path to its first ten customers.",
        )
        for pair in pairwise(built)
        for a, b in (pair, pair[::-1])
        for judge in providers
        if judge not in (a.founder, b.founder)
    ]
    decisions = [(d.idea_id, d.conviction_score) for venture in built for d in venture.decisions]
    return RunRecord(
        folder=folder,
        manifest=_manifest(folder, built, providers, own_ideas, simulated, thesis, manifest),
        ideas=pool,
        feedback=feedback,
        selections=[
            Selection(
                founder_provider=venture.founder,
                selected_idea_id=venture.idea.idea_id,
                reasoning="It has the clearest buyer and the cheapest first test.",
                refined_idea=venture.idea,
            )
            for venture in built
        ],
        ventures=built,
        comparisons=comparisons,
        rankings=Rankings(
            portfolio=_ranking(decisions, providers, comparisons),
            screen=_ranking([(f.idea_id, f.score) for f in feedback], providers, []),
        ),
    )


def changed(record, **fields):
    return record.model_copy(update=fields)


def write_run(record):
    """Writes the files that `read_run` reads, and returns their folder."""
    files = {
        layout.MANIFEST: [record.manifest],
        layout.RANKINGS: [record.rankings],
        layout.IDEAS: record.ideas,
        layout.REPEAT_CHECKS: record.repeat_checks,
        layout.FEEDBACK: record.feedback,
        layout.SELECTIONS: record.selections,
        layout.PITCHES: [venture.pitch for venture in record.ventures if venture.pitch],
        layout.DECISIONS: [decision for venture in record.ventures for decision in venture.decisions],
        layout.COMPARISONS: record.comparisons,
    }
    for venture in record.ventures:
        files[layout.neighbours(venture.name)] = venture.neighbours
        for plan in venture.plans:
            files[layout.plan(venture.name, plan.version)] = [plan]
        for held in venture.rounds:
            files[layout.reviews(venture.name, held.number)] = held.reviews
            if held.deliberation:
                files[layout.deliberation(venture.name, held.number)] = [held.deliberation]
    record.folder.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        lines = "".join(f"{item.model_dump_json()}\n" for item in records)
        (record.folder / name).write_text(lines, encoding="utf-8")
    return record.folder


def _manifest(folder, ventures, providers, own_ideas, simulated, thesis, overrides):
    names = list(providers)
    kind = "simulated" if simulated else "openai_responses"
    tokens = Tokens(input=96_400, output=31_250, cached=22_000, thinking=9_800)
    spend = {
        name: ProviderSpend(model=f"{name}-large", calls=39, seconds=700, tokens=tokens, cost_usd=0.5 * n)
        for n, name in enumerate(names, 1)
    }
    cost = sum(provider.cost_usd for provider in spend.values())
    started = overrides.get("started_at", STARTED)
    fields = {
        "run_id": folder.name.removeprefix("run_"),
        "status": "complete",
        "simulated": simulated,
        "started_at": started,
        "finished_at": started + timedelta(minutes=11, seconds=20),
        "cost_usd": cost,
        "spend_by_month": {f"{started:%Y-%m}": overrides.get("cost_usd", cost) or 0},
        "tokens": sum((provider.tokens for provider in spend.values()), Tokens()),
        "providers": spend,
        "ventures": [VentureSeat(name=v.name, founder=v.founder, idea_id=v.idea.idea_id) for v in ventures],
        "settings": Settings(
            providers=[{"name": name, "type": kind, "model": f"{name}-large"} for name in names],
            roles={"founders": names, "advisors": names, "investors": names},
            pipeline={"max_iterations": 2, "deliberation": True},
            thesis=thesis,
            ideas_file={"path": "inbound.csv", "sha256": "0" * 64} if own_ideas else None,
        ),
    }
    return Manifest(**fields | overrides)


def _idea(number, providers, own):
    name, chore, customer = PRODUCTS[number % len(PRODUCTS)]
    name += f" {number // len(PRODUCTS) + 1}" if number >= len(PRODUCTS) else ""
    summary = f"{name} takes over {chore} for {customer}, who lose days to it each month, for a flat fee."
    if own:
        context = [Detail(label="Stage", value="Pre-seed")]
        row = SourceRow(
            row=number + 2, source_id=f"D-{number + 100}", name=name, description=summary, context=context
        )
        return Idea(idea_id=f"i{number:04}", proposer_provider=USER, title=name, summary=summary, source=row)
    return Idea(
        idea_id=f"i{number:04}",
        proposer_provider=providers[number % len(providers)],
        title=f"{name}: {chore} on autopilot",
        summary=summary,
        target_customer=f"Operations leads at {customer}",
        why_now="The paperwork has just moved online.",
        market_size_estimate="Assumed: 40,000 firms at $12,000 a year.",
        unfair_advantage="A record of which cases succeed.",
    )


def _venture(number, idea, providers, total, thesis, chance):
    founder = providers[number % len(providers)]
    judges = [name for name in providers if name != founder]
    return Venture(
        name=founder if total <= len(providers) else f"{founder}-{number // len(providers) + 1}",
        founder=founder,
        idea=idea,
        plans=[_plan(idea, founder, version) for version in (0, 1)],
        rounds=[_round(idea, judges, n, chance) for n in (1, 2)],
        pitch=Pitch(
            idea_id=idea.idea_id,
            founder_provider=founder,
            elevator_pitch=f"{idea.summary} It pays for itself with the first case it wins.",
            problem_solution_fit="The work follows fixed rules, and today it is done from an inbox.",
            traction_validation="None yet. Three paid pilots are the first test.",
            team_requirements="An engineer, and an operator who has done this job.",
            the_ask="$1.5M to reach 40 paying customers in 18 months.",
            why_now="The paperwork has just moved online.",
            five_year_vision="The back office for the whole trade.",
        ),
        decisions=[_decision(idea, judge, chance.randint(3, 9), thesis, chance) for judge in judges],
    )


def _plan(idea, founder, version):
    changes = [
        {"section": "Pricing", "action": "changed", "explanation": "A flat fee replaces the success fee."},
        {"section": "Market", "action": "pushback", "explanation": "Small firms are reached by brokers."},
    ]
    return Plan(
        idea_id=idea.idea_id,
        founder_provider=founder,
        version=version,
        problem="Staff lose four days a month to paperwork, and a third of cases lapse.",
        solution="A service that reads the documents, files each case and chases the answer.",
        market={
            "reasoning": "Assumed: 40,000 firms at $12,000 a year.",
            "tam": "$480M",
            "sam": "$150M",
            "som": "$6M",
            "growth_rate": "7% a year",
        },
        business_model={
            "revenue_model": "Subscription",
            "pricing": "$1,000 a month" if version else "15% of sums recovered",
            "unit_economics": "Assumed: $7,000 to win a customer, 78% margin, nine months to pay back.",
        },
        go_to_market="Ten customers through a trade body, then brokers.",
        competitive_landscape=[
            {"competitor": name, "strength": "Trusted.", "weakness": "Slow.", "our_advantage": "Same day."}
            for name in ("Spreadsheets", "Outsourcers", "The system of record")
        ],
        risks_and_mitigations=[
            {"risk": "Pilots do not convert.", "severity": "medium", "mitigation": "Charge for pilots."},
            {"risk": "A portal blocks filing.", "severity": "critical", "mitigation": "File as an agent."},
            {"risk": "Documents vary widely.", "severity": "low", "mitigation": "Start in one region."},
        ],
        twelve_month_roadmap="Q1: three pilots.\nQ2: ten customers.\nQ3: a broker.\nQ4: $300K a year.",
        funding_ask={
            "amount": "$1.5M" if version else "$2M",
            "use_of_funds": "Four people for 18 months.",
            "target_metrics": "40 customers.",
            "proposed_valuation": "$8M",
        },
        changelog=changes if version else [],
    )


def _round(idea, judges, number, chance):
    reviews = [
        Review(
            idea_id=idea.idea_id,
            reviewer_provider=judge,
            advisor_role=DEFAULT_ADVISOR_ROLES[(seat + number - 1) % 3],
            round=number,
            readiness_score=(score := chance.randint(3, 7) + number),
            ready_for_pitch=score >= 7,
            strength=chance.choice(STRENGTHS),
            issues=chance.sample(WEAKNESSES, 2),
        )
        for seat, judge in enumerate(judges)
    ]
    brief = Deliberation(
        idea_id=idea.idea_id,
        lead_advisor=judges[number % len(judges)],
        round=number,
        avg_score=fmean(review.readiness_score for review in reviews),
        consensus_issues=["Willingness to pay is untested."],
        disagreements=[{"topic": "Pricing", "positions": "Finance wants a flat fee; strategy does not."}],
        priority_actions=["Price a pilot.", "Count the buyers again."],
        overall_readiness=all(review.ready_for_pitch for review in reviews),
    )
    return Round(number=number, reviews=reviews, deliberation=brief)


def _decision(idea, judge, score, thesis, chance):
    invests = score >= 6
    terms = Terms(check_size="$500K", valuation_range="$6M to $8M", key_conditions="Two paid pilots first.")
    return Decision(
        idea_id=idea.idea_id,
        investor_provider=judge,
        decision="invest" if invests else "pass",
        conviction_score=score,
        rationale=chance.choice(STRENGTHS if invests else WEAKNESSES),
        would_change_mind="Pilots that do not renew." if invests else "Five customers won without a visit.",
        proposed_terms=terms if invests else None,
        pass_reasons=[] if invests else ["No evidence of demand.", "Little to stop a copy."],
        thesis_fit="It fits on sector and stage, but the market is on the small side." if thesis else None,
    )


def _ranking(opinions, judges, comparisons):
    """Plain means with a fixed interval: the shape of a ranking, without the ranking code."""
    scores = {}
    for idea_id, score in opinions:
        scores.setdefault(idea_id, []).append(score)
    order = sorted(((fmean(given), idea_id) for idea_id, given in scores.items()), reverse=True)
    results = [(c.idea_a, c.idea_b) if c.winner == "A" else (c.idea_b, c.idea_a) for c in comparisons]
    standings = [
        Standing(
            idea_id=idea_id,
            opinions=len(scores[idea_id]),
            rank=rank,
            score=mean,
            low=max(1, mean - 0.8),
            high=min(10, mean + 0.8),
            mean=mean,
            chance_best=0.5**rank,
            too_close_to_next=rank < len(order) and mean - order[rank][0] < 0.5,
            wins=sum(winner == idea_id for winner, _ in results),
            losses=sum(loser == idea_id for _, loser in results),
        )
        for rank, (mean, idea_id) in enumerate(order, 1)
    ]
    leniency = [
        Leniency(judge=judge, points=0.4 * (n - (len(judges) - 1) / 2), opinions=len(opinions) // len(judges))
        for n, judge in enumerate(judges)
    ]
    return Ranking(standings=standings, adjusted=bool(opinions), leniency=leniency if opinions else [])


def unjudged(record, position, **fields):
    """The run without the decisions on one venture. `fields` replace more of that venture."""
    lost = record.ventures[position]
    ventures = [changed(v, decisions=[], **fields) if v is lost else v for v in record.ventures]
    comparisons = [c for c in record.comparisons if lost.idea.idea_id not in (c.idea_a, c.idea_b)]
    scores = [(d.idea_id, d.conviction_score) for venture in ventures for d in venture.decisions]
    portfolio = _ranking(scores, list(record.manifest.providers), comparisons)
    rankings = changed(record.rankings, portfolio=portfolio)
    return changed(record, ventures=ventures, comparisons=comparisons, rankings=rankings)


def with_memory(record):
    """The first venture gains a near company and repeats an earlier idea; another repeat is set aside."""
    first, *others = record.ventures
    context = [Detail(label="Stage", value="Seed")]
    company = SourceRow(row=41, source_id="C-9", name="Chillwatch", description="Sensors.", context=context)
    checks = [
        RepeatCheck(
            idea_id=idea.idea_id,
            same_as="old",
            rationale="Same buyer and product.",
            checker_provider=others[0].founder,
            idea=idea,
            repeats=PastIdea(run_id="20260301", idea_id="old", title="Frostclaim", summary="Claims."),
            set_aside=idea is not first.idea,
        )
        for idea in (first.idea, changed(first.idea, idea_id="again", title="Icebox", source=None))
    ]
    first = changed(first, neighbours=[NearCompany(company=company, similarity=0.71)])
    return changed(record, ventures=[first, *others], repeat_checks=checks)


_SET_BY_CODE = re.compile(
    r"folder|.*_provider|(.*_)?idea_id|idea_[ab]|same_as|lead_advisor|judge|founders?|advisors|investors"
    r"|status|step|type|decision|winner|severity|action|provider"
)


def with_text_everywhere(record, text):
    """Every piece of text that a user, a model or a vendor could have written becomes `text`."""
    seats = {*record.manifest.providers, *(venture.name for venture in record.ventures)}

    def replaced(value):
        if isinstance(value, BaseModel):
            return changed(value, **{k: replaced(v) for k, v in value if not _SET_BY_CODE.fullmatch(k)})
        if isinstance(value, list):
            return [replaced(item) for item in value]
        return text if isinstance(value, str) and value not in seats else value

    return replaced(record)
