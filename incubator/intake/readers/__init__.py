"""Chooses a reader by what the file holds, and by its name where that leaves a choice."""

import re

from incubator.intake.grid import MAX_LINES, Grid, ListFile
from incubator.intake.readers.delimited import is_table, read_delimited
from incubator.intake.readers.json import read_json
from incubator.intake.text import OLD_OFFICE, ZIP, as_text

_JSON_START = re.compile(r'[\s\[]*(?:\{\s*["}]|"|\])')
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*--)[-|: ]+$", re.MULTILINE)
_PAGE_START = re.compile(r"\s*<(?:!doctype|html|head|body|meta|style|\?xml|table)\b", re.IGNORECASE)
_PAGE_TABLE = re.compile(r"<t[dh][\s>]", re.IGNORECASE)
_PAGE_SUFFIXES = (".xls", ".xlsx", ".html", ".htm")


def read_grid(data: bytes, file: ListFile) -> Grid:
    if data.startswith((ZIP, OLD_OFFICE)):
        from incubator.intake.readers.workbook import read_workbook

        return read_workbook(data, file)
    text, encoding = as_text(data, file.subject)
    if text.count("\n") > MAX_LINES:
        raise file.refusal(f"has more than {MAX_LINES:,} lines, which is the limit. Split it.")
    grid = _read(text, file)
    grid.encoding = encoding
    if not encoding.startswith(("utf", "ascii")) or "\ufffd" in text:
        grid.notes.insert(
            0, f"The text was read as {encoding}. If accents look wrong, save the file as UTF-8."
        )
    return grid


def _read(text: str, file: ListFile) -> Grid:
    suffix = file.path.suffix.lower()
    if fenced := _FENCED.fullmatch(text):
        # Pasted from a chat. The line breaks stay, so that lines keep their numbers.
        text = fenced[1] + fenced[2]
    is_markdown = suffix in (".md", ".markdown")
    opens_with_tag = re.match(r"\s*<[A-Za-z!]", text) and not is_markdown
    if _PAGE_TABLE.search(text) and (opens_with_tag or _PAGE_START.match(text)):
        from incubator.intake.readers.webpage import read_webpage

        return read_webpage(text, file)
    # Excel's "single file web page" is packed like an e-mail.
    is_page = suffix in _PAGE_SUFFIXES and (opens_with_tag or re.search("(?i)</table>", text))
    if is_page or _PAGE_START.match(text) or text.startswith("MIME-Version:"):
        raise file.refusal("is a web page or XML. Open it in a spreadsheet and save it as XLSX or CSV.")
    if suffix in (".json", ".jsonl", ".ndjson") or (
        text.lstrip()[:1] in ("[", "{") and _JSON_START.match(text)
    ):
        return read_json(text, file)
    if suffix in (".csv", ".tsv", ".tab") or (
        not is_markdown and not _TABLE_RULE.search(text) and is_table(text, file)
    ):
        return read_delimited(text, file)
    from incubator.intake.readers.prose import read_prose

    return read_prose(text, "Markdown" if is_markdown else "text", file)
