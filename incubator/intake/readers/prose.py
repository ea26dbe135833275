"""Text and Markdown: one idea per paragraph, list item, heading or table row."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from incubator.intake import headings
from incubator.intake.grid import (
    MAX_PROSE_LINES,
    MAX_ROW_CHARACTERS,
    Grid,
    ListFile,
    Row,
    from_fields,
    numbered,
)
from incubator.intake.header import recognised_header
from incubator.intake.readers.blocks import BULLET, Block, blocks, table_cells, without_markup
from incubator.intake.sheet import Skipped

_LABELLED = re.compile(
    r"(?:\*\*(?P<bold>[^*]{1,80}?)(?:[:.]\*\*|\*\* ?[:\u2013\u2014-])\s*"
    r"|(?P<plain>\[[^\]]{1,60}\]\(\S{1,200}\)|[^\s:][^:]{0,59}?)(?:: | [\u2013\u2014-] ))(?P<rest>.+)"
)


@dataclass
class WrittenIdea:
    """One idea as prose, from the number of its first line."""

    line: int
    lines: list[str]
    name: str = ""
    section: str = ""


def split_label(line: str) -> tuple[str, str]:
    """The few words before a colon or a dash, if any, and the rest of the line."""
    if found := _LABELLED.fullmatch(line):
        label = without_markup(found["bold"] or found["plain"])
        if found["bold"] or (len(label.split()) <= 4 and not re.search(r"^(An?|We|It) |[,;!?]", label)):
            return label, found["rest"]
    return "", line


def is_name(line: str) -> bool:
    words = without_markup(line).split()
    titled = all(not word.islower() or len(word) < 3 for word in words)
    return len(words) <= 4 and titled and not line.endswith((".", ",", "!", "?")) and not split_label(line)[0]


def fields_of(entry: WrittenIdea) -> list[tuple[str, str]]:
    """Lines such as "Stage: seed" or "Contact: ..." become columns, and are then treated like any other."""
    name, text, fields = entry.name, "", []
    for index, line in enumerate(entry.lines):
        bullet = BULLET.match(line)
        label, rest = split_label(line[bullet.end() :] if bullet else line)
        if label and headings.description_rank(label) is not None:
            line = rest
        elif label and headings.is_known(label) and headings.stand_in_rank(label) is None:
            fields.append((label, rest))
            continue
        elif index == 0 and not name and label and not headings.is_known(label):
            name, line = label, rest
        elif (
            index == 0
            and not name
            and len(entry.lines) > 1
            and is_name(line)
            and not entry.lines[1][0].islower()
        ):
            name = without_markup(line.removesuffix(":"))
            continue
        # A wrapped line goes on with a space; a bullet or a label starts its own.
        text += ("\n" if bullet or label or text.endswith(":") or line.endswith(":") else " ") + line
        if len(text) > 2 * MAX_ROW_CHARACTERS:
            break
    return [
        ("Name", name),
        ("Description", text),
        *fields,
        *[("Section", entry.section)] * bool(entry.section),
    ]


@dataclass
class _Ideas:
    entries: list[WrittenIdea] = field(default_factory=list)
    left_out: list[Block] = field(default_factory=list)
    joined: list[int] = field(default_factory=list)
    per: str = "paragraph"


def read_prose(text: str, name: str, file: ListFile) -> Grid:
    if len(re.findall(r"(?m)^.", text)) > MAX_PROSE_LINES:
        raise file.refusal(f"has more than {MAX_PROSE_LINES:,} lines of text, which is the limit. Split it.")
    found = list(blocks(text))
    if tables := _idea_tables(found, file):
        grid = _read_tables(tables, name, file)
        starts = {table.line for table in tables}
        left_out, reason = [block for block in found if block.line not in starts], "outside the table"
    else:
        reading = _by_heading(found) or _by_block(found)
        grid = from_fields(name, ((entry.line, fields_of(entry)) for entry in reading.entries), file)
        left_out, reason = reading.left_out, "a title or a remark"
        if reading.per != "paragraph":
            grid.notes.append(f"Each {reading.per} is read as one entry.")
        if reading.joined:
            grid.notes.append(
                f"Read as part of the entry above, for starting with a familiar label: "
                f"{numbered('line', reading.joined)}."
            )
    grid.counted_in = "line"
    grid.skipped = [Skipped(row=block.line, reason=reason) for block in left_out]
    return grid


def _idea_tables(found: list[Block], file: ListFile) -> list[Block]:
    tables = [block for block in found if block.kind == "table"]
    described = [t for t in tables if recognised_header([Row(0, table_cells(t.lines[0]))], file) is not None]
    others = sum(block.kind in ("paragraph", "item") for block in found)
    return described or (tables if len(tables) == 1 and others < 2 else [])


def _read_tables(tables: list[Block], name: str, file: ListFile) -> Grid:
    def records() -> Iterator[tuple[int, list[tuple[str, str]]]]:
        for table in tables:
            header = Row(0, table_cells(table.lines[0]))
            for number, line in enumerate(table.lines[2:], table.line + 2):
                if any(cells := table_cells(line)):
                    yield (
                        number,
                        [(header.cell(i) or f"Column {i + 1}", cell) for i, cell in enumerate(cells)],
                    )

    return from_fields(f"{name} table", records(), file)


def _by_heading(found: list[Block]) -> _Ideas | None:
    """Ideas sit at the level with most distinct headings. "Problem" or "Team" under each is part of it."""
    titles = {
        (b.level, b.lines[0]) for b in found if b.kind == "heading" and not headings.is_known(b.lines[0])
    }
    levels = Counter(level for level, _ in titles)
    if not levels:
        return None
    level = max(levels, key=lambda level: (levels[level], level))
    reading, section = _Ideas(per="heading with the text below it"), ""
    groups: list[tuple[Block, str, list[Block]]] = []
    body: list[Block] | None = None
    for block in found:
        if block.kind == "heading" and block.level == level:
            groups.append((block, section, body := []))
        elif block.kind == "heading" and block.level < level:
            reading.left_out.append(block)
            section, body = block.lines[0] if levels[block.level] > 1 else "", None
        else:
            (reading.left_out if body is None else body).append(block)
    bodies = [body for _, _, body in groups]
    if len(groups) == 1 and not _is_one_idea(bodies[0]):
        return None
    if _are_lists_of_ideas(bodies):
        reading.per = "paragraph or list item"
        for heading, _, parts in groups:
            reading.left_out.append(heading)
            reading.entries += [WrittenIdea(b.line, _unbulleted(b), section=heading.lines[0]) for b in parts]
        return reading
    for heading, section, parts in groups:
        title = without_markup(
            BULLET.sub("", heading.lines[0], count=1) if heading.lines[0][0].isdigit() else heading.lines[0]
        )
        lines = _lines(parts)
        is_sentence = not lines and len(title.split()) > 4
        reading.entries.append(
            WrittenIdea(
                heading.line, [title] if is_sentence else lines, "" if is_sentence else title, section
            )
        )
    return reading


def _is_one_idea(body: list[Block]) -> bool:
    if any(block.kind == "heading" for block in body):
        return True
    return len(body) == 1 and body[0].kind == "paragraph" and not _is_line_list(body[0])


def _are_lists_of_ideas(bodies: list[list[Block]]) -> bool:
    """Whether the headings are categories, such as sectors, with several ideas under them."""
    parts = [block for body in bodies for block in body]
    if all(len(body) < 2 for body in bodies) or any(block.kind in ("heading", "table") for block in parts):
        return False
    labels = [split_label(_unbulleted(block)[0])[0] for block in parts]
    if all(labels) or any(label and headings.is_known(label) for label in labels):
        return len(set(labels)) == len(labels) and not any(map(headings.is_known, labels))
    return all(block.kind == "item" for block in parts) and _are_sentences(parts)


def _are_sentences(items: list[Block]) -> bool:
    return 4 * sum(len(" ".join(item.lines).split()) > 5 for item in items) >= 3 * len(items)


def _by_block(found: list[Block]) -> _Ideas:
    reading = _Ideas()
    content = []
    for index, block in enumerate(found):
        if block.kind == "heading" or _is_title(block, found[index + 1 : index + 2], index == 0):
            reading.left_out.append(block)
        else:
            content.append(block)
    items = [block for block in content if block.kind == "item"]
    others = [block for block in content if block.kind != "item"]
    between = any(items[0].line < block.line < items[-1].line for block in others) if items else False
    before = sum(block.line < items[0].line for block in others) if items else 0
    facts = any(headings.is_known(split_label(_unbulleted(item)[0])[0]) for item in items) and bool(others)
    if _has_names_on_top(content):
        reading.per = "name with the text below it"
        for block in content:
            if _is_lone_name(block):
                reading.entries.append(WrittenIdea(block.line, [], without_markup(block.lines[0])))
            else:
                reading.entries[-1].lines += block.lines
    elif items and not between and not facts and before <= 1 and (not others or _are_sentences(items)):
        reading.per = "list item"
        reading.entries = [WrittenIdea(item.line, _unbulleted(item)) for item in items]
        reading.left_out += others
    elif len(content) == 1 and _is_line_list(content[0]):
        reading.per = "line"
        reading.entries = [WrittenIdea(n, [line]) for n, line in enumerate(content[0].lines, content[0].line)]
    else:
        follows_paragraph = False
        for block in content:
            if follows_paragraph and (block.kind != "paragraph" or _adds_field(block, reading.entries[-1])):
                reading.entries[-1].lines += block.lines
                if block.kind == "paragraph":
                    reading.joined.append(block.line)
            else:
                reading.entries.append(WrittenIdea(block.line, _unbulleted(block)))
                follows_paragraph = block.kind == "paragraph"
    return reading


def _is_lone_name(block: Block) -> bool:
    line = block.lines[0]
    return (
        block.kind == "paragraph" and len(block.lines) == 1 and is_name(line) and not headings.is_known(line)
    )


def _has_names_on_top(content: list[Block]) -> bool:
    """Saved from a word processor, each heading is a paragraph of its own."""
    names = [_is_lone_name(block) for block in content]
    return sum(names) > 1 and names[0] and not names[-1] and not any(map(all, pairwise(names)))


def _adds_field(block: Block, entry: WrittenIdea) -> bool:
    """A paragraph such as "Traction: ..." belongs to the idea before it, unless that one has its own."""
    label = split_label(block.lines[0])[0]
    if (
        not headings.is_known(label)
        or headings.name_rank(label) is not None
        or headings.id_rank(label) is not None
    ):
        return False
    return all(headings.key(split_label(line)[0]) != headings.key(label) for line in entry.lines[:100])


def _is_title(block: Block, following: list[Block], is_first: bool) -> bool:
    """A line that introduces what follows, or a few words on top of longer paragraphs."""
    if block.kind != "paragraph" or len(block.lines) > 1 or not following:
        return False
    line = block.lines[0]
    if line.endswith(":"):
        return is_first or following[0].kind != "item" or len(line.split()) > 3
    short = len(line.split()) <= 6 and line[-1] not in ".!?\u3002" and not split_label(line)[0]
    plural = re.search(
        r"\b(ideas|inbound|deal ?flow|pipeline|list|companies|portfolio|export|Q[1-4]|20\d\d)\b",
        line,
        re.IGNORECASE,
    )
    return is_first and short and bool(plural) and " for " not in line.replace("deas for ", "")


def _is_line_list(block: Block) -> bool:
    """Whether a block has one idea per line, and is not one paragraph that was wrapped."""
    if len(block.lines) < 2 or any(headings.is_known(split_label(line)[0]) for line in block.lines):
        return False
    if len(block.lines) == 2 and is_name(block.lines[0]) and not is_name(block.lines[1]):
        return False
    starts = [line[0].islower() for line in block.lines]
    return all(starts) or 5 * sum(starts) < len(starts)


def _unbulleted(block: Block) -> list[str]:
    first = BULLET.sub("", block.lines[0], count=1) if block.kind == "item" else block.lines[0]
    return [first, *block.lines[1:]]


def _lines(parts: list[Block]) -> list[str]:
    return [line + ":" * (block.kind == "heading") for block in parts for line in block.lines]
