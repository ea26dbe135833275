"""What the report shows under a deal. It is for the fund alone."""

from incubator.deals.planted import agreed
from incubator.report.evidence import Sources
from incubator.report.outline import Point, Quote, Topic
from incubator.report.screen import news, opinions
from incubator.report.screen.view import DealView, is_in_portfolio
from incubator.report.text import day, shorten, tenths
from incubator.schemas.deals import Criteria

MOST_PASSAGES = 5


def why(entry: DealView, criteria: Criteria) -> list[Topic]:
    topics = [
        opinions.facts(entry.facts),
        _material(entry),
        _set_aside(entry),
        _mark(entry),
        opinions.rules(entry),
        opinions.scorecard(entry, criteria),
        _judges(entry),
        _diligence(entry),
        _neighbours(entry),
    ]
    return list(filter(None, topics))


def _material(entry: DealView) -> Topic:
    deal, opening = entry.deal, entry.opening
    own_id = f", id {deal.source_id}" if deal.source_id else ""
    quotes = [Quote(shorten(opening.value, 500), opening.label)] if opening else []
    notes = [Point(note, "Note") for note in deal.notes]
    if deal.guessed and entry.memo:
        advice = "The memo leaves out this guessed description until --description-column names it."
        notes.append(Point(advice, "Note"))
    return Topic("Material", points=[Point("", by=deal.origin + own_id, quotes=quotes), *notes])


def _set_aside(entry: DealView) -> Topic:
    deal = entry.deal
    pointed_out = [passage for passage in entry.outcome.planted if passage not in deal.planted]
    kinds = [
        ("Planted text", deal.planted, "It addresses the judge, and was not shown to judges."),
        ("Planted text", pointed_out, "Two judges agree on it. Those who missed it judged again without it."),
        ("Hidden text", deal.hidden, "A person cannot see it in the deck. It was not shown to judges."),
    ]
    points = [
        Point(
            text,
            label,
            by=f"And {len(found) - MOST_PASSAGES:,} more." if len(found) > MOST_PASSAGES else "",
            tone="bad",
            quotes=[Quote(shorten(one.value, 500), one.label) for one in found[:MOST_PASSAGES]],
        )
        for label, found, text in kinds
        if found
    ]
    points += [
        Point(
            "No second judge agreed that it was planted, so it stayed in.",
            "Doubted",
            by=one.reviewer_provider,
            quotes=[Quote(shorten(one.planted.value, 500), one.planted.label)],
        )
        for one in entry.assessments
        if one.planted and not any(agreed(one.planted, passage) for passage in pointed_out)
    ]
    return Topic("Planted or hidden", points=points)


def _mark(entry: DealView) -> Topic:
    if (mark := entry.outcome.mark) is None:
        return Topic("")
    points = [Point(mark.note, (mark.verdict or "note").capitalize(), by=f"marked {day(mark.marked_at)}")]
    if entry.outcome.differs_from_mark:
        points.append(Point(f"{news.difference(entry).capitalize()}.", "You differ", tone="warn"))
    points += [
        Point(one.note_answer, f"{one.reviewer_provider} answers")
        for one in entry.assessments
        if one.note_answer and mark.note
    ]
    return Topic("Your mark", points=points)


def _judges(entry: DealView) -> Topic:
    points = [
        Point(
            f"For: {one.top_strength}\nAgainst: {one.top_weakness}",
            f"{one.reviewer_provider}, {tenths(one.score) or 'no score'}",
            by=f"not checked, as its quote was not found: {', '.join(one.not_checked)}"
            if one.not_checked
            else "",
        )
        for one in entry.assessments
    ]
    question = [Point(entry.outcome.question, "To ask")] if entry.outcome.question else []
    return Topic("Judges", points=points + question)


def _diligence(entry: DealView) -> Topic:
    if not (entry.diligence or entry.decisions or entry.evidence):
        return Topic("")
    parts = [
        opinions.claims(entry.diligence, entry.evidence),
        opinions.risks(entry.diligence),
        opinions.disagreements(entry),
        opinions.questions(entry.diligence, entry.assessments),
        opinions.decisions(entry),
    ]
    return Sources(entry.evidence).with_gaps(Topic("Diligence", parts=parts))


def _neighbours(entry: DealView) -> Topic:
    points = []
    for near in entry.neighbours:
        conflict = is_in_portfolio(near)
        facts = [
            "possible portfolio conflict" if conflict else "",
            f"status: {shorten(near.status, 60)}" if near.status else "",
            f"similarity {near.similarity:.2f}",
        ]
        name, text = shorten(near.company.name or "Unnamed", 80), shorten(near.company.description, 160)
        points.append(Point(text, name, by="; ".join(filter(None, facts)), tone="bad" if conflict else ""))
    return Topic("Near companies", points=points)
