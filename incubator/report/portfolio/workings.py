"""The topics of a memo that show a venture's own documents."""

from itertools import count, takewhile

from incubator.report.evidence import Sources
from incubator.report.outline import Point, Quote, Tone, Topic, abridged, labelled
from incubator.report.portfolio.view import RunView, VentureView
from incubator.report.text import file_name, shorten
from incubator.schemas.ideas import SourceRow
from incubator.schemas.plans import Plan

_SEVERITIES: dict[str, Tone] = {"critical": "bad", "high": "bad", "medium": "warn", "low": ""}
_OPEN_DETAILS = 10


def supplied(entrant: VentureView) -> Topic:
    """The user's own row. No model wrote it, so it stands above the pitch."""
    if entrant.source is None:
        return Topic("")
    details = [Point(detail.value, detail.label) for detail in entrant.source.context]
    return Topic(
        "What you supplied",
        points=[Point(entrant.source.description, "Description"), *details[:_OPEN_DETAILS]],
        parts=[Topic("Other columns", points=details[_OPEN_DETAILS:])],
    )


def field_notes(entrant: VentureView) -> Topic:
    """The idea's citations that code found in the studio's notes."""
    cited = entrant.venture.idea.citations if entrant.venture.idea else []
    points = [Point(c.claim, quotes=[Quote(c.quote, c.source)]) for c in cited if c.quote and c.source]
    note = "The quotes are from your notes. What they show is the founder's claim."
    return Topic("From your field notes", note if points else "", points=points)


def pitch(view: RunView, entrant: VentureView) -> Topic:
    deck = entrant.venture.pitch
    if deck is None:
        return Topic("")
    main = {
        "Problem and fit": deck.problem_solution_fit,
        "Evidence": deck.traction_validation,
        "Ask": deck.the_ask,
    }
    rest = {"Why now": deck.why_now, "Team": deck.team_requirements, "In five years": deck.five_year_vision}
    own = entrant.source is not None
    return Topic(
        "The pitch",
        "A model wrote this from your row, not the company. What it adds is assumption." if own else "",
        points=labelled(main),
        parts=[Topic("Timing, team and vision", points=labelled(rest))],
        transcript=view.transcript("pitch", deck.idea_id, deck.founder_provider),
    )


def risks(entrant: VentureView) -> Topic:
    listed = entrant.plan.risks_and_mitigations if entrant.plan else []
    points = [
        Point(f"{risk.risk}\nMitigation: {risk.mitigation}", severity.capitalize(), tone=tone)
        for severity, tone in _SEVERITIES.items()
        for risk in listed
        if risk.severity == severity
    ]
    return Topic("Risks in the model's plan" if entrant.source else "Risks the founder names", points=points)


def sources(entrant: VentureView, most: int | None = None) -> Topic:
    """Tells the plan's sourced figures from its assumptions. `most` abridges it."""
    web = Sources(entrant.venture.evidence)
    points = [
        Point(one.claim, "Sourced", tone="good", quotes=[web.quote(one.quote, one.source)])
        if one.quote and one.source
        else Point(one.claim, "Assumption", tone="warn", by="no quote for it was found in the evidence")
        for one in (entrant.plan.citations if entrant.plan else [])
    ]
    if not points and not web.lookups:
        return Topic("")
    note = f"Whatever is not sourced here is the model's assumption. {web.caution}".strip()
    cited = Topic("Sources and assumptions", note, points=points)
    return web.with_gaps(abridged(cited, most) if most else cited)


def neighbours(view: RunView, entrant: VentureView) -> Topic:
    points = [
        Point(
            shorten(near.company.description, 600),
            shorten(near.company.name or "Unnamed", 120),
            by=f"{_source(near.company)}; similarity {near.similarity:.2f}"
            + (f"; status: {shorten(near.status, 60)}" if near.status else ""),
        )
        for near in entrant.venture.neighbours
    ]
    file = view.manifest.settings.companies_file
    note = f"The closest descriptions in {file_name(file.path) if file else 'your file'}."
    return Topic("Nearest companies", note if points else "", points=points)


def _source(row: SourceRow) -> str:
    own_id = [f"id {row.source_id}"] if row.source_id else []
    context = [shorten(f"{detail.label}: {detail.value}", 80) for detail in row.context[:4]]
    return "; ".join([f"row {row.row}", *own_id, *context])


def background(view: RunView, entrant: VentureView) -> Topic:
    latest = [_plan(view, entrant.plan)] if entrant.plan else []
    return Topic("Background", parts=[*latest, _idea(view, entrant), _feedback(view, entrant)])


def plan_texts(plan: Plan) -> dict[str, str]:
    """A plan's prose, by the label that every memo gives it."""
    market, model, ask = plan.market, plan.business_model, plan.funding_ask
    return {
        "Problem": plan.problem,
        "Solution": plan.solution,
        "Market": f"Total: {market.tam} · Serviceable: {market.sam} · Obtainable: {market.som}",
        "Buyers": market.reasoning,
        "Growth": market.growth_rate,
        "Revenue": model.revenue_model,
        "Pricing": model.pricing,
        "Unit economics": model.unit_economics,
        "Go to market": plan.go_to_market,
        "Roadmap": plan.twelve_month_roadmap,
        "Ask": ask.amount,
        "Valuation": ask.proposed_valuation,
        "Use of funds": ask.use_of_funds,
        "Targets": ask.target_metrics,
        "Competitors": "\n".join(
            f"{one.competitor} · Strength: {one.strength} · Weakness: {one.weakness} · "
            f"Our advantage: {one.our_advantage}"
            for one in plan.competitive_landscape
        ),
    }


def _plan(view: RunView, plan: Plan) -> Topic:
    points = labelled(plan_texts(plan))
    link = view.transcript("plan", plan.idea_id, plan.founder_provider, plan.version)
    return Topic(f"The latest plan (v{plan.version})", points=points, transcript=link)


def _idea(view: RunView, entrant: VentureView) -> Topic:
    idea = entrant.venture.idea
    if idea is None or idea.source:
        return Topic("")
    texts = {
        "Summary": idea.summary,
        "Customer": idea.target_customer,
        "Why now": idea.why_now,
        "Market size": idea.market_size_estimate,
        "Advantage": idea.unfair_advantage,
    }
    link = view.transcript("selection", "all", entrant.venture.founder)
    choice = [
        Point(selection.reasoning, "Why this one", by=selection.founder_provider, transcript=link)
        for selection in view.record.selections
        if selection.selected_idea_id == idea.idea_id
    ]
    # An idea does not record which call proposed it, so every call that may have is linked.
    links = (view.transcript("ideas", "all", idea.proposer_provider, n or None) for n in count())
    calls = [
        Point(
            "Replacements for repeated ideas." if n else "The founder's first ideas.",
            "Source",
            transcript=link,
        )
        for n, link in enumerate(takewhile(bool, links))
    ]
    return Topic("The idea", points=labelled(texts) + choice + calls)


def _feedback(view: RunView, entrant: VentureView) -> Topic:
    points = [
        Point(
            f"Strength: {given.top_strength}\nWeakness: {given.top_weakness}\nSuggestion: {given.suggestion}",
            f"Scored {given.score:g}",
            by=given.reviewer_provider,
            transcript=view.transcript("feedback", given.idea_id, given.reviewer_provider),
        )
        for given in view.feedback[entrant.idea_id]
    ]
    return Topic("Feedback on the idea", points=points)
