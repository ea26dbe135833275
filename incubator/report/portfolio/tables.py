"""The two rankings as CSV files."""

from itertools import chain

from incubator.report.csv_files import Row, csv_of
from incubator.report.places import Place
from incubator.report.portfolio.view import Entrant, RunView, Screened
from incubator.schemas.ideas import Idea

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


def portfolio_csv(view: RunView) -> str:
    return csv_of(PORTFOLIO_COLUMNS, (_portfolio_row(view, entrant) for entrant in view.entrants))


def screen_csv(view: RunView) -> str:
    every_idea = chain(view.screen, view.listed_unscored())
    return csv_of(SCREEN_COLUMNS, (_screen_row(view, screened) for screened in every_idea))


def _portfolio_row(view: RunView, entrant: Entrant) -> Row:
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


def _screen_row(view: RunView, screened: Screened) -> Row:
    return _shared_cells(view, screened.idea, screened.place) | {
        "proposer": screened.idea.proposer_provider,
        "finalist": _yes_or_no(screened.finalist is not None),
        "mean_score": screened.place.standing.mean,
        "opinions": len(screened.feedback) or None,
        "summary": screened.idea.summary,
        "top_strength": screened.strength,
        "top_weakness": screened.weakness,
    }


def _shared_cells(view: RunView, idea: Idea | None, place: Place) -> Row:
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
