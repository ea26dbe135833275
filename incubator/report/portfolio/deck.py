"""What a venture's pitch deck says. It has no votes, no terms and no notes of the studio's."""

from incubator.report.portfolio.numbers import all_figures, experiment_texts
from incubator.report.slides import Plot, Slide, presentation
from incubator.schemas.numbers import Numbers
from incubator.schemas.pitches import Pitch
from incubator.schemas.plans import Plan
from incubator.ventures.sums import compute, months

SIDE_BY_SIDE = 3
_WORST_FIRST = ["critical", "high", "medium", "low"]


def deck(title: str, label: str, plan: Plan, numbers: Numbers, pitch: Pitch) -> bytes:
    """`label` says who wrote it, on every slide."""
    sums, series, currency = compute(numbers), months(numbers), numbers.currency
    figures = all_figures(numbers)
    model, ask = plan.business_model, plan.funding_ask

    def band(*labels: str) -> dict[str, str]:
        return {label: figures[label] for label in labels}

    markets = {"Total": sums.tam, "Reachable": sums.sam, "Ours at month 36": sums.arr[-1]}
    market = Plot(f"Revenue a year, in {currency}", list(markets), list(markets.values()))
    each_month = [str(month.number) for month in series]
    revenue = Plot(f"Revenue by month, in {currency}", each_month, [month.revenue for month in series])
    cash = Plot(f"Cash by month, in {currency}", each_month, [m.cash for m in series], line=True)
    buyers = {
        f"{figures['Buyers']} buyers": numbers.buyers.basis,
        f"{figures['Reachable buyers']} within reach": numbers.reachable_buyers.basis,
        "Growth": plan.market.growth_rate,
    }
    rivals = [
        {
            "Rival": one.competitor,
            "Strength": one.strength,
            "Weakness": one.weakness,
            "Our edge": one.our_advantage,
        }
        for one in plan.competitive_landscape[:SIDE_BY_SIDE]
    ]
    worst = sorted(plan.risks_and_mitigations, key=lambda risk: _WORST_FIRST.index(risk.severity))
    risks = [
        {f"{risk.severity.capitalize()} risk": risk.risk, "Our answer": risk.mitigation}
        for risk in worst[:SIDE_BY_SIDE]
    ]
    problems = [{"Problems in the sums": "\n".join(sums.problems)}] if sums.problems else []
    slides = [
        Slide("The problem", [{"Today": plan.problem}, {"Why now": pitch.why_now}]),
        Slide("The solution", [{"The product": plan.solution}, {"Why it fits": pitch.problem_solution_fit}]),
        Slide("The market", [buyers, market]),
        Slide(
            "How it earns money",
            [
                {"Revenue": model.revenue_model, "Pricing": model.pricing},
                {"One customer": model.unit_economics},
            ],
            band("Price a year", "Gross margin", "Cost to win a customer", "Payback"),
        ),
        Slide(
            "Going to market", [{"First customers": plan.go_to_market}, {"Year 1": plan.twelve_month_roadmap}]
        ),
        Slide("The competition", rivals),
        Slide(
            "Three years, if the assumptions hold",
            [revenue, cash, *problems],
            band("Revenue rate, month 36", "Break-even", "Runway", "Lowest cash"),
        ),
        Slide(
            "The evidence, and the next test",
            [{"So far": pitch.traction_validation}, *map(experiment_texts, plan.experiments[:1])],
        ),
        Slide("The main risks", risks),
        Slide(
            "The ask",
            [
                {"Use of funds": ask.use_of_funds, "Targets": ask.target_metrics},
                {"The team we need": pitch.team_requirements, "In five years": pitch.five_year_vision},
            ],
            band("To raise", "Pre-money valuation", "Dilution", "Runway"),
        ),
    ]
    return presentation(Slide(title, [{"": pitch.elevator_pitch}]), slides, label)
