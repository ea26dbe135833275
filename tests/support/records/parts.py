"""The ideas, ventures and rankings of an invented run."""

from statistics import fmean

from incubator.schemas.ideas import (
    USER,
    Detail,
    Idea,
    SourceRow,
)
from incubator.schemas.pitches import Decision, Pitch, Terms
from incubator.schemas.plans import Deliberation, Plan, Review
from incubator.schemas.ranking import Leniency, Ranking, Standing
from incubator.schemas.run import Round, VentureRecord
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES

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


def build_idea(number, providers, own):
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


def build_venture(number, idea, providers, total, thesis, chance):
    founder = providers[number % len(providers)]
    judges = [name for name in providers if name != founder]
    return VentureRecord(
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


def build_ranking(opinions, judges, comparisons):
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
