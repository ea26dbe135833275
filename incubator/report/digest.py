"""The short message that says how a run went."""

import os
import re
import shlex
from typing import NamedTuple

from incubator.report.digest_delivery import deliver
from incubator.report.text import counted, money, shorten
from incubator.schemas.run import RunRecord
from incubator.store import layout

VENTURES_SHOWN = 3
PROBLEMS_SHOWN = 4

_LOOKALIKES = str.maketrans("<>", "\u2039\u203a")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


class Digest(NamedTuple):
    title: str
    body: str


def run_digest(record: RunRecord) -> Digest:
    """Plain text, short enough for one chat message."""
    manifest = record.manifest
    sector = manifest.settings.pipeline.sector_focus
    title = f"Incubator run {manifest.status}, {manifest.started_at:%Y-%m-%d}"
    title += f": {inert(sector, 60)}" if sector else ""
    paragraphs = [
        ["Simulated: no model was asked and no money was spent."] if manifest.simulated else [],
        top_ventures(record),
        [_cost(record)],
        _problems(record),
        _whereabouts(record),
    ]
    body = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    return Digest(f"[Simulated] {title}" if manifest.simulated else title, body)


def refusal_digest(message: str) -> Digest:
    return Digest("Incubator run refused", f"The run did not start.\n\n{inert(message, 1500)}")


def breakdown_digest(name: str, ending: str, message: str) -> Digest:
    """For a run that could not speak for itself."""
    return Digest(f"Incubator run {ending}: {inert(name, 60)}", inert(message, 1500))


def notify_url() -> str:
    return os.environ.get("INCUBATOR_NOTIFY_URL", "").strip()


def send_to_url(url: str, digest: Digest) -> str | None:
    """Sends to each space-separated Apprise URL. Never raises: returns what went wrong, if anything."""
    return deliver(url.split(), digest.title, digest.body)


def inert(text: str, limit: int) -> str:
    """Chat services act on <!channel>, @everyone and [a](link) even in plain text."""
    return _MENTION.sub("\uff20", shorten(text, limit)).translate(_LOOKALIKES).replace("](", "] (")


def top_ventures(record: RunRecord) -> list[str]:
    built = {venture.idea.idea_id: (venture, venture.idea) for venture in record.ventures if venture.idea}
    ranked = [s for s in record.rankings.portfolio.standings if s.score is not None and s.idea_id in built]
    if not ranked:
        return ["No venture was ranked."]
    lines = [f"Top of {counted(len(ranked), 'ranked venture')} (models' opinions, not forecasts):"]
    for standing in ranked[:VENTURES_SHOWN]:
        venture, idea = built[standing.idea_id]
        backers = sum(decision.decision == "invest" for decision in venture.decisions)
        close = "; too close to call against the next" if standing.too_close_to_next else ""
        lines.append(
            f"{standing.rank}. {inert(idea.title, 80)} ({venture.founder}): {standing.score:.1f}/10, "
            f"{backers} of {len(venture.decisions)} would invest{close}"
        )
    return lines


def _cost(record: RunRecord) -> str:
    manifest = record.manifest
    label = "Simulated cost" if manifest.simulated else "Cost"
    if manifest.cost_usd is not None:
        return f"{label}: {money(manifest.cost_usd, manifest.unconfirmed_usd)}"
    known = sum(used.cost_usd or 0 for used in manifest.providers.values())
    unpriced = ", ".join(name for name, used in manifest.providers.items() if used.cost_usd is None)
    floor = f", at least {money(known)}" if known else ""
    return f"{label}: unknown{floor}" + (f" (no price for {shorten(unpriced, 80)})" if unpriced else "")


def _problems(record: RunRecord) -> list[str]:
    manifest = record.manifest
    # One outage leaves dozens of gaps, and the reader needs its cause once.
    causes: dict[str, list[str]] = {}
    for gap in manifest.missing:
        causes.setdefault(gap.why, []).append(gap.what)
    problems = [f"Stopped early: {manifest.stop_reason}"] if manifest.stop_reason else []
    for why, (first, *others) in causes.items():
        more = f" and {len(others):,} more" if others else ""
        cause = "" if why == manifest.stop_reason else f" ({why})"
        problems.append(f"Missing: {shorten(first, 60)}{more}{cause}")
    problems += dict.fromkeys(manifest.warnings)
    lines = [f"- {inert(problem, 200)}" for problem in problems[:PROBLEMS_SHOWN]]
    if len(problems) > PROBLEMS_SHOWN:
        lines.append(f"- and {len(problems) - PROBLEMS_SHOWN:,} more, listed in {layout.MANIFEST}")
    heading = "Warnings:" if manifest.status == "complete" else "What went wrong:"
    return [heading, *lines] if lines else []


def _whereabouts(record: RunRecord) -> list[str]:
    folder = record.folder.absolute()
    report = folder / layout.REPORT
    lines = [f"Report: {report}" if report.is_file() else f"No report was written. The run is in {folder}"]
    if record.manifest.status != "complete":
        lines.append(f"To finish it: incubator run --resume {shlex.quote(str(folder))}")
    return lines
