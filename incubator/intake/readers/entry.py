"""One idea written as prose: its name, its description and any labelled facts."""

import re
from dataclasses import dataclass

from incubator.intake import headings
from incubator.intake.readers.blocks import BULLET, unmarked
from incubator.intake.request import MAX_ROW_CHARACTERS

_LABELLED = re.compile(
    r"(?:\*\*(?P<bold>[^*]{1,80}?)(?:[:.]\*\*|\*\* ?[:\u2013\u2014-])\s*"
    r"|(?P<plain>\[[^\]]{1,60}\]\(\S{1,200}\)|[^\s:][^:]{0,59}?)(?:: | [\u2013\u2014-] ))(?P<rest>.+)"
)


@dataclass
class Entry:
    line: int
    lines: list[str]
    name: str = ""
    section: str = ""


def split_label(line: str) -> tuple[str, str]:
    """The few words before a colon or a dash, if any, and the rest of the line."""
    if found := _LABELLED.fullmatch(line):
        label = unmarked(found["bold"] or found["plain"])
        if found["bold"] or (len(label.split()) <= 4 and not re.search(r"^(An?|We|It) |[,;!?]", label)):
            return label, found["rest"]
    return "", line


def is_name(line: str) -> bool:
    words = unmarked(line).split()
    titled = all(not word.islower() or len(word) < 3 for word in words)
    return len(words) <= 4 and titled and not line.endswith((".", ",", "!", "?")) and not split_label(line)[0]


def fields_of(entry: Entry) -> list[tuple[str, str]]:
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
            name = unmarked(line.removesuffix(":"))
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
