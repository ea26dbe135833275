"""What a reader must know before trusting the ranking."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

from incubator.report.text import shorten
from incubator.report.view import title_of
from incubator.schemas.run import Gap, Manifest, RunRecord
from incubator.schemas.settings import Settings
from incubator.store import layout

DISCLAIMER = (
    "These are the opinions of language models. Their figures, companies and claims are unchecked, "
    "and no score predicts whether a startup will succeed."
)
SIMULATED = "It shows how the incubator works. Simulated scores and text are no real model's judgement."

MOST_LINES = 8
EXAMPLES = 3
_REQUEST_ID = re.compile(r"\b(?=[\w-]{0,60}\d)[\w-]{8,}")
_IDEA_ID = re.compile(r"idea-[0-9a-f]{12}")
# These notes on a user's file tell of nothing lost or guessed. The page lists them further down.
_ROUTINE_NOTE = re.compile(
    r"Withheld as |Contact details inside|Kept, with the same|"
    r"Skipped .*: (above the headings|a totals row|the headings again)"
)
_UNFINISHED = {
    "running": ("Unfinished run.", "It is still going, or it was killed."),
    "partial": ("Partial run.", "Some work is missing, and finishing it may change the ranking."),
    "failed": ("Failed run.", "No venture reached a decision."),
}


@dataclass(frozen=True)
class Notice:
    title: str
    text: str = ""
    lines: list[str] = field(default_factory=list)
    level: Literal["severe", "warning", "quiet"] = "warning"


def notices(record: RunRecord) -> list[Notice]:
    """The gravest first. Only the notice about missing work is severe."""
    manifest = record.manifest
    found = []
    if manifest.status in _UNFINISHED:
        title, text = _UNFINISHED[manifest.status]
        reason = f"{sentence(shorten(manifest.stop_reason, 500))} " if manifest.stop_reason else ""
        found.append(Notice(title, reason + text, _causes(record), "severe"))
    if manifest.simulated:
        found.append(Notice("Simulated run.", SIMULATED))
    if shared := _shared_models(manifest.settings):
        text = "Their opinions are not independent, and one may favour another's work."
        found.append(Notice("Seats share a model.", text, shared))
    if warnings := _warnings(manifest):
        found.append(_listed("Warning." if len(warnings) == 1 else "Warnings.", warnings, layout.MANIFEST))
    if notes := record.rankings.portfolio.notes:
        found.append(replace(_listed("About the ranking.", notes, layout.RANKINGS), level="quiet"))
    return found


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def _warnings(manifest: Manifest) -> list[str]:
    files = filter(None, [manifest.settings.ideas_file, manifest.settings.companies_file])
    routine = tuple(note for file in files for note in file.notes if _ROUTINE_NOTE.match(note))
    return [warning for warning in dict.fromkeys(manifest.warnings) if not warning.endswith(routine)]


def _listed(title: str, lines: list[str], whole_list: str) -> Notice:
    shown = [shorten(line, 600) for line in lines[:MOST_LINES]]
    if len(lines) > MOST_LINES:
        shown.append(f"And {len(lines) - MOST_LINES:,} more, listed in {whole_list}.")
    return Notice(title, shown[0]) if len(shown) == 1 else Notice(title, lines=shown)


def _causes(record: RunRecord) -> list[str]:
    """One line per cause, the commonest first. Vendors' request ids do not make causes differ."""
    by_cause: dict[str, list[Gap]] = defaultdict(list)
    for gap in record.manifest.missing:
        by_cause[_REQUEST_ID.sub("", shorten(gap.why, 400))].append(gap)
    groups = sorted(by_cause.values(), key=len, reverse=True)
    lines = [_cause(record, gaps) for gaps in groups[:MOST_LINES]]
    if rest := groups[MOST_LINES:]:
        lines.append(f"And {sum(map(len, rest)):,} more from other causes, listed in {layout.MANIFEST}.")
    return lines


def _cause(record: RunRecord, gaps: list[Gap]) -> str:
    def title(found: re.Match[str]) -> str:
        titles = (f"“{shorten(title_of(i), 40)}”" for i in record.ideas if i.idea_id == found[0])
        return next(titles, found[0])

    examples = "; ".join(_IDEA_ID.sub(title, shorten(gap.what, 120)) for gap in gaps[:EXAMPLES])
    if len(gaps) > EXAMPLES:
        examples += f"; and {len(gaps) - EXAMPLES:,} more"
    # The reason for stopping already heads the notice.
    why = "" if gaps[0].why == record.manifest.stop_reason else f"{sentence(shorten(gaps[0].why, 400))} "
    return f"{why}Missing: {sentence(examples)}"


def _shared_models(settings: Settings) -> list[str]:
    roles = settings.roles
    seated = {*roles.founders, *roles.advisors, *roles.investors}
    seats = defaultdict(list)
    for provider in settings.providers:
        if provider.name in seated and provider.type != "simulated":
            # A router lists the same model under its vendor's name: "vendor/model".
            model = provider.model if provider.type == "local" else provider.model.rpartition("/")[2]
            seats[model.casefold()].append(provider)
    return [
        f"Seats {', '.join(provider.name for provider in group)} use {shorten(group[0].model, 120)}."
        for group in seats.values()
        if len(group) > 1
    ]
