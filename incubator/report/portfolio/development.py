"""The section of a `develop` run's memo that shows what the user's feedback changed."""

import os
from statistics import fmean
from urllib.parse import quote

from incubator.report.outline import Point, Section, Table
from incubator.report.portfolio.rounds import ACTIONS, movement
from incubator.report.portfolio.view import Entrant, RunView
from incubator.schemas.origin import Origin
from incubator.schemas.pitches import Decision, backers
from incubator.schemas.run import RunRecord
from incubator.store import layout


def since_the_origin(view: RunView, entrant: Entrant) -> Section:
    origin, venture = view.manifest.settings.origin, entrant.venture
    if not (origin and venture.plans):
        return Section("")
    answers = [
        Point(f"“{point}”", ACTIONS[change.action], bullets=[f"{change.section}: {change.explanation}"])
        for point, change in zip(origin.points, venture.plans[0].changelog, strict=False)
    ]
    before = _scores(origin.readiness, origin.decisions)
    after = _scores(venture.readiness, venture.decisions)
    head = ["", f"Before (v{origin.plan.version})", f"Now (v{venture.plans[-1].version})"]
    return Section(
        "Your feedback, and what changed",
        "Judges vary from one reading to the next, so a small move in a score means little.",
        table=Table(head, [[name, before[name], after[name]] for name in before]),
        points=answers,
        parts=[movement(view, origin.plan, venture.plans[-1], "From the earlier run's plan to the latest")],
    )


def origin_link(record: RunRecord, origin: Origin) -> str:
    """Relative, so that it survives a move of the output folder."""
    path = os.path.relpath(os.path.join(origin.folder, layout.REPORT), record.folder)  # noqa: PTH118
    return quote(path.replace(os.sep, "/"))


def _scores(readiness: float | None, decisions: list[Decision]) -> dict[str, str]:
    return {
        "Advisors' readiness": "none" if readiness is None else f"{readiness:.1f}",
        "Mean conviction": f"{fmean(one.conviction_score for one in decisions):.1f}" if decisions else "none",
        "Would invest": f"{backers(decisions)} of {len(decisions)}" if decisions else "none",
    }
