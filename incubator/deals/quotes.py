"""Finds a judge's quote in what it was shown, whatever the spacing, case and typography."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from incubator.schemas.decks import MARK
from incubator.schemas.ideas import Detail

LONGEST_QUOTE = 2000
_LONGEST_GAP = 300
"""Characters that an ellipsis may stand for."""
_SHORT_PART = 8
"""Up to this many words, as in a cell that says "London, UK", one word of a part can be an answer."""

# A number, a Chinese or Japanese character, a word, or a sign that changes what they mean.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|[$€£¥₹%✓✗☑☒☐]")
_ELLIPSIS = re.compile(r"\.{3,}|…")
# A prompt shows a seated model's id as these words.
_BLINDED = "an AI model"
GAP = " … "
"""Stands between the passages of a quote that has several."""
_BETWEEN_PASSAGES = r'\.{3,}|…|[\n;|]|[.,]\s|","'
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[\n\u3002]")
_NOT = (
    r"(?:\b(?:not?|never|nor|neither|none?|without|cannot|nicht|kein\w*|nie|ohne|pas|jamais|sans|nunca|não"
    r"|niet|geen|inte|не|нет)\b|n['\u2019]t\b|[不没沒无無未])"
)
_NEGATION = re.compile(_NOT, re.IGNORECASE)
_ENDS_IN_NEGATION = re.compile(rf"{_NOT}[ -]?(?:(?:yet|ever|currently) )?\Z", re.IGNORECASE)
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

    def find(self, pieces: Sequence[str], *, stitched: bool) -> str | None:
        """The part's own text from the first piece to the last, so that an ellipsis hides nothing."""
        first = self._next(pieces[0], 0, len(self.run))
        while first is not None:
            if spans := self._spans(first, pieces):
                start, end = max(spans[0][0], self.value_starts), spans[-1][1]
                if end > start and not self._drops_a_negation(spans, stitched):
                    has_sign = self.text[start - 1] in "-\u2212" and not self.text[start - 2].isalnum()
                    return " ".join(self.text[start - has_sign : end].split())
            first = self._next(pieces[0], first + 1, len(self.run))
        return None

    def _spans(self, first: int, pieces: Sequence[str]) -> list[tuple[int, int]]:
        """Where each piece stands in the text, or nothing if one does not follow."""
        spans, end = [], first
        for piece in pieces:
            start = self._next(piece, end, end + _LONGEST_GAP + len(piece))
            if start is None:
                return []
            end = start + len(piece)
            spans.append((self.starts[start], self.ends[end]))
        return spans

    def _drops_a_negation(self, spans: Sequence[tuple[int, int]], stitched: bool) -> bool:
        """Whether a "not" stands just before the quote, or among the words skipped on the way to a piece."""
        before = self.text[max(self.value_starts, spans[0][0] - _LONGEST_GAP) : spans[0][0]]
        skipped = [self.text[end:start] for (_, end), (start, _) in pairwise(spans)] + [before] * stitched
        lead_ins = (_SENTENCE_END.split(words)[-1] for words in skipped)
        return bool(_ENDS_IN_NEGATION.search(before)) or any(map(_NEGATION.search, lead_ins))

    def _next(self, piece: str, start: int, stop: int) -> int | None:
        """Whole words only: "profitable" is not in "unprofitable"."""
        while (at := self.run.find(piece, start, stop)) >= 0:
            if at in self.starts and at + len(piece) in self.ends:
                return at
            start = at + 1
        return None


class Quotable:
    """Parts to look for quotes in. The company's `name` alone proves nothing."""

    def __init__(self, parts: Sequence[Detail], name: str = "", *, one_word: bool = False) -> None:
        self._one_word = one_word
        self._given = parts
        self._name = set(_words(name))

    @cached_property
    def _parts(self) -> list[_Part]:
        """Our marks are not the company's words, so a quote ends at one."""
        pieces = ((part.label, piece) for part in self._given for piece in MARK.split(part.value))
        return [_Part(Detail(label=label, value=piece)) for label, piece in pieces]

    def find(self, quote: str | None) -> Detail | None:
        """The address and the source's own words, or None for a quote that is absent or trivial."""
        if not quote or len(quote) > LONGEST_QUOTE:
            return None
        # A judge may copy the prompt's escapes.
        quote = re.sub(r"\\[nrt]", "\n", re.sub(r"\\u003c|&lt;", "<", quote))
        found = self._in_one(quote, self._parts)
        if not found and _BLINDED in quote:
            found = self._in_one(quote.replace(_BLINDED, "…"), self._parts)
        return found or self._in_several(quote)

    def _in_one(self, quote: str, parts: Sequence[_Part], *, stitched: bool = False) -> Detail | None:
        pieces = [run for piece in _ELLIPSIS.split(quote) if (run := "".join(_words(piece)))]
        for part in parts if pieces else ():
            if (found := part.find(pieces, stitched=stitched)) and self._says_something(found, part):
                return Detail(label=part.label, value=found)
        return None

    def _in_several(self, quote: str) -> Detail | None:
        """A quote that carries addresses, or joins passages such as two cells. Each must be found."""
        labels = "|".join(map(re.escape, sorted({part.label for part in self._parts}, key=len, reverse=True)))
        uncited = re.sub(rf"[(\[](?:{labels})[)\]]\W*$", "", quote)
        split = ["", *re.split(rf'(?<!\w)({labels})"?:', uncited)]
        passages = []
        for label, words in zip(split[::2], split[1::2], strict=True):
            parts = [part for part in self._parts if label in ("", part.label)]
            if whole := self._in_one(words, parts):
                passages.append(whole)
                continue
            for piece in filter(_words, re.split(_BETWEEN_PASSAGES, words)):
                if not (passage := self._in_one(piece, parts, stitched=True)):
                    return None
                passages.append(passage)
        if not passages:
            return None
        rest = (b.value if b.label == a.label else f"{b.label}: {b.value}" for a, b in pairwise(passages))
        return Detail(label=passages[0].label, value=GAP.join([passages[0].value, *rest]))

    def _says_something(self, found: str, part: _Part) -> bool:
        """One word of a long part is an answer if it is a name, such as "Leeds", or with `one_word`."""
        words = _words(found)
        telling = any(word not in self._name and not _FILLER.fullmatch(word) for word in words)
        return telling and (len(words) > 1 or part.is_short or found[0].isupper() or self._one_word)
