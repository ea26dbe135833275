"""Ends a run, however far it got: the last files, the ranking, the report and the ledger."""

from collections import defaultdict
from datetime import UTC, datetime

from incubator.run.run import Run
from incubator.schemas.run import FolderRecord, Gap, Manifest, ProgressEvent, RunRecord, Status
from incubator.schemas.screen import ScreenRecord

# More gaps of one kind than this are listed as one.
MAX_ALIKE = 10


def report(run: Run, record: FolderRecord) -> None:
    """Writes the report, the final `run.json` and the ledger's rows."""
    run.closing = True
    record = record.model_copy(update={"manifest": _final(run, record)})
    with run.writing():
        run.folder.sweep()
        run.job.reports.write_reports(record)
    # Last, so that "complete" is only ever said of a folder that holds its report.
    run.save_manifest(**dict(_final(run, record, record.manifest.finished_at)))
    # Once more, since that very write may have failed.
    run.manifest = _final(run, record, record.manifest.finished_at)
    run.record = record.model_copy(update={"manifest": run.manifest})
    run.ledger.record(run.record)
    status = run.manifest.status
    data = {"status": status, "folder": str(record.folder), "cost_usd": run.manifest.cost_usd}
    run.events.emit(ProgressEvent(type="run_finished", stage="report", message=status, data=data))


def report_broken_off(run: Run) -> None:
    """Reports a run whose flow did not get to its end."""
    if run.was_complete:
        run.gaps.clear()
    else:
        run.record_missing(Gap(what="the rest of the run", why=run.gate.stop_reason or "It broke off."))
    report(run, run.job.rank(run))


def _final(run: Run, record: FolderRecord, finished_at: datetime | None = None) -> Manifest:
    missing = _condensed(run.gaps)
    stop_reason = run.gate.stop_reason if missing else None
    status: Status = "complete"
    if missing:
        status = "partial" if record.has_results or stop_reason else "failed"
    finished_at = run.manifest.finished_at if run.was_complete else finished_at or datetime.now(UTC)
    stop = {"stop_reason": stop_reason, "stopped_by": stop_reason and run.gate.stopped_by}
    answers = _answers(record) if missing else {}
    return run.snapshot(status=status, missing=missing, answers=answers, finished_at=finished_at, **stop)


def _answers(record: FolderRecord) -> dict[str, int]:
    if isinstance(record, RunRecord):
        return {
            "feedback": len(record.feedback),
            "review": sum(len(held.reviews) for venture in record.ventures for held in venture.rounds),
            "decision": sum(len(venture.decisions) for venture in record.ventures),
            "comparison": len(record.comparisons),
        }
    if isinstance(record, ScreenRecord):
        return {
            "assessment": len(record.assessments),
            "diligence": len(record.diligence),
            "deal_decision": len(record.decisions),
            "deal_comparison": len(record.comparisons),
        }
    return {}


def _condensed(gaps: list[Gap]) -> list[Gap]:
    """Whole ventures and providers first, and in an order that does not depend on timing."""
    alike = defaultdict(list)
    for gap in dict.fromkeys(gaps):
        alike[gap.step, gap.provider, gap.why].append(gap)
    listed = []
    for (step, provider, why), group in alike.items():
        if step and sum(gap.calls for gap in group) > MAX_ALIKE:
            what = f"{len(group):,} {step.replace('_', ' ')} calls to {provider}"
            group = [Gap(what=what, why=why, step=step, provider=provider, calls=len(group))]
        listed += group
    return sorted(listed, key=lambda gap: (gap.step not in (None, "preflight"), gap.what, gap.idea_id or ""))
