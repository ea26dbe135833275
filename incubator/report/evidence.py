"""How a memo cites the web, and what it says of searches that gave nothing to cite."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from incubator.report.outline import Point, Quote, Topic
from incubator.report.text import counted, day, shorten
from incubator.schemas.evidence import Lookup

FOUND_IS_NOT_TRUE = "A found quote shows what a page said, not that it is true."
SIMULATED = "This evidence is simulated: no page was read."

_WEB_ADDRESS = re.compile(r"https?://(?:[^\s/\\?#]*@)?(?P<host>[^\s/\\?#@]+)(?:[/?#]\S*)?", re.IGNORECASE)


def web_address(url: str) -> str:
    """The URL as a link in HTML and Markdown takes it, or "" if it is not http or https."""
    return quote(url, safe="%/:?#@&=+,;!$~", errors="replace") if _WEB_ADDRESS.fullmatch(url) else ""


class Sources:
    """The searches about one deal or idea."""

    def __init__(self, lookups: Sequence[Lookup]) -> None:
        self.lookups = lookups
        self._searches = [lookup.found for lookup in lookups if lookup.found]
        self._pages = {page.url: page for search in self._searches for page in search.passages}

    @property
    def caution(self) -> str:
        if any(search.service == "simulated" for search in self._searches):
            return f"{SIMULATED} {FOUND_IS_NOT_TRUE}"
        return FOUND_IS_NOT_TRUE if self._pages else ""

    def quote(self, words: str, url: str) -> Quote:
        """A quote from a page. A page chooses its own title, so its host is shown too."""
        page, host = self._pages.get(url), _host(url)
        if page is None:
            return Quote(words, host, web_address(url))
        title = shorten(page.title, 70)
        details = [
            host if title else "",
            f"published {day(page.published)}" if page.published else "",
            f"fetched {day(page.fetched)}",
            "the search service's extract" if page.is_snippet else "",
        ]
        return Quote(words, title or host, web_address(url), ", ".join(filter(None, details)))

    def with_gaps(self, topic: Topic) -> Topic:
        """The topic, then searches that failed, those that found nothing, and pages set aside."""
        failed: dict[str, list[str]] = {}
        for lookup in self.lookups:
            if lookup.found is None:
                failed.setdefault(shorten(lookup.failure or "", 160), []).append(lookup.query.topic)
        points = [
            Point(f"What the web says of {_topics(topics)} is not known. {why}", "Search failed", tone="bad")
            for why, topics in failed.items()
        ]
        if empty := [one.query.topic for one in self._searches if not one.passages and not one.set_aside]:
            points.append(Point(f"A search found no page on {_topics(empty)}.", "Nothing found"))
        if aside := {page.url for one in self._searches for page in one.set_aside} - set(self._pages):
            hosts = shorten(", ".join(sorted(set(map(_host, aside)))), 120)
            text = f"{counted(len(aside), 'page')} that may be about another company of this name ({hosts})."
            points.append(Point(text, "Set aside"))
        return replace(topic, points=topic.points + points)


def _topics(topics: Sequence[str]) -> str:
    return " or ".join(f"the {topic}" for topic in dict.fromkeys(topics))


def _host(url: str) -> str:
    found = _WEB_ADDRESS.fullmatch(url)
    return shorten(found["host"].removeprefix("www.") if found else url, 60)
