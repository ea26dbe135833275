"""What a reader must know before trusting the ranking."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from incubator.intake.grid import listed
from incubator.report.text import at_most, counted, sentence, shorten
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
# A vendor's id for a request does not make two causes differ.
_REQUEST_ID = re.compile(r"\b(?=[\w-]{0,60}\d)[\w-]{8,}")
# What one call of a step gives, where that is not the step's name.
_ANSWERS = {
    "ideas": "idea list",
    "feedback": "idea score",
    "selection": "idea choice",
    "diligence": "diligence report",
}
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
    """The notices of a memo that is sent on. Causes and warnings would name files and other companies."""
    found = []
    if manifest.status in _UNFINISHED:
        text = "Some work is missing, and finishing it may change this memo."
        found.append(Notice(_UNFINISHED[manifest.status][0], text, level="severe"))
    return found + _about_the_judges(manifest)


def notices_of(manifest: Manifest, titles: Mapping[str, str], notes: list[str]) -> list[Notice]:
    """A run's notices, the gravest first. `titles` are by idea or deal id, and `notes` are the ranking's."""
    found = []
    if manifest.status in _UNFINISHED:
        title, text = _UNFINISHED[manifest.status]
        text = text.format(subject="venture" if manifest.settings.kind in WITH_FOUNDERS else "deal")
        reason = f"{sentence(shorten(manifest.stop_reason, 500))} " if manifest.stop_reason else ""
        causes = what_is_missing(manifest, titles)
        found.append(Notice(title, reason + text, at_most(causes, MOST_LINES, layout.MANIFEST), "severe"))
    found += _about_the_judges(manifest)
    if warnings := warnings_of(manifest):
        found.append(_listed("Warning." if len(warnings) == 1 else "Warnings.", warnings, layout.MANIFEST))
    if notes:
        found.append(replace(_listed("About the ranking.", notes, layout.RANKINGS), level="quiet"))
    return found


def what_is_missing(manifest: Manifest, titles: Mapping[str, str]) -> list[str]:
    # A long step that was given up has calls that nobody counted.
    uncounted = {gap.step for gap in manifest.missing if not gap.calls}
    totals = {
        step: held + sum(gap.calls for gap in manifest.missing if gap.step == step)
        for step, held in manifest.answers.items()
        if step not in uncounted
    }
    return missing_by_cause(manifest.missing, titles, manifest.stop_reason, totals)


def missing_by_cause(
    gaps: Iterable[Gap],
    titles: Mapping[str, str],
    said: str | None = None,
    totals: Mapping[str, int] | None = None,
) -> list[str]:
    """A line for each cause, the commonest first. `said` is a cause that the reader has just been given."""
    by_cause: dict[str, list[Gap]] = defaultdict(list)
    for gap in gaps:
        by_cause[_REQUEST_ID.sub("", shorten(gap.why, 400))].append(gap)
    lines = []
    for group in sorted(by_cause.values(), key=lambda group: -sum(gap.calls or 1 for gap in group)):
        why = "" if group[0].why == said else sentence(shorten(group[0].why, 400))
        calls = _missing_calls([gap for gap in group if gap.calls], titles, totals or {})
        others = "; ".join(at_most([shorten(gap.what, 120) for gap in group if not gap.calls], 3))
        rest = others and f"{'Also missing:' if calls else 'Missing:'} {sentence(others)}"
        lines.append(" ".join(filter(None, [why, calls, rest])))
    return lines


def _missing_calls(gaps: list[Gap], titles: Mapping[str, str], totals: Mapping[str, int]) -> str:
    """A count by step, such as "4 of 12 decisions are missing.", with any seat or subject that all share."""
    counts: Counter[str] = Counter()
    for gap in gaps:
        counts[gap.step or "call"] += gap.calls
    if not counts:
        return ""
    words = listed(
        [_share(step, counts[step], totals.get(step)) for step in sorted(counts, key=counts.__getitem__)]
    )
    seat, subject = gaps[0].provider, gaps[0].idea_id
    if seat and all(gap.provider == seat for gap in gaps):
        words += f" from {seat}"
    if subject and subject in titles and all(gap.idea_id == subject for gap in gaps):
        words += f" on “{shorten(titles[subject], 40)}”"
    return f"{words[0].upper()}{words[1:]} {'is' if counts.total() == 1 else 'are'} missing."


def _share(step: str, missing: int, total: int | None) -> str:
    step = step.removeprefix("deal_")
    whole = counted(total or missing, _ANSWERS.get(step, step.replace("_", " ")))
    if not total or total == 1:
        return whole
    return f"all {whole}" if missing == total else f"{missing:,} of {whole}"


def _about_the_judges(manifest: Manifest) -> list[Notice]:
    found = [Notice("Simulated run.", SIMULATED)] if manifest.simulated else []
    if shared := _shared_models(manifest.settings):
        text = "Their opinions are not independent, and one may favour another's work."
        found.append(Notice("Seats share a model.", text, shared))
    return found


def warnings_of(manifest: Manifest) -> list[str]:
    """A run's warnings without the routine notes on the user's files, which the page lists further down."""
    files = filter(None, [manifest.settings.ideas_file, manifest.settings.companies_file])
    routine = tuple(note for file in files for note in file.routine_notes)
    routine += tuple(manifest.routine_notes)
    return [warning for warning in dict.fromkeys(manifest.warnings) if not warning.endswith(routine)]


def _listed(title: str, lines: list[str], whole_list: str) -> Notice:
    shown = at_most([shorten(line, 600) for line in lines], MOST_LINES, whole_list)
    return Notice(title, shown[0]) if len(shown) == 1 else Notice(title, lines=shown)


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
