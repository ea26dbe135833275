"""Text from users and models, made safe for each place where it is shown."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from incubator.money.meter import dollars

EXCEL_CELL_LIMIT = 32_767
TITLE_LENGTH = 120

CsvRow = dict[str, str | int | float | None]

_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d]*(?:\x07|\x1b\\|\x9c)"  # titles, links and the clipboard
)
_LINE_BREAK = re.compile(r"\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
# Joiners (U+200C, U+200D) stay: Persian, Indic scripts and emoji need them.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)

_MARKDOWN_PIECE = re.compile(r"[^\s`|\\<>()\[\]\"]+|.")
_ADDRESS = re.compile(r"://|www\.|.@.|mailto:|xmpp:", re.IGNORECASE)
_INLINE_MARKUP = re.compile(r"[\\*_\[\]|~#{}]|\$(?!\d)")
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=:]))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;"})

_SENTENCE_END = re.compile(
    r"(?:(?<=[^\W\d]{5}\.)(?<!approx\.)|(?<=[!?。]))\s+(?=[^a-z\d])|(?<=\.)\s+(?=(?:Q\d|Assumption):)"
)

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=["=+\-@])')


def visible(text: str) -> str:
    """The text without control characters, escape sequences or bidi overrides. Line breaks and tabs stay."""
    if text.isprintable():  # Nearly all text is, and a long list has a million cells.
        return text
    return _INVISIBLE.sub("", _LINE_BREAK.sub("\n", _ESCAPE_SEQUENCE.sub("", text)))


def plain(text: str) -> str:
    """One line, for terminals and logs."""
    return " ".join(visible(text).split())


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut between words where that loses little."""
    line = plain(text)
    if len(line) <= limit:
        return line
    gap = line.rfind(" ", limit * 3 // 4, limit)
    return line[: gap if gap > 0 else limit - 1] + "…"


def markdown(text: str) -> str:
    """One line that stays text in CommonMark and GFM: in a paragraph, heading, list or table."""
    line = plain(text)
    escaped = _MARKDOWN_PIECE.sub(_escape_piece, line) if _ADDRESS.search(line) else _escape(line)
    if escaped.endswith("!"):  # It would turn a link that follows into an image.
        escaped = escaped[:-1] + "\\!"
    return _BLOCK_MARKUP.sub(r"\1\\", escaped)


def _escape_piece(match: re.Match[str]) -> str:
    # Some GFM renderers link an address however it is escaped, but none looks inside a code span.
    return f"`{match[0]}`" if _ADDRESS.search(match[0]) else _escape(match[0])


def _escape(text: str) -> str:
    escaped = _INLINE_MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)
    # Before a space our own label can start no link, and so reads well where Markdown is not rendered.
    return escaped.replace(r"\[Simulated\] ", "[Simulated] ")


@lru_cache(maxsize=256)  # Most of a row's cells are the same in every row.
def cell(text: str) -> str:
    """One line that no spreadsheet reads as a formula, and that fits in a cell of Excel."""
    # Where the list separator is a semicolon, Excel starts a new cell at each one, quoted or not.
    line = _FORMULA_AFTER_SEMICOLON.sub("; ", plain(text))
    return shorten(f"'{line}" if line.startswith(_FORMULA_STARTS) else line, EXCEL_CELL_LIMIT)


def csv_of(columns: list[str], rows: Iterable[CsvRow], *, rounded: bool = True) -> str:
    """A CSV file whose text no spreadsheet runs. None is an empty cell."""

    def shown(value: str | float | None) -> str | float | None:
        if isinstance(value, str):
            return cell(value)
        return round(value, 2) if value and rounded else value

    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(map(cell, columns))
    writer.writerows([shown(row.get(column)) for column in columns] for row in rows)
    return f"\ufeff{file.getvalue()}"  # Without a byte order mark, Excel reads UTF-8 as the local code page.


def money(cost_usd: float | None, unconfirmed_usd: float = 0) -> str:
    if cost_usd is None:
        return "cost unknown"
    unconfirmed = f" (plus up to {dollars(unconfirmed_usd)} unconfirmed)" if unconfirmed_usd > 0 else ""
    return dollars(cost_usd) + unconfirmed


def counted(number: int, noun: str) -> str:
    """A number and its noun, such as "1 venture" or "5,000 ideas"."""
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def at_most(items: list[str], most: int, where: str = "") -> list[str]:
    """The first items, then a count of the rest. `where` is a file that has them all."""
    rest = f"and {len(items) - most:,} more" + (f", listed in {where}" if where else "")
    return [*items[:most], rest] if len(items) > most else items


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def sentences(line: str) -> list[str]:
    """Parts that end where a sentence surely does. In doubt, as after "ca." or "3.", two stay together."""
    return _SENTENCE_END.split(line) if line else []


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def tenths(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def signed(points: float | None) -> str:
    return "" if points is None else f"{points:+z.1f}"


def status_word(status: str) -> str:
    return "stopped" if status == "killed" else status


def file_name(path: str) -> str:
    """A path without its folders, since reports get forwarded."""
    return path.replace("\\", "/").rpartition("/")[2]
