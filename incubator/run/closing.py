"""Ends a run, however far it got: the last files, the ranking, the report and the ledger."""

from collections import defaultdict
from datetime import UTC, datetime

from incubator.errors import ConfigError
from incubator.run.run import Run
from incubator.schemas.run import Gap, Manifest, ProgressEvent, RunRecord, Status
from incubator.schemas.ventures import Portfolio
from incubator.store import layout
from incubator.store.reading import read_run

# More gaps of one kind than this are listed as one.
MAX_ALIKE = 10


def close_run(run: Run, portfolio: Portfolio | None = None) -> RunRecord:
    """Without a portfolio, the process did not get to its end. What an earlier attempt wrote then stays."""
    if run.record is not None:
        return run.record
    run.closing = True
    if portfolio is None and run.was_complete:
        run.gaps.clear()
    elif portfolio is None:
        run.lacks(Gap(what="the rest of the run", why=run.gate.stop_reason or "It broke off."))
    if portfolio or not run.setup.resume_dir:
        _save(run, portfolio or Portfolio())
    record = _report(run)
    run.record = record
    run.ledger.record(record, index=True)
    status = record.manifest.status
    data = {"status": status, "folder": str(record.folder), "cost_usd": record.manifest.cost_usd}
    run.events.emit(ProgressEvent(type="run_finished", stage="report", message=status, data=data))
    return record


def _save(run: Run, portfolio: Portfolio) -> None:
    outcomes = portfolio.outcomes
    rounds = [heard for outcome in outcomes for heard in outcome.built.rounds]
    run.save(layout.FINAL_PLANS, filter(None, (outcome.built.final_plan for outcome in outcomes)))
    run.save(layout.ALL_REVIEWS, (review for heard in rounds for review in heard.reviews))
    run.save(layout.PITCHES, filter(None, (outcome.pitch for outcome in outcomes)))
    run.save(layout.DECISIONS, (decision for outcome in outcomes for decision in outcome.decisions))
    run.save(layout.COMPARISONS, portfolio.comparisons)
    if portfolio.flagged:
        run.save(layout.REPEAT_CHECKS, portfolio.flagged)


def _report(run: Run) -> RunRecord:
    from incubator.judging.rank import rank_run
    from incubator.report.write import write_reports

    with run.writing():
        run.folder.sweep()
    record = _read_back(run)
    record = record.model_copy(update={"rankings": rank_run(record), "manifest": _final(run, record)})
    with run.writing():
        run.folder.write_json(layout.RANKINGS, record.rankings.model_dump(mode="json"))
        write_reports(record)
    # Last, so that "complete" is only ever said of a folder that holds its report.
    run.save_manifest(**dict(_final(run, record, record.manifest.finished_at)))
    # Once more, since that very write may have failed.
    run.manifest = _final(run, record, record.manifest.finished_at)
    return record.model_copy(update={"manifest": run.manifest})


def _read_back(run: Run) -> RunRecord:
    try:
        return read_run(run.folder.path)
    except ConfigError as error:
        run.lacks(Gap(what="the report's records", why=str(error)))
        return RunRecord(folder=run.folder.path, manifest=run.manifest)


def _final(run: Run, record: RunRecord, finished_at: datetime | None = None) -> Manifest:
    missing = _condensed(run.gaps)
    stop_reason = run.gate.stop_reason if missing else None
    status: Status = "complete"
    if missing:
        decided = any(venture.decisions for venture in record.ventures)
        status = "partial" if decided or stop_reason else "failed"
    finished_at = run.manifest.finished_at if run.was_complete else finished_at or datetime.now(UTC)
    return run.snapshot(status=status, stop_reason=stop_reason, missing=missing, finished_at=finished_at)


def _condensed(gaps: list[Gap]) -> list[Gap]:
    """Whole ventures and providers first, and in an order that does not depend on timing."""
    alike = defaultdict(list)
    for gap in gaps:
        alike[gap.step, gap.provider, gap.why].append(gap)
    listed = []
    for (step, provider, why), group in alike.items():
        if step and len(group) > MAX_ALIKE:
            what = f"{len(group):,} {step.replace('_', ' ')} calls to {provider}"
            group = [Gap(what=what, why=why, step=step, provider=provider)]
        listed += group
    return sorted(listed, key=lambda gap: (gap.step not in (None, "preflight"), gap.what, gap.idea_id or ""))
