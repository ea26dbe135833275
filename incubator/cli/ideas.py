"""`incubator ideas`: shows how a file is read."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from incubator.intake.sheet import Sheet

_SHOWN = 20
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def ideas(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, XLSX, JSON, JSON Lines, text or Markdown.", readable=False)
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
    """Show how an ideas file is read. Calls no model."""
    import json

    from incubator.intake import read_rows

    sheet = read_rows(
        file,
        description_column=description_column,
        name_column=name_column,
        id_column=id_column,
        keep_column=keep_column or (),
        drop_column=drop_column or (),
    )
    # JSON is escaped to ASCII, so that it is safe in any terminal and under any code page.
    text = json.dumps(sheet.model_dump(), indent=2) if as_json else "\n".join(_lines(sheet, file))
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
