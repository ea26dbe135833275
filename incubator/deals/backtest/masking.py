"""Takes a company's name and all web addresses out of its material, since models remember companies."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from spellchecker import SpellChecker

from incubator.intake.names import LEGAL_FORMS
from incubator.schemas.deals import Deal
from incubator.schemas.ideas import Detail

NAME, ADDRESS = "[company]", "[web address]"

_ENDINGS = (
    "com|org|net|edu|gov|info|biz|app|dev|xyz|tech|health|bio|cloud|finance|network|studio|shop|store|site|"
    "online|club|live|life|world|earth|energy|games|space|tools|works|care|money|example|(?!js|py)[a-z]{2}"
)
# The ending is in lower case, so that a missing space after a full stop makes no address.
_ADDRESS = re.compile(
    r"(?:(?i:https?://(?:www\.)?|\bwww\.)(?P<stated>[\w.-]+)(?::\d+)?"
    rf"|(?<![\w.-])(?P<bare>(?:[\w-]{{1,63}}\.){{1,4}}(?:{_ENDINGS}|COM))(?!\w))"
    r"""(?:[/?#][^\s<>"]*)?(?<![.,;:!?)\]])"""
)
_LEGAL_FORM = re.compile(rf"(?i)^the |[ ,]+{LEGAL_FORMS}\b\.?")
_OTHER_NAME = re.compile(r"(?i)[()|]| [-/\u2013\u2014] |\b(?:formerly|previously|fka|aka|dba)\b")
_WORD = re.compile(r"[^\W_]+")
# Chinese and Japanese have no spaces, so only a letter of a script that has them continues a word.
_LETTER = "0-9A-Za-z\u00c0-\u052f"


def masked(deals: Sequence[Deal]) -> list[Deal]:
    """A word in lower case stays if it is English, or if other rows write it so."""
    words = [_lower_case_words(deal) for deal in deals]
    rows_with = Counter(word for own in words for word in own)
    return [_masked(deal, rows_with, own) for deal, own in zip(deals, words, strict=True)]


@cache
def _english() -> SpellChecker:
    return SpellChecker()


def _lower_case_words(deal: Deal) -> set[str]:
    texts = (_ADDRESS.sub("", part.value) for part in deal.material)
    return {word for text in texts for word in _WORD.findall(text) if word.islower()}


def _masked(deal: Deal, rows_with: Counter[str], own_words: set[str]) -> Deal:
    def is_ordinary(word: str) -> bool:
        return rows_with[word] > (word in own_words)

    def unless_ordinary(found: re.Match[str]) -> str:
        words = _WORD.findall(found[0])
        is_plain = all(is_ordinary(word) or (word.islower() and word in _english()) for word in words)
        return found[0] if found[0] != name and is_plain else NAME

    name = deal.own_name
    wholes = [whole for part in _OTHER_NAME.split(name) for whole in (part, _LEGAL_FORM.sub("", part))]
    # "Rumie Initiative" calls itself Rumie, and a company that was renamed keeps its old address.
    short = [word for whole in wholes for word in _WORD.findall(whole)[:1]] + _site_names(deal)
    spellings = _any_of([*wholes, *(w for w in short if len(w) > 2 and not is_ordinary(w.lower()))])
    material = []
    for part in deal.material:
        pieces = _ADDRESS.sub(ADDRESS, part.value).split(ADDRESS)
        value = ADDRESS.join(spellings.sub(unless_ordinary, piece) for piece in pieces)
        if part.label != "name" and _WORD.search(value.replace(NAME, "").replace(ADDRESS, "")):
            material.append(Detail(label=part.label, value=value))
    return deal.model_copy(update={"material": material})


def _site_names(deal: Deal) -> list[str]:
    """The names in cells that hold one bare address. One inside a sentence may be a customer's."""
    cells = (_ADDRESS.fullmatch(part.value.rstrip("/")) for part in deal.material)
    hosts = [host for cell in cells if cell and cell[0].endswith(host := cell["stated"] or cell["bare"])]
    return [max(host.split(".")[:-1], key=len, default="") for host in hosts]


def _any_of(names: Sequence[str]) -> re.Pattern[str]:
    """A pattern for these names in any case and spacing: ClassDojo, Class Dojo and class-dojo."""
    letters = {"".join(_WORD.findall(name)) for name in names} - {""}
    spellings = [r"[\W_]{0,3}".join(each) for each in sorted(letters, key=lambda each: (-len(each), each))]
    ends = rf"(?:(?![{_LETTER}])|(?<=[a-z])(?=[A-Z]))"
    return re.compile(rf"(?<![{_LETTER}])(?i:{'|'.join(spellings) or '(?!)'}){ends}")
