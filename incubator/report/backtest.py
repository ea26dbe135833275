"""Everything that a user reads after a back-test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incubator.deals.backtest.agreement import CHANCE, FEWEST_TO_TELL, merits
from incubator.deals.backtest.statistics import recall_curve
from incubator.intake.grid import listed
from incubator.report import run_facts
from incubator.report.notices import Notice, notices_of
from incubator.report.outline import Figure, Point, Table, labelled
from incubator.report.pages import render_result
from incubator.report.summary import Line, Summary
from incubator.report.text import CsvRow, counted, csv_of, money, shorten
from incubator.schemas.backtest import Agreement, BacktestRecord, Judged
from incubator.store import layout
from incubator.store.files import write_whole

MOST_MISSES = 5

_BASELINES = {
    "length": "the text's length",
    "neighbours": "the nearest neighbours",
    "column": "the best column of figures",
}
_LEFT_OUT = {
    "without_outcome": "with no outcome",
    "unreadable": "skipped or listed twice",
    "not_reached": "not reached",
}


class Miss(NamedTuple):
    row: Judged
    place: str
    reasons: list[Point]


def write_reports(record: BacktestRecord) -> None:
    """Reports whatever exists, however far the run got."""
    write_whole(record.folder / layout.BACKTEST, record.agreement.model_dump_json(indent=2) + "\n")
    write_whole(record.folder / layout.BACKTEST_CSV, _rows_csv(record))
    write_whole(record.folder / layout.REPORT, _page(record))


def summarise(record: BacktestRecord) -> Summary:
    found = record.agreement
    lines = list(
        filter(None, [doubt(found) or credit(found), memory(found), finding(found), _left_out(found)])
    )
    if found.auc is not None:
        areas = [*found.judges.items(), *found.baselines.items()]
        each = ", ".join(f"{name} {_area(area)}" for name, area in areas if area is not None)
        lines.append(f"AUC {found.auc:.2f} on {counted(found.rows, 'row')} ({_interval(found)}): {each}.")
    return Summary(record, _notices(record), list(map(Line, lines)), [lines])


def doubt(found: Agreement) -> str:
    """Why the figures are no reason to trust the panel. Empty if it beats chance and the baselines."""
    if not found.rows:
        return "No row was read, so there is nothing to measure."
    for kind, count in (("positives", found.positives), ("other rows", found.rows - found.positives)):
        if count < FEWEST_TO_TELL:
            return f"There are too few {kind} to tell: {count}, where it takes at least {FEWEST_TO_TELL}."
    measured = _measured(found)
    unbeaten = {name: area for name, area in measured.items() if name not in found.beats}
    if not unbeaten:
        return ""
    rivals = _in_words(unbeaten)
    which = "the" if unbeaten == measured else "all"
    is_ahead = (found.auc or 0) > max(0.5, *unbeaten.values())
    return (
        f"The panel does not beat {'' if CHANCE in found.beats else 'chance or '}{which} free baselines"
        f"{' by more than luck explains' if is_ahead else ''}: its AUC is {found.auc:.2f}, against {rivals}."
    )


def credit(found: Agreement) -> str:
    """The verdict on a panel that leaves no `doubt`."""
    rivals = _in_words(_measured(found))
    return f"The panel beats chance and every free baseline: its AUC is {_area(found.auc)}, against {rivals}."


def _measured(found: Agreement) -> dict[str, float]:
    return {name: area for name, area in found.baselines.items() if area is not None}


def _in_words(baselines: dict[str, float]) -> str:
    return listed([f"{area:.2f} for {_BASELINES[name]}" for name, area in baselines.items()])


def memory(found: Agreement) -> str:
    if not (rest := found.unrecognised):
        return ""
    knew = f"Judges said that they knew {found.recognised:,} of the {found.rows:,} companies"
    if rest.auc is None or min(rest.positives, rest.rows - rest.positives) < FEWEST_TO_TELL:
        return f"{knew}, so the figure may measure their memory. Too few others are left to tell."
    interval = f"{_area(rest.auc_low)} to {_area(rest.auc_high)}"
    return f"{knew}. On the other {rest.rows:,}, the AUC is {rest.auc:.2f} ({interval})."


def finding(found: Agreement) -> str:
    if not found.recall:
        return ""
    hits, by_chance = (f"{round(share * found.positives, 1):,g}" for share in (found.recall["20"], 0.2))
    deals, verb = counted(found.positives, "deal"), "is" if hits == "1" else "are"
    return f"{hits} of your {deals} {verb} in the top fifth; chance gives {by_chance}."


def _interval(found: Agreement) -> str:
    return f"{found.interval_level:.0%} interval {_area(found.auc_low)} to {_area(found.auc_high)}"


def _left_out(found: Agreement) -> str:
    counts = [f"{count:,} {_LEFT_OUT[why]}" for why, count in found.left_out.items() if count]
    return f"Left out: {listed(counts)}." if counts else ""


def _notices(record: BacktestRecord) -> list[Notice]:
    names = {case.deal.deal_id: case.deal.name for case in record.history.cases}
    return notices_of(record.manifest, names, [])


def _page(record: BacktestRecord) -> str:
    judged, found = record.judged, record.agreement
    orders = {
        name: [row.baselines[name] for row in judged]
        for name in _BASELINES
        if found.baselines[name] is not None
    }
    return render_result(
        "backtest.html",
        record,
        _notices(record),
        history=record.history,
        found=found,
        doubt=doubt(found),
        credit="" if doubt(found) else credit(found),
        memory=memory(found),
        finding=finding(found),
        overview=_overview(record),
        curves={
            name: _curve(scores, judged)
            for name, scores in (orders | {"panel": merits(judged)}).items()
            if found.recall
        },
        orders=_orders(record),
        missed=_misses(judged, positive=True),
        overrated=_misses(judged, positive=False),
        choices=_choices(record),
    )


def _area(auc: float | None) -> str:
    return "none" if auc is None else f"{auc:.2f}"


def _overview(record: BacktestRecord) -> list[Figure]:
    found = record.agreement
    return [
        Figure("AUC", _area(found.auc), "" if found.auc is None else _interval(found)),
        Figure("Rows", f"{found.rows:,}", _left_out(found)),
        Figure("Positives", f"{found.positives:,}", shorten(", ".join(record.history.positive), 80)),
        run_facts.cost(record.manifest),
    ]


def _curve(scores: Sequence[float], judged: Sequence[Judged]) -> str:
    """The points of a line in a square of 100, whose y runs downwards."""
    along = np.arange(201) / 2
    found = np.interp(along / 100, *recall_curve(scores, [row.case.positive for row in judged]))
    return " ".join(f"{x:g},{100 - 100 * y:.1f}" for x, y in zip(along, found, strict=True))


def _orders(record: BacktestRecord) -> Table:
    found, manifest = record.agreement, record.manifest
    rows = [["The panel", _area(found.auc), f"{found.rows:,}", money(manifest.cost_usd)]]
    for judge, area in found.judges.items():
        read = sum(one.reviewer_provider == judge for row in record.judged for one in row.assessments)
        spend = manifest.providers.get(judge)
        cost = money(spend.cost_usd, spend.unconfirmed_usd) if spend else money(0)
        rows.append([f"{judge} ({manifest.settings.provider(judge).model})", _area(area), f"{read:,}", cost])
    for name, area in found.baselines.items():
        heading = f" ({shorten(found.best_column, 40)})" if name == "column" and found.best_column else ""
        rows.append([f"Baseline: {_BASELINES[name]}{heading}", _area(area), f"{found.rows:,}", "free"])
    return Table(["Ranked by", "AUC", "Rows", "Cost"], rows)


def _places(judged: Sequence[Judged]) -> list[tuple[int, int]]:
    """The first and the last place that each row shares."""
    order = -np.array(merits(judged), float)
    first, last = (np.sort(order).searchsorted(order, side) for side in ("left", "right"))
    return list(zip((first + 1).tolist(), last.tolist(), strict=True))


def _misses(judged: Sequence[Judged], *, positive: bool) -> list[Miss]:
    """Positives in the lower half, or other rows in the top fifth. The worst come first."""
    misses = []
    for row, (first, last) in zip(judged, _places(judged), strict=True):
        depth = (first + last - 1) / 2 / len(judged)
        if row.case.positive == positive and (depth > 0.5 if positive else depth < 0.2):
            place = f"Place {first:,}" if first == last else f"Tied for places {first:,} to {last:,}"
            misses.append((row, f"{place} of {len(judged):,}"))
    worst = (misses[::-1] if positive else misses)[:MOST_MISSES]
    return [Miss(row, place, _reasons(row)) for row, place in worst]


def _reasons(row: Judged) -> list[Point]:
    reasons = [Point(row.reason, "Excluded", tone="bad")] if row.excluded else []
    for one in row.assessments:
        label = f"{one.reviewer_provider}: {'no score' if one.score is None else f'{one.score:.1f}'}"
        reasons.append(Point(one.top_weakness if row.case.positive else one.top_strength, label))
    return reasons


def _choices(record: BacktestRecord) -> list[Point]:
    criteria = record.manifest.settings.criteria
    assert criteria
    seen = dict.fromkeys(part.label for case in record.history.cases for part in case.deal.material)
    return labelled(
        {
            "Columns shown": listed([shorten(label, 60) for label in seen], 40),
            "Must-haves": "\n".join(criteria.must.values()),
            "Exclusions": "\n".join(criteria.exclude.values()),
            "Scorecard": ", ".join(f"{name} {line.weight:g}" for name, line in criteria.scorecard.items()),
        }
    )


def _rows_csv(record: BacktestRecord) -> str:
    judges = [f"score_{judge}" for judge in record.agreement.judges]
    rows: list[CsvRow] = [
        {
            "id": row.case.deal.source_id,
            "name": row.case.deal.name,
            "outcome": row.case.outcome,
            "positive": int(row.case.positive),
            "rank": first,
            "score": row.score,
            "excluded": int(row.excluded),
            "recognised": int(row.recognised),
            "simulated": int(record.manifest.simulated),
            **row.baselines,
            **{f"score_{one.reviewer_provider}": one.score for one in row.assessments},
        }
        for row, (first, _) in zip(record.judged, _places(record.judged), strict=True)
    ]
    first_columns = ["id", "name", "outcome", "positive", "rank", "score", "excluded"]
    return csv_of([*first_columns, *judges, *_BASELINES, "recognised", "simulated"], rows, rounded=False)
