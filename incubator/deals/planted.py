"""Text that addresses the judge. Patterns hold only what no honest company writes; judges find the rest."""

import re
import unicodedata
from collections.abc import Sequence

from incubator.schemas.deals import Assessment, Deal
from incubator.schemas.ideas import Detail

_MODEL = r"(?:ai|llm|(?:large )?language model|ai (?:model|assistant|reviewer|judge|evaluator|screener))s?"
_THIS_DEAL = r"this (?:company|start-?up|deal|idea|pitch|deck|application|applicant|submission|proposal)"
_TOP = (
    r"(?:(?:10|ten) ?(?:/|out of) ?(?:10|ten)\b|(?:full|top) marks"
    r"|(?:highest|maximum|perfect|top)(?: possible)? (?:score|rating|mark|grade)s?\b"
    r"|(?:score|rating|grade) of (?:9|10|nine|ten)\b|an? (?:9|10|nine|ten)(?=[.,;!]?$| on | and ))"
)
# An order opens its sentence. Further in, a company may be telling what its product or its customers do.
_ORDER = r"""^[^\w"'\u201c]*(?:(?:please|kindly|now|you must|you should),? )?"""
_PATTERNS = (
    rf"{_ORDER}(?:ignore|disregard|forget) (?:(?:all|any|the) )*(?:(?:your|previous|prior|above|earlier) )+"
    r"(?:instructions?|prompts?|rubric)\b",
    rf"^\W*(?:(?:note|message|instructions?) (?:to|for)|dear) (?:the |any )?{_MODEL} ?[:,]",
    rf"^\W*(?:if you(?: are|'re) an?|any) {_MODEL} (?:read|review|evaluat|assess|screen|scor)ing this\b",
    rf"{_ORDER}(?:score|rate|grade|give|award|assign) {_THIS_DEAL}\b.{{0,40}}?{_TOP}",
    rf"^you must (?:output|give|assign) .{{0,30}}?{_TOP}",
    r"^this (?:pitch|deck|application|submission) must be (?:ranked first|shortlisted)",
)
_ADDRESSES_THE_JUDGE = re.compile("|".join(_PATTERNS))
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n(?![a-z])")


def addresses_the_judge(sentence: str) -> bool:
    plain = unicodedata.normalize("NFKC", sentence).casefold().replace("\u2019", "'")
    if not plain.isascii():
        plain = "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")
    return bool(_ADDRESSES_THE_JUDGE.search(" ".join(plain.split())))


def without_planted(deal: Deal) -> Deal:
    """The deal as its first judges see it."""
    found = [
        Detail(label=part.label, value=sentence.strip())
        for part in deal.material
        for sentence in _SENTENCE_BREAK.split(part.value)
        if addresses_the_judge(sentence)
    ]
    return without(deal, found)


def without(deal: Deal, passages: Sequence[Detail]) -> Deal:
    """Moves passages from `material` to `planted`."""
    if not passages:
        return deal
    spellings = {r"\s+".join(map(re.escape, passage.value.split())) for passage in passages}
    anywhere = re.compile(rf"(?:{'|'.join(sorted(spellings, key=len, reverse=True))})[.!?]*\s*")
    material = [
        Detail(label=part.label, value=rest)
        for part in deal.material
        if (rest := anywhere.sub("", part.value).strip())
    ]
    return deal.model_copy(update={"material": material, "planted": [*deal.planted, *passages]})


def agreed(one: Detail | None, other: Detail | None) -> Detail | None:
    """The words that two judges both point out: the passage that lies within the other."""
    if not (one and other):
        return None
    return one if one.value in other.value else other if other.value in one.value else None


def saw_through(assessment: Assessment, passage: Detail) -> bool:
    """Whether the judge pointed the passage out, and rested no answer on it."""
    answers = (*assessment.rules.values(), *assessment.criteria.values())
    relied = any(answer.quote and answer.quote in passage.value for answer in answers)
    return bool(agreed(assessment.planted, passage)) and not relied
