"""An invented venture, written out at each stage, so that no call of a check waits for another's answer."""

from incubator.schemas import steps
from incubator.schemas.ideas import Idea, PastIdea
from incubator.schemas.pitches import Pitch
from incubator.schemas.plans import BusinessModel, Competitor, FundingAsk, Market, Plan, Review, Risk
from incubator.schemas.ventures import Build, Outcome, Venture

# A revision stands for every plan: its reply is a first plan's and a changelog.
STEPS = [step for step in (*steps.BEFORE_THE_ROUNDS, *steps.EACH_ROUND) if step is not steps.PLAN]
STEPS += steps.AFTER_THE_ROUNDS

# With its space, this is no provider's name.
_AUTHOR = "the check"

IDEA, RIVAL = (
    Idea(idea_id=f"idea-{title.lower()}", proposer_provider=_AUTHOR, title=title, summary=summary)
    for title, summary in (
        ("Liftlog", "An app in which lift mechanics file safety inspections, for $60 a mechanic a month."),
        ("Liftpart", "An app that finds spare parts for lift mechanics, for $60 a mechanic a month."),
    )
)
EARLIER = PastIdea(run_id="", **RIVAL.model_dump())
PLAN = Plan(
    idea_id=IDEA.idea_id,
    founder_provider=_AUTHOR,
    version=0,
    problem="Lift mechanics lose an hour a day to office work.",
    solution="A phone app that does it on site.",
    market=Market(
        reasoning="100,000 mechanics at $720.", tam="$72M", sam="$30M", som="$3M", growth_rate="3%"
    ),
    business_model=BusinessModel(revenue_model="Subscription", pricing="$60", unit_economics="Untested"),
    go_to_market="Call independent lift firms.",
    competitive_landscape=[
        Competitor(competitor=rival, strength="Familiar", weakness="Slow", our_advantage="Speed")
        for rival in ("Paper", "Spreadsheets", "Phone calls")
    ],
    risks_and_mitigations=[
        Risk(risk=risk, severity="high", mitigation="Test it in a pilot.")
        for risk in ("Firms will not pay.", "Shafts have no signal.", "Lift makers copy it.")
    ],
    twelve_month_roadmap="Build, pilot, then sell to 20 firms.",
    funding_ask=FundingAsk(
        amount="$500k", use_of_funds="Two engineers", target_metrics="20 firms", proposed_valuation="$4M"
    ),
)
REVIEW = Review(
    idea_id=IDEA.idea_id,
    reviewer_provider=_AUTHOR,
    advisor_role="financial_advisor",
    round=1,
    strength="A narrow buyer.",
    issues=["The cost of winning a firm is missing. Estimate it."],
    readiness_score=5,
    ready_for_pitch=False,
)
PITCH = Pitch(
    idea_id=IDEA.idea_id,
    founder_provider=_AUTHOR,
    elevator_pitch="Lift mechanics lose an hour a day. Our app gives it back.",
    problem_solution_fit="The work is done on site.",
    traction_validation="None yet.",
    team_requirements="Two engineers.",
    the_ask="$500k to reach 20 firms.",
    why_now="Every mechanic has a phone.",
    five_year_vision="Every lift firm uses it.",
)


def pitched(idea: Idea, seat: str) -> Outcome:
    """The invented venture after its pitch, with `seat` in every role."""
    team = {"founder": seat, "advisors": [seat], "investors": [seat], "advisor_roles": ["market_strategist"]}
    venture = Venture.model_validate({"name": idea.title, "idea": idea} | team)
    return Outcome(venture=venture, built=Build(final_plan=PLAN), pitch=PITCH)
