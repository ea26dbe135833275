"""One venture's memo, in full for the page and the Markdown file, and short for sending on."""

from dataclasses import replace

from incubator.report.notices import missing_by_cause
from incubator.report.outline import Figure, Memo, Point, Quote, Topic, abridged, labelled, short_quote
from incubator.report.portfolio import numbers, verdicts, workings
from incubator.report.portfolio.rounds import round_by_round, since_the_origin
from incubator.report.portfolio.view import RunView, VentureView, origin_of
from incubator.report.text import at_most, shorten, tenths
from incubator.schemas.ideas import RepeatCheck
from incubator.store import layout


def build_memo(view: RunView, entrant: VentureView) -> Memo:
    idea = entrant.venture.idea
    source = [origin_of(idea) if idea.source else idea.idea_id] if idea else []
    plan = entrant.plan
    opening = [numbers.first_experiment(plan), numbers.results(plan)] if plan else []
    topics = [
        since_the_origin(view, entrant),
        workings.supplied(entrant),
        workings.field_notes(entrant),
        *_sums(entrant),
        workings.pitch(view, entrant),
        verdicts.disagreement(view, entrant),
        verdicts.thesis_fit(entrant),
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
        byline=" · ".join([entrant.place.among(len(view.ranked)), entrant.author, *source]),
        summary=entrant.summary,
        figures=_figures(view, entrant),
        flags=_flags(view, entrant),
        opening=list(filter(None, [*opening, verdicts.conditions(view, entrant)])),
        cases=list(filter(None, verdicts.cases(view, entrant))),
        topics=list(filter(None, topics)),
    )


def _sums(entrant: VentureView) -> list[Topic]:
    """The outlook, what matters most and the assumptions. A plan from an older run has none."""
    if not (entrant.plan and (given := entrant.plan.numbers)):
        return []
    return [
        numbers.outlook(given, layout.chart(entrant.venture.name)),
        numbers.what_matters(given),
        numbers.assumptions(given),
    ]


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


def _figures(view: RunView, entrant: VentureView) -> list[Figure]:
    place, standing = entrant.place, entrant.place.standing
    played = standing.wins + standing.losses
    figures = [
        place.figure(view.interval_name),
        Figure("Would invest", entrant.votes),
        Figure("Mean conviction", tenths(entrant.mean), "out of 10, unadjusted"),
        Figure("Head to head", f"{standing.wins} of {played}" if played else "", "comparisons won"),
    ]
    return [figure for figure in figures if figure.value]


def _flags(view: RunView, entrant: VentureView) -> list[Point]:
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
        flags.append(Point("\n".join(at_most(missing_by_cause(gaps, {}), 3)), "Gaps"))
    return flags


def short_memo(view: RunView, entrant: VentureView, memo: Memo) -> Memo:
    """The part of a memo that fits on a few pages, and names no other venture."""
    own, plan = entrant.source, workings.plan_texts(entrant.plan) if entrant.plan else {}
    gist = {label: plan.get(label, "") for label in ("Problem", "Solution", "Market", "Pricing")}
    topics = [
        abridged(Topic("The model's plan", points=labelled(gist)), 4),
        *_sums(entrant),
        workings.sources(entrant, 4),
        abridged(workings.risks(entrant), 3),
        abridged(replace(verdicts.disagreement(view, entrant), table=None), 2),
        abridged(verdicts.change_of_mind(entrant), 3),
        abridged(verdicts.terms(entrant), 3),
    ]
    return replace(
        memo,
        byline=f"{entrant.place.among(len(view.ranked))} · {entrant.author}",
        # Under a real company's name stand its own words, and not a model's pitch.
        summary="" if own else memo.summary,
        own_words=short_quote(Quote(own.description, "description")) if own else None,
        flags=_flags_for_outsiders(entrant),
        opening=[_to_send_on(topic) for topic in memo.opening],
        cases=[abridged(case, 2) for case in memo.cases],
        topics=list(filter(None, topics)),
    )


def _to_send_on(topic: Topic) -> Topic:
    """All its points, but no quote of the studio's own notes."""
    return replace(topic, parts=[], points=[replace(point, quotes=[]) for point in topic.points])


def _flags_for_outsiders(entrant: VentureView) -> list[Point]:
    wrote = "A model wrote the plan and its ask. They are not the company's."
    close = "The evidence does not separate it from a neighbour in the ranking."
    return labelled(
        {
            "A model's draft": wrote if entrant.source and entrant.plan else "",
            "Unranked": entrant.why_unranked and f"{entrant.why_unranked.capitalize()}.",
            "Too close to call": close if entrant.place.too_close else "",
        }
    )
