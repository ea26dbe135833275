"""Finds a judge's quote in what it was shown, whatever the spacing, case and typography."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from incubator.schemas.ideas import Detail

LONGEST_QUOTE = 2000
_LONGEST_GAP = 300
"""Characters that an ellipsis may stand for."""
_SHORT_PART = 8
"""Up to this many words, as in a cell that says "London, UK", one word of a part can be an answer."""

# A number, a Chinese or Japanese character, a word, or a sign that changes what a number means.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|[$€£¥₹%]")
_ELLIPSIS = re.compile(r"\.{3,}|…")
_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|company|for|from|has|have|in|is|it|its|of|on|or|our|s|that|the|this|to|we|with"
)


def _fold(word: str) -> str:
    folded = unicodedata.normalize("NFKC", word).casefold()
    # The mark keeps "1 5" from matching "15".
    return f"#{folded}" if folded[0].isdigit() else folded


def _words(text: str) -> list[str]:
    return [_fold(word) for word in _WORD.findall(unicodedata.normalize("NFC", text))]


class _Part:
    """A part's words run together, so that spacing cannot matter, and where each stands in the text.

    Its label comes first, since judges often quote a cell with its heading.
    """

    def __init__(self, part: Detail) -> None:
        self.label = part.label
        heading = unicodedata.normalize("NFC", f"{part.label}: ")
        self.text, self.value_starts = heading + unicodedata.normalize("NFC", part.value), len(heading)
        self.starts: dict[int, int] = {}
        self.ends: dict[int, int] = {}
        words, length = [], 0
        for word in _WORD.finditer(self.text):
            words.append(_fold(word[0]))
            self.starts[length] = word.start()
            length += len(words[-1])
            self.ends[length] = word.end()
        self.run = "".join(words)
        self.is_short = len(words) - len(_words(heading)) <= _SHORT_PART

    def find(self, pieces: Sequence[str]) -> str | None:
        """The part's own text from the first piece to the last, so that an ellipsis hides nothing."""
        first = self._next(pieces[0], 0, len(self.run))
        while first is not None:
            end: int | None = first + len(pieces[0])
            for piece in pieces[1:]:
                start = None if end is None else self._next(piece, end, end + _LONGEST_GAP + len(piece))
                end = None if start is None else start + len(piece)
            if end is not None and self.ends[end] > self.value_starts:
                start = max(self.starts[first], self.value_starts)
                has_sign = self.text[start - 1] in "-\u2212" and not self.text[start - 2].isalnum()
                return " ".join(self.text[start - has_sign : self.ends[end]].split())
            first = self._next(pieces[0], first + 1, len(self.run))
        return None

    def _next(self, piece: str, start: int, stop: int) -> int | None:
        """Whole words only: "profitable" is not in "unprofitable"."""
        while (at := self.run.find(piece, start, stop)) >= 0:
            if at in self.starts and at + len(piece) in self.ends:
                return at
            start = at + 1
        return None


class Quotable:
    """Parts to look for quotes in. The company's `name` alone proves nothing."""

    def __init__(self, parts: Sequence[Detail], name: str = "") -> None:
        self._given = parts
        self._name = set(_words(name))

    @cached_property
    def _parts(self) -> list[_Part]:
        return [_Part(part) for part in self._given]

    def find(self, quote: str | None) -> Detail | None:
        """The address and the source's own words, or None for a quote that is absent or trivial."""
        if not quote or len(quote) > LONGEST_QUOTE:
            return None
        # The judge read the material as JSON, and may copy its escapes.
        quote = re.sub(r"\\(?:[nrt]|u003c)", " ", quote)
        pieces = [run for piece in _ELLIPSIS.split(quote) if (run := "".join(_words(piece)))]
        for part in self._parts if pieces else ():
            if (found := part.find(pieces)) and self._says_something(found, part):
                return Detail(label=part.label, value=found)
        return None

    def _says_something(self, found: str, part: _Part) -> bool:
        words = _words(found)
        telling = any(word not in self._name and not _FILLER.fullmatch(word) for word in words)
        return telling and (len(words) > 1 or part.is_short)
