"""What earlier ideas were about, going by their words. Founders read this before they propose.

It is on the way to a run's first call, so it uses neither embeddings nor numpy.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from incubator.schemas.ideas import PastIdea

LINE_LENGTH = 160

_FOCUS_WORDS = 12
_STEM_LENGTH = 6
_LONGEST_WORD = 20
_WORD = re.compile(r"[^\W_]{2,}")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """about all also an and any are as at be been but by can do does each for from has have how if in
        into is it its more most no not of on or our out over per so such than that the their them then they
        this those through to up us was we what when where which while who will with without you your""",
    )
)


def content_words(text: str) -> list[str]:
    """The words that say what a text is about, in lower case and without a plural s."""
    return [
        word.removesuffix("s") if len(word) > 3 else word
        for word in _WORD.findall(text.casefold())
        if word not in _FILLER
    ]


def covered_ground(past: Sequence[PastIdea], sector_focus: str = "", limit: int = 60) -> list[str]:
    """At most `limit` lines of at most LINE_LENGTH characters. `past` is oldest first.

    Up to half are ideas that mention the sector. Two thirds of the rest are the newest ideas, and the others
    are spread evenly over everything older.
    """
    lines: dict[str, str] = {}

    def take(ideas: Iterator[PastIdea], total: int) -> None:
        while len(lines) < total and (idea := next(ideas, None)) is not None:
            if line := _line(idea):
                lines.setdefault(line.casefold(), line)

    newest = reversed(past)
    take(_in_sector(past, sector_focus), limit // 2)
    take(newest, limit - (limit - len(lines)) // 3)
    older = list(newest)
    take(_spread(older, limit - len(lines)), limit)
    take(iter(older), limit)
    return list(lines.values())


def _in_sector(past: Sequence[PastIdea], sector_focus: str) -> Iterator[PastIdea]:
    """The ideas that mention the sector: those with most of its words first, then the newest."""
    stems = dict.fromkeys(word[:_STEM_LENGTH] for word in content_words(sector_focus))
    if not stems:
        return
    texts = [f"{idea.title} {idea.summary}".casefold() for idea in past]
    hits = [0] * len(past)
    for stem in islice(stems, _FOCUS_WORDS):
        # "ai" is in "retail", so in a script with spaces a stem must start a word.
        starts_word = re.compile(
            rf"{stem}(?<![a-z]{stem})" + (r"s?\b" if len(stem) < 4 and stem.isascii() else "")
        )
        for place, text in enumerate(texts):
            if stem in text and starts_word.search(text):
                hits[place] += 1
    matching = [place for place in reversed(range(len(past))) if hits[place]]
    yield from (past[place] for place in sorted(matching, key=lambda place: -hits[place]))


def _spread(ideas: Sequence[PastIdea], count: int) -> Iterator[PastIdea]:
    return (ideas[(2 * step + 1) * len(ideas) // (2 * count)] for step in range(count if ideas else 0))


def _line(idea: PastIdea) -> str:
    title, summary = (" ".join(text[: 4 * LINE_LENGTH].split()) for text in (idea.title, idea.summary))
    line = summary if summary.startswith(title) else f"{title}: {summary}".removesuffix(": ")
    if len(line) <= LINE_LENGTH:
        return line
    space = line.rfind(" ", LINE_LENGTH - _LONGEST_WORD, LINE_LENGTH)
    return line[: space if space > 0 else LINE_LENGTH - 1] + "…"
