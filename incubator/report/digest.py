"""The short message that says how a run went."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from incubator.report.advice import advice
from incubator.report.digest_delivery import deliver
from incubator.report.text import money, shorten
from incubator.schemas.run import FolderRecord, Manifest
from incubator.store import layout

PROBLEMS_SHOWN = 4
SIMULATED = "Simulated: no model was asked and no money was spent."

_LOOKALIKES = str.maketrans("<>", "\u2039\u203a")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


class Digest(NamedTuple):
    title: str
    body: str


def dated_title(kind: str, record: FolderRecord) -> str:
    return f"Incubator {kind} {record.manifest.status}, {record.manifest.started_at:%Y-%m-%d}"


def digest_of(record: FolderRecord, title: str, results: list[list[str]]) -> Digest:
    """Plain text, short enough for one chat message. Each of `results` is the lines of a paragraph."""
    manifest = record.manifest
    paragraphs = [
        [SIMULATED] if manifest.simulated else [],
        *results,
        [cost_line([manifest])],
        _problems(manifest),
        _whereabouts(manifest, record.folder.absolute()),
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


def cost_line(manifests: Sequence[Manifest]) -> str:
    label = "Simulated cost" if any(manifest.simulated for manifest in manifests) else "Cost"
    spends = [spend for manifest in manifests for spend in manifest.providers.items()]
    known = sum(used.cost_usd or 0 for _, used in spends)
    amount = money(known, sum(manifest.unconfirmed_usd for manifest in manifests))
    if all(manifest.cost_usd is not None for manifest in manifests):
        return f"{label}: {amount}"
    unpriced = ", ".join(dict.fromkeys(name for name, used in spends if used.cost_usd is None))
    floor = f", at least {amount}" if known else ""
    return f"{label}: unknown{floor}" + (f" (no price for {shorten(unpriced, 80)})" if unpriced else "")


def _problems(manifest: Manifest) -> list[str]:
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


def _whereabouts(manifest: Manifest, folder: Path) -> list[str]:
    report = folder / layout.REPORT
    lines = [f"Report: {report}" if report.is_file() else f"No report was written. The run is in {folder}"]
    if to_finish := advice(manifest, folder):
        lines.append(str(to_finish))
    return lines
