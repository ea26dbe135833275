"""The part of a venture's memo that fits on about two pages, and names no other venture."""

from dataclasses import replace

from incubator.report.evidence import Sources
from incubator.report.outline import Memo, Point, Quote, Section, labelled
from incubator.report.portfolio import verdicts, workings
from incubator.report.portfolio.view import Entrant, RunView
from incubator.report.sheet import LONGEST_TEXT, abridged
from incubator.report.text import shorten


def short_memo(view: RunView, entrant: Entrant, memo: Memo) -> Memo:
    own = entrant.source
    sources = abridged(workings.citations(entrant), 4)
    sections = [
        abridged(_plan(entrant), 4),
        replace(sources, points=sources.points + Sources(entrant.venture.evidence).gaps()),
        abridged(workings.risks(entrant), 3),
        replace(verdicts.disagreement(view, entrant), table=None),
        abridged(verdicts.change_of_mind(entrant), 3),
        abridged(verdicts.terms(entrant), 3),
    ]
    return replace(
        memo,
        byline=f"{entrant.place.among(len(view.ranked))} · {entrant.author}",
        # Under a real company's name stand its own words, and not a model's pitch.
        summary="" if own else shorten(memo.summary, LONGEST_TEXT),
        own_words=Quote(shorten(own.description, LONGEST_TEXT), "description") if own else None,
        flags=_flags(entrant),
        cases=[abridged(case, 2) for case in memo.cases],
        sections=list(filter(None, sections)),
    )


def _flags(entrant: Entrant) -> list[Point]:
    wrote = "A model wrote the plan and its ask. They are not the company's."
    close = "The evidence does not separate it from a neighbour in the ranking."
    return labelled(
        {
            "A model's draft": wrote if entrant.source and entrant.plan else "",
            "Unranked": entrant.why_unranked and f"{entrant.why_unranked.capitalize()}.",
            "Too close to call": close if entrant.place.too_close else "",
        }
    )


def _plan(entrant: Entrant) -> Section:
    if (plan := entrant.plan) is None:
        return Section("")
    market = plan.market
    texts = {
        "Problem": plan.problem,
        "Solution": plan.solution,
        "Market": f"Total: {market.tam} · Serviceable: {market.sam} · Obtainable: {market.som}",
        "Pricing": plan.business_model.pricing,
    }
    return Section("The model's plan", points=labelled(texts))
