"""The topics of a memo that say what the judges made of a venture."""

from collections import defaultdict

from incubator.report.outline import Point, Table, Tone, Topic
from incubator.report.places import WIDE_SPREAD
from incubator.report.portfolio.view import RunView, VentureView
from incubator.report.text import counted, signed
from incubator.schemas.pitches import Comparison, Decision, backers
from incubator.schemas.plans import Review

MOST_ADVISORS = 3
_MET: dict[str, tuple[str, Tone]] = {
    "yes": ("Met", "good"),
    "partly": ("Partly met", "warn"),
    "no": ("Not met", "bad"),
}


def cases(view: RunView, entrant: VentureView) -> list[Topic]:
    """The cases for and against, from answers that take one side. An investor's rationale weighs both."""
    good: list[Point] = []
    bad = [
        Point("\n".join(one.pass_reasons) or one.rationale, by=_investor(one))
        for one in reversed(entrant.decisions)
        if one.decision == "pass"
    ]
    no_backer = "No investor would invest." if bad and not entrant.investors_in else ""
    no_critic = "No investor passed." if entrant.investors_in and not bad else ""

    reviews = next((held.reviews for held in reversed(entrant.venture.rounds) if held.reviews), [])
    feedback = view.feedback[entrant.idea_id]
    if reviews:
        ordered = sorted(reviews, key=lambda review: review.readiness_score)
        for review in ordered[::-1][:MOST_ADVISORS]:
            good.append(Point(review.strength, by=f"{advisor(review)}, round {review.round}"))
        for review in ordered[: 1 if bad else MOST_ADVISORS]:
            bad.append(Point(review.issues[0], by=f"{advisor(review)}, round {review.round}"))
    elif feedback:
        keenest = max(feedback, key=lambda given: given.score)
        coolest = min(feedback, key=lambda given: given.score)
        good.append(Point(keenest.top_strength, by=f"{keenest.reviewer_provider}, on the idea"))
        bad.append(Point(coolest.top_weakness, by=f"{coolest.reviewer_provider}, on the idea"))
    return [
        Topic("The case for", no_backer, points=good),
        Topic("The case against", no_critic, points=bad),
    ]


def _investor(decision: Decision) -> str:
    return f"{decision.investor_provider}, investor, conviction {decision.conviction_score:g}"


def advisor(review: Review) -> str:
    return f"{review.reviewer_provider}, {review.advisor_role.replace('_', ' ')}"


def conditions(view: RunView, entrant: VentureView) -> Topic:
    """What each investor asked for in the earlier run, and whether it now has it."""
    origin = view.manifest.settings.origin
    earlier = {one.investor_provider: one for one in origin.decisions} if origin else {}
    points = []
    for now in entrant.decisions:
        if now.conditions_met and (then := earlier.get(now.investor_provider)):
            terms = then.proposed_terms if then.decision == "invest" else None
            asked = terms.key_conditions if terms else then.would_change_mind
            label, tone = _MET[now.conditions_met]
            by = f"{now.investor_provider}: {then.decision} then, {now.decision} now"
            points.append(Point(f"Asked for: {asked}\nNow: {now.conditions_note}", label, by, tone=tone))
    return Topic("The investors' conditions", points=points)


def thesis_fit(entrant: VentureView) -> Topic:
    points = [Point(d.thesis_fit, d.investor_provider) for d in entrant.decisions if d.thesis_fit]
    return Topic("Thesis fit", points=points)


def disagreement(view: RunView, entrant: VentureView) -> Topic:
    decisions = entrant.decisions
    if not decisions:
        return Topic("")
    leniency = {judge.judge: judge.points for judge in view.record.rankings.portfolio.leniency}
    table = Table(["Investor", "Decision", "Conviction", *(["Leniency"] if leniency else [])], [])
    for one in decisions:
        lenient = [signed(leniency.get(one.investor_provider))] if leniency else []
        table.rows.append([one.investor_provider, one.decision, f"{one.conviction_score:g}", *lenient])
    # The keenest and the coolest come first, since a short memo has room for two.
    reasons = [
        Point(
            one.rationale,
            "Would invest" if one.decision == "invest" else "Passed",
            by=_investor(one),
            transcript=view.transcript("decision", one.idea_id, one.investor_provider),
        )
        for one in [decisions[0], *decisions[:0:-1]]
    ]
    return Topic("What the investors said", _split(decisions), table, reasons)


def _split(decisions: list[Decision]) -> str:
    if len(decisions) == 1:
        return "Only one investor judged this venture, so there is no second opinion."
    high, low = decisions[0].conviction_score, decisions[-1].conviction_score
    spread = f"Conviction ran from {low:g} to {high:g}." if high > low else f"Each gave it {high:g}."
    keen = backers(decisions)
    if 0 < keen < len(decisions):
        return f"The vote split: {keen} would invest and {len(decisions) - keen} passed. {spread}"
    vote = "would invest" if keen else "passed"
    if high - low >= WIDE_SPREAD:
        return f"All {vote}, but not with equal conviction: it ran from {low:g} to {high:g}."
    return f"They agreed: all {vote}. {spread}"


def change_of_mind(entrant: VentureView) -> Topic:
    points = [Point(d.would_change_mind, f"{d.investor_provider} ({d.decision})") for d in entrant.decisions]
    return Topic("What would change their minds", points=points)


def terms(entrant: VentureView) -> Topic:
    points = []
    if entrant.plan:
        ask = entrant.plan.funding_ask
        label = "The model's plan asks" if entrant.source else "The founder asks"
        points.append(Point(f"{ask.amount}\nValuation: {ask.proposed_valuation}", label))
    for decision in entrant.decisions:
        if decision.decision == "invest" and (offer := decision.proposed_terms):
            text = (
                f"{offer.check_size}\nValuation: {offer.valuation_range}\nConditions: {offer.key_conditions}"
            )
            points.append(Point(text, f"{decision.investor_provider} offers"))
    return Topic("Terms", points=points)


def head_to_head(view: RunView, entrant: VentureView) -> Topic:
    by_rival: dict[str, list[Comparison]] = defaultdict(list)
    for comparison in view.comparisons[entrant.idea_id]:
        rival = comparison.idea_b if comparison.idea_a == entrant.idea_id else comparison.idea_a
        by_rival[rival].append(comparison)
    parts = [
        _match(view, entrant.idea_id, rival.title, by_rival[rival.idea_id])
        for rival in view.entrants
        if rival.idea_id in by_rival
    ]
    return Topic("Head to head", parts=parts)


def _match(view: RunView, idea_id: str, rival: str, comparisons: list[Comparison]) -> Topic:
    points = []
    outcomes = defaultdict(set)
    for comparison in comparisons:
        judge = comparison.investor_provider
        side = "A" if comparison.idea_a == idea_id else "B"
        won = comparison.winner == side
        outcomes[judge].add(won)
        points.append(
            Point(
                comparison.rationale,
                label="Won" if won else "Lost",
                by=f"{judge}, who saw this venture as {side}",
                transcript=view.transcript("comparison", f"{comparison.idea_a}+{comparison.idea_b}", judge),
                tone="good" if won else "bad",
            )
        )
    wins = sum(point.tone == "good" for point in points)
    swayed = sum(len(seen) > 1 for seen in outcomes.values())
    note = f"{counted(swayed, 'investor')} chose differently when the order was swapped." if swayed else ""
    return Topic(f"Won {wins} of {len(points)} against {rival}", note, points=points)
