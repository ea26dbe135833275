"""A chart of PowerPoint or Word, as the table of figures behind it."""

from contextlib import suppress
from datetime import date, timedelta

from incubator.intake.decks.office import Element, attribute, find, find_all, is_set
from incubator.intake.decks.page import Span, table_row
from incubator.intake.readers.figures import as_shown

_LONGEST_DEFAULT_NAME = len("Category 10")
_DAY_ZERO = date(1899, 12, 30)


def chart_rows(chart: Element) -> list[Span]:
    """A chart as a table: a row of categories, then a row for each series."""
    all_series = find_all(chart, ".//ser")
    has_key = any(find(chart, f".//{key}") is not None for key in ("legend", "dTable"))
    has_own_title = len(all_series) == 1 and find(chart, "chart/title//rich") is None
    names_shown = has_key or _any_set(chart, "showSerName")
    names_shown = names_shown or (has_own_title and not _any_set(chart, "autoTitleDeleted"))
    axes = find_all(chart, ".//catAx") + find_all(chart, ".//dateAx")
    categories_shown = has_key or _any_set(chart, "showCatName") or any(map(_is_labelled, axes))

    spans: list[Span] = []
    above: list[str] = []
    for series in all_series:
        categories = _points(find(series, "cat")) or _points(find(series, "xVal"))
        if categories != above:
            spans += table_row(_label(text, categories_shown) for text in ["", *categories])
        above = categories
        name = _label(" ".join(v.text or "" for v in find_all(series, "tx//v")), names_shown)
        form = _own_format(series)
        values = _points(find(series, "val"), form) or _points(find(series, "yVal"), form)
        spans += table_row([name, *([Span(value, len(value) < 20)] for value in values)])
    return spans


def _own_format(series: Element) -> str:
    """The number format of a series' labels or axis, where they do not follow the data's."""
    plot = series.getparent()
    axis_ids = [attribute(link) for link in find_all(plot, "axId")[1:]]
    axes = [axis for axis in find_all(plot.getparent(), "valAx") if attribute(find(axis, "axId")) in axis_ids]
    stated = [find(holder, "numFmt") for holder in (find(series, "dLbls"), find(plot, "dLbls"))]
    # The axis of a chart of shares runs to 100%, whatever its figures are.
    if attribute(find(plot, "grouping")) != "percentStacked":
        stated += [find(axis, "numFmt") for axis in axes if find(axis, "dispUnits") is None]
    forms = (attribute(form, "formatCode") for form in stated if not is_set(form, "sourceLinked"))
    return next(filter(None, forms), "")


def _any_set(chart: Element, name: str) -> bool:
    return any(map(is_set, find_all(chart, f".//{name}")))


def _is_labelled(axis: Element) -> bool:
    return not is_set(find(axis, "delete")) and attribute(find(axis, "tickLblPos")) != "none"


def _label(text: str, shown: bool) -> list[Span]:
    """A "Series 1" that nobody renamed is left out without a word."""
    return [Span(text, shown)] if shown or len(text) > _LONGEST_DEFAULT_NAME else []


def _points(data: Element, form: str = "") -> list[str]:
    """A series' values in their places, so that a gap moves no figure under another category."""
    form = form or getattr(find(data, ".//formatCode"), "text", "")
    points: dict[int, str] = {}
    for point in find_all(data, ".//pt"):
        points.setdefault(int(attribute(point, "idx")), _shown(find(point, "v").text or "", form))
    return [points.get(place, "") for place in range(max(points, default=-1) + 1)]


def _shown(value: str, form: str | None) -> str:
    with suppress(ValueError, OverflowError):
        if form and "yy" in form:
            return f"{_DAY_ZERO + timedelta(float(value))}"
        if form:
            return as_shown(float(value), form)
    return value
