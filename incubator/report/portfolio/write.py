"""Writes every report of a run into its folder."""

from dataclasses import replace

from incubator.report.outline import Figure, Memo, Point, Topic
from incubator.report.pages import as_sheet, render, render_result
from incubator.report.places import Place
from incubator.report.portfolio.files import write_files
from incubator.report.portfolio.memo import build_memo, repeated, short_memo
from incubator.report.portfolio.rounds import origin_link
from incubator.report.portfolio.view import IdeaView, RunView, VentureView, origin_of, title_of
from incubator.report.run_facts import collapsed, cost
from incubator.report.text import CsvRow, counted, csv_of
from incubator.schemas.ideas import Idea
from incubator.schemas.run import RunRecord
from incubator.store import layout
from incubator.store.files import write_whole

_SOURCE = ["source_id", "source_name", "source_row"]
_PLACE = ["score", "score_low", "score_high", "too_close_to_call", "status"]
_RUN = ["repeats", "simulated", "run_status", "run_id"]
PORTFOLIO_COLUMNS = [
    *("rank", "founder", "idea_id", "elevator_pitch", "investors_in", "investors_total"),
    *("avg_conviction", "funding_ask", "title", *_SOURCE, *_PLACE),
    *("chance_best", "head_to_head_wins", "head_to_head_losses", "venture", *_RUN),
]
SCREEN_COLUMNS = [
    *("rank", "idea_id", "title", *_SOURCE, "proposer", "finalist", *_PLACE),
    *("mean_score", "opinions", "summary", "top_strength", "top_weakness", *_RUN),
]


def write_reports(record: RunRecord) -> None:
    """Reports whatever exists, however far the run got."""
    view = RunView(record)
    memos = [(one, replace(build_memo(view, one), files=write_files(view, one))) for one in view.entrants]
    write_whole(record.folder / layout.PORTFOLIO_CSV, portfolio_csv(view))
    write_whole(record.folder / layout.REPORT, _page(view, memos))
    write_whole(record.folder / layout.SCREEN_CSV, screen_csv(view))
    for entrant, memo in memos:
        name = entrant.venture.name
        text = render("memo.md", memo=memo, notices=view.notices(), manifest=record.manifest, links=True)
        write_whole(record.folder / layout.memo(name), text)
        sheet = as_sheet(short_memo(view, entrant, memo), record.manifest)
        write_whole(record.folder / layout.sheet(name), sheet)


def _page(view: RunView, memos: list[tuple[VentureView, Memo]]) -> str:
    record = view.record
    return render_result(
        "report.html",
        record,
        view.notices(),
        view=view,
        rankings=record.rankings,
        memos=memos,
        overview=_overview(view),
        repeats=_repeats(view),
        origin_of=origin_of,
        origin_link=origin_link,
        sheet_path=layout.sheet,
    )


def _overview(view: RunView) -> list[Figure]:
    manifest, record = view.manifest, view.record
    set_aside = sum(check.set_aside for check in record.repeat_checks)
    decisions = sum(len(venture.decisions) for venture in record.ventures)
    screened = Figure(
        "Ideas screened",
        _share(len(view.scored), len(record.ideas)),
        f"{counted(set_aside, 'repeat')} set aside" if set_aside else "",
    )
    return [
        Figure("Ventures ranked", _share(len(view.ranked), len(view.entrants))),
        *([] if manifest.settings.kind == "develop" else [screened]),
        Figure(
            "Investor decisions",
            f"{decisions:,}",
            f"and {counted(len(record.comparisons), 'comparison')}" if record.comparisons else "",
        ),
        cost(manifest),
    ]


def _share(done: int, total: int) -> str:
    return f"{done:,}" if done == total else f"{done:,} of {total:,}"


def _repeats(view: RunView) -> list[Topic]:
    found: dict[bool, list[Point]] = {True: [], False: []}
    for check in view.repeats.values():
        found[check.set_aside].append(repeated(view, check, title_of(check.idea)))
    return [collapsed("Repeats set aside", found[True]), collapsed("Repeats kept", found[False])]


def portfolio_csv(view: RunView) -> str:
    return csv_of(PORTFOLIO_COLUMNS, (_portfolio_row(view, entrant) for entrant in view.entrants))


def screen_csv(view: RunView) -> str:
    return csv_of(SCREEN_COLUMNS, (_screen_row(view, screened) for screened in view.scored + view.unscored))


def _portfolio_row(view: RunView, entrant: VentureView) -> CsvRow:
    venture, standing = entrant.venture, entrant.place.standing
    compared = standing.wins + standing.losses > 0
    return _shared_cells(view, venture.idea, entrant.place) | {
        "founder": venture.founder,
        "elevator_pitch": venture.pitch.elevator_pitch if venture.pitch else None,
        "investors_in": entrant.investors_in if venture.decisions else None,
        "investors_total": len(venture.decisions) or None,
        "avg_conviction": entrant.mean,
        "funding_ask": entrant.plan.funding_ask.amount if entrant.plan else None,
        "chance_best": standing.chance_best,
        "head_to_head_wins": standing.wins if compared else None,
        "head_to_head_losses": standing.losses if compared else None,
        "venture": venture.name,
    }


def _screen_row(view: RunView, screened: IdeaView) -> CsvRow:
    return _shared_cells(view, screened.idea, screened.place) | {
        "proposer": screened.idea.proposer_provider,
        "finalist": _yes_or_no(screened.finalist is not None),
        "mean_score": screened.place.standing.mean,
        "opinions": len(screened.feedback) or None,
        "summary": screened.idea.summary,
        "top_strength": screened.strength,
        "top_weakness": screened.weakness,
    }


def _shared_cells(view: RunView, idea: Idea | None, place: Place) -> CsvRow:
    source = idea.source if idea else None
    check = view.repeats.get(idea.idea_id) if idea else None
    return {
        "rank": place.standing.rank,
        "idea_id": idea.idea_id if idea else None,
        "title": idea.title if idea else None,
        "source_id": source.source_id if source else None,
        "source_name": source.name if source else None,
        "source_row": source.row if source else None,
        "score": place.standing.score,
        "score_low": place.standing.low,
        "score_high": place.standing.high,
        "too_close_to_call": _yes_or_no(place.too_close) if place.ranked else None,
        "status": "ranked" if place.ranked else "unranked",
        "repeats": (check.repeats.title if check.repeats else check.same_as) if check else None,
        "simulated": _yes_or_no(view.manifest.simulated),
        "run_status": view.manifest.status,
        "run_id": view.manifest.run_id,
    }


def _yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"
