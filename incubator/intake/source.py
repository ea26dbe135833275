"""One column of a file, and what its values look like."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean

from incubator.intake import contacts
from incubator.intake.grid import Row, quoted

_SAMPLE = 200
_NOT_WORDS = re.compile(
    r"https?://\S+|www\.\S+|\S+\.(?:pdf|pptx?|key)|[\W\d]+|yes|no|true|false", re.IGNORECASE
)


@dataclass(eq=False)
class Source:
    """A column of the file, with its first values."""

    index: int
    heading: str
    sample: list[Row]

    @property
    def label(self) -> str:
        return " ".join(self.heading.split()) or f"Column {self.index + 1}"

    @property
    def values(self) -> list[str]:
        return [row.cells[self.index] for row in self.sample]

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value[:400])) for value in self.values) > len(self.sample)

    @property
    def is_words(self) -> bool:
        """As opposed to links, files, figures or ticks."""
        return not self.mostly(_NOT_WORDS.fullmatch)

    @property
    def is_prose(self) -> bool:
        # Chinese and Japanese have no spaces between words.
        lengths = [max(len(v.split()), (len(v.encode()) - len(v)) // 5) for v in self.values]
        return mean(lengths) >= 4 and self.is_words

    @property
    def matches_addresses(self) -> bool:
        return 2 * sum(contacts.owns_address(r.cells[self.index], r.cells) for r in self.sample) > len(
            self.sample
        )

    def __str__(self) -> str:
        return (
            f"{quoted(self.heading)} (column {self.index + 1})"
            if self.heading
            else f"column {self.index + 1}"
        )


def sample_columns(header: list[str], rows: list[Row]) -> list[Source]:
    samples: list[list[Row]] = [[] for _ in range(max(len(header), *(len(row.cells) for row in rows)))]
    for row in rows:
        for sample, cell in zip(samples, row.cells, strict=False):
            if cell and len(sample) < _SAMPLE:
                sample.append(row)
    titles = Row(0, header)
    return [Source(index, titles.cell(index), sample) for index, sample in enumerate(samples)]
