"""One column of a file, and what its values look like."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean

from incubator.intake import contacts
from incubator.intake.grid import Row, quoted

_SAMPLE = 200
_NOT_WORDS = re.compile(r"https?://\S+|www\.\S+|[\W\d]+|yes|no|true|false", re.IGNORECASE)
# A UUID, a hash, or the key of an Airtable or Salesforce record. A relation may list several.
_UUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}"
_KEY = _UUID + r"|[0-9a-f]{24,64}|rec(?=\w*[A-Z\d])\w{14}|00\w{13}(\w{3})?"
_KEYS = re.compile(rf"({_KEY})([,;] ?({_KEY}))*")
_ENDING = r"\S\.(?:pdf|pptx?|key|docx?|odp|xlsx?|zip|png|jpe?g|mp4|mov)\b"
_ATTACHMENT = re.compile(
    rf"(?P<link>https?://[^\s,;]+)|(?P<file>[^\n,;]{{0,200}}?{_ENDING})(?=[,;\n]|$)"
    rf"|(?P<linked>.{{0,200}}?{_ENDING}) \(https?://\S+\)",
    re.IGNORECASE,
)


def attachments(value: str) -> list[str]:
    """The files that a cell lists, if it holds nothing else: by name, or by link where it gives no name."""
    names, at = [], 0
    while "." in value and (found := _ATTACHMENT.match(value, at)):
        if found["file"] and sum(word.islower() for word in found["file"].split()) > 4:
            break  # A sentence may end with a file's name.
        names.append((found["link"] or found["linked"] or found["file"]).strip())
        at = len(value) - len(value[found.end() :].lstrip(",; \n"))
    return names if at == len(value) else []


@dataclass(eq=False)
class Column:
    """A column of the file, with its first values."""

    index: int
    heading: str
    sample: list[Row]
    hidden: bool = False

    @property
    def label(self) -> str:
        return " ".join(self.heading.split()) or f"Column {self.index + 1}"

    @property
    def values(self) -> list[str]:
        return [row.cells[self.index] for row in self.sample]

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value[:2_000])) for value in self.values) > len(self.sample)

    @property
    def is_words(self) -> bool:
        """Whether the column holds words, and not links, files, figures or ticks."""
        return not self.mostly(lambda value: _NOT_WORDS.fullmatch(value) or attachments(value))

    @property
    def is_keys(self) -> bool:
        """A database's own ids, which say nothing to a reader."""
        return self.mostly(_KEYS.fullmatch)

    @property
    def is_unique(self) -> bool:
        return len(set(self.values)) >= 0.9 * len(self.values)

    @property
    def is_prose(self) -> bool:
        # Chinese and Japanese have no spaces between words.
        lengths = [max(len(v.split()), (len(v.encode()) - len(v)) // 5) for v in self.values]
        return mean(lengths) >= 4 and self.is_words

    @property
    def matches_addresses(self) -> bool:
        owners = sum(contacts.owns_address(row.cells[self.index], row.cells) for row in self.sample)
        return 2 * owners > len(self.sample)

    def __str__(self) -> str:
        place = f"column {self.index + 1}"
        return f"{quoted(self.heading)} ({place})" if self.heading else place


def sample_columns(header: list[str], rows: list[Row], hidden: set[int]) -> list[Column]:
    samples: list[list[Row]] = [[] for _ in range(max(len(header), *(len(row.cells) for row in rows)))]
    for row in rows:
        for sample, cell in zip(samples, row.cells, strict=False):
            if cell and len(sample) < _SAMPLE:
                sample.append(row)
    titles = Row(0, header)
    return [
        Column(index, titles.cell(index), sample, index + 1 in hidden) for index, sample in enumerate(samples)
    ]
