"""Reads past deals, and keeps from the judges whatever would tell them how each one ended."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from incubator.config.options import BacktestOptions
from incubator.deals.backtest.giveaways import gives_away
from incubator.deals.backtest.masking import masked
from incubator.deals.identity import deal_of_row, with_unique_ids
from incubator.deals.planted import without_planted
from incubator.errors import ConfigError
from incubator.intake import read_rows
from incubator.intake.grid import MAX_BYTES, listed, quoted
from incubator.intake.headings import key
from incubator.intake.sheet import ColumnUse, SheetEntry
from incubator.intake.text import read_bytes
from incubator.schemas.backtest import Case, History
from incubator.schemas.deals import Deal

_NO_OUTCOME = {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "#n/a", "null", "nan"}


def read_history(options: BacktestOptions) -> History:
    if not (options.file and options.outcome_column):
        raise ConfigError(
            "Name a file of past deals and the column with their outcomes, as in "
            "`incubator backtest past.csv --outcome-column Decision --positive Invested`."
        )
    path = Path(options.file).expanduser()
    outcome_column, keep_names = options.outcome_column, options.keep_names
    sheet = read_rows(path, outcome_column=outcome_column, **options.columns())
    known = [entry for entry in sheet.entries if _plain(entry.outcome or "") not in _NO_OUTCOME]
    where = f"column {quoted(outcome_column)} of {path}"
    wanted = _positive_values(_texts(options.positive), known, where)
    entries = [entry for entry in known if not entry.skipped]
    deals = with_unique_ids(
        [deal_of_row(entry.source, f"{path.name}, {sheet.counted_in}") for entry in entries]
    )
    cases = [
        Case(deal=deal, outcome=entry.outcome or "", positive=_plain(entry.outcome or "") in wanted)
        for deal, entry in zip(deals, entries, strict=True)
        if not deal.unread
    ]
    if len({case.positive for case in cases}) < 2:
        how_many = "every" if cases and cases[0].positive else "no"
        raise ConfigError(
            f"A back-test needs both kinds of row, but {how_many} row with a description is positive in "
            f"{where}. Add rows of the other kind, or change --positive."
        )

    telling = _telling_columns(cases)
    asked_for = [column.heading for column in sheet.columns if _is_among(column, options.keep_column or ())]
    kept = {"description", *asked_for}
    giveaways = {label: how for label, how in telling.items() if label not in kept}
    shown = [without_planted(case.deal) for case in cases]
    shown = [_without_columns(deal, giveaways) for deal in (shown if keep_names else masked(shown))]
    warnings = [
        f"Judges see {quoted(label)}, which may give the outcome away by {how}."
        for label, how in telling.items()
        if label in kept
    ]
    if not keep_names and not sheet.headings("name"):
        warnings.append("No column of names was found, so names are not masked. Name it with --name-column.")
    return History(
        file_sha256=sheet.file_sha256,
        asked=_asked(options),
        positive=list(wanted.values()),
        keep_names=keep_names,
        cases=[case.model_copy(update={"deal": deal}) for case, deal in zip(cases, shown, strict=True)],
        without_outcome=len(sheet.entries) - len(known),
        unreadable=len(known) - len(cases),
        notes=[
            *sheet.notes,
            *(
                f"Withheld {quoted(label)}, which gives the outcome away by {how}. --keep-column shows it."
                for label, how in giveaways.items()
            ),
        ],
        warnings=warnings,
    )


def check_resume_options(history: History, options: BacktestOptions) -> None:
    """A resume may repeat the first command, or leave any of it out."""
    changed = [name for name, values in _asked(options).items() if values != history.asked.get(name)]
    if options.file:
        data = read_bytes(Path(options.file).expanduser(), what="file", max_bytes=MAX_BYTES["ideas"])
        changed += ["file"] * (hashlib.sha256(data).hexdigest() != history.file_sha256)
    if changed:
        raise ConfigError(
            f"Cannot resume with another {', '.join(changed)}: that would alter finished work. "
            "Leave it out, or start a new run."
        )


def _asked(options: BacktestOptions) -> dict[str, list[str]]:
    own = {name: getattr(options, name) for name in ("outcome_column", "positive", "keep_names")}
    given = {name: ",".join(_texts(value)) for name, value in (own | options.columns()).items() if value}
    return {name: sorted(map(_plain, text.split(","))) for name, text in given.items()}


def _texts(value: object) -> list[str]:
    """From Python, the positive value may be one or several, and a number or True."""
    several = value if isinstance(value, list | tuple | set) else [value]
    return [str(each) for each in several if each is not None]


def _plain(outcome: str) -> str:
    """A data frame writes 1 as 1.0 once a cell is empty."""
    text = " ".join(outcome.casefold().split())
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def _positive_values(positive: Sequence[str], entries: Sequence[SheetEntry], where: str) -> dict[str, str]:
    """Each in its plain form, and as the file writes it. A comma parts values, unless it is part of one."""
    counts = Counter(_plain(entry.outcome or "") for entry in entries)
    written = {_plain(entry.outcome or ""): entry.outcome or "" for entry in reversed(entries)}
    if not counts:
        raise ConfigError(f"No row has an outcome in {where}. Fill it in, or name another --outcome-column.")
    values = [part for text in positive for part in ([text] if _plain(text) in counts else text.split(","))]
    values = [value for value in values if value.strip()]
    unknown = [quoted(value) for value in values if _plain(value) not in counts]
    if unknown or not values:
        found = listed([f"{quoted(written[value])} ({count:,})" for value, count in counts.most_common()], 30)
        problem = f"No row has {listed(unknown)} in {where}" if unknown else f"No value of {where} is chosen"
        raise ConfigError(f"{problem}. It holds {found}. Give --positive one or more of these.")
    return {_plain(value): written[_plain(value)] for value in values}


def _telling_columns(cases: Sequence[Case]) -> dict[str, str]:
    rows = [{part.label: part.value for part in case.deal.material} for case in cases]
    positives = [case.positive for case in cases]
    labels = dict.fromkeys(label for row in rows for label in row if label != "name")
    found = {label: gives_away([row.get(label, "") for row in rows], positives) for label in labels}
    return {label: how for label, how in found.items() if how}


def _is_among(column: ColumnUse, named: Sequence[str]) -> bool:
    return any(name.strip() == str(column.number) or key(name) == key(column.heading) for name in named)


def _without_columns(deal: Deal, labels: Collection[str]) -> Deal:
    return deal.model_copy(update={"material": [part for part in deal.material if part.label not in labels]})
