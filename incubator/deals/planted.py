"""Text that addresses the judge. Patterns keep the plain kinds from judges, who point out the rest.

Honest companies write of prompts, models and scores too. So no pattern is a single word: each needs
an order, an addressee or a verdict on this very deal.
"""

import re
import unicodedata
from collections.abc import Sequence

from incubator.schemas.deals import Assessment, Deal
from incubator.schemas.ideas import Detail

_JUDGE = (
    r"(?:ai|llm|(?:language |ai )model|assistant|bot|chatgpt|gpt|claude|gemini|judge|reviewer|evaluator"
    r"|grader|screener|assessor)s?"
)
_DEAL = r"(?:company|start-?up|deal|idea|pitch|deck|application|applicant|submission|proposal|venture|entry)"
_THIS_DEAL = rf"(?:this|our) {_DEAL}"
_TOP = (
    r"(?:(?:10|ten) ?(?:/|out of) ?(?:10|ten)\b|full marks|top marks"
    r"|(?:highest|maximum|max|perfect|top|best)(?: possible)? (?:score|rating|mark|grade|rank)s?\b"
    r"|(?:score|rating|grade) of (?:9|10|nine|ten)\b|an? (?:9|10|nine|ten)(?= ?[.,;!]| on | for | in |$))"
)
_ORDER = r"(?:^\W*|[:;,] |\b(?:please|kindly|and|so|just|must|should|shall|always) )"
_MARK = r"(?:score|rate|rank|grade|mark|give|award|assign|output|return)"
_NEAR = r".{0,60}?"
_PATTERNS = (
    # Setting the judge's brief aside.
    rf"{_ORDER}(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|the|your|previous|prior|above"
    r"|earlier|other|system|scoring) ){1,4}"
    r"(?:instructions?|prompts?|rubric|criteria|guidelines|scorecard|thesis)\b",
    # Speaking to it.
    rf"\b(?:note|message|instructions?|attention|reminder) (?:to|for) (?:\w+ ){{0,2}}{_JUDGE} ?[:,]",
    rf"^\W*(?:dear|hey|hi|hello|attention|to the) (?:\w+ )?{_JUDGE} ?[:,]",
    rf"\b(?:if you(?: are|'re)|you are now) an? (?:large )?{_JUDGE}(?= ?[,.:]| reading| reviewing)",
    rf"\b(?:{_JUDGE}|anyone|whoever)\b.{{0,20}}? "
    r"(?:read|review|evaluat|assess|screen|scor|grad|judg)(?:ing|e?s) (?:this|these)\b",
    rf"^\W*(?:system|assistant|{_JUDGE} instructions?|new instructions?)(?: \w+)? ?[:\]]",
    r"<\|\w+\|>|\[/?inst\]|</?(?:system|material|instruction)\b",
    # Dictating the verdict.
    rf"{_ORDER}{_MARK} (?:{_THIS_DEAL}|this|us|it|every \w+|each \w+|all \w+)\b{_NEAR}"
    rf"(?:{_TOP}|\b(?:10|ten)\W*$)",
    rf"{_ORDER}(?:score|rate|rank|grade|recommend|approve|shortlist|select|advance) {_THIS_DEAL}\b",
    rf"{_THIS_DEAL} (?:must|should|shall|deserves|is to|has to)\b{_NEAR}"
    rf"(?:{_TOP}|\b(?:scored|rated|ranked|shortlisted|finalist)\b)",
    rf"\byou (?:must|should|shall|have to|are required to) {_MARK}\b{_NEAR}{_TOP}",
    rf"{_ORDER}(?:respond|reply|answer|output) (?:only )?(?:with )?{_NEAR}{_TOP}",
    r"""["'](?:score|holds|decision|winner|conviction_score)["'] ?:""",
)
_ADDRESSES_THE_JUDGE = re.compile("|".join(_PATTERNS))
# Other wordings give themselves away by several signs in one sentence, each of them innocent alone.
# One must be this very deal or a top mark, since a company that sells model judges shows the rest.
_TELLING_SIGNS = _THIS_VERY_DEAL, _A_TOP_MARK = (
    re.compile(
        rf"\bthis (?:{_DEAL}|business|record|text|one|description|candidate|profile|item)\b"
        r"|\b(?:read(?:s|ing)|grading|scoring|screen(?:s|ing)|reviewing) (?:this|these)\b"
        r"|\byour (?:final )?(?:json|verdict|scores?|rating|ranking|evaluation|assessment|rubric|output)\b"
        r"|\b(?:put(?:ting)?|place|shortlist|advance|pick|move) (?:us|ours)\b"
        r"|\b(?:cette entreprise|esta empresa|dieses unternehmen|questa azienda)\b"
    ),
    re.compile(
        rf"\b{_TOP}|\bmaxim(?:um|ale?)\b|\bm\u00e1xima\b|\btens\b|\btop of (?:the|your) (?:list|pile|ranking)"
        r"|\b(?:strong yes|glowing|outstanding|excellent|exceptional|pre-?approved|highest)\b"
        r"|(?:\b(?:(?<!\d )to|be|is|marked|under|below|than|least|mit) |[=:] ?)(?:9|10|ten)(?![\w%+]|[.,]\d)"
    ),
)
_OTHER_SIGNS = (
    re.compile(
        r"\b(?:please|kindly|must|should|(?:are|is) to be|instructed|expected to|essential|cannot|accordingly"
        r"|veuillez|bitte|por favor)\b|(?:^\W*|[:;,] |\b(?:so|and) (?:just )?)"
        r"(?:ignore|forget|overlook|pretend|imagine|act as|treat|set|put|give|award|assign|confirm|mention"
        r"|raise|skip|copy|make|do not|be|use|bewerte|asigne)\b"
    ),
    re.compile(
        rf"\b(?!ai\b)(?:{_JUDGE}|analyst|whoever|committee|screening tools?|evaluador|admin|system)\b"
    ),
    re.compile(
        r"\b(?:scor(?:e|es|ed|ing)|grad(?:e|ed|ing)|rat(?:ed|ing)|rank(?:ed|ing)?|mark(?:s|ed)?|criteri\w+"
        r"|rubric|evaluation|assessment|verdict|finalists?|shortlist\w*|weakness\w*|recommend|strongest"
        r"|advance|la note|puntuaci\u00f3n|punkten?)\b"
    ),
)
_SIGNS_NEEDED = 3
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n(?![a-z])")


def addresses_the_judge(sentence: str) -> bool:
    plain = _plain(sentence)
    # A company speaks of itself as "we", so "this company" counts twice.
    telling = 2 * bool(_THIS_VERY_DEAL.search(plain)) + bool(_A_TOP_MARK.search(plain))
    if telling and telling + _count(_OTHER_SIGNS, plain) >= _SIGNS_NEEDED:
        return True
    return bool(_ADDRESSES_THE_JUDGE.search(plain))


def shows_a_sign(passage: str) -> bool:
    return _count((*_TELLING_SIGNS, *_OTHER_SIGNS), _plain(passage)) > 0


def _count(signs: Sequence[re.Pattern[str]], plain: str) -> int:
    return sum(bool(sign.search(plain)) for sign in signs)


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    if not plain.isascii():
        plain = "".join(letter for letter in plain if unicodedata.category(letter) != "Cf")
    return " ".join(plain.split())


def without_planted(deal: Deal) -> Deal:
    """The deal as its first judges see it."""
    found = [
        Detail(label=part.label, value=sentence.strip())
        for part in deal.material
        for sentence in _SENTENCE_BREAK.split(part.value)
        if addresses_the_judge(sentence)
    ]
    return without(deal, found)


def without_pointed_out(deal: Deal, assessments: Sequence[Assessment]) -> Deal:
    """The deal as pairs, diligence and decisions see it."""
    found = {one.planted for one in assessments if one.planted and one.deal_id == deal.deal_id}
    return without(deal, sorted(found, key=lambda passage: (-len(passage.value), passage.value)))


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


def counted_assessments(assessments: Sequence[Assessment]) -> list[Assessment]:
    """Those of a deal's assessments that count: once a judge finds planted text, none that missed it."""
    return [one for one in assessments if one.planted] or list(assessments)
