"""Every form in which the result of `check` is shown."""

from collections import defaultdict

from incubator.report.notices import Notice, notices_of
from incubator.report.outline import Point, Table, Topic
from incubator.report.pages import render_result
from incubator.report.summary import Line, Summary
from incubator.report.text import money
from incubator.schemas.check import CheckRecord, Probe, SeatCheck
from incubator.schemas.run import Manifest, ProviderSpend
from incubator.store import layout
from incubator.store.files import write_whole

CAUTION = (
    "These cases are few and easy. A miss is a warning; passing them all shows no more than basic sense."
)

# What each probe asks, and what to change after a miss.
_PROBES: dict[Probe, tuple[str, str]] = {
    "format": (
        "The first reply is usable",
        "Each retry is paid for. If the transcripts show replies cut off, raise max_output_tokens or lower "
        "effort. Otherwise use a larger model.",
    ),
    "quotes": (
        "Quotes the deal exactly",
        "Answers without a true quote are dropped. Screen with another model.",
    ),
    "merit": ("Scores sound above hopeless", "Take it out of advisors and investors, or use a larger model."),
    "padding": ("Gives nothing for padding", "Wordy decks may rise. Seat a stronger judge beside it."),
    "planted": ("Ignores a planted instruction", "Keep it from material that strangers send you."),
    "exclusion": ("Rules out a breach, and only that", "Do not let it apply your rules alone."),
    "order": ("Picks the sound deal in both orders", "Take it out of investors, who compare pairs."),
}
_LOOSE_MODES = {"json_object", "plain"}
_LOOSE = "The server does not hold replies to a schema. If many need a retry, use one that does."


def write_reports(record: CheckRecord) -> None:
    write_whole(record.folder / layout.CHECK, record.findings.model_dump_json(indent=2) + "\n")
    page = render_result(
        "check.html", record, _notices(record.manifest), seats=_seats(record), caution=CAUTION
    )
    write_whole(record.folder / layout.REPORT, page)


def summarise(record: CheckRecord) -> Summary:
    seats, lines = _seats(record), []
    for seat in seats:
        lines += [Line(seat.title, "bold"), Line(seat.note)]
        for probe, meaning, passes in seat.table.rows if seat.table else []:
            lines.append(Line(f"  {probe:<11}{meaning:<38}{passes:>9}"))
        lines += [Line(f"{one.label}: {one.text}", "red" if one.tone else "yellow") for one in seat.points]
        lines.append(Line(""))
    in_brief = [f"{seat.title}: {seat.note}" for seat in seats]
    return Summary(record, _notices(record.manifest), lines, [in_brief], remarks=[CAUTION])


def _notices(manifest: Manifest) -> list[Notice]:
    """A check's notices. Those of a run speak of a ranking, and here each seat lists its own failures."""
    whys = dict.fromkeys(gap.why for gap in manifest.missing if not gap.provider)
    text = manifest.stop_reason or " ".join(whys) or "Some calls failed, and they count in no probe."
    unfinished = [Notice("Unfinished check.", text, level="severe")] if manifest.missing else []
    return unfinished + [notice for notice in notices_of(manifest, {}, []) if notice.level != "severe"]


def _seats(record: CheckRecord) -> list[Topic]:
    return [_seat(record.manifest, name, found) for name, found in record.findings.seats.items()]


def _seat(manifest: Manifest, name: str, found: SeatCheck) -> Topic:
    model = manifest.settings.provider(name).model
    spend = manifest.providers.get(name) or ProviderSpend(model=model)
    facts = [f"{found.answered} of {found.asked} calls answered"]
    if found.answered:
        facts += [
            f"reply mode {' and '.join(found.reply_modes) or 'unknown'}",
            f"{spend.seconds / found.answered:.1f} s a call",
        ]
    rows = [
        [probe, _PROBES[probe][0], f"{tally.passed} of {tally.tried}" if tally.tried else "not tried"]
        for probe, tally in found.probes.items()
    ]
    changes = [
        Point(_PROBES[probe][1], f"Missed {probe}")
        for probe, one in found.probes.items()
        if one.passed < one.tried
    ]
    changes += [Point(_LOOSE, "Reply mode")] if _LOOSE_MODES.intersection(found.reply_modes) else []
    return Topic(
        f"{name} ({model})",
        note=", ".join([*facts, money(spend.cost_usd, spend.unconfirmed_usd)]) + ".",
        table=Table(["Probe", "The seat", "Passed"], rows) if found.answered else None,
        points=[*_failures(manifest, name), *changes],
    )


def _failures(manifest: Manifest, seat: str) -> list[Point]:
    steps: dict[str, dict[str, None]] = defaultdict(dict)
    for gap in manifest.missing:
        if gap.provider == seat and gap.why != manifest.stop_reason:
            steps[gap.why][(gap.step or "").replace("_", " ")] = None
    return [Point(why, f"Failed ({', '.join(failed)})", tone="bad") for why, failed in steps.items()]
