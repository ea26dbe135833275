"""Turn judges' scores and comparisons into a ranking that says how sure it is."""

from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from incubator.judging.comparisons import fold_in
from incubator.judging.draw import lot
from incubator.judging.estimate import Estimate, Floats
from incubator.judging.notes import comparison_notes, panel_notes, unranked_notes
from incubator.judging.scores import ScoreFit, fit_scores
from incubator.judging.verdicts import Verdict, read_verdicts, winner_and_loser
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
    if not items:
        return Ranking(standings=unranked, interval_level=LEVEL, notes=unranked_notes(len(unranked)))

    fit, verdicts, estimate = _fitted(items, judges, scores, comparisons)
    adjusted = fit.judge_groups == 1 and min(scores.shape) > 1
    seen = np.isfinite(scores)
    leniency = [
        Leniency(judge=judge, points=_shown(points), opinions=int(load))
        for judge, points, load in zip(judges, fit.leniency, seen.sum(axis=0), strict=True)
    ]
    return Ranking(
        standings=_standings(list(items), scores, estimate, wins, losses) + unranked,
        adjusted=adjusted,
        leniency=sorted(leniency, key=lambda judge: -judge.points) if adjusted else [],
        interval_level=LEVEL,
        notes=panel_notes(seen.sum(axis=1).tolist(), len(judges), fit.judge_groups)
        + comparison_notes(len(verdicts), sum(verdict.draw for verdict in verdicts))
        + unranked_notes(len(unranked)),
    )


def scores_and_doubts(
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
    names = sorted({opinion.judge for opinion in opinions})
    row_start = {idea_id: row * len(names) for row, idea_id in enumerate(field)}
    column = {name: number for number, name in enumerate(names)}
    size = len(field) * len(names)
    # Opinions on other ideas land in one extra row, which is then dropped.
    cells = np.fromiter(
        (row_start.get(idea_id, size) + column[judge] for idea_id, judge, _ in opinions),
        np.intp,
        len(opinions),
    )
    values = np.fromiter((opinion.score for opinion in opinions), float, len(opinions))
    if not (in_range := (values >= LOWEST) & (values <= HIGHEST)).all():
        raise ValueError(f"A score must be from 1 to 10: {opinions[int(in_range.argmin())]}")
    shape = (len(field), len(names))
    counts = np.bincount(cells, minlength=size)[:size].reshape(shape)
    sums = np.bincount(cells, values, size)[:size].reshape(shape)
    del cells, values
    rows, columns = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))
    with np.errstate(invalid="ignore"):
        scores = (sums / counts)[np.ix_(rows, columns)]
    items = {field[row]: number for number, row in enumerate(rows)}
    return items, {names[judge]: number for number, judge in enumerate(columns)}, scores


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
            score=_shown(score[at]),
            low=_shown(low[at]),
            high=_shown(high[at]),
            mean=_shown(means[row]),
            chance_best=round(float(chance[at]), 8),
            too_close_to_next=bool(too_close[at]),
            wins=wins[ids[row]],
            losses=losses[ids[row]],
        )
        for at, row in enumerate(order.tolist())
    ]


def _shown(value: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(float(value), _DECIMALS) + 0.0
