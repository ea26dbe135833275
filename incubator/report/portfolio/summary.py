"""The result of `run` or `develop` in brief."""

from incubator.report.portfolio.memo import build_memo
from incubator.report.portfolio.view import RunView
from incubator.report.summary import MOST_RANKED, Line, Ranked, Summary
from incubator.report.text import counted, shorten, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout

MOST_IN_A_DIGEST = 3


def summarise(record: RunRecord) -> Summary:
    view = RunView(record)
    ranking = _ranking(view)
    leaders = [
        row.in_a_line() + ("; too close to call with the next" if row.place.close_to_rank else "")
        for row in ranking[:MOST_IN_A_DIGEST]
    ]
    return Summary(
        record,
        view.notices(),
        [Line(view.headline())],
        paragraphs=[[_above_the_leaders(view), *leaders]],
        ranking=ranking,
        interval_name=view.interval_name,
        remarks=_remarks(view),
        memos=lambda: [(one.venture.name, build_memo(view, one)) for one in view.finalists.values()],
    )


def _ranking(view: RunView) -> list[Ranked]:
    ventures = [
        Ranked(
            entrant.place,
            {"Venture": entrant.title, "Founder": entrant.venture.founder},
            {"Would invest": entrant.votes, "Mean": tenths(entrant.mean)},
        )
        for entrant in view.ranked[:MOST_RANKED]
    ]
    return ventures or [
        Ranked(row.place, {"Idea": row.title}, {}, "advisors' score") for row in view.best_ideas
    ]


def _above_the_leaders(view: RunView) -> str:
    if not view.ranked:
        return view.headline()
    verdict = "No investor would invest. " if view.nobody_would_invest else ""
    so_far = "" if view.manifest.status == "complete" else f" in this {view.manifest.status} run"
    ranked = counted(len(view.ranked), "ranked venture")
    return f"{verdict}Top of {ranked}{so_far} (models' opinions, not forecasts):"


def _remarks(view: RunView) -> list[str]:
    # Before any finalist is chosen, a line for each empty seat would only bury the ideas.
    entrants = view.entrants if view.finalists or not view.best_ideas else []
    remarks = []
    for entrant in entrants[:MOST_RANKED]:
        title = shorten(entrant.title, 60)
        if entrant.why_unranked:
            remarks.append(f"Unranked: {title} ({entrant.venture.founder}): {entrant.why_unranked}")
        if caveat := view.cut_caveats.get(entrant.idea_id):
            remarks.append(f"{title}: {caveat}")
    if hidden := entrants[MOST_RANKED:]:
        remarks.append(f"And {counted(len(hidden), 'more venture')} in {layout.PORTFOLIO_CSV}.")
    return remarks
