"""What a partner looks at first: what is new since the last screen, and what needs a person."""

from collections import Counter
from typing import NamedTuple

from incubator.report.screen.view import TOP, DealView, ScreenView
from incubator.report.text import at_most, counted, shorten
from incubator.schemas.deals import WORTH_MEETING


class DealGroup(NamedTuple):
    key: str
    """Names its filter on the page."""
    title: str
    items: list[tuple[DealView, str]]
    """Each deal, with a few words on why it is listed."""


def changes(view: ScreenView) -> str:
    """A tally such as "130 unchanged, 15 new, 5 changed.", or "" with no screen to compare with."""
    record = view.record
    if not record.previous_run_id or not record.outcomes:
        return ""
    count = Counter(outcome.change for outcome in record.outcomes)
    reused = f" {counted(record.reused, 'opinion')} reused at no cost." if record.reused else ""
    left = f" No longer listed: {'; '.join(at_most(record.left, 5))}." if record.left else ""
    return f"{count['same']:,} unchanged, {count['new']:,} new, {count['changed']:,} changed.{reused}{left}"


def fresh(view: ScreenView) -> DealGroup:
    items = [
        (entry, f"{entry.outcome.change}, {entry.outcome.verdict}, rank {entry.place.rank}")
        for entry in view.entries
        if view.record.previous_run_id and entry.worth_meeting and entry.outcome.change != "same"
    ]
    return DealGroup("fresh", "New or changed, and worth meeting", items)


def moved(view: ScreenView) -> DealGroup:
    """Deals that won or lost a meeting, or moved at the top. Below it, each new deal shifts every rank."""
    top = max(TOP, len(view.finalists))
    dropped, shifted = [], []
    for entry in view.entries:
        now, before = entry.outcome.rank, entry.outcome.previous_rank
        verdict, was = entry.outcome.verdict, entry.outcome.previous_verdict
        if before and not now and before <= top:
            dropped.append((entry, f"was rank {before:,}, now {verdict}"))
        elif was and (
            (was != verdict and {was, verdict} & WORTH_MEETING) or (not before and now and now <= top)
        ):
            dropped.append((entry, f"was {was}, now {verdict}" + (f" at rank {now:,}" if now else "")))
        elif before and now and now != before and min(now, before) <= top:
            shifted.append((entry, f"{'up' if now < before else 'down'} from {before:,} to {now:,}"))
    shifted.sort(key=lambda item: -abs(item[0].climb))
    return DealGroup("moved", "Moved at the top", dropped + shifted)


def for_a_person(view: ScreenView) -> list[DealGroup]:
    differing, conflicts, planted = [], [], []
    for entry in view.entries:
        outcome = entry.outcome
        if outcome.differs_from_mark:
            differing.append((entry, difference(entry)))
        if near := entry.conflicts:
            conflicts.append((entry, f"near {shorten(near[0].company.name or 'a company of yours', 60)}"))
        kinds = {"words for the judge": outcome.planted, "hidden text in its deck": entry.deal.hidden}
        if any(kinds.values()):
            planted.append((entry, ", ".join(kind for kind, found in kinds.items() if found)))
    groups = [
        DealGroup("differs", "You and the models differ", differing),
        DealGroup("conflict", "Possible portfolio conflict", conflicts),
        DealGroup("planted", "Planted or hidden text", planted),
    ]
    return [group for group in groups if group.items]


def difference(entry: DealView) -> str:
    outcome = entry.outcome
    if outcome.mark and outcome.mark.verdict == "pass":
        return f"you marked it pass, and the models rank it {entry.place.rank}"
    theirs = "a rule excludes it" if outcome.verdict == "excluded" else "the models would pass"
    return f"you marked it meet, and {theirs}"


def by_rule(view: ScreenView) -> list[DealGroup]:
    """Who was excluded by each rule, in the order of the criteria."""
    return [
        DealGroup(f"rule{n}", rule, [(one, "") for one in view.entries if rule in one.outcome.failed_rules])
        for n, rule in enumerate(view.record.criteria.rules)
    ]
