"""How each model has done across runs, as founder and as judge."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from sqlalchemy import RowMapping, func, select

from incubator.ledger.ledger import Ledger
from incubator.ledger.tables import providers, runs, ventures
from incubator.schemas.base import Record

ENOUGH_RUNS = 5
INTERVAL_LEVEL = 0.9
# Student's t at 0.95, by degrees of freedom. Between entries the wider one is used.
_T = {1: 6.314, 2: 2.920, 3: 2.353, 4: 2.132, 5: 2.015, 6: 1.943, 8: 1.860, 12: 1.782, 20: 1.725, 60: 1.671}
_WIDEST = 9.0


class Average(Record):
    """A mean over runs, in points of the 1 to 10 scale. One run gives no interval."""

    runs: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    too_few_runs: bool = True


class ModelEntry(Record):
    """One provider name with one model. A name that moves to a new model starts a new entry."""

    provider: str
    model: str
    runs: int
    founder: Average
    """How far its ventures scored above the mean of their own run's founders."""
    leniency: Average
    """How far above its panel it scored the same work."""
    calls: int
    failed_attempts: int
    failure_rate: float | None
    seconds_per_call: float | None
    cost_usd: float | None
    """The total cost, or None if its price was unknown in any run."""
    cost_per_run_usd: float | None
    unconfirmed_usd: float


class Leaderboard(Record):
    runs: int
    interval_level: float = INTERVAL_LEVEL
    models: list[ModelEntry]
    """The models, best founder first. Those with too few runs come last."""
    notes: list[str]


def average(values: Sequence[float]) -> Average:
    """The mean of one value per run: the scores within a run share judges, so are not independent."""
    count = len(values)
    if count < 2:
        return Average(runs=count, mean=values[0] if values else None)
    mean = fmean(values)
    reach = _T[max(freedom for freedom in _T if freedom < count)] * stdev(values) / math.sqrt(count)
    low, high = max(mean - reach, -_WIDEST), min(mean + reach, _WIDEST)
    return Average(runs=count, mean=mean, low=low, high=high, too_few_runs=count < ENOUGH_RUNS)


def build_leaderboard(ledger: Ledger, *, simulated: bool) -> Leaderboard:
    seats = (
        select(providers, runs.c.own_ideas, runs.c.adjusted, runs.c.status)
        .join(runs, runs.c.run_id == providers.c.run_id)
        .where(runs.c.simulated == simulated, runs.c.kind == "run")
    )
    founder_scores = (
        select(ventures.c.run_id, ventures.c.founder, func.avg(ventures.c.score))
        .join(runs, runs.c.run_id == ventures.c.run_id)
        .where(runs.c.simulated == simulated, runs.c.kind == "run")
        .where(~runs.c.own_ideas, ventures.c.score.is_not(None))
        .group_by(ventures.c.run_id, ventures.c.founder)
    )
    by_run: dict[str, dict[str, float]] = defaultdict(dict)
    with ledger.transaction() as connection:
        seated = connection.execute(seats).mappings().all()
        for run_id, founder, score in connection.execute(founder_scores):
            by_run[run_id][founder] = score
    # Panels differ between runs, so only the differences within a run say anything about a founder.
    leads = {
        (run_id, founder): score - fmean(scores.values())
        for run_id, scores in by_run.items()
        if len(scores) > 1
        for founder, score in scores.items()
    }
    by_model = defaultdict(list)
    for seat in seated:
        by_model[seat.provider, seat.model].append(seat)
    models = sorted((_entry(by_model[key], leads) for key in sorted(by_model)), key=_best_founder_first)
    compared = [seat for seat in seated if (seat.run_id, seat.provider) in leads]
    notes = _notes(
        models,
        own_ideas=len({seat.run_id for seat in seated if seat.own_ideas}),
        alone=sum(len(scores) == 1 for scores in by_run.values()),
        unadjusted=len({seat.run_id for seat in compared if not seat.adjusted}),
        unfinished=len({seat.run_id for seat in seated if seat.status != "complete"}),
    )
    return Leaderboard(runs=len({seat.run_id for seat in seated}), models=models, notes=notes)


def _best_founder_first(entry: ModelEntry) -> tuple[bool, float]:
    return entry.founder.too_few_runs, math.inf if entry.founder.mean is None else -entry.founder.mean


def _entry(seats: list[RowMapping], leads: Mapping[tuple[str, str], float]) -> ModelEntry:
    provider = seats[0].provider
    used = [seat for seat in seats if seat.calls or seat.failed_attempts]
    calls = sum(seat.calls for seat in used)
    failed = sum(seat.failed_attempts for seat in used)
    priced = bool(used) and all(seat.cost_usd is not None for seat in used)
    cost = sum(seat.cost_usd for seat in used) if priced else None
    return ModelEntry(
        provider=provider,
        model=seats[0].model,
        runs=len(used),
        founder=average([leads[s.run_id, provider] for s in seats if (s.run_id, provider) in leads]),
        leniency=average([seat.leniency for seat in seats if seat.leniency is not None]),
        calls=calls,
        failed_attempts=failed,
        failure_rate=failed / (calls + failed) if used else None,
        seconds_per_call=sum(seat.seconds for seat in used) / calls if calls else None,
        cost_usd=cost,
        cost_per_run_usd=None if cost is None else cost / len(used),
        unconfirmed_usd=sum(seat.unconfirmed_usd for seat in used),
    )


def _notes(
    models: list[ModelEntry], *, own_ideas: int, alone: int, unadjusted: int, unfinished: int
) -> list[str]:
    cautions = {
        "Runs on your own ideas, left out of the founder scores because no founder chose them": own_ideas,
        "Runs with only one scored founder, left out of the founder scores": alone,
        "Runs whose panel was too thin to tell a good founder from a lenient judge": unadjusted,
        "Partial, failed or unfinished runs, counted as far as they got": unfinished,
    }
    return [_leader_note(models), *(f"{caution}: {count}." for caution, count in cautions.items() if count)]


def _leader_note(models: list[ModelEntry]) -> str:
    known = [entry for entry in models if not entry.founder.too_few_runs]
    if len(known) < 2:
        return f"Too few runs to tell the founders apart: each needs {ENOUGH_RUNS} beside another founder."
    best, *rest = known
    if all((best.founder.low or 0) > (entry.founder.high or 0) for entry in rest):
        return f"{best.provider} ({best.model}) leads the founders that have {ENOUGH_RUNS} runs or more."
    return "No founder is clearly ahead: the leader's interval overlaps another's."
