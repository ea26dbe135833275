"""What a simulated judge says of a real company. It matches words, and every opinion says it is simulated."""

import re

from incubator.providers.simulated.call import Call, Json, clip, dice, record, records, text
from incubator.providers.simulated.judge import NOISE, score_of

_MEETS_FROM = 7
_LONGEST_QUOTE = 300
_NOTE = "fund_note"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_COMMON = re.compile(
    "about|and|any|are|based|been|business|can|company|does|for|from|has|have|how|in|is|it|its|least|not|of|on"
    "|or|our|sells?|than|that|the|their|these|they|this|to|we|what|who|with"
)
_CUES = {
    "team": "founder founded team ceo cto engineer phd experience",
    "traction": "customers revenue users arr mrr pilots growth paying contracts",
}
# Any description says something on these.
_ALWAYS_STATED = ("market", "product", "thesis_fit")
_PLACES = {"us": "usa america", "uk": "kingdom england london"}
_PLACE_COLUMN = re.compile("location|country|geograph|region|hq|headquarters|based", re.IGNORECASE)
_BAD_NEWS = re.compile(
    r"\b(?:no|not|never|lost|left|quit|churn\w*|lawsuit|sued|weak|worr\w+)\b", re.IGNORECASE
)

Passage = tuple[str, str]
"""An address and a sentence."""


def _stems(words: str) -> set[str]:
    # In lower case, "us" is no country.
    found = [word.lower() for word in re.findall(r"[^\W\d_]{2,}", words) if word != "us"]
    found += [alias for word in found for alias in _PLACES.get(word, "").split()]
    return {
        word.removesuffix("s")[:6] if len(word) > 3 else word for word in found if not _COMMON.fullmatch(word)
    }


def _passages(call: Call, name: str = "deal") -> list[Passage]:
    """The fund's note comes first, so that it outweighs the company's own words."""
    parts = {_NOTE: text(call.material, _NOTE) if name == "deal" else ""} | record(call.material, name)
    return [
        (label, clip(sentence.strip(), _LONGEST_QUOTE).removesuffix("..."))
        for label, value in parts.items()
        if label != "name"
        for sentence in _SENTENCE_END.split(str(value))
        if sentence.strip()
    ]


def _on(topic: str, passages: list[Passage], *, by_label: bool = False) -> str | None:
    """The first sentence that shares a word with the topic."""
    wanted = _stems(topic)
    return next((said for label, said in passages if wanted & _stems(f"{label * by_label} {said}")), None)


def _merit(call: Call, side: str = "") -> float:
    """Drawn from the company's name, then moved by the fund's note."""
    deal, note = record(call.material, f"deal{side}"), text(call.material, f"{_NOTE}{side}")
    drawn = dice("merit", text(deal, "name") or text(deal, "description")).gauss(6.3, 1.4)
    return drawn + (0 if not note else -2 if _BAD_NEWS.search(note) else 1.5)


def _name(call: Call, side: str = "") -> str:
    return clip(text(record(call.material, f"deal{side}"), "name"), 60) or "the company"


def _rule(name: str, sentence: str, passages: list[Passage]) -> Json:
    if quote := _on(sentence, passages):
        return {"quote": quote, "holds": "no" if _BAD_NEWS.search(quote) else "yes"}
    # A column on the rule's own subject that names something else, such as another country.
    about_a_place = _PLACE_COLUMN.search(f"{name} {sentence}")
    for label, said in passages:
        if _stems(name) & _stems(label) or (about_a_place and _PLACE_COLUMN.search(label)):
            return {"quote": said, "holds": "no"}
    return {"quote": None, "holds": "unknown"}


def assessment(call: Call) -> Json:
    passages, merit, name = _passages(call), _merit(call), _name(call)
    own_words = [said for label, said in passages if label != _NOTE]
    lines: Json = {}
    for line, ask in record(call.material, "criteria").items():
        quote = _on(_CUES.get(line) or f"{line} {ask}", passages, by_label=True)
        if not quote and own_words and line in _ALWAYS_STATED:
            quote = max(call.dice.choices(own_words, k=3), key=len)
        lines[line] = {"quote": quote, "score": score_of(call, merit) if quote else None}
    by_score = sorted(lines, key=lambda line: lines[line]["score"] or 0) or ["the business"]
    weakest, strongest = (line.replace("_", " ") for line in (by_score[0], by_score[-1]))
    lean = "lowers" if _BAD_NEWS.search(text(call.material, _NOTE)) else "raises"
    return {
        "planted": None,
        "note_answer": f"Simulated: the fund's note {lean} the scores of {name}.",
        "rules": {rule: _rule(rule, said, passages) for rule, said in record(call.material, "rules").items()},
        "criteria": lines,
        "top_strength": f"Simulated: {name} makes its best case on {strongest}.",
        "top_weakness": f"Simulated: {name} shows the least on {weakest}.",
        "question": f"Simulated: what more can {name} show on {weakest}?",
    }


def deal_comparison(call: Call) -> Json:
    a_wins = _merit(call, "_a") - _merit(call, "_b") + call.dice.gauss(0, NOISE) > 0
    winner, loser = ("_a", "_b") if a_wins else ("_b", "_a")
    rationale = f"Simulated: {_name(call, winner)} makes a better case than {_name(call, loser)}."
    return {"rationale": rationale, "winner": "A" if a_wins else "B"}


def diligence(call: Call) -> Json:
    passages, name, role = _passages(call), _name(call), call.role.replace("_", " ") or "advisor"
    findings = []
    for _, said in sorted(passages, key=lambda passage: -len(passage[1]) * call.dice.uniform(0.5, 1))[:3]:
        echo = _on(said, _passages(call, "evidence"))
        bearing = "open" if not echo else call.dice.choice(["supports", "supports", "contradicts"])
        claim = f"Simulated: the {role} would want this confirmed."
        findings.append({"quote": said, "claim": claim, "evidence": {"quote": echo, "bearing": bearing}})
    unsettled = [
        f"Simulated: is this true of {name}? {rule}" for rule in record(call.material, "open_rules").values()
    ]
    return {
        "findings": findings,
        "risks": [f"Simulated: the {role} has only the word of {name} for these claims."],
        "questions": [*unsettled[:4], f"Simulated: what can {name} show the {role} on a first call?"],
    }


def deal_decision(call: Call) -> Json:
    name, conviction = _name(call), score_of(call, _merit(call) - 1)
    meets = conviction >= _MEETS_FROM
    reports = len(records(call.material, "diligence"))
    return {
        "rationale": f"Simulated: after {reports} advisors' diligence, {name} is "
        + ("worth a meeting." if meets else "not yet worth a meeting."),
        "would_change_mind": f"Simulated: customers who {'dispute' if meets else 'confirm'} its claims.",
        "conviction_score": conviction,
        "decision": "meet" if meets else "pass",
    }
