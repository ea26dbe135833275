"""A memo as one HTML file of about two printed pages, which can be sent on."""

from dataclasses import replace
from datetime import UTC

from incubator.report.notices import DISCLAIMER, notices_for_outsiders
from incubator.report.outline import Memo, Point, Quote, Section
from incubator.report.pages import render
from incubator.report.text import day, shorten
from incubator.schemas.run import Manifest

LONGEST_TEXT = 280
LONGEST_QUOTE = 200


def as_sheet(memo: Memo, manifest: Manifest) -> str:
    return render(
        "sheet.html",
        memo=memo,
        manifest=manifest,
        date=day(manifest.started_at.astimezone(UTC)),
        notices=notices_for_outsiders(manifest),
        disclaimer=DISCLAIMER,
    )


def abridged(section: Section, most: int) -> Section:
    """Its first points, each cut to a few lines, and nothing that leads back to the run's folder."""
    points = [
        replace(
            point,
            text=shorten(point.text.replace("\n", " · "), LONGEST_TEXT),
            quotes=list(map(_short, point.quotes)),
            transcript="",
            bullets=[],
        )
        for point in section.points[:most]
    ]
    if left_out := len(section.points[most:]):
        points.append(Point("", by=f"And {left_out:,} more in the full report."))
    scores = [replace(line, quote=line.quote and _short(line.quote)) for line in section.scores]
    return replace(section, points=points, scores=scores, parts=[], transcript="")


def _short(quote: Quote) -> Quote:
    return replace(quote, words=shorten(quote.words, LONGEST_QUOTE))
