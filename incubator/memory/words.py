"""The words of a text that say what it is about."""

import re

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
    """Lower case and without a plural s, so that "Clinics" meets "clinic"."""
    return [
        word.removesuffix("s") if len(word) > 3 else word
        for word in _WORD.findall(text.casefold())
        if word not in _FILLER
    ]
