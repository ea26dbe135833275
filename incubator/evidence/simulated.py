"""Invented results for a trial. Every one says so, and its address is on a domain reserved for examples."""

import hashlib

from incubator.evidence.passages import Result
from incubator.schemas.evidence import Query

_SENTENCES = {
    "company": (
        "A directory lists {name} as a young company that works on {trade}.",
        "A trade newsletter on {trade} could confirm {number} customers of {name}.",
    ),
    "rivals": (
        "Example Rival {number} sells a product for {trade} to large firms.",
        "Buyers of {trade} say that they mostly make do with spreadsheets.",
    ),
    "market": (
        "One estimate puts yearly spending on {trade} at ${number}0 million.",
        "A survey finds that spending on {trade} grew {number}% last year.",
    ),
}


def simulated_results(query: Query) -> list[Result]:
    digest = hashlib.sha256(query.text.encode(errors="replace")).digest()
    facts = {"name": query.name, "trade": ", ".join(query.trade_words[:3]) or "its trade"}
    return [
        Result(
            url=f"https://simulated.example/{query.topic}/{digest.hex()[:8]}-{place}",
            title=f"Simulated page {place} ({query.topic})",
            text=f"Simulated, not from the web: {sentence.format(number=2 + digest[place] % 30, **facts)}",
        )
        for place, sentence in enumerate(_SENTENCES[query.topic], 1)
    ]
