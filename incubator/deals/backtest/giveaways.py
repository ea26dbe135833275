"""Finds a column that gives the outcome away by its values, whatever its heading.

Such a column was filled in after the decision: a cheque's size, a board seat, a note that says "wired".
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import inf, lgamma, log
from typing import NamedTuple

from incubator.intake.grid import quoted

COVERS = 0.5
"""A sign must mark this share of one side's rows..."""
STRAYS = 0.1
"""...and at most this many of the other side's for each, both as a count and as a share."""
BY_LUCK = 0.01

_NUMBER = re.compile(r"[$€£]? ?(-?\d[\d,]*(?:\.\d+)?) ?(%|k|m|bn?)?", re.IGNORECASE)
_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}


class Sign(NamedTuple):
    """Something that is true of some rows, and how many of the rarer and the commoner outcome they hold."""

    words: str
    rare: int
    common: int
    tried: float = 0
    """The logarithm of how many such signs were looked at, since one of many fits by luck."""


def gives_away(values: Sequence[str], positives: Sequence[bool]) -> str | None:
    """How a column gives the outcome away, or None. An empty cell is ""."""
    rare_side = 2 * sum(positives) <= len(positives)
    is_rare = [positive == rare_side for positive in positives]
    rare, common = sum(is_rare), len(is_rare) - sum(is_rare)
    cells = [(value.casefold(), side) for value, side in zip(values, is_rare, strict=True) if value]
    filled = _sign("whether it is filled in", [side for _, side in cells])
    # A value that only the commoner outcome has is a fair reason, such as a country the fund avoids.
    if _marks(filled.common, common, filled.rare, rare, 0):
        return filled.words
    for sign in (filled, *_values(cells), *_thresholds(cells), *_words(cells)):
        for marked, strays in ((sign.rare, sign.common), (rare - sign.rare, common - sign.common)):
            if _marks(marked, rare, strays, common, sign.tried):
                return sign.words
    return None


def _marks(marked: int, side: int, strays: int, other_side: int, tried: float) -> bool:
    if marked < COVERS * side or strays > STRAYS * marked or strays * side > STRAYS * marked * other_side:
        return False
    luck = _ways(side, marked) + _ways(other_side, strays) - _ways(side + other_side, marked + strays)
    return luck + tried < log(BY_LUCK)


def _ways(rows: int, chosen: int) -> float:
    return lgamma(rows + 1) - lgamma(chosen + 1) - lgamma(rows - chosen + 1)


def _sign(words: str, sides: Sequence[bool], tried: float = 0) -> Sign:
    return Sign(words, sum(sides), len(sides) - sum(sides), tried)


def _values(cells: Sequence[tuple[str, bool]]) -> Iterator[Sign]:
    """The values that mostly go with one outcome, taken together. One that stands once proves nothing."""
    by_value = defaultdict(list)
    for value, side in cells:
        by_value[value].append(side)
    repeated = [sides for sides in by_value.values() if len(sides) > 1]
    for wanted in (True, False):
        leaning = [side for sides in repeated if (2 * sum(sides) > len(sides)) == wanted for side in sides]
        yield _sign("its values", leaning, max(len(repeated) - 1, 0) * log(2))


def number_in(cell: str) -> float | None:
    found = _NUMBER.fullmatch(cell)
    return float(found[1].replace(",", "")) * _SCALES.get((found[2] or "").lower(), 1) if found else None


def _thresholds(cells: Sequence[tuple[str, bool]]) -> Iterator[Sign]:
    numbers = sorted((number, side) for value, side in cells if (number := number_in(value)) is not None)
    for ordered in (numbers, numbers[::-1]):
        following = [*(number for number, _ in ordered[1:]), inf]
        for at, rare in enumerate(accumulate(int(side) for _, side in ordered)):
            if ordered[at][0] != following[at]:
                yield Sign("the size of its figures", rare, at + 1 - rare, log(2 * len(ordered)))


def _words(cells: Sequence[tuple[str, bool]]) -> Iterator[Sign]:
    by_word = defaultdict(list)
    for value, side in cells:
        for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", value)):
            by_word[word].append(side)
    repeated = {word: sides for word, sides in by_word.items() if len(sides) > 1}
    for word, sides in repeated.items():
        yield _sign(f"the word {quoted(word)}", sides, log(len(repeated)))
