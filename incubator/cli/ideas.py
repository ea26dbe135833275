"""`incubator ideas`: shows how lists and decks are read."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from incubator.deals.reading import DealFlow
    from incubator.intake.sheet import Sheet

_SHOWN = 20
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def ideas(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Lists, decks, e-mails, zips or folders of them.", readable=False
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every row, and how it was read, as JSON.")
    ] = False,
    description_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The description's heading, or its number from 1.")
    ] = None,
    name_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The name's heading, or its number from 1.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The heading of your own id, or its number from 1.")
    ] = None,
    keep_column: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Show judges a withheld column. Repeatable.")
    ] = None,
    drop_column: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Withhold a column from judges. Repeatable.")
    ] = None,
) -> None:
    """Show how lists and decks are read. Calls no model."""
    import json

    from incubator.config.options import Columns
    from incubator.deals.reading import read_deals
    from incubator.intake import read_rows
    from incubator.intake.decks.finding import is_deck, is_packed

    columns = Columns(
        description_column=description_column,
        name_column=name_column,
        id_column=id_column,
        keep_column=keep_column,
        drop_column=drop_column,
    ).columns()
    if len(paths) == 1 and not (is_deck(paths[0]) or is_packed(paths[0]) or os.path.isdir(paths[0])):  # noqa: PTH112 - it never raises
        sheet = read_rows(paths[0], **columns)
        data, lines = sheet.model_dump(), _lines(sheet, paths[0])
    else:
        flow = read_deals(paths, columns)
        data, lines = _as_data(flow), _deal_lines(flow)
    # JSON is escaped to ASCII, so that it is safe in any terminal and under any code page.
    text = json.dumps(data, indent=2) if as_json else "\n".join(lines)
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, errors="replace").decode(encoding))


def _lines(sheet: "Sheet", file: Path) -> Iterator[str]:
    from incubator.report.text import counted, plain, shorten

    how = [
        sheet.format,
        sheet.worksheet and f'sheet "{sheet.worksheet}"',
        sheet.encoding,
        sheet.separator and f"separated by {_SEPARATORS.get(sheet.separator, repr(sheet.separator))}",
        sheet.header_row and f"headings in {sheet.counted_in} {sheet.header_row}",
    ]
    yield plain(f"{file}: {counted(len(sheet.rows), 'idea')}, {len(sheet.skipped):,} skipped")
    yield plain(f"Read as {', '.join(str(part) for part in how if part)}")
    yield ""
    for use in ("id", "name", "description", "context", "withheld", "empty"):
        if columns := [f"{shorten(c.heading, 40)} ({c.number})" for c in sheet.columns if c.use == use]:
            yield f"  {use:<12} {', '.join(columns)}"
    yield ""
    for row in sheet.rows[:_SHOWN]:
        title = " ".join(filter(None, [row.name, row.source_id and f"[{row.source_id}]"]))
        yield f"{sheet.counted_in} {row.row}: {shorten(title, 80) or '(no name)'}"
        yield f"    {shorten(row.description, 106)}"
        if row.context:
            yield f"    {shorten('; '.join(f'{d.label}: {d.value}' for d in row.context), 106)}"
    if len(sheet.rows) > _SHOWN:
        yield f"... and {len(sheet.rows) - _SHOWN:,} more. --json prints every row in full."
    if sheet.notes:
        yield ""
        yield from (f"Note: {plain(note)}" for note in sheet.notes)


def _as_data(flow: "DealFlow") -> dict[str, Any]:
    return {
        "format_version": 1,
        "lists": {str(path): sheet.model_dump(exclude={"rows"}) for path, sheet in flow.sheets.items()},
        "notes": flow.notes,
        "deals": [deal.model_dump(exclude={"fund_note"}) for deal in flow.deals],
    }


def _deal_lines(flow: "DealFlow") -> Iterator[str]:
    from incubator.report.text import counted, plain, shorten

    unread = sum(bool(deal.unread) for deal in flow.deals)
    sources = f"{counted(len(flow.sheets), 'list')} and {counted(len(flow.decks), 'deck')}"
    yield f"{counted(len(flow.deals), 'deal')} from {sources}, {unread:,} unread"
    # Rows alone are shown by naming their list alone.
    telling_first = sorted(flow.deals, key=lambda deal: not (deal.unread or deal.notes or deal.planted))
    for deal in telling_first[:_SHOWN]:
        yield ""
        yield plain(f"{shorten(deal.name, 80)} ({deal.origin})")
        if deal.unread:
            yield plain(f"    Unread: {deal.unread}")
        else:
            parts = [part for part in deal.material if part.label != "name"]
            yield from (f"    {shorten(f'{part.label}: {part.value}', 106)}" for part in parts[:3])
            yield from [f"    ... and {counted(len(parts) - 3, 'more part')}"] * (len(parts) > 3)
        yield from (f"    Addresses the judge, and is withheld: {shorten(p.value, 70)}" for p in deal.planted)
        yield from (plain(f"    Note: {note}") for note in deal.notes)
    if len(flow.deals) > _SHOWN:
        yield f"\n... and {len(flow.deals) - _SHOWN:,} more. --json prints every deal in full."
    yield from (f"Note: {plain(note)}" for note in flow.notes)
