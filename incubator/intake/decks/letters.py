"""Makes words of a PDF's letters, with what their look means: spaced out, raised or struck through."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import numpy as np

from incubator.intake.decks.layout import Block, joined
from incubator.intake.decks.ocr import Pixels
from incubator.intake.decks.page import FAINTEST, Span, raised

# The square pixels that a letter takes up in 3-point type, on a sheet of A4 or a usual slide.
_SMALLEST_AREA = 11


@dataclass
class Letter:
    """Its place is in the pixels of the page as drawn."""

    text: str
    drawn_by: int | None
    """The address of its text object."""
    left: int
    top: int
    right: int
    bottom: int
    start: int
    baseline: int
    area: float
    is_turned: bool
    """It does not run from left to right."""
    is_guessed: bool
    """A space or a line's end that PDFium supplied."""
    inked: bool = False
    after_space: bool = False

    @property
    def box(self) -> tuple[slice, slice]:
        rows, columns = (self.top, self.bottom + 1), (self.left, self.right + 1)
        return slice(*(max(end, 0) for end in rows)), slice(*(max(end, 0) for end in columns))

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def repeats(self, other: "Letter") -> bool:
        is_copy = self.text == other.text and self.drawn_by != other.drawn_by
        return is_copy and abs(self.start - other.start) < self.height / 12


def words_of(letters: list[Letter]) -> list[Block]:
    """The words that the letters make, in the order of drawing."""
    lines = groupby(letters, lambda letter: letter.text in "\r\n")
    words = [word for _, line in lines for word in _split([*line])]
    # Some programs draw a word in pieces, or twice: for bold, for a shadow, or band by band.
    earlier: list[list[Letter]] = []
    for word in sorted((w for w in words if _is_seen(w) and not w[0].is_turned), key=lambda w: w[0].left):
        earlier = [other for other in earlier if other[-1].right + 1 >= word[0].left]
        if whole := next((other for other in earlier if _is_piece_of(other, word[0])), None):
            whole += [letter for letter in word if not any(map(letter.repeats, whole))]
            whole.sort(key=lambda letter: letter.start)
            word.clear()
        else:
            earlier.append(word)
    return [_as_block(word) for word in words if word]


def _is_piece_of(word: list[Letter], first: Letter) -> bool:
    last = word[-1]
    is_level = abs(first.baseline - last.baseline) <= last.height / 10
    is_mark = first.height < 0.9 * last.height and _is_raised(first, last)
    is_apart = first.drawn_by == last.drawn_by or (first.after_space and first.right > last.right + 2)
    return (is_level or is_mark) and not is_apart


def _is_seen(word: list[Letter]) -> bool:
    inked = sum(letter.inked for letter in word) >= len(word) / 2
    return inked and sum(letter.area for letter in word) >= _SMALLEST_AREA * len(word)


def _split(line: list[Letter]) -> Iterator[list[Letter]]:
    """PDFium takes wide letter spacing for spaces. There, only a wider gap than the rest ends a word."""
    drawn = [at for at, letter in enumerate(line) if not letter.is_guessed]
    gaps = {b: line[b].left - line[a].right for a, b in pairwise(drawn)}
    usual = median(gaps.values()) if gaps else 0
    is_spaced_out = len(line) - len(drawn) >= max(len(gaps) / 2, 2) and any(c.text.isalpha() for c in line)
    word: list[Letter] = []
    for at in drawn:
        letter, gap = line[at], gaps.get(at, 0)
        is_spacing = is_spaced_out and 0 < gap < usual + letter.height / 6
        letter.after_space = line[at - 1].text.isspace() and not line[at - 1].is_guessed
        # A cell may start where the last one ended in the file, and far from it on the page.
        overlap = 1.5 if word and word[-1].drawn_by == letter.drawn_by else 0.3
        jumps = not (letter.is_turned or -overlap * letter.height < gap < 0.6 * letter.height)
        ends = letter.text.isspace() or jumps or (line[at - 1].is_guessed and not is_spacing)
        if word and ends:
            yield word
            word = []
        if not (letter.text.isspace() or (word and not letter.is_turned and letter.repeats(word[-1]))):
            word.append(letter)
    yield from [word] if word else []


def _as_block(word: list[Letter]) -> Block:
    tallest = max(letter.height for letter in word)
    main = next(letter for letter in word if letter.height >= 0.9 * tallest)
    text = "".join(raised(one.text) if _is_raised(one, main) else one.text for one in word)
    # PDFium gives a character beyond the basic plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    left, right = min(letter.left for letter in word), max(letter.right for letter in word)
    span = Span(text, _is_seen(word), 0 if main.is_turned else median(letter.height for letter in word))
    return Block(
        [span], left, main.top, right, main.bottom, word[0].baseline if main.is_turned else main.baseline
    )


def _is_raised(letter: Letter, main: Letter) -> bool:
    return not letter.is_turned and main.height / 6 < main.baseline - letter.baseline < 0.6 * main.height


def struck_out(words: list[Block], background: Pixels) -> list[Block]:
    """Words with a line through them that ends where they do, as a chart's grid line does not."""
    struck = []
    for (crossed, _), group in groupby(words, lambda w: (_has_line(w, w.left, w.right, background), w.level)):
        whole = joined(run := [*group], Span(" "))
        height = whole.bottom - whole.top
        beyond = ((whole.left - height, whole.left), (whole.right, whole.right + height))
        if crossed and not any(_has_line(whole, *stretch, background) for stretch in beyond):
            struck += run
    return struck


def _has_line(word: Block, left: float, right: float, background: Pixels) -> bool:
    height = word.bottom - word.top
    top, bottom = round(word.level - 0.5 * height), round(word.level - 0.05 * height)
    band = background[max(top, 0) : max(bottom, 0), max(int(left) + 1, 0) : max(int(right) - 1, 0)]
    if min(band.shape[:2]) < 3:
        return False
    differs = [np.abs(band.astype(np.int16) - edge).max(axis=2) >= 2 * FAINTEST for edge in band[[0, -1]]]
    return bool(word.spans[0].size and (differs[0] & differs[1]).mean(axis=1).max() > 0.9)
