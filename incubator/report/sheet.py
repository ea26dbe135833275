"""A memo as one HTML file of about two printed pages, which can be sent on."""

from dataclasses import replace
from datetime import UTC

from incubator.report.notices import notices_for_outsiders
from incubator.report.outline import Memo, Point, Quote, Section
from incubator.report.pages import render
from incubator.report.text import day, shorten
from incubator.schemas.run import Manifest

LONGEST_TEXT = 280
LONGEST_QUOTE = 200


def as_sheet(memo: Memo, manifest: Manifest) -> str:
    date, notices = day(manifest.started_at.astimezone(UTC)), notices_for_outsiders(manifest)
    return render("sheet.html", memo=memo, manifest=manifest, date=date, notices=notices)


def abridged(section: Section, most: int) -> Section:
    """Its first points, each cut to a few lines, and nothing that leads back to the run's folder."""
    points = [
        replace(
            point,
            text=_few_lines(point.text),
            quotes=list(map(short_quote, point.quotes)),
            transcript="",
            bullets=[],
        )
        for point in section.points[:most]
    ]
    if left_out := len(section.points[most:]):
        points.append(Point("", by=f"And {left_out:,} more in the full report."))
    scores = [replace(line, quote=line.quote and short_quote(line.quote)) for line in section.scores]
    return replace(section, points=points, scores=scores, parts=[], transcript="")


def _few_lines(text: str) -> str:
    """Lines are cut apart, so that a long rationale does not push out the line that follows it."""
    first, *others = [line for line in text.splitlines() if line.strip()] or [""]
    if not others:
        return shorten(first, LONGEST_TEXT)
    return f"{shorten(first, LONGEST_TEXT)}\n{shorten(' · '.join(others), LONGEST_TEXT // 2)}"


def short_quote(quote: Quote) -> Quote:
    # A form's column may be headed by a whole question.
    return replace(quote, words=shorten(quote.words, LONGEST_QUOTE), source=shorten(quote.source, 50))
