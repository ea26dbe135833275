"""Chooses a reader by what the file holds, and by its name where that leaves a choice."""

import re

from incubator.intake.delimited import is_table, read_delimited
from incubator.intake.grid import Grid
from incubator.intake.prose import read_prose
from incubator.intake.records import read_json
from incubator.intake.request import MAX_BYTES, MAX_LINES, Request
from incubator.intake.text import OLD_OFFICE, ZIP, as_text, read_bytes

_JSON_START = re.compile(r'[\s\[]*+(?:\{\s*+["}]|"|\])')
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*--)[-|: ]+$", re.MULTILINE)
_MARKUP_START = re.compile(r"\s*<(?:!doctype|html|\?xml|table)\b", re.IGNORECASE)


def read_grid(request: Request) -> Grid:
    data = read_bytes(request.path, what=f"{request.kind} file", max_bytes=MAX_BYTES[request.kind])
    if data.startswith((ZIP, OLD_OFFICE)):
        from incubator.intake.workbook import read_workbook

        return read_workbook(data, request)
    text, encoding = as_text(data, request.subject)
    if text.count("\n") > MAX_LINES:
        raise request.refusal(f"has more than {MAX_LINES:,} lines, which is the limit. Split it.")
    grid = _read(text, request)
    grid.encoding = encoding
    if not encoding.startswith(("utf", "ascii")) or "\ufffd" in text:
        grid.notes.insert(
            0, f"The text was read as {encoding}. If accents look wrong, save the file as UTF-8."
        )
    return grid


def _read(text: str, request: Request) -> Grid:
    suffix = request.path.suffix.lower()
    if fenced := _FENCED.fullmatch(text):
        # Pasted from a chat. The line breaks stay, so that lines keep their numbers.
        text = fenced[1] + fenced[2]
    if _MARKUP_START.match(text):
        raise request.refusal("is a web page or XML. Open it in a spreadsheet and save it as XLSX or CSV.")
    if suffix in (".json", ".jsonl", ".ndjson") or (
        text.lstrip()[:1] in ("[", "{") and _JSON_START.match(text)
    ):
        return read_json(text, request)
    if suffix in (".md", ".markdown"):
        return read_prose(text, "Markdown", request)
    if suffix in (".csv", ".tsv", ".tab") or (not _TABLE_RULE.search(text) and is_table(text, request)):
        return read_delimited(text, request)
    return read_prose(text, "text", request)
