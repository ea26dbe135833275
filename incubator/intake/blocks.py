"""Cuts text or Markdown into headings, paragraphs, list items and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from incubator.intake.grid import tidy
from incubator.intake.request import Request

BULLET = re.compile(r"(?:[-*+\u2022\u25e6\u25aa\u2023\u00b7\u2013\u2014]|\(?\d{1,5}[.)]) +(?:\[[ xX]\] )?")
_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_RULE = re.compile(r"([-=*_])(?: ?\1){2,999}|(?:```|~~~)\w*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+")
_FRONT_MATTER = re.compile(r"\A\s*---\n(?:[\w-]+:.*\n(?:[ -] .*\n)*){1,50}---(?=\n)")
_COMMENT = re.compile(r"^ *<!--(?>(?:[^<-]++|(?!-->|<!--)[<-]){0,99999})-->", re.MULTILINE)


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "item", "table"]
    line: int
    lines: list[str]
    level: int = 0
    """A heading's level, or a list item's indent."""


def blocks(text: str, request: Request) -> Iterator[Block]:
    for unseen in (_FRONT_MATTER, _COMMENT):
        text = unseen.sub(lambda found: "\n" * found[0].count("\n"), text)
    block: Block | None = None
    after_gap = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = tidy(raw).removeprefix("> ")
        if line in ("", ">"):
            after_gap = True
            continue
        indent = len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())
        open_block = block if block and not after_gap and block.kind != "heading" else None
        lone_line = (
            open_block
            if open_block and open_block.kind == "paragraph" and len(open_block.lines) == 1
            else None
        )
        new: Block | None = None
        after_gap = False
        if (
            lone_line
            and _RULE.fullmatch(line)
            and line[0] in "=-"
            and len(lone_line.lines[0].split()) <= 6
            and lone_line.lines[0][-1] != "."
        ):
            lone_line.kind, lone_line.level = "heading", 1 if line[0] == "=" else 2
        elif _RULE.fullmatch(line):
            after_gap = True
        elif (
            open_block
            and open_block.kind == "paragraph"
            and "|" in open_block.lines[-1]
            and _TABLE_RULE.fullmatch(line)
        ):
            new = Block("table", number - 1, [open_block.lines.pop(), line])
        elif open_block and open_block.kind == "table" and "|" in line:
            open_block.lines.append(line)
        elif heading := _HEADING.fullmatch(line):
            new = Block("heading", number, [heading[2].rstrip("#").strip() or heading[2]], len(heading[1]))
        elif block and block.kind == "item" and indent > block.level + 1:
            block.lines.append(line)
        elif BULLET.match(line):
            new = Block("item", number, [line], indent)
        elif open_block and open_block.kind != "table":
            open_block.lines.append(line)
        else:
            new = Block("paragraph", number, [line])
        if block and not new:
            request.check_size(len(block.lines))
        if new:
            if block and block.lines:
                yield block
            block = new
    if block:
        yield block


def table_cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
    return [unmarked(re.sub(r"<br ?/?>", "\n", cell.replace("\\|", "|")).strip()) for cell in cells]


def unmarked(text: str) -> str:
    """Without the emphasis or link that wraps the whole of a name or a cell."""
    if len(text) > 300:
        return text
    if emphasis := re.fullmatch(r"(\*{1,3}|_{1,3}|`)([^*`]+?)\1", text):
        text = emphasis[2]
    return link[1] if (link := re.fullmatch(r"\[([^\]]+)\]\(\S+\)", text)) else text
