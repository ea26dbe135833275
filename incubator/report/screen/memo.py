"""A finalist's memo. It is sent on, so it has no mark, no note and no word of another company."""

from dataclasses import replace

from incubator.report.evidence import Sources
from incubator.report.outline import Figure, Memo, Point, Quote, Topic, abridged, short_quote
from incubator.report.screen import opinions
from incubator.report.screen.private import without_findings_on_the_note, without_the_note
from incubator.report.screen.view import DealView, ScreenView
from incubator.report.text import counted, shorten

_VERDICTS = {"ask": "Ask first", "unread": "Undecided"}


def build_memo(view: ScreenView, entry: DealView) -> Memo:
    entry, criteria = without_findings_on_the_note(entry), view.record.criteria

    def short(topic: Topic, most: int) -> Topic:
        return abridged(without_the_note(topic, entry), most)

    scorecard = short(opinions.scorecard(entry, criteria), 0)
    if any(line.score is None for line in scorecard.scores):
        scorecard = replace(scorecard, note="“Does not say” is a gap in the material, not a low score.")
    # A claim that was tested has two quotes.
    claims = short(opinions.claims(entry), 4 if entry.evidence else 5)
    topics = [
        scorecard,
        short(opinions.rules(entry, criteria.rules), len(criteria.rules)),
        Sources(entry.evidence).with_gaps(claims),
        short(opinions.risks(entry), 4),
        abridged(opinions.disagreements(entry), 4),
        short(opinions.questions(entry), 5),
        short(opinions.decisions(entry), 4),
    ]
    opening = entry.opening
    return Memo(
        entry.name,
        byline=entry.place.among(len(view.ranked)),
        summary="",
        figures=_figures(view, entry),
        flags=_flags(entry),
        topics=list(filter(None, topics)),
        own_words=short_quote(Quote(opening.value, opening.label)) if opening else None,
    )


def _figures(view: ScreenView, entry: DealView) -> list[Figure]:
    outcome, place = entry.outcome, entry.place
    verdict = _VERDICTS.get(outcome.verdict, outcome.verdict.capitalize())
    stated = sum(line.score is not None for line in outcome.scorecard.values())
    figures = [
        Figure("Models' verdict", verdict, "a must-have is not known" if outcome.verdict == "ask" else ""),
        place.figure(view.interval_name),
        Figure("Would meet", entry.votes, "model investors"),
        Figure(
            "Criteria stated",
            f"{stated} of {len(outcome.scorecard)}" if outcome.scorecard else "",
            f"read by {counted(outcome.opinions, 'judge')}",
        ),
    ]
    return [figure for figure in figures if figure.value]


def _flags(entry: DealView) -> list[Point]:
    flags = []
    for label, passages, text in (
        ("Planted text", entry.outcome.planted, "Text that addresses a judge was set aside"),
        ("Hidden text", entry.deal.hidden, "Text that a person cannot see reached no judge"),
    ):
        if where := ", ".join(dict.fromkeys(passage.label for passage in passages)):
            flags.append(Point(f"{text} ({shorten(where, 80)}).", label))
    return flags
