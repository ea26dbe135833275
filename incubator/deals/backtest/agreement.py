"""Sets the judges' opinions beside the outcomes."""

from collections import defaultdict
from collections.abc import Sequence
from math import isqrt
from statistics import median

import numpy as np

from incubator.deals.answers import Answers
from incubator.deals.backtest.giveaways import number_in
from incubator.deals.backtest.statistics import LEVEL, auc, auc_interval, least_lead, recall
from incubator.deals.funnel import Funnel
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.scorecard import is_excluded, rulings
from incubator.memory.embedding import Matrix
from incubator.schemas.backtest import Agreement, Case, History, Judged, Subset
from incubator.schemas.deals import Criteria, Deal

CHANCE = "chance"
BASELINES = ("length", "neighbours", "column")
"""Orders that cost nothing. A panel is worth paying for only if it beats them."""
MOST_NEIGHBOURS = 25
_ROWS_AT_ONCE = 256
PER_CENTS = (10, 20, 30, 40, 50)
FEWEST_TO_TELL = 10
"""The fewest rows of each kind that can show that the panel beats chance."""


def merit(score: float | None, excluded: bool) -> float:
    """A row's sort key. Excluded rows rank last, and those with no score just above them."""
    return -1 if excluded else score or 0


def merits(judged: Sequence[Judged]) -> list[float]:
    return [merit(row.score, row.excluded) for row in judged]


def judged_cases(history: History, funnel: Funnel, answers: Answers, vectors: Matrix | None) -> list[Judged]:
    """The cases, scored as in a screen, best first. `vectors` has a row for each case."""
    cases = history.cases
    baselines: dict[str, Sequence[float]] = {"length": [len(text_of(case.deal)) for case in cases]}
    if vectors is not None:
        baselines["neighbours"] = neighbours_outcomes(vectors, [case.positive for case in cases])
    if column := best_column(cases):
        baselines["column"] = column[1]
    place = {case.deal.deal_id: at for at, case in enumerate(cases)}
    return [
        Judged(
            case=cases[at := place[outcome.deal.deal_id]],
            score=outcome.score,
            excluded=outcome.verdict == "excluded",
            reason=outcome.reason,
            assessments=answers.assessments[outcome.deal.deal_id],
            baselines={name: scores[at] for name, scores in baselines.items()},
        )
        for outcome in outcomes(funnel, answers, rank_deals(funnel, answers))
        if outcome.opinions
    ]


def agreement_of(history: History, judged: Sequence[Judged], funnel: Funnel, *, simulated: bool) -> Agreement:
    positives, panel = [row.case.positive for row in judged], merits(judged)
    rivals = {
        name: [row.baselines[name] for row in judged] for name in (judged[0].baselines if judged else ())
    }
    whole = _figure(judged)
    area, low, fewest = whole.auc, whole.auc_low, min(whole.positives, whole.rows - whole.positives)
    beats = []
    if low is not None and low > 0.5 and fewest >= FEWEST_TO_TELL:
        beats = [CHANCE, *(name for name in rivals if least_lead(panel, rivals[name], positives) > 0)]
    unknown = [row for row in judged if not row.recognised]
    column = best_column(history.cases)
    return Agreement(
        simulated=simulated,
        **dict(whole),
        interval_level=LEVEL,
        recall={str(top): recall(panel, positives, top / 100) for top in PER_CENTS if area is not None},
        judges={judge: _own_auc(judge, judged, funnel.criteria) for judge in funnel.advisors},
        baselines={name: auc(rivals[name], positives) if name in rivals else None for name in BASELINES},
        best_column=column[0] if column else None,
        beats=beats,
        recognised=len(judged) - len(unknown),
        unrecognised=_figure(unknown) if len(unknown) < len(judged) else None,
        left_out={
            "without_outcome": history.without_outcome,
            "unreadable": history.unreadable,
            "not_reached": len(history.cases) - len(judged),
        },
    )


def _figure(judged: Sequence[Judged]) -> Subset:
    positives = [row.case.positive for row in judged]
    area, count = auc(merits(judged), positives), sum(positives)
    low, high = (None, None) if area is None else auc_interval(area, count, len(judged) - count)
    return Subset(rows=len(judged), positives=count, auc=area, auc_low=low, auc_high=high)


def best_column(cases: Sequence[Case]) -> tuple[str, list[float]] | None:
    """The column of figures whose order, up or down, fits the outcomes best. A blank counts as its median."""
    columns: dict[str, dict[int, float]] = defaultdict(dict)
    for at, case in enumerate(cases):
        for part in case.deal.material:
            if (number := number_in(part.value)) is not None:
                columns[part.label][at] = number
    orders = []
    for label, numbers in sorted(columns.items()):
        if 2 * len(numbers) >= len(cases):
            middle = median(numbers.values())
            orders += [
                (label, [way * numbers.get(at, middle) for at in range(len(cases))]) for way in (1, -1)
            ]
    positives = [case.positive for case in cases]
    return max(orders, key=lambda order: auc(order[1], positives) or 0, default=None)


def _own_auc(judge: str, judged: Sequence[Judged], criteria: Criteria) -> float | None:
    """A judge's AUC as if it had been the only one, so its word alone excludes a row."""
    read = [(one, row.case) for row in judged for one in row.assessments if one.reviewer_provider == judge]
    scores = [merit(one.score, is_excluded(rulings([one], criteria))) for one, _ in read]
    return auc(scores, [case.positive for _, case in read])


def text_of(deal: Deal) -> str:
    """All the text that judges read of a deal."""
    return "\n".join(part.value for part in deal.material)


def neighbours_outcomes(vectors: Matrix, positives: Sequence[bool]) -> list[float]:
    """For each row, the share of positives among its nearest others. All that tie for nearest count."""
    count = min(isqrt(len(vectors)), MOST_NEIGHBOURS)
    is_positive = np.array(positives, bool)
    shares: list[float] = []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        nearness = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T).round(5)
        np.fill_diagonal(nearness[:, start:], -np.inf)
        near = nearness >= np.partition(nearness, -count)[:, [-count]]
        shares += ((near & is_positive).sum(axis=1) / near.sum(axis=1)).tolist()
    return shares
