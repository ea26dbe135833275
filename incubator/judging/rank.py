"""Turn judges' scores and comparisons into a ranking that says how sure it is."""

from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from incubator.judging.comparisons import Verdict, fold_in, read_verdicts, winner_and_loser
from incubator.judging.panels import lot
from incubator.judging.scores import Estimate, Floats, ScoreFit, fit_scores
from incubator.schemas.pitches import Comparison
from incubator.schemas.ranking import Leniency, Ranking, Rankings, Standing
from incubator.schemas.run import RunRecord

LEVEL = 0.9
"""What an interval covers, and how sure a lead must be before it is called."""
LOWEST, HIGHEST = 1.0, 10.0
_SAME_SCORE = 1e-8
_DECIMALS = 4


class Opinion(NamedTuple):
    idea_id: str
    judge: str
    score: float


def rank(
    idea_ids: Sequence[str], opinions: Sequence[Opinion], comparisons: Sequence[Comparison] = ()
) -> Ranking:
    """Rank `idea_ids`. The order of each argument has no effect, and records on other ideas are ignored.

    An item needs one score to be ranked. Several scores of it by one judge count as their mean.
    """
    field = sorted(set(idea_ids), key=lot)
    items, judges, scores = _tabulate(field, opinions)
    known = set(field)
    comparisons = [c for c in comparisons if c.idea_a != c.idea_b and {c.idea_a, c.idea_b} <= known]
    results = [winner_and_loser(comparison) for comparison in comparisons]
    wins, losses = Counter(winner for winner, _ in results), Counter(loser for _, loser in results)
    unranked = [
        Standing(idea_id=idea_id, opinions=0, wins=wins[idea_id], losses=losses[idea_id])
        for idea_id in field
        if idea_id not in items
    ]
    notes = []
    if unranked:
        notes.append(f"{_entries(len(unranked))} not scored by any judge. Unranked does not mean last.")
    if not items:
        return Ranking(standings=unranked, interval_level=LEVEL, notes=notes)

    fit, verdicts, estimate = _fitted(items, judges, scores, comparisons)
    if draws := sum(verdict.draw for verdict in verdicts):
        flipped = f"In {draws:,} of {len(verdicts):,} head-to-head verdicts the judge changed its pick"
        notes.insert(0, f"{flipped} when the order was swapped. That counts as a draw.")
    adjusted = fit.judge_groups == 1 and min(scores.shape) > 1
    seen = np.isfinite(scores)
    leniency = [
        Leniency(judge=judge, points=_rounded(points), opinions=int(load))
        for judge, points, load in zip(judges, fit.leniency, seen.sum(axis=0), strict=True)
    ]
    return Ranking(
        standings=_standings(list(items), scores, estimate, wins, losses) + unranked,
        adjusted=adjusted,
        leniency=sorted(leniency, key=lambda judge: -judge.points) if adjusted else [],
        interval_level=LEVEL,
        notes=_panel_notes(seen.sum(axis=1).tolist(), len(judges), fit.judge_groups) + notes,
    )


def scores_with_sd(
    opinions: Sequence[Opinion], comparisons: Sequence[Comparison] = ()
) -> dict[str, tuple[float, float]]:
    """Each scored item's estimate and its sd, best first: the quick part of `rank`, to choose calls by."""
    items, judges, scores = _tabulate(sorted({opinion.idea_id for opinion in opinions}, key=lot), opinions)
    if not items:
        return {}
    _, _, estimate = _fitted(items, judges, scores, comparisons)
    figures = zip(estimate.score.round(8).tolist(), estimate.sd().tolist(), strict=True)
    return dict(sorted(zip(items, figures, strict=True), key=lambda item: -item[1][0]))


def rank_run(record: RunRecord) -> Rankings:
    """The portfolio from investors' decisions and comparisons, and the screen from advisors' feedback."""
    convictions = {
        venture.idea.idea_id: [
            Opinion(venture.idea.idea_id, decision.investor_provider, decision.conviction_score)
            for decision in venture.decisions
        ]
        for venture in record.ventures
        if venture.idea is not None
    }
    decisions = [opinion for opinions in convictions.values() for opinion in opinions]
    feedback = [Opinion(item.idea_id, item.reviewer_provider, item.score) for item in record.feedback]
    return Rankings(
        portfolio=rank(list(convictions), decisions, record.comparisons),
        screen=rank([idea.idea_id for idea in record.ideas], feedback),
    )


def best(ranking: Ranking, count: int) -> list[str]:
    """The ids of the top `count`, or of as many as are ranked. A tie at the cut is settled by lot."""
    return [standing.idea_id for standing in ranking.standings if standing.rank is not None][: max(count, 0)]


def _tabulate(field: list[str], opinions: Sequence[Opinion]) -> tuple[dict[str, int], dict[str, int], Floats]:
    """The row of each judged item, the column of each judge, and the scores with NaN for none."""
    scored = {opinion.idea_id for opinion in opinions}
    items = {idea_id: row for row, idea_id in enumerate(filter(scored.__contains__, field))}
    names = sorted({opinion.judge for opinion in opinions if opinion.idea_id in items})
    judges = {name: column for column, name in enumerate(names)}
    sums, counts = np.zeros((2, len(items), len(judges)))
    for idea_id, judge, score in opinions:
        if not LOWEST <= score <= HIGHEST:
            raise ValueError(f"A score must be from 1 to 10, not {score}")
        if idea_id in items:
            sums[items[idea_id], judges[judge]] += score
            counts[items[idea_id], judges[judge]] += 1
    return items, judges, sums / np.where(counts, counts, np.nan)


def _fitted(
    items: dict[str, int], judges: dict[str, int], scores: Floats, comparisons: Sequence[Comparison]
) -> tuple[ScoreFit, list[Verdict], Estimate]:
    """The fit of the scores alone, the comparisons as verdicts, and the estimate from both."""
    fit = fit_scores(scores)
    usable = [c for c in comparisons if c.idea_a in items and c.idea_b in items]
    verdicts = read_verdicts(usable, items, judges, scores)
    return fit, verdicts, fold_in(fit.estimate, verdicts, fit.noise_sd) if verdicts else fit.estimate


def _standings(
    ids: list[str], scores: Floats, estimate: Estimate, wins: Counter[str], losses: Counter[str]
) -> list[Standing]:
    order = np.argsort(-estimate.score)
    tier = np.cumsum(np.diff(estimate.score[order], prepend=np.inf) < -_SAME_SCORE) - 1
    # Rows are in the order of their lots, so this is what lists a tie.
    order = order[np.lexsort((order, tier))]
    place = np.searchsorted(tier, tier)
    score, sd = estimate.score[order][place], estimate.sd()[order]

    sure_lead = NormalDist().inv_cdf(LEVEL) * estimate.gap_sd(order[:-1], order[1:])
    too_close = np.append(-np.diff(score) <= sure_lead, False)
    # Items with the same score and the same doubt must not differ by the luck of the draws.
    _, twins = np.unique(tier * 1e9 + np.round(sd * 1e6), return_inverse=True)
    chance = (np.bincount(twins, estimate.chance_best()[order]) / np.bincount(twins))[twins]

    # Clipping the centre first keeps an interval open at either end of the scale.
    score = score.clip(LOWEST, HIGHEST)
    reach = NormalDist().inv_cdf((1 + LEVEL) / 2) * sd
    low, high = (score - reach).clip(min=LOWEST), (score + reach).clip(max=HIGHEST)
    counts, means = np.isfinite(scores).sum(axis=1), np.nanmean(scores, axis=1)
    return [
        Standing(
            idea_id=ids[row],
            opinions=int(counts[row]),
            rank=int(place[at]) + 1,
            score=_rounded(score[at]),
            low=_rounded(low[at]),
            high=_rounded(high[at]),
            mean=_rounded(means[row]),
            chance_best=round(float(chance[at]), 8),
            too_close_to_next=bool(too_close[at]),
            wins=wins[ids[row]],
            losses=losses[ids[row]],
        )
        for at, row in enumerate(order.tolist())
    ]


def _rounded(value: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(float(value), _DECIMALS) + 0.0


def _panel_notes(opinions_per_entry: Sequence[int], judges: int, judge_groups: int) -> list[str]:
    """What a reader should know of the panel before trusting its ranking."""
    entries, alone = len(opinions_per_entry), opinions_per_entry.count(1)
    thin = "The panel is too thin to adjust for leniency"
    allowance = (
        "A kind judge and a strong entry then look alike, so the scores assume that every judge drew "
        "work of much the same quality, and the intervals are wider."
    )
    if entries == 1:
        return [f"{thin}: only one entry was scored. Its score is the plain mean."]
    if judges == 1:
        return [f"{thin}: one judge gave every score, so the intervals rest on an assumed level of noise."]
    if alone == entries:
        return [f"{thin}: each entry was scored by one judge only. {allowance}"]
    notes = []
    if judge_groups > 1:
        notes.append(f"{thin}: the judges form {judge_groups} groups with no entry in common. {allowance}")
    elif sum(opinions_per_entry) < entries + judges:
        notes.append(
            "The judges overlap only just enough to adjust for leniency, "
            "so the intervals rest on an assumed level of noise."
        )
    if alone:
        notes.append(f"{_entries(alone)} scored by one judge only.")
    return notes


def _entries(count: int) -> str:
    return "1 entry was" if count == 1 else f"{count:,} entries were"
