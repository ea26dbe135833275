"""One venture's memo. The page and the Markdown file show the same outline."""

from incubator.report.notices import sentence
from incubator.report.outline import Figure, Memo, Point
from incubator.report.pages import render
from incubator.report.portfolio import verdicts, workings
from incubator.report.portfolio.development import since_the_origin
from incubator.report.portfolio.rounds import round_by_round
from incubator.report.portfolio.view import Entrant, RunView, origin_of
from incubator.report.text import counted, shorten, tenths
from incubator.schemas.ideas import RepeatCheck


def as_markdown(view: RunView, memo: Memo, *, links: bool = True) -> str:
    """Links lead from `memos/` to the transcripts. Turn them off where the memo is shown elsewhere."""
    return render("memo.md", memo=memo, notices=view.notices(), manifest=view.manifest, links=links)


def build_memo(view: RunView, entrant: Entrant) -> Memo:
    sections = [
        since_the_origin(view, entrant),
        workings.supplied(entrant),
        workings.pitch(view, entrant),
        verdicts.thesis_fit(entrant),
        verdicts.disagreement(view, entrant),
        verdicts.change_of_mind(entrant),
        verdicts.terms(entrant),
        workings.risks(entrant),
        workings.sources(entrant),
        verdicts.head_to_head(view, entrant),
        workings.neighbours(view, entrant),
        round_by_round(view, entrant),
        workings.background(view, entrant),
    ]
    return Memo(
        entrant.title,
        byline=_byline(view, entrant),
        summary=entrant.summary,
        figures=_figures(view, entrant),
        flags=_flags(view, entrant),
        cases=list(filter(None, verdicts.cases(view, entrant))),
        sections=list(filter(None, sections)),
    )


def repeated(view: RunView, check: RepeatCheck, label: str) -> Point:
    """What an idea repeats, and why the checker thought so."""
    earlier = check.same_as
    if past := check.repeats:
        run = "this run" if past.run_id == view.manifest.run_id else f"run {past.run_id}"
        earlier = f"“{shorten(past.title, 120)}” from {run}"
    return Point(
        f"Judged the same as {earlier}. {check.rationale}",
        label,
        by=f"checked by {check.checker_provider}",
        transcript=view.transcript("repeat_check", check.idea_id, check.checker_provider),
    )


def _byline(view: RunView, entrant: Entrant) -> str:
    place, idea = entrant.place, entrant.venture.idea
    parts = [place.among(len(view.ranked)), entrant.author]
    if idea:
        parts.append(origin_of(idea) if idea.source else idea.idea_id)
    return " · ".join(parts)


def _figures(view: RunView, entrant: Entrant) -> list[Figure]:
    place, standing = entrant.place, entrant.place.standing
    played = standing.wins + standing.losses
    figures = [
        place.figure(view.interval_name),
        Figure("Would invest", entrant.votes),
        Figure("Mean conviction", tenths(entrant.mean), "out of 10, unadjusted"),
        Figure("Head to head", f"{standing.wins} of {played}" if played else "", "comparisons won"),
    ]
    return [figure for figure in figures if figure.value]


def _flags(view: RunView, entrant: Entrant) -> list[Point]:
    flags = []
    if entrant.why_unranked:
        flags.append(Point(f"{entrant.why_unranked.capitalize()}. That is no verdict on it.", "Unranked"))
    rivals = [
        f"“{(below if above.idea_id == entrant.idea_id else above).title}”"
        for above, below in view.close_calls()
        if entrant.idea_id in (above.idea_id, below.idea_id)
    ]
    if rivals:
        flags.append(
            Point(f"The evidence does not separate it from {' or '.join(rivals)}.", "Too close to call")
        )
    if caveat := view.cut_caveats.get(entrant.idea_id):
        flags.append(Point(caveat, "At the cut"))
    if check := view.repeats.get(entrant.idea_id):
        flags.append(repeated(view, check, "Repeats an earlier idea"))
    if gaps := [gap for gap in view.manifest.missing if gap.idea_id == entrant.idea_id]:
        lines = [sentence(f"{shorten(gap.what, 120)}: {shorten(gap.why, 300)}") for gap in gaps[:3]]
        lines += [f"And {counted(len(gaps) - 3, 'more item')}."] if len(gaps) > 3 else []
        flags.append(Point("\n".join(lines), "Missing"))
    return flags
