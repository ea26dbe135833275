"""The fixed queries. Each holds a name or a few single words, and never a sentence of the material."""

import re
from collections import Counter
from urllib.parse import urlsplit

from incubator.intake.contacts import mask
from incubator.schemas.evidence import Query

_KEYWORDS, _TRADE_WORDS, _NAME_WORDS = 4, 30, 6

_WORD = re.compile(r"\b[^\W\d_]{3,24}\b")
_ADDRESS_OR_FIGURE = re.compile(r"[@/\d\[]|\.\w")
_COMMON_WORDS = """
    about across after again against all already also and any are around back based because been before being
    best better between both build built business but can companies company could customer customers day days
    does each easy even every first for founder founders from get gets give gives growing growth had has have
    help helps her his how into its just keep keeps less like made make makes making many market month months
    more most much need needs new next not now off one only other our out over own paid pay pays people per
    platform problem product provides raising revenue round same seed service services should solution some
    startup such take takes team than that the their them then there these they this those three through time
    today two under until use used user users uses using very via want was way week were what when where which
    while who why will with within without work works world would year years you your large small
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def deal_queries(name: str, material: str, website: str | None = None) -> list[Query]:
    """Queries for a company, its rivals and its market. Material with no keywords gives only the first."""
    # Punctuation goes, since SearXNG takes a word that opens with ! : or < for a command.
    name = " ".join(re.findall(r"[^\W_][\w.&'-]{0,39}", re.sub(r"\[[\w-]+\]", "", mask(name)))[:_NAME_WORDS])
    words = [word for word in trade_words(material) if word not in name.casefold().split()]
    if not name:
        return _field_queries(words)
    company = Query(
        topic="company",
        text=" ".join([f'"{name}"', *words[:2]]),
        name=name,
        website=_host(website or ""),
        trade_words=words,
    )
    return [company, *_field_queries(words)]


def idea_queries(summary: str) -> list[Query]:
    """Queries for an idea's rivals and market. Its invented name would find only namesakes."""
    return _field_queries(trade_words(summary))


def trade_words(text: str) -> list[str]:
    """A text's keywords, commonest first. One that is never in lower case may be a name, and is left out."""
    words = _WORD.findall(" ".join(token for token in text.split() if not _ADDRESS_OR_FIGURE.search(token)))
    ordinary = {word for word in words if word.islower()} - _COMMON
    counts = Counter(word.lower() for word in words if word.lower() in ordinary)
    return [word for word, _ in counts.most_common(_TRADE_WORDS)]


def _field_queries(words: list[str]) -> list[Query]:
    if not words:
        return []
    keywords = " ".join(words[:_KEYWORDS])
    return [
        Query(topic="rivals", text=f"{keywords} startups competitors", trade_words=words),
        Query(topic="market", text=f"{keywords} market size", trade_words=words),
    ]


def _host(website: str) -> str | None:
    try:
        parts = urlsplit(website.strip() if "//" in website else f"//{website.strip()}")
    except ValueError:
        return None
    # An address with a path may be a profile on a host that thousands of companies share.
    return parts.hostname.removeprefix("www.") if parts.hostname and not parts.path.strip("/") else None
