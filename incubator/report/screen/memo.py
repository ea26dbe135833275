"""A finalist's memo, which is sent on.

It is made of the deal's `outside_view`, the web's evidence, and the one call that saw nothing else. Every
other answer, and so every score and verdict, comes of a prompt that held the fund's own words.
"""

from dataclasses import replace

from incubator.report.evidence import Sources
from incubator.report.outline import Memo, Point, Quote, Topic, abridged, short_quote
from incubator.report.screen import opinions
from incubator.report.screen.view import DealView, opening_of
from incubator.report.text import TITLE_LENGTH, shorten

_MOST_POINTS = 6
_UNWRITTEN = "No model has written this memo yet. It holds only passages of the company's material."


def build_memo(entry: DealView) -> Memo:
    deal, written = entry.deal.outside_view, entry.written
    topics = []
    if written:
        readings, web = [written.reading], entry.evidence
        topics = [
            _short(opinions.facts(written.facts)),
            _short(Topic("The case for it", points=list(map(Point, written.strengths)))),
            Sources(web).with_gaps(_short(opinions.claims(readings, web))),
            _short(opinions.risks(readings)),
            _short(opinions.questions(readings)),
        ]
    opening = opening_of(deal, entry.outcome.planted)
    hidden = ", ".join(dict.fromkeys(passage.label for passage in entry.deal.hidden))
    flag = Point(f"Text that a person cannot see was left out ({shorten(hidden, 80)}).", "Hidden text")
    return Memo(
        shorten(deal.name, TITLE_LENGTH),
        byline="From the company's own material",
        summary=written.overview if written else _UNWRITTEN,
        figures=[],
        flags=[flag] if hidden else [],
        topics=list(filter(None, topics)),
        own_words=short_quote(Quote(opening.value, opening.label)) if opening else None,
    )


def _short(topic: Topic) -> Topic:
    """A topic cut to a page or two, without the pointer to a report that its reader does not have."""
    fitting = abridged(topic, _MOST_POINTS).points
    return replace(topic, points=[point for point in fitting if point.text or point.quotes])
