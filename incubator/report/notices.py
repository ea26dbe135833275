"""What a reader must know before trusting the ranking."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from incubator.report.text import shorten
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.run import Gap, Manifest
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
_SUBJECT_ID = re.compile(r"(?:idea|deal)-[0-9a-f]{12}")
_UNFINISHED = {
    "running": ("Unfinished run.", "It is still going, or it was killed."),
    "partial": ("Partial run.", "Some work is missing, and finishing it may change the ranking."),
    "failed": ("Failed run.", "No {subject} reached a decision."),
}


@dataclass(frozen=True)
class Notice:
    title: str
    text: str = ""
    lines: list[str] = field(default_factory=list)
    level: Literal["severe", "warning", "quiet"] = "warning"


def notices_for_outsiders(manifest: Manifest) -> list[Notice]:
    """For a file that is sent on. Causes and warnings would name the fund's files and other companies."""
    found = []
    if manifest.status in _UNFINISHED:
        text = "Some work is missing, and finishing it may change this memo."
        found.append(Notice(_UNFINISHED[manifest.status][0], text, level="severe"))
    return found + _about_the_judges(manifest)


def notices_of(manifest: Manifest, titles: Mapping[str, str], notes: list[str]) -> list[Notice]:
    """The gravest first. `titles` are by idea or deal id, and `notes` are the ranking's."""
    found = []
    if manifest.status in _UNFINISHED:
        title, text = _UNFINISHED[manifest.status]
        text = text.format(subject="venture" if manifest.settings.kind in WITH_FOUNDERS else "deal")
        reason = f"{sentence(shorten(manifest.stop_reason, 500))} " if manifest.stop_reason else ""
        found.append(Notice(title, reason + text, _causes(manifest, titles), "severe"))
    found += _about_the_judges(manifest)
    if warnings := _warnings(manifest):
        found.append(_listed("Warning." if len(warnings) == 1 else "Warnings.", warnings, layout.MANIFEST))
    if notes:
        found.append(replace(_listed("About the ranking.", notes, layout.RANKINGS), level="quiet"))
    return found


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def _about_the_judges(manifest: Manifest) -> list[Notice]:
    found = [Notice("Simulated run.", SIMULATED)] if manifest.simulated else []
    if shared := _shared_models(manifest.settings):
        text = "Their opinions are not independent, and one may favour another's work."
        found.append(Notice("Seats share a model.", text, shared))
    return found


def _warnings(manifest: Manifest) -> list[str]:
    files = filter(None, [manifest.settings.ideas_file, manifest.settings.companies_file])
    routine = tuple(note for file in files for note in file.routine_notes)
    routine += tuple(manifest.routine_notes)
    return [warning for warning in dict.fromkeys(manifest.warnings) if not warning.endswith(routine)]


def _listed(title: str, lines: list[str], whole_list: str) -> Notice:
    shown = [shorten(line, 600) for line in lines[:MOST_LINES]]
    if len(lines) > MOST_LINES:
        shown.append(f"And {len(lines) - MOST_LINES:,} more, listed in {whole_list}.")
    return Notice(title, shown[0]) if len(shown) == 1 else Notice(title, lines=shown)


def _causes(manifest: Manifest, titles: Mapping[str, str]) -> list[str]:
    """One line per cause, the commonest first. Vendors' request ids do not make causes differ."""
    by_cause: dict[str, list[Gap]] = defaultdict(list)
    for gap in manifest.missing:
        by_cause[_REQUEST_ID.sub("", shorten(gap.why, 400))].append(gap)
    groups = sorted(by_cause.values(), key=len, reverse=True)
    lines = [_cause(manifest, titles, gaps) for gaps in groups[:MOST_LINES]]
    if rest := groups[MOST_LINES:]:
        lines.append(f"And {sum(map(len, rest)):,} more from other causes, listed in {layout.MANIFEST}.")
    return lines


def _cause(manifest: Manifest, titles: Mapping[str, str], gaps: list[Gap]) -> str:
    def title(found: re.Match[str]) -> str:
        return f"“{shorten(titles[found[0]], 40)}”" if found[0] in titles else found[0]

    examples = "; ".join(_SUBJECT_ID.sub(title, shorten(gap.what, 120)) for gap in gaps[:EXAMPLES])
    if len(gaps) > EXAMPLES:
        examples += f"; and {len(gaps) - EXAMPLES:,} more"
    # The reason for stopping already heads the notice.
    why = "" if gaps[0].why == manifest.stop_reason else f"{sentence(shorten(gaps[0].why, 400))} "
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
