"""CSV files for a spreadsheet. What is missing is None, and an empty cell."""

import csv
import io
from collections.abc import Iterable

from incubator.report.text import cell

Row = dict[str, str | int | float | None]


def csv_of(columns: list[str], rows: Iterable[Row]) -> str:
    """With text that no spreadsheet runs, and figures to two places."""
    return csv_text(columns, ({column: _shown(row.get(column)) for column in columns} for row in rows))


def _shown(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return cell(value) or None
    return None if value is None else round(value, 2)


def csv_text(columns: list[str], rows: Iterable[Row]) -> str:
    file = io.StringIO()
    file.write("\ufeff")  # Without a byte order mark, Excel reads UTF-8 as the local code page.
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()
