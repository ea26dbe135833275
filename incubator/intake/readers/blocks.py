"""Cuts text or Markdown into headings, paragraphs, list items and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import Literal

from markdown_it import MarkdownIt

from incubator.intake.grid import tidy

BULLET = re.compile(r"(?:[-*+\u2022\u25e6\u25aa\u2023\u00b7\u2013\u2014]|\(?\d{1,5}[.)]) +(?:\[[ xX]\] )?")
_FRONT_MATTER = re.compile(r"\A\s*---\n(?:[\w-]+:.*\n(?:[ -] .*\n)*){1,50}---(?=\n)")
_DIVIDER = re.compile(r"([-*_])(?: ?\1){2,999}|(?:```|~~~)\w*|>")
# Text that is indented, quoted or tagged is an idea like any other. Inline marks stay as written.
_PARSER = MarkdownIt().enable("table").disable(["code", "fence", "blockquote", "reference", "inline"])


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "item", "table"]
    line: int
    lines: list[str]
    level: int = 0
    """Of a heading."""


def blocks(text: str) -> Iterator[Block]:
    raw = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
    lines = [tidy(line).removeprefix("> ") for line in raw]
    tokens = _PARSER.parse("\n".join(map(_as_markdown, raw, lines, ["", *lines])))
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open"
        if not token.map or token.level != is_item or token.type == "hr" or "_list_" in token.type:
            continue
        own = [(at + 1, lines[at]) for at in range(*token.map)]
        if token.type == "html_block":
            own = [(own[-1][0], own[-1][1].partition("-->")[2].strip())] if "-->" in own[-1][1] else own
        own = [(number, line) for number, line in own if line.strip("=") and not _DIVIDER.fullmatch(line)]
        text_lines = [line for _, line in own]
        if token.type == "heading_open" and ("#" in token.markup or _is_short_title(text_lines)):
            if title := tokens[index + 1].content:
                yield Block("heading", token.map[0] + 1, [title], int(token.tag[1]))
        elif own and token.tag == "table":
            yield Block("table", own[0][0], text_lines)
        elif own:
            # To the parser, a bullet that is indented by a tab goes on with the line above it.
            deepest = _indent(raw[token.map[0]]) + 1 if is_item else inf
            starts = [
                at
                for at, (number, line) in enumerate(own)
                if at == 0 or (BULLET.match(line) and _indent(raw[number - 1]) <= deepest)
            ]
            for start, end in pairwise([*starts, len(own)]):
                yield Block("item" if start or is_item else "paragraph", own[start][0], text_lines[start:end])


def _indent(raw: str) -> int:
    return len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())


def _as_markdown(raw: str, line: str, above: str) -> str:
    """The line as the parser should see it: a word processor's bullet is a bullet, and a tag is text."""
    indent = " " * _indent(raw)
    if _DIVIDER.fullmatch(line):
        return line if line[0] == "-" else ""
    if "|" in above and "|" in line and "-" in line and not line.strip("-|: "):
        return "|-" * len(table_cells(above))  # Typed by hand, a table's rule may be a column short.
    if BULLET.match(line):
        return f"{indent}- item"
    # A word processor's soft break starts no line of the file.
    return indent + re.sub("^<(?!!--)", "&lt;", line).replace("\n", " ")


def _is_short_title(lines: list[str]) -> bool:
    """Under a sentence, a row of dashes parts it from the next idea and makes no heading."""
    return len(lines) == 1 and len(lines[0].split()) <= 6 and not lines[0].endswith(".")


def table_cells(line: str) -> list[str]:
    """The cells of a table's line. Unlike the parser's own, they include any beyond the headings."""
    cells = re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
    return [without_markup(re.sub(r"<br ?/?>", "\n", cell.replace("\\|", "|")).strip()) for cell in cells]


def without_markup(text: str) -> str:
    """A name or a cell without the emphasis or link that wraps the whole of it."""
    if len(text) > 300:
        return text
    if emphasis := re.fullmatch(r"(\*{1,3}|_{1,3}|`)([^*`]+?)\1", text):
        text = emphasis[2]
    return link[1] if (link := re.fullmatch(r"\[([^\]]+)\]\(\S+\)", text)) else text
