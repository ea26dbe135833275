"""The verdict on each deal, and why."""

from collections.abc import Sequence
from statistics import fmean

from incubator.deals.answers import Answers
from incubator.deals.funnel import MEETS_FROM, Funnel
from incubator.deals.scorecard import is_excluded, rulings
from incubator.judging.rank import rank
from incubator.schemas.deals import (
    Assessment,
    CriterionAnswer,
    Deal,
    DealDecision,
    DealOutcome,
    DealVerdict,
    Ruling,
)
from incubator.schemas.ranking import Ranking, Standing

_AFTER_THE_RANKED = {"pass": 1, "excluded": 2, "unread": 3}


def rank_deals(funnel: Funnel, answers: Answers) -> Ranking:
    """The ranking of every deal with a score, the excluded too."""
    scores = answers.scores(funnel.readable)
    return rank([opinion.idea_id for opinion in scores], scores, answers.comparisons)


def outcomes(funnel: Funnel, answers: Answers, ranking: Ranking) -> list[DealOutcome]:
    """Each deal's outcome, best first. The caller fills in what the last screen said."""
    found = {deal: rulings(own, funnel.criteria) for deal, own in answers.assessments.items()}
    standings = {standing.idea_id: standing for standing in ranking.standings}
    ranks = _ranks([one for one in ranking.standings if not is_excluded(found[one.idea_id])])
    finalists = set(funnel.finalists(answers))
    results = []
    for deal in funnel.deals:
        mark = funnel.marks.get(deal.deal_id)
        if deal.unread or deal.deal_id not in found:
            reason = deal.unread or "Not reached: no judge's assessment came back."
            unread = DealOutcome(deal=deal, verdict="unread", reason=reason, planted=deal.planted, mark=mark)
            results.append(unread)
            continue
        standing = standings.get(deal.deal_id) or Standing(idea_id=deal.deal_id, opinions=0)
        standing = standing.model_copy(update={"rank": ranks.get(deal.deal_id)})
        results.append(
            _outcome(deal, standing, found[deal.deal_id], deal.deal_id in finalists, funnel, answers)
        )
    results = _with_near_cut(results, funnel.places)
    order = {deal: place for place, deal in enumerate(standings)}
    return sorted(
        results,
        key=lambda one: (
            0 if one.rank else _AFTER_THE_RANKED.get(one.verdict, 1),
            order.get(one.deal.deal_id, len(order)),
            one.deal.deal_id,
        ),
    )


def _with_near_cut(results: list[DealOutcome], places: int) -> list[DealOutcome]:
    """Marks the passes whose interval reaches the score of the last deal that won a place."""
    running = (one for one in results if one.rank and not (one.mark and one.mark.verdict == "pass"))
    placed = sorted((one.score or 0 for one in running), reverse=True)[:places]
    cut = min(placed, default=MEETS_FROM)
    return [
        one.model_copy(update={"near_cut": (one.score_high or 0) >= cut})
        if one.verdict == "pass" and not one.finalist and not (one.mark and one.mark.verdict)
        else one
        for one in results
    ]


def _ranks(standings: Sequence[Standing]) -> dict[str, int]:
    """The ranks by deal_id, with the gaps closed. Ties still share a rank."""
    renumbered: dict[int | None, int] = {}
    return {one.idea_id: renumbered.setdefault(one.rank, n) for n, one in enumerate(standings, start=1)}


def _outcome(
    deal: Deal, standing: Standing, found: list[Ruling], finalist: bool, funnel: Funnel, answers: Answers
) -> DealOutcome:
    assessments = answers.assessments[deal.deal_id]
    typical = min(assessments, key=lambda one: abs((one.score or 0) - (standing.mean or 0)))
    mark = funnel.marks.get(deal.deal_id)
    marked = mark.verdict if mark else None
    decisions = answers.decisions(deal.deal_id)
    if funnel.places:
        high_enough = standing.rank is not None and standing.rank <= funnel.places
    else:
        high_enough = standing.rank is not None and (standing.score or 0) >= MEETS_FROM

    verdict: DealVerdict
    if is_excluded(found):
        verdict, reason = "excluded", " ".join(_failure(one) for one in found if one.status == "failed")
    elif marked == "pass":
        verdict, reason = "pass", "Marked as a pass."
    elif finalist or (funnel.places and decisions and _decided(decisions)[0] == "meet"):
        # Newer deals may take its place, but only the investors take back their word.
        verdict, reason = _decided(decisions)
    elif standing.score is None and any(one.quotes_not_found for one in assessments):
        verdict, reason = "unread", "Not checked: no judge's quotes were found in its material."
    elif standing.score is None:
        verdict, reason = "pass", "No judge found words in its material on any criterion."
    elif high_enough and not funnel.places:
        verdict, reason = "meet", typical.top_strength
    else:
        verdict, reason = "pass", typical.top_weakness
    open_musts = [one for one in found if one.kind == "must" and one.is_open]
    if verdict == "meet":
        unknown = {
            "Not known": [one.rule for one in open_musts if not one.not_checked],
            "Not checked": [one.rule for one in found if one.not_checked],
        }
        reason = "".join(f"{why}: {', '.join(rules)}. " for why, rules in unknown.items() if rules) + reason
        verdict = "ask" if open_musts else verdict

    return DealOutcome(
        deal=deal,
        verdict=verdict,
        reason=reason,
        finalist=finalist and verdict != "excluded",
        rank=standing.rank,
        score=standing.score,
        score_low=standing.low,
        score_high=standing.high,
        opinions=len(assessments),
        rulings=found,
        failed_rules=[one.rule for one in found if one.status == "failed"],
        unknown_rules=[one.rule for one in found if one.is_open],
        scorecard={name: _line(name, assessments) for name in funnel.criteria.scorecard},
        planted=[*deal.planted, *answers.planted(deal.deal_id)],
        question=typical.question,
        mark=mark,
        differs_from_mark=(marked == "pass" and high_enough)
        or (marked == "meet" and verdict in ("pass", "excluded")),
    )


def _failure(ruling: Ruling) -> str:
    kind = "Fails the must-have" if ruling.kind == "must" else "Falls under the exclusion"
    alone = " No second judge confirmed it." if ruling.against == 1 else ""
    return f'{kind} {ruling.rule}: "{ruling.quote}" ({ruling.source}).{alone}'


def _decided(decisions: Sequence[DealDecision]) -> tuple[DealVerdict, str]:
    """The investors' verdict. An even split takes the meeting, which costs less than a missed deal."""
    if not decisions:
        return "unread", "Not reached: it is a finalist, but no investor's decision came back."
    by_conviction = sorted(decisions, key=lambda one: (one.conviction_score, one.investor_provider))
    keen = [one for one in by_conviction if one.decision == "meet"]
    count = f"{len(keen)} of {len(decisions)} investors would meet."
    if 2 * len(keen) >= len(decisions):
        return "meet", f"{count} {keen[-1].rationale}"
    return "pass", f"{count} {next(one for one in by_conviction if one.decision == 'pass').rationale}"


def _line(name: str, assessments: Sequence[Assessment]) -> CriterionAnswer:
    scored = {line.score: line for one in assessments if (line := one.criteria[name]).score is not None}
    if not scored:
        return CriterionAnswer(not_checked=any(one.criteria[name].not_checked for one in assessments))
    mean = fmean(score for one in assessments if (score := one.criteria[name].score) is not None)
    nearest = min(scored, key=lambda score: abs(score - mean))
    return scored[nearest].model_copy(update={"score": round(mean, 2)})
