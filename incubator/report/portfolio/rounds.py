"""The topics of a memo that show how the scores and the plan moved, by round and since an earlier run."""

import os
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from incubator.report.outline import Point, Table, Topic
from incubator.report.portfolio.numbers import LABELS, changed_numbers, experiment_texts
from incubator.report.portfolio.verdicts import advisor
from incubator.report.portfolio.view import RunView, VentureView
from incubator.report.portfolio.workings import plan_texts
from incubator.report.text import shorten, tenths
from incubator.schemas.origin import Origin
from incubator.schemas.pitches import Decision, mean_conviction, votes
from incubator.schemas.plans import Deliberation, Plan
from incubator.schemas.run import Round, RunRecord
from incubator.store import layout

ACTIONS = {"changed": "Changed", "kept": "Kept", "pushback": "Pushed back on"}


def round_by_round(view: RunView, entrant: VentureView) -> Topic:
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
    return Topic("Round by round", table=table, parts=parts)


def movement(view: RunView, first: Plan, last: Plan, title: str) -> Topic:
    """Every field that differs between two plans, the numbers first."""
    before, after = _all_texts(first), _all_texts(last)
    points = [
        Point(f"v{first.version}: {before.get(name) or 'none'}\nv{last.version}: {text or 'none'}", name)
        for name, text in after.items()
        if before.get(name, "") != text and (first.numbers or name in before)
    ]
    rows = changed_numbers(first, last)
    return Topic(
        title,
        "" if points or rows else "Nothing changed.",
        Table(["", f"v{first.version}", f"v{last.version}"], rows) if rows else None,
        points=points,
        transcript=view.transcript("plan", first.idea_id, first.founder_provider, first.version),
    )


def _all_texts(plan: Plan) -> dict[str, str]:
    fields = LABELS if plan.numbers else {}
    risks = [f"{one.risk} ({one.severity}) {one.mitigation}" for one in plan.risks_and_mitigations]
    return {
        **{f"{label} (basis)": getattr(plan.numbers, field).basis for field, label in fields.items()},
        **plan_texts(plan),
        "Risks": "\n".join(risks),
        "Experiments": "\n".join(" · ".join(experiment_texts(one).values()) for one in plan.experiments),
        "Sourced claims": "\n".join(one.claim for one in plan.citations if one.quote),
    }


def _reviews(view: RunView, held: Round, version: int) -> Topic:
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
    return Topic(f"Round {held.number}: reviews of plan v{version}", points=points)


def _brief(view: RunView, brief: Deliberation) -> Topic:
    lists = {
        "Agreed issues": brief.consensus_issues,
        "Disputed": [f"{dispute.topic}: {dispute.positions}" for dispute in brief.disagreements],
        "Priorities": brief.priority_actions,
    }
    return Topic(
        f"Round {brief.round}: the advisors' brief",
        f"Led by {brief.lead_advisor}, who found the plan {'' if brief.overall_readiness else 'not '}ready.",
        points=[Point("", label, bullets=items) for label, items in lists.items() if items],
        transcript=view.transcript("deliberation", brief.idea_id, brief.lead_advisor, brief.round),
    )


def _changelog(view: RunView, plan: Plan) -> Topic:
    return Topic(
        f"Plan v{plan.version}: the founder's answer",
        points=[Point(f"{c.section}: {c.explanation}", ACTIONS[c.action]) for c in plan.changelog],
        transcript=view.transcript("plan", plan.idea_id, plan.founder_provider, plan.version),
    )


def since_the_origin(view: RunView, entrant: VentureView) -> Topic:
    """What the user's feedback changed, in a `develop` run."""
    origin, venture = view.manifest.settings.origin, entrant.venture
    if not (origin and venture.plans):
        return Topic("")
    answers = [
        Point(f"“{point}”", ACTIONS[change.action], bullets=[f"{change.section}: {change.explanation}"])
        for point, change in zip(origin.points, venture.plans[0].changelog, strict=False)
    ]
    if not origin.plan:
        return Topic("Your feedback, and what changed", points=answers)
    before = _scores(origin.readiness, origin.decisions)
    after = _scores(venture.readiness, venture.decisions)
    head = ["", f"Before (v{origin.plan.version})", f"Now (v{venture.plans[-1].version})"]
    moved = movement(view, origin.plan, venture.plans[-1], "From the earlier run's plan to the latest")
    rows = [[name, before[name], after[name]] for name in before] + (moved.table.rows if moved.table else [])
    return Topic(
        "Your feedback, and what changed",
        "Judges vary from one reading to the next, so a small move in a score means little.",
        table=Table(head, rows),
        points=answers,
        parts=[replace(moved, table=None)],
    )


def origin_link(record: RunRecord, origin: Origin) -> str:
    """A link to the earlier run's report. It is relative, so that the output folder can move."""
    report = Path(origin.folder, layout.REPORT)
    try:
        return quote(os.path.relpath(report, record.folder).replace(os.sep, "/"))
    except ValueError:  # It is on another drive.
        return report.absolute().as_uri()


def _scores(readiness: float | None, decisions: list[Decision]) -> dict[str, str]:
    return {
        "Advisors' readiness": tenths(readiness) or "none",
        "Mean conviction": tenths(mean_conviction(decisions)) or "none",
        "Would invest": votes(decisions) or "none",
    }
