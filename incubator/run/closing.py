"""Ends a run, however far it got: the last files, the ranking, the report and the ledger."""

from collections import defaultdict
from datetime import UTC, datetime

from incubator.run.run import Run
from incubator.schemas.run import FolderRecord, Gap, Manifest, ProgressEvent, Status

# More gaps of one kind than this are listed as one.
MAX_ALIKE = 10


def close_run(run: Run, result: object = None) -> FolderRecord:
    """Without a result, the flow did not get to its end."""
    if run.record is not None:
        return run.record
    run.closing = True
    if result is None and run.was_complete:
        run.gaps.clear()
    elif result is None:
        run.record_missing(Gap(what="the rest of the run", why=run.gate.stop_reason or "It broke off."))
    run.record = record = _report(run, result)
    run.ledger.record(record)
    status = record.manifest.status
    data = {"status": status, "folder": str(record.folder), "cost_usd": record.manifest.cost_usd}
    run.events.emit(ProgressEvent(type="run_finished", stage="report", message=status, data=data))
    return record


def _report(run: Run, result: object) -> FolderRecord:
    with run.writing():
        run.folder.sweep()
    record = run.job.gather(run, result)
    record = record.model_copy(update={"manifest": _final(run, record)})
    with run.writing():
        run.job.reports.write_reports(record)
    # Last, so that "complete" is only ever said of a folder that holds its report.
    run.save_manifest(**dict(_final(run, record, record.manifest.finished_at)))
    # Once more, since that very write may have failed.
    run.manifest = _final(run, record, record.manifest.finished_at)
    return record.model_copy(update={"manifest": run.manifest})


def _final(run: Run, record: FolderRecord, finished_at: datetime | None = None) -> Manifest:
    missing = _condensed(run.gaps)
    stop_reason = run.gate.stop_reason if missing else None
    status: Status = "complete"
    if missing:
        status = "partial" if record.has_results or stop_reason else "failed"
    finished_at = run.manifest.finished_at if run.was_complete else finished_at or datetime.now(UTC)
    return run.snapshot(status=status, stop_reason=stop_reason, missing=missing, finished_at=finished_at)


def _condensed(gaps: list[Gap]) -> list[Gap]:
    """Whole ventures and providers first, and in an order that does not depend on timing."""
    alike = defaultdict(list)
    for gap in dict.fromkeys(gaps):
        alike[gap.step, gap.provider, gap.why].append(gap)
    listed = []
    for (step, provider, why), group in alike.items():
        if step and len(group) > MAX_ALIKE:
            what = f"{len(group):,} {step.replace('_', ' ')} calls to {provider}"
            group = [Gap(what=what, why=why, step=step, provider=provider)]
        listed += group
    return sorted(listed, key=lambda gap: (gap.step not in (None, "preflight"), gap.what, gap.idea_id or ""))
