"""The section of a memo that shows how scores and plan moved, round by round."""

from statistics import fmean

from incubator.report.outline import Point, Section, Table
from incubator.report.portfolio.verdicts import advisor
from incubator.report.portfolio.view import Entrant, RunView
from incubator.report.text import shorten
from incubator.schemas.plans import Deliberation, Plan
from incubator.schemas.run import Round

ACTIONS = {"changed": "Changed", "kept": "Kept", "pushback": "Pushed back on"}


def round_by_round(view: RunView, entrant: Entrant) -> Section:
    plans = entrant.venture.plans
    rows, parts = [], []
    previous = None
    for held in entrant.venture.rounds:
        version = view.manifest.settings.first_version + held.number - 1
        if held.reviews:
            scores = [review.readiness_score for review in held.reviews]
            mean = round(fmean(scores), 1)
            moved = "" if previous is None else f" ({mean - previous:+z.1f})"
            ready = f"{sum(review.ready_for_pitch for review in held.reviews)} of {len(scores)}"
            given = ", ".join(f"{score:g}" for score in scores)
            ask = shorten(plans[held.number - 1].funding_ask.amount, 40) if held.number <= len(plans) else ""
            rows.append([str(held.number), f"v{version}", f"{mean:.1f}{moved}", given, ready, ask])
            parts.append(_reviews(view, held, version))
            previous = mean
        if held.deliberation:
            parts.append(_brief(view, held.deliberation))
        if held.number < len(plans):
            parts.append(_changelog(view, plans[held.number]))
    if len(plans) > 1:
        parts.insert(0, movement(view, plans[0], plans[-1], "From the first plan to the latest"))
    table = Table(["Round", "Plan", "Mean", "Scores", "Ready", "Ask"], rows) if rows else None
    return Section("Round by round", table=table, parts=parts)


def movement(view: RunView, first: Plan, last: Plan, title: str) -> Section:
    before, after = _essentials(first), _essentials(last)
    points = [
        Point(f"v{first.version}: {before[name]}\nv{last.version}: {after[name]}", name)
        for name in before
        if before[name] != after[name]
    ]
    return Section(
        title,
        "" if points else "The solution, market, pricing, roadmap and ask did not change.",
        points=points,
        transcript=view.transcript("plan", first.idea_id, first.founder_provider, first.version),
    )


def _essentials(plan: Plan) -> dict[str, str]:
    return {
        "Problem": plan.problem,
        "Solution": plan.solution,
        "Total market": plan.market.tam,
        "Pricing": plan.business_model.pricing,
        "Go to market": plan.go_to_market,
        "Roadmap": plan.twelve_month_roadmap,
        "Ask": plan.funding_ask.amount,
        "Valuation": plan.funding_ask.proposed_valuation,
    }


def _reviews(view: RunView, held: Round, version: int) -> Section:
    points = [
        Point(
            f"Strength: {review.strength}\nIssues:",
            f"{review.readiness_score:g}, {'ready' if review.ready_for_pitch else 'not ready'}",
            bullets=review.issues,
            by=advisor(review),
            transcript=view.transcript("review", review.idea_id, review.reviewer_provider, held.number),
        )
        for review in held.reviews
    ]
    return Section(f"Round {held.number}: reviews of plan v{version}", points=points)


def _brief(view: RunView, brief: Deliberation) -> Section:
    lists = {
        "Agreed issues": brief.consensus_issues,
        "Disputed": [f"{dispute.topic}: {dispute.positions}" for dispute in brief.disagreements],
        "Priorities": brief.priority_actions,
    }
    return Section(
        f"Round {brief.round}: the advisors' brief",
        f"Led by {brief.lead_advisor}, who found the plan {'' if brief.overall_readiness else 'not '}ready.",
        points=[Point("", label, bullets=items) for label, items in lists.items() if items],
        transcript=view.transcript("deliberation", brief.idea_id, brief.lead_advisor, brief.round),
    )


def _changelog(view: RunView, plan: Plan) -> Section:
    return Section(
        f"Plan v{plan.version}: the founder's answer",
        points=[Point(f"{c.section}: {c.explanation}", ACTIONS[c.action]) for c in plan.changelog],
        transcript=view.transcript("plan", plan.idea_id, plan.founder_provider, plan.version),
    )
