"""The short message that says how a run went."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from incubator.report.advice import advice
from incubator.report.digest_delivery import deliver
from incubator.report.notices import warnings_of, what_is_missing
from incubator.report.text import at_most, money, shorten
from incubator.schemas.run import FolderRecord, Manifest
from incubator.store import layout

PROBLEMS_SHOWN = 4
SIMULATED = "Simulated: no model was asked and no money was spent."

_LOOKALIKES = str.maketrans("<>", "\u2039\u203a")
_MENTION = re.compile(r"(?<!\w)@(?=\w)")


class Digest(NamedTuple):
    title: str
    body: str


def digest_of(record: FolderRecord, results: list[list[str]]) -> Digest:
    """Plain text, short enough for one chat message. Each of `results` is the lines of a paragraph."""
    manifest, folder = record.manifest, record.folder.absolute()
    report = folder / layout.REPORT
    where = f"Report: {report}" if report.is_file() else f"No report was written. The run is in {folder}"
    paragraphs = [
        [SIMULATED] if manifest.simulated else [],
        *([inert(line, 300) for line in lines] for lines in results),
        [cost_line([manifest])],
        _problems(manifest),
        [where, str(to_finish)] if (to_finish := advice(manifest, folder)) else [where],
    ]
    return Digest(_title(manifest), "\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def refusal_digest(message: str) -> Digest:
    return Digest("Incubator run refused", f"The run did not start.\n\n{inert(message, 1500)}")


def breakdown_digest(name: str, ending: str, message: str) -> Digest:
    """The digest of a run that crashed or was killed before it could send its own."""
    return Digest(f"Incubator run {ending}: {inert(name, 60)}", inert(message, 1500))


def notify_url() -> str:
    return os.environ.get("INCUBATOR_NOTIFY_URL", "").strip()


def send_to_url(url: str, digest: Digest) -> str | None:
    """Sends to each space-separated Apprise URL. Never raises: returns what went wrong, if anything."""
    return deliver(url.split(), digest.title, digest.body)


def inert(text: str, limit: int) -> str:
    """One line that a chat service does not act on, as it would on <!channel>, @everyone or [a](link)."""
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


def _title(manifest: Manifest) -> str:
    kind, sector = manifest.settings.kind, manifest.settings.pipeline.sector_focus
    name = {"develop": "run", "backtest": "back-test"}.get(kind, kind)
    title = f"Incubator {name} {manifest.status}, {manifest.started_at:%Y-%m-%d}"
    title += f": {inert(sector, 60)}" if sector and name == "run" else ""
    return f"[Simulated] {title}" if manifest.simulated else title


def _problems(manifest: Manifest) -> list[str]:
    problems = [f"Stopped early: {manifest.stop_reason}"] if manifest.stop_reason else []
    problems += what_is_missing(manifest, {})
    problems += warnings_of(manifest)
    lines = [f"- {inert(problem, 250)}" for problem in at_most(problems, PROBLEMS_SHOWN, layout.MANIFEST)]
    heading = "Warnings:" if manifest.status == "complete" else "What went wrong:"
    return [heading, *lines] if lines else []
