"""Turns a service's results into short passages, and tells a company from its namesakes."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from incubator.intake.names import LEGAL_FORMS
from incubator.schemas.evidence import Passage, Query

MAX_PASSAGES = 5
MAX_PASSAGE_CHARACTERS = 1_000
MAX_PAGE_CHARACTERS = 20_000
_MAX_TITLE_CHARACTERS = 150
_SHARED_WORDS = 2
_LINK = re.compile(r"https?://[\w.-]+(?::\d{1,5})?(?:[/?#]\S{0,2000})?", re.IGNORECASE)


class Result(NamedTuple):
    """One search result, as the service gave it."""

    url: str
    title: str
    text: str
    published: str = ""
    is_snippet: bool = False


def passages_of(results: list[Result], query: Query, today: date) -> list[Passage]:
    """One passage for each address. A result with no text or web address cannot be cited, and is dropped."""
    passages: dict[str, Passage] = {}
    for result in results:
        if len(passages) < MAX_PASSAGES and _LINK.fullmatch(result.url) and (text := _plain(result.text)):
            # Escaping leaves nothing that could end a link in Markdown or HTML.
            url = quote(result.url, safe="%/:?#=&+,;@!$*~", errors="replace")
            passage = Passage(
                url=url,
                title=_plain(result.title)[:_MAX_TITLE_CHARACTERS],
                text=_best_stretch(text, query),
                is_snippet=result.is_snippet,
                published=_day(result.published),
                fetched=today,
            )
            passages.setdefault(url, passage)
    return list(passages.values())


def may_be_a_namesake(passage: Passage, query: Query) -> bool:
    """A page found for a company must be on its own site, or name it and speak of its trade."""
    if not query.name:
        return False
    if query.website and f".{urlsplit(passage.url).hostname}".endswith(f".{query.website}"):
        return False
    text = f"{passage.title} {passage.text}"
    return not _names(text, query) or _shared_words(text, query) < _SHARED_WORDS


def _names(text: str, query: Query) -> bool:
    name = re.sub(rf"(?i) {LEGAL_FORMS}\.?$", "", query.name or "")
    pattern = r"\W{0,3}".join(re.findall(r"\w+", name))
    return bool(pattern and re.search(rf"\b{pattern}\b", text, re.IGNORECASE))


def _shared_words(text: str, query: Query) -> int:
    def stems(words: list[str]) -> set[str]:
        return {word.removesuffix("s") for word in words}

    return len(stems(query.trade_words) & stems(re.findall(r"\w+", text.lower())))


def _best_stretch(text: str, query: Query) -> str:
    """The one that says most of the query's subject, since a page often opens with its menus."""
    size = MAX_PASSAGE_CHARACTERS
    if len(text) <= size:
        return text
    stretches = (_whole_words(text, start, start + size) for start in range(0, len(text), size // 4))
    return max(stretches, key=lambda stretch: (_names(stretch, query), _shared_words(stretch, query)))


def _whole_words(text: str, start: int, end: int) -> str:
    """Half of a figure is another figure. Text with no spaces is cut where it must be."""
    first = text.find(" ", start, start + 50) + 1 if start else 0
    last = text.rfind(" ", end - 50, end + 1) if end < len(text) else -1
    return text[first or start : last if last > 0 else end]


def _plain(text: str) -> str:
    """The text on one line, without characters that a reader cannot see."""
    spaced = " ".join(text[:MAX_PAGE_CHARACTERS].split())
    return "".join(c for c in spaced if not unicodedata.category(c).startswith("C")).strip()


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text[:10])
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).date()
    return None
